#include "formats.hpp"

#include "output_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/common/launches.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"

#include <fmt/format.h>

#include <system_error>

namespace headroom {
namespace {

std::string cannot_write(const ReportFile& file, std::string_view why) {
  return fmt::format("cannot write the --{} report to '{}': {}", file.format->name,
                     report::printable(file.path.string()), why);
}

} // namespace

void check_report_files(std::span<const ReportFile> files, std::span<const std::filesystem::path> in_use) {
  std::vector<report::OutputFile> outputs;
  for (const ReportFile& file : files) {
    try {
      const report::OutputFile output(file.path);
      output.check();
      for (const std::filesystem::path& other : in_use)
        if (output.would_replace(other)) throw UserError(cannot_write(file, "the command itself uses that file"));
      for (std::size_t i = 0; i < outputs.size(); ++i)
        if (output.would_replace(outputs[i]))
          throw UserError(cannot_write(file, fmt::format("the --{} report goes there", files[i].format->name)));
      outputs.push_back(output);
    } catch (const std::system_error& error) {
      throw UserError(cannot_write(file, error.code().message()));
    }
  }
}

void write_report_files(std::span<const ReportFile> files, const Report& report, FailOn fail_on) {
  std::vector<std::string> failures;
  for (const ReportFile& file : files) {
    try {
      report::OutputFile(file.path).write(file.format->render(
          report.launches.empty() || file.format->name == "json" ? report : report::with_launches_in_names(report),
          fail_on));
    } catch (const std::system_error& error) {
      failures.push_back(cannot_write(file, error.code().message()));
    }
  }
  if (!failures.empty()) throw UserError(report::joined(failures, "; "));
}

} // namespace headroom
