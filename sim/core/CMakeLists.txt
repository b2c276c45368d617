headroom_folder(headroom_core headroom_api fmt::fmt spdlog::spdlog Boost::headers)

# Every event goes through these, so they are one unit in which calls between them are inlined.
set(hot books collectives constructors judge match_queue messaging model_set ownership run_state schedule)
file(GLOB sources *.cpp)
list(TRANSFORM hot APPEND .cpp)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP findings)
set_source_files_properties(${hot} PROPERTIES UNITY_GROUP events)
set_target_properties(headroom_core PROPERTIES UNITY_BUILD_MODE GROUP)
