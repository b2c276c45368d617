# MPICH's binary interface, for programs that were built with its compilers.
headroom_generate(${generated}/mpich_entries.cpp)
file(GLOB mpich_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(headroom_smpi PRIVATE ${mpich_sources} ${generated}/mpich_entries.cpp)
set_source_files_properties(${generated}/mpich_entries.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_library(headroom_mpich_variables MODULE ${CMAKE_CURRENT_LIST_DIR}/variables.c)
set_target_properties(headroom_mpich_variables PROPERTIES OUTPUT_NAME mpich-variables
                                                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/headroom)
add_dependencies(headroom_smpi headroom_mpich_variables)
install(TARGETS headroom_mpich_variables LIBRARY DESTINATION lib/headroom)
