# What an installed headroom has beside its programs and data, and the Debian package of it all.
set(pages ${PROJECT_BINARY_DIR}/share/man/man1)
add_custom_command(OUTPUT ${pages}/headroom.1 COMMAND headroom --man-pages ${pages} DEPENDS headroom VERBATIM)
add_custom_target(headroom_man_pages ALL DEPENDS ${pages}/headroom.1)
foreach(name cc c++ fort)
  configure_file(headroom-cc.1 ${pages}/headroom-${name}.1 COPYONLY)
endforeach()
install(DIRECTORY ${pages} DESTINATION share/man)

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME headroom)
install(FILES completion.zsh DESTINATION share/zsh/vendor-completions RENAME _headroom)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/headroom RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/headroom)

include(CMakePackageConfigHelpers)
configure_file(headroom-config.cmake.in headroom-config.cmake @ONLY)
write_basic_package_version_file(headroom-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/headroom-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/headroom-config-version.cmake
        DESTINATION lib/cmake/headroom)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The headroom project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "find where an MPI program runs out of its MPI library's resources")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs MPI programs on SimGrid's SMPI, or replays their traces, under models of
real MPI libraries. It names the source line that exhausts context ids,
requests, eager buffers, shared memory or 32 bits, and says what to change.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
# Programs are compiled against SMPI's headers, and patchelf links each rank's libraries to one another.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsimgrid-dev, g++, gfortran, patchelf")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpich | openmpi-bin")
include(CPack)
