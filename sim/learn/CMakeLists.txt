find_package(tomlplusplus REQUIRED)
headroom_folder(headroom_learn headroom_process headroom_profiles headroom_report)
target_link_libraries(headroom_learn PRIVATE tomlplusplus::tomlplusplus)
target_compile_options(headroom_learn PRIVATE -O0) # The time goes into the compiler and the runs.
