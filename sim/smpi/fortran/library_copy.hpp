// A loaded shared library, loaded once more with variables of its own.
#pragma once

#include <filesystem>

namespace headroom::smpi::fortran {

/// `original` and the result are handles of dlopen. The file `temporary` is gone afterwards. Throws on failure.
void* load_copy(void* original, const std::filesystem::path& temporary);
/// Where a library was loaded.
char* base_of(void* library);
/// Runs a library's destructors, and leaves it loaded: a rank may have stopped inside it.
void finalize(void* library);

} // namespace headroom::smpi::fortran
