# The variables of MPICH's library, for programs that were built with its compilers.
add_library(headroom_mpich_variables MODULE ${CMAKE_CURRENT_LIST_DIR}/variables.c)
set_target_properties(headroom_mpich_variables PROPERTIES OUTPUT_NAME mpich-variables
                                                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/headroom)
add_dependencies(headroom_smpi headroom_mpich_variables)
install(TARGETS headroom_mpich_variables LIBRARY DESTINATION lib/headroom)
