add_subdirectory(capture)

pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
headroom_folder(headroom_traces headroom_calls PkgConfig::DW Boost::headers)

add_subdirectory(formats)
add_subdirectory(recorder)
