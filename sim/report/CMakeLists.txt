find_package(nlohmann_json 3.10 REQUIRED)
headroom_folder(headroom_report headroom_core nlohmann_json::nlohmann_json)
target_compile_definitions(headroom_report PRIVATE HEADROOM_VERSION="${PROJECT_VERSION}")

# The explain pages and the parts of the web pages are compiled in, as rows for embedded.cpp.
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/explain/*.md *.css ${PROJECT_SOURCE_DIR}/sim/watch/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(rows "")
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND rows "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded_files.inc CONTENT "@rows@" @ONLY)
