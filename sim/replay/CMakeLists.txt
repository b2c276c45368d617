find_package(Threads REQUIRED)
headroom_folder(headroom_replay headroom_core headroom_formats Threads::Threads)
