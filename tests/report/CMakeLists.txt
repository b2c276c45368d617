if(NOT TARGET headroom)
  return()
endif()
headroom_test_folder(report_tests headroom_end_to_end headroom_profiles)
