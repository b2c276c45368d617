add_library(headroom_api INTERFACE)
target_include_directories(headroom_api INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)

# Each source file here is one mechanism. Its HEADROOM_MODELS becomes a function named after the file.
file(GLOB mechanisms CONFIGURE_DEPENDS *.cpp)
file(GLOB common CONFIGURE_DEPENDS common/*.cpp)
foreach(source IN LISTS mechanisms)
  cmake_path(GET source STEM stem)
  string(MAKE_C_IDENTIFIER headroom_models_of_${stem} function)
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS HEADROOM_BUILT_IN=${function})
  string(APPEND declarations "std::vector<headroom::ModelType> ${function}();\n")
  string(APPEND functions "${function}, ")
endforeach()
configure_file(built_in.cpp.in built_in.cpp @ONLY)

add_library(headroom_models STATIC ${mechanisms} ${common} ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
target_link_libraries(headroom_models PUBLIC headroom_api)
