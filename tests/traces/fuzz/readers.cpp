// libFuzzer's way into the readers, and through them into a replay. docs/trace-format.md says how to run it.
#include "models/built_in.hpp"
#include "sim/replay/files.hpp"
#include "sim/replay/replay.hpp"
#include "traces/formats/blocks.hpp"
#include "traces/log/raw_log.hpp"

#include <unistd.h>

#include <fstream>

namespace {

namespace fs = std::filesystem;
using namespace headroom;

/// The input is the records, as no mutation would get past a checksum. Its first byte is the header's length.
void write_native(std::string_view input, const fs::path& path) {
  trace::BlockWriter blocks(trace::open_file(path, "wb"));
  const std::size_t header = std::min<std::size_t>(static_cast<unsigned char>(input[0]), input.size() - 1);
  blocks.write(input.substr(1, header));
  blocks.write(input.substr(1 + header));
}

void write_logs(std::string_view input, const fs::path& folder) {
  fs::create_directory(folder);
  for (const int rank : {0, 1}) {
    const trace::LogHeader header{.rank = rank, .ranks = 2, .length = input.size()};
    std::ofstream(folder / (std::to_string(rank) + std::string(trace::kLogSuffix)))
        << std::string_view(reinterpret_cast<const char*>(&header), sizeof header) << input;
  }
}

Profile without_settings() {
  Profile profile;
  for (const ModelType& type : built_in_models()) profile.models.push_back({&type});
  std::ranges::stable_sort(profile.models, {}, [](const Profile::Choice& model) { return model.type->order; });
  return profile;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::string reader = std::getenv("READER") != nullptr ? std::getenv("READER") : "file";
  static const fs::path path = fs::temp_directory_path() / ("headroom-fuzz-" + std::to_string(getpid()));
  if (size == 0) return 0;
  if (reader == "native")
    write_native({data, size}, path);
  else if (reader == "logs")
    write_logs({data, size}, path);
  else
    std::ofstream(path) << std::string_view(data, size);
  try {
    const auto events = replay::open_trace(path);
    if (events->contents().machine.ranks() <= 64) replay::replay(*events, {without_settings()}, {});
  } catch (const trace::Error&) {
    // Refusing is right.
  }
  fs::remove_all(path);
  return 0;
}
