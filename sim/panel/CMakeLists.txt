find_package(Threads REQUIRED)
headroom_folder(headroom_panel headroom_core headroom_formats Threads::Threads)
