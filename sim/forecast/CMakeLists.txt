headroom_folder(headroom_forecast headroom_replay headroom_report)
target_compile_options(headroom_forecast PRIVATE -O1) # A quarter less to compile, and little time is spent here.
