find_package(nlohmann_json 3.10 REQUIRED)
headroom_folder(headroom_report headroom_core nlohmann_json::nlohmann_json)
target_compile_definitions(headroom_report PRIVATE HEADROOM_VERSION="${PROJECT_VERSION}")

# Each NAME_format.cpp below this folder is a report format.
file(GLOB_RECURSE formats CONFIGURE_DEPENDS *_format.cpp)
foreach(source IN LISTS formats)
  cmake_path(GET source STEM function)
  string(APPEND declarations "Format ${function}();\n")
  string(APPEND calls "${function}(), ")
endforeach()
configure_file(all_formats.cpp.in all_formats.cpp @ONLY)
target_sources(headroom_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/all_formats.cpp)

headroom_embed(embedded_files.inc ${PROJECT_SOURCE_DIR}/docs/explain/*.md html/*.css)
target_compile_options(headroom_report PRIVATE -O1) # A quarter less to compile, and little time is spent here.
