// What the launcher needs to know of a binary.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::launch {

struct ElfFacts {
  int machine = 0;
  bool object_file = false;
  bool relocatable = false; ///< A shared object, or a position-independent executable.
  bool executable = false;
  bool exports_main = false;
  bool defines_malloc = false;
  bool uses_mpi = false; ///< It imports a symbol of MPI's.
  bool has_thread_locals = false;
  bool has_static_thread_locals = false; ///< It reaches some without a call of __tls_get_addr.
  bool has_device_code = false;          ///< For a GPU.
  bool truncated = false;
  std::vector<std::string> needed{};
  std::set<std::string> variables{};     ///< Exported. An executable also exports its copy relocations.
  std::set<std::string> mpi_variables{}; ///< MPI's variables, imported or exported.
  std::set<std::string> versions{};      ///< Of the symbols that it exports.
  std::string run_path{};
  bool run_path_is_inherited = false; ///< DT_RPATH, which serves the libraries' own dependencies too.

  /// The first needed library whose name starts with `prefix`.
  [[nodiscard]] std::optional<std::string> needs(std::string_view prefix) const;
};

/// Empty if the file is not ELF. Throws UserError if it cannot be opened.
std::optional<ElfFacts> read_elf_facts(const std::filesystem::path& path);

} // namespace headroom::launch
