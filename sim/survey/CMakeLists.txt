find_package(Threads REQUIRED)
headroom_folder(headroom_survey headroom_core headroom_formats Threads::Threads)
