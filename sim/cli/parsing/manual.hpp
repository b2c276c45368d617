// Man pages and shell completion, both made from the commands' own syntax.
#pragma once

#include "command.hpp"

#include <filesystem>

namespace headroom::cli {

inline constexpr const char* kPurpose =
    "Will this MPI program hit a limit of that MPI library, and if so where, when and why?";

/// Writes headroom.1, and a page for each command.
void write_man_pages(const std::vector<Command*>& commands, const std::filesystem::path& folder);

/// What the last of `words` may become. Where nothing is offered, the shell offers files.
Words completions(const std::vector<Command*>& commands, const Words& words);

} // namespace headroom::cli
