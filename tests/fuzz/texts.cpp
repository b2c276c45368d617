// libFuzzer's way into the parsers of what people type. The input's first letter picks one.
#include "sim/core/support/installation.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/platform/hostfile.hpp"
#include "sim/platform/platform_size.hpp"
#include "sim/profiles/catalogue.hpp"
#include "sim/report/explain/explain.hpp"
#include "sim/report/suppressions/suppressions.hpp"

#include <unistd.h>

#include <fstream>

namespace {

namespace fs = std::filesystem;
using namespace headroom;

const fs::path kPath = fs::temp_directory_path() / ("headroom-fuzz-" + std::to_string(getpid()) + ".toml");

const fs::path& file_of(const std::string& text) {
  std::ofstream(kPath) << text;
  return kPath;
}

Report one_leak() {
  const Frame frame{.file = "src/halo.c", .line = 88, .function = "exchange"};
  Finding leak{.severity = Severity::Warning, .kind = FindingKind::Leak, .resource = "datatypes"};
  leak.site = {frame, "", {frame}};
  return {.verdicts = {{.profile = "mpich-4.0.2", .findings = {leak}}}};
}

void parse(char parser, const std::string& text) {
  static const profiles::Catalogue shipped(data_folder("profiles"));
  switch (parser) {
    // A catalogue keeps the files that it has read.
    case 'p': static_cast<void>(profiles::Catalogue(data_folder("profiles")).describe(file_of(text))); break;
    case 's': static_cast<void>(shipped.describe("mpich-4.0.2", {.settings = {text}})); break;
    case 'e': static_cast<void>(shipped.select({"sgi-mpt", "cray-xt", "intel", "openmpi"}, {.knobs = {text}})); break;
    case 'h':
      platform::place_ranks(platform::read_hostfile(file_of(text)), 4, static_cast<int>(text.size() % 7));
      break;
    case 'u': format_size(parse_size(text)); break;
    case 'x': platform::check_platform_size(text, "platform"); break;
    case 'l': explain_log(text); break;
    case 'k': {
      Report report = one_leak();
      suppress(report, read_suppressions(file_of(text)));
      break;
    }
    default: break;
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    if (size > 0) parse(data[0], std::string(data + 1, size - 1));
  } catch (const UserError&) {
    // Refusing is right.
  }
  fs::remove(kPath);
  return 0;
}
