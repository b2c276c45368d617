pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
# The program that links this also links headroom_smpi, in the order that sim/cli explains.
headroom_folder(headroom_launch headroom_platform headroom_report headroom_forecast headroom_profiles)
target_link_libraries(headroom_launch PRIVATE PkgConfig::ELF)
target_compile_options(headroom_launch PRIVATE -Og) # It only prepares and awaits the runs.
