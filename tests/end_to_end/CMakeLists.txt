headroom_folder(headroom_end_to_end headroom_report GTest::gmock)
target_compile_options(headroom_end_to_end PRIVATE -O0)
target_compile_definitions(headroom_end_to_end PRIVATE HEADROOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                       HEADROOM_BINARY_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(headroom_end_to_end headroom)
