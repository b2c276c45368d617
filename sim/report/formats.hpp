// The report files that a command can be asked for.
#pragma once

#include "exit_code.hpp"
#include "sim/core/verdict.hpp"

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace headroom {

struct Format {
  std::string_view name; ///< The option is --NAME FILE.
  std::string_view help;
  std::function<std::string(const Report&, FailOn)> render;
};

/// One for each file NAME_format.cpp below sim/report, from its `Format NAME_format()`.
std::span<const Format> formats();

std::string render_html(const Report& report, FailOn fail_on = {});
std::string render_sarif(const Report& report, FailOn fail_on = {});
std::string render_junit(const Report& report, FailOn fail_on = {});

struct ReportFile {
  const Format* format = nullptr;
  std::filesystem::path path;
};

/// Call before the run: throws UserError if a file could not be written, is given twice, or is one that the command
/// has `in_use`. Changes nothing.
void check_report_files(std::span<const ReportFile> files, std::span<const std::filesystem::path> in_use = {});

/// Each file is written whole or not at all. Tries them all, then throws UserError for those that failed.
void write_report_files(std::span<const ReportFile> files, const Report& report, FailOn fail_on = {});

} // namespace headroom
