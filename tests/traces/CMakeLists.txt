headroom_test_folder(traces_tests headroom_end_to_end headroom_replay)
add_dependencies(traces_tests headroom-record)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz-readers fuzz/readers.cpp)
  target_link_libraries(fuzz-readers PRIVATE headroom_replay headroom_models -fsanitize=fuzzer)
endif()
