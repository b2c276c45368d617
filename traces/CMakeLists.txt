add_subdirectory(capture)

pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
add_library(headroom_traces STATIC symbols.cpp)
target_link_libraries(headroom_traces PUBLIC headroom_calls PkgConfig::DW Boost::headers)

add_subdirectory(formats)
add_subdirectory(recorder)
