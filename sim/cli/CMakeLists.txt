add_subdirectory(wrappers)

# The build folder is laid out as an installed tree is, with links to the data.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/headroom)
foreach(folder platforms/profiles platforms/machines platforms/clusters docs)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/headroom/${name} SYMBOLIC)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION share/headroom USE_SOURCE_PERMISSIONS)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/headroom-mpi DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/models/api DESTINATION include/headroom/models)

find_package(CLI11 REQUIRED)
pkg_check_modules(SIMGRID REQUIRED simgrid)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(headroom ${sources})
# Programs are loaded into this process, and copy relocations would split variables such as stdout in two.
target_compile_options(headroom PRIVATE -fPIC)
target_compile_definitions(headroom PRIVATE HEADROOM_VERSION="${PROJECT_VERSION}")
target_compile_options(headroom PRIVATE -Og)
set_source_files_properties(parsing/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The SMPI layer comes before SimGrid, so that its MPI_*, malloc and exit are found before SimGrid's and libc's.
target_link_libraries(headroom PRIVATE headroom_launch headroom_platform headroom_smpi ${SIMGRID_LINK_LIBRARIES}
                                       headroom_profiles headroom_replay headroom_report headroom_probe headroom_watch
                                       headroom_learn CLI11::CLI11)
set_target_properties(headroom PROPERTIES INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH ON
                                          BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(headroom headroom-record headroom_wrappers)

install(TARGETS headroom headroom_smpi RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
add_subdirectory(package)
