pkg_check_modules(SIMGRID REQUIRED simgrid)
# The program that links this also links SimGrid, in the order that sim/cli explains.
headroom_folder(headroom_platform headroom_process headroom_replay)
target_include_directories(headroom_platform SYSTEM PRIVATE ${SIMGRID_INCLUDE_DIRS})
target_compile_options(headroom_platform PRIVATE -Og) # It only prepares and awaits the runs.
