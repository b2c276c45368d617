// Known findings to leave out of a report. docs/ci.md has the format.
#pragma once

#include "sim/core/verdict.hpp"

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace headroom {

enum class SuppressionField : std::uint8_t { Resource, Profile, Call, File, Function, Object };

struct Suppression {
  std::string origin; ///< "known.supp:3: leak file=io.c"
  std::string what;   ///< A code, its name, a kind of finding, or "*".
  std::vector<std::pair<SuppressionField, std::string>> patterns{};
};
template <>
inline constexpr auto kNames<SuppressionField> = words("resource", "profile", "call", "file", "function", "object");

/// Call before the run: throws UserError with file and line.
std::vector<Suppression> read_suppressions(const std::filesystem::path& path);

/// Call before rendering and before `exit_code`. Outcomes stay as they are.
void suppress(Report& report, const std::vector<Suppression>& rules);

} // namespace headroom
