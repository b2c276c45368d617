headroom_folder(headroom_watch headroom_report)
headroom_embed(page_files.inc page/* ${PROJECT_SOURCE_DIR}/sim/report/html/report.css)
target_compile_options(headroom_watch PRIVATE -O1) # A quarter less to compile, and little time is spent here.
