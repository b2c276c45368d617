headroom_folder(headroom_core headroom_api fmt::fmt spdlog::spdlog Boost::headers)
headroom_embed(library_calls.inc diagnosis/library_calls.tsv)
