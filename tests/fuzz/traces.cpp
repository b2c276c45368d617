// libFuzzer's way into the trace readers, and through them into a replay and its reports.
#include "sim/core/support/installation.hpp"
#include "sim/profiles/catalogue.hpp"
#include "sim/replay/files.hpp"
#include "sim/replay/replay.hpp"
#include "sim/report/formats.hpp"
#include "traces/formats/blocks.hpp"
#include "traces/log/raw_log.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <fstream>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace {

namespace fs = std::filesystem;
using namespace headroom;

const std::string kReader = std::getenv("READER") != nullptr ? std::getenv("READER") : "native";
const fs::path kPath = fs::temp_directory_path() / ("headroom-fuzz-" + std::to_string(getpid()));

/// The input is one log, which both ranks of a job get.
void write_logs(std::string_view input) {
  fs::create_directory(kPath);
  input.remove_prefix(std::min(input.size(), sizeof(trace::LogHeader)));
  for (const int rank : {0, 1}) {
    const trace::LogHeader header{.rank = rank, .ranks = 2, .length = input.size()};
    std::ofstream(kPath / (std::to_string(rank) + std::string(trace::kLogSuffix)))
        << std::string_view(reinterpret_cast<const char*>(&header), sizeof header) << input;
  }
}

/// The input is the files of an archive of up to four ranks, with "@FILE@" after each.
void write_archive(std::string_view input) {
  constexpr std::string_view kEnd = "@FILE@";
  fs::create_directories(kPath / "traces");
  for (const char* name :
       {".otf2", ".def", "/0.def", "/0.evt", "/1.def", "/1.evt", "/2.def", "/2.evt", "/3.def", "/3.evt"}) {
    const std::string_view file = input.substr(0, input.find(kEnd));
    std::ofstream((kPath / "traces").string() + name) << file;
    input.remove_prefix(std::min(input.size(), file.size() + kEnd.size()));
  }
}

/// With limits that a short trace reaches.
std::vector<Profile> small_profiles() {
  return profiles::Catalogue(data_folder("profiles"))
      .select({"mpich-4.0.2", "openmpi", "intel", "cray-xt", "sgi-mpt"}, {{"context-ids.slots=32"}});
}

/// No mutation gets past a checksum, so this changes a block's records and packs them again.
std::string with_other_records(char* data, std::size_t size, unsigned seed) {
  std::array<std::string, 2> parts; // The header, and the rest.
  trace::BlockReader blocks({fmemopen(data, size, "rb"), std::fclose});
  while (const auto block = blocks.next()) parts.at(parts[0].empty() ? 0 : 1) += *block;
  std::string& part = parts.at(seed % 16 == 1 ? 0 : 1);
  const std::size_t before = part.size();
  part.resize(before + 256);
  part.resize(LLVMFuzzerMutate(part.data(), before, part.size()));

  std::string packed(2 * (parts[0].size() + parts[1].size()) + 1024, '\0');
  std::FILE* file = fmemopen(packed.data(), packed.size(), "wb");
  trace::BlockWriter writer({file, std::fclose});
  for (const std::string& records : parts) writer.write(records);
  return packed.substr(0, static_cast<std::size_t>(std::ftell(file)));
}

} // namespace

/// Shrinks zstd's window, and with it the tables that would take most of each run to clear.
extern "C" std::size_t ZSTD_CCtx_setParameter(void* context, int parameter, int value) {
  static auto* const real = reinterpret_cast<decltype(&ZSTD_CCtx_setParameter)>(dlsym(RTLD_NEXT, __func__));
  return real(context, parameter, std::min(value, 12));
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) try {
  if (kReader != "native" || size == 0 || seed % 16 == 0) return LLVMFuzzerMutate(data, size, most);
  return with_other_records(data, size, seed).copy(data, most);
} catch (const trace::Error&) {
  return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::vector<Profile> profiles = small_profiles();
  if (kReader == "logs")
    write_logs({data, size});
  else if (kReader == "otf2")
    write_archive({data, size});
  else
    std::ofstream(kPath) << std::string_view(data, size);
  try {
    if (const auto events = replay::open_trace(kPath); events->contents().machine.ranks() <= 64) {
      const Report report = replay::replay(*events, {profiles[size % profiles.size()]}, {});
      formats()[size % formats().size()].render(report, {});
    }
  } catch (const trace::Error&) {
    // Refusing is right.
  }
  fs::remove_all(kPath);
  return 0;
}
