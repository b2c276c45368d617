pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET otf2)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

headroom_folder(headroom_formats headroom_traces fmt::fmt PkgConfig::ELF PkgConfig::OTF2 PkgConfig::ZSTD)
target_sources(headroom_formats PRIVATE ../log/event_codec.cpp)
