headroom_test_folder(report_tests headroom_report)
if(TARGET headroom)
  add_dependencies(report_tests headroom)
endif()
