pkg_check_modules(SIMGRID REQUIRED simgrid)
set(simgrid_library ${SIMGRID_LINK_LIBRARIES})
pkg_get_variable(simgrid_include simgrid includedir)
pkg_get_variable(simgrid_folder simgrid libdir)

# `variable` is the environment variable that picks another release of `compiler`.
function(headroom_wrapper name compiler variable language_flags)
  configure_file(compiler.sh.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} @ONLY)
  install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} DESTINATION bin)
endfunction()
headroom_wrapper(headroom-cc gcc HEADROOM_CC "")
headroom_wrapper(headroom-c++ g++ HEADROOM_CXX "")
headroom_wrapper(headroom-fort gfortran HEADROOM_FC "-fallow-argument-mismatch -fallow-invalid-boz")
configure_file(mpiexec.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/headroom-mpiexec COPYONLY)
install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/headroom-mpiexec DESTINATION bin)

execute_process(COMMAND ${CMAKE_C_COMPILER} "-###" -x c /dev/null ERROR_VARIABLE link_line)
if(NOT link_line MATCHES "-dynamic-linker\"? \"?([^ \"]+)")
  message(FATAL_ERROR "${CMAKE_C_COMPILER} does not name its dynamic linker")
endif()
set(interpreter ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/headroom/interpreter.o)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/headroom)
add_custom_command(OUTPUT ${interpreter} DEPENDS interpreter.c VERBATIM
                   COMMAND ${CMAKE_C_COMPILER} -fPIC "-DHEADROOM_INTERPRETER=\"${CMAKE_MATCH_1}\""
                           -c ${CMAKE_CURRENT_SOURCE_DIR}/interpreter.c -o ${interpreter})
add_custom_target(headroom_wrappers ALL DEPENDS ${interpreter})
install(FILES ${interpreter} DESTINATION lib/headroom)
