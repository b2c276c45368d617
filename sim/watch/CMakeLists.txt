headroom_folder(headroom_watch headroom_report)
headroom_embed(page_files.inc page/* ${PROJECT_SOURCE_DIR}/sim/report/html/report.css)
