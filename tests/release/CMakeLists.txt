headroom_test_folder(release_tests headroom_end_to_end)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/docs/*.md)
list(FILTER pages EXCLUDE REGEX ^docs/explain/) # tests/report runs these.
foreach(page README.md ${pages})
  file(STRINGS ${PROJECT_SOURCE_DIR}/${page} blocks REGEX "^```(sh|yaml)$")
  if(blocks)
    # Debian's own Python, which has python3-yaml.
    add_test(NAME Manual.${page} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/manual.py
                                         ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/${page})
    set_tests_properties(Manual.${page} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endif()
endforeach()
