headroom_folder(headroom_core headroom_api fmt::fmt spdlog::spdlog Boost::headers)
