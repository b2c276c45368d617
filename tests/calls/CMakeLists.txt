headroom_test_folder(calls_tests headroom_end_to_end)

headroom_generate(${CMAKE_CURRENT_BINARY_DIR}/calls.md)
target_sources(calls_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/calls.md)
add_custom_target(calls-reference DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/calls.md VERBATIM
                  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_BINARY_DIR}/calls.md ${PROJECT_SOURCE_DIR}/docs)
