// A loaded shared library, loaded once more with variables of its own.
#pragma once

#include <link.h>

#include <filesystem>
#include <span>

namespace headroom::smpi::loader {

/// Maps those of `segments` that are read-only from the original's file and drops them from the copy's, so that
/// a copy costs only its data.
void share_code(const char* original, std::span<const ElfW(Phdr)> segments, const link_map& copy);
/// `original` and the result are handles of dlopen. The file `temporary` is gone afterwards. Throws on failure.
void* load_copy(void* original, const std::filesystem::path& temporary);
/// Where a library was loaded.
char* base_of(void* library);
/// Runs a library's destructors, and leaves it loaded: a rank may have stopped inside it.
void finalize(void* library);

} // namespace headroom::smpi::loader
