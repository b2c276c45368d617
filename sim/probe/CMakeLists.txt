headroom_folder(headroom_probe headroom_process headroom_profiles headroom_report)
find_package(tomlplusplus REQUIRED)
target_link_libraries(headroom_probe PRIVATE tomlplusplus::tomlplusplus)
target_compile_options(headroom_probe PRIVATE -O0) # It only waits for other programs.

# The user's own MPI compiler builds the program, so it is installed as data.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/headroom)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/program ${PROJECT_BINARY_DIR}/share/headroom/probe SYMBOLIC)
install(DIRECTORY program/ DESTINATION share/headroom/probe)
