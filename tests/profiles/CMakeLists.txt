headroom_test_folder(profile_tests headroom_test_support)

# Plug-ins see the headers that are installed, and no others.
set(include ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include}/models)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models/api ${include}/models/api SYMBOLIC)
foreach(source ${PROJECT_SOURCE_DIR}/docs/plugins/match_entries.cpp plugins/throwing.cpp plugins/other_version.c
               plugins/unrelated.c ${PROJECT_SOURCE_DIR}/tests/release/version-2/plugin.cpp)
  cmake_path(GET source STEM name)
  add_library(plugin_${name} MODULE ${source})
  target_include_directories(plugin_${name} PRIVATE ${include})
  target_compile_options(plugin_${name} PRIVATE -O0)
  set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                                                  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
  add_dependencies(profile_tests plugin_${name})
endforeach()
