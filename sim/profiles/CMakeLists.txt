find_package(tomlplusplus REQUIRED)
headroom_folder(headroom_profiles headroom_core headroom_models)
target_link_libraries(headroom_profiles PRIVATE tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
target_compile_options(headroom_profiles PRIVATE -O1) # A quarter less to compile, and little time is spent here.
