file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.cpp)
add_executable(generate-calls ${generator_sources})
set_target_properties(generate-calls PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(generate-calls PRIVATE -O0)

# Writes FILE from the call table. An unchanged file keeps its time, so that nothing is rebuilt.
function(headroom_generate file)
  set(table ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/calls.table)
  cmake_path(GET file FILENAME name)
  set(fresh ${CMAKE_CURRENT_BINARY_DIR}/fresh/${name})
  add_custom_command(OUTPUT ${file} DEPENDS generate-calls ${table} VERBATIM
                     COMMAND generate-calls ${table} ${fresh}
                     COMMAND ${CMAKE_COMMAND} -E copy_if_different ${fresh} ${file})
  set_source_files_properties(${file} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

set(calls_header ${PROJECT_BINARY_DIR}/generated/traces/capture/calls.hpp)
headroom_generate(${calls_header})
add_custom_target(headroom_calls_header DEPENDS ${calls_header})
add_library(headroom_calls INTERFACE)
add_dependencies(headroom_calls headroom_calls_header)
target_link_libraries(headroom_calls INTERFACE headroom_api)

# These compile against whichever mpi.h their user has.
file(GLOB capture_sources CONFIGURE_DEPENDS *.cpp)
add_library(headroom_capture INTERFACE)
target_sources(headroom_capture INTERFACE ${capture_sources})
target_link_libraries(headroom_capture INTERFACE headroom_calls)
