// Whose code makes a call, by the file that it lies in.
#pragma once

#include <cstdint>
#include <string>

namespace headroom::recorder {

enum class CodeOwner : std::uint8_t {
  Program,
  Binding, ///< MPI's Fortran or C++ interface, which calls for the program.
  Library, ///< MPI's own, as in MPI-IO, that of its network layers, or the recorder.
};

/// Both files are named as the loader names them.
CodeOwner code_in(const std::string& file, const std::string& library_file);

} // namespace headroom::recorder
