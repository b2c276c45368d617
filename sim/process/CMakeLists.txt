headroom_folder(headroom_process headroom_core)
target_compile_options(headroom_process PRIVATE -Og) # It only prepares and awaits the runs.
