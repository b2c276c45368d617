// What the launcher needs to know of a binary.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::cli {

struct ElfFacts {
  int machine = 0;
  bool object_file = false;
  bool loadable = false; ///< A shared object, which dlopen accepts: no executable, position-independent or not.
  bool exports_main = false;
  bool has_thread_locals = false;
  bool truncated = false;
  std::vector<std::string> needed{};
  std::string run_path{};
  bool run_path_is_inherited = false; ///< DT_RPATH, which serves the libraries' own dependencies too.

  /// The first needed library whose name starts so.
  [[nodiscard]] std::optional<std::string> needs(std::string_view prefix) const;
};

/// Empty if the file is not ELF. Throws UserError if it cannot be opened.
std::optional<ElfFacts> read_elf_facts(const std::filesystem::path& path);

} // namespace headroom::cli
