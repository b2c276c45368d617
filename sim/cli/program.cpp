#include "program.hpp"

#include "command.hpp"
#include "elf_facts.hpp"
#include "sim/core/argv.hpp"
#include "sim/core/spelling.hpp"
#include "sim/core/user_error.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <cstring>
#include <sstream>
#include <unistd.h>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLayer = "libheadroom-smpi.so";
constexpr const char* kSimGrid = "libsimgrid.so";

fs::path locate(const std::string& name) {
  std::error_code error;
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(name.find('/') == std::string::npos && search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path(folder) / name;
    if (fs::is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  // As mpirun does, try the working directory last.
  if (fs::is_regular_file(name, error)) return name;
  throw UserError(fmt::format("cannot run '{}': {}", name, error ? error.message() : "it is not a regular file"));
}

std::string shell_word(const std::string& word) {
  if (word.find_first_of(" \t\n'\"\\$`&|;<>()*?[]#~!{}") == std::string::npos) return word;
  return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

[[noreturn]] void refuse(const fs::path& path, std::string_view why, std::string_view wrapper, const fs::path& output,
                         std::string_view inputs) {
  throw UserError(fmt::format("cannot run '{}': {}. Build the program with:\n  {} -o {} {}", path.string(), why,
                              wrapper, shell_word(output.filename()), inputs));
}

[[noreturn]] void refuse_text(const fs::path& path) {
  const std::string suffix = lowered(path.extension().string());
  const auto refuse_source = [&](const char* wrapper) {
    refuse(path, "it is a source file", wrapper, path.stem(), shell_word(path));
  };
  if (suffix == ".c") refuse_source("headroom-cc");
  if (suffix == ".cpp" || suffix == ".cc" || suffix == ".cxx") refuse_source("headroom-c++");
  if (suffix == ".f" || suffix == ".f90") refuse_source("headroom-fort");
  refuse(path, "it is not a compiled program, and scripts cannot be simulated", "headroom-cc", "PROGRAM", "SOURCES...");
}

/// Why the binary cannot run here, or nothing.
std::string obstacle(const ElfFacts& facts) {
  const ElfFacts self = read_elf_facts("/proc/self/exe").value();
  if (facts.truncated) return "the file is cut short";
  if (facts.machine != self.machine) return "it was built for another kind of processor";
  if (facts.object_file) return "it is an object file that has not been linked";
  for (const char* prefix : {"libmpi.so", "libmpich", "libmpi_"})
    if (const auto library = facts.needs(prefix)) return "it is linked with a real MPI library, " + *library;
  if (!facts.loadable) return "it was not linked by headroom's compilers or SMPI's";
  // SMPI's functions are weak symbols, so the linker may have dropped its library.
  const auto simgrid = facts.needs(kSimGrid);
  if (simgrid && simgrid != self.needs(kSimGrid)) return "it was built for another release of SimGrid, " + *simgrid;
  if (!facts.exports_main) return "it exports no main function";
  return "";
}

const char* wrapper_for(const ElfFacts& facts) {
  if (facts.needs("libgfortran")) return "headroom-fort";
  return facts.needs("libstdc++") ? "headroom-c++" : "headroom-cc";
}

void patchelf(Words words, Supervisor& supervisor) {
  words.insert(words.begin(), "patchelf");
  const ChildEnd end = supervisor.run(
      [&](const Reply& reply) {
        std::vector<char*> argv = pointers_to(words);
        execvp(argv.front(), argv.data());
        reply.refuse(fmt::format("cannot start patchelf, which this program needs: {}", std::strerror(errno)));
      },
      Streams::Captured);
  if (end.status != 0 || end.signal != 0) throw UserError("patchelf could not adapt the program: " + end.output);
}

/// SMPI loads each rank from a copy in another folder, where $ORIGIN would point astray.
std::string anchored_run_path(const ElfFacts& facts, const fs::path& program) {
  const std::string origin = fs::canonical(program).parent_path();
  return boost::replace_all_copy(boost::replace_all_copy(facts.run_path, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", origin);
}

fs::path loadable_form(const fs::path& program, const ElfFacts& facts, Supervisor& supervisor) {
  const std::string run_path = anchored_run_path(facts, program);
  if (facts.needs(kLayer) && run_path == facts.run_path) return program;

  fs::path copy = supervisor.scratch() / "program" / program.filename();
  fs::create_directory(copy.parent_path());
  fs::copy_file(program, copy);
  fs::permissions(copy, fs::perms::owner_all);
  // One change at a time: patchelf 0.14 mixes up the strings of two.
  if (!facts.needs(kLayer)) patchelf({"--add-needed", kLayer, copy}, supervisor);
  if (run_path != facts.run_path) {
    Words words{"--set-rpath", run_path, copy};
    if (facts.run_path_is_inherited) words.insert(words.begin(), "--force-rpath");
    patchelf(words, supervisor);
  }
  return copy;
}

} // namespace

void prepare_program(const std::string& name, Supervisor& supervisor, smpi::Job& job) {
  const fs::path path = locate(name);
  const std::optional<ElfFacts> facts = read_elf_facts(path);
  if (!facts) refuse_text(path);
  if (const std::string why = obstacle(*facts); !why.empty())
    refuse(path, why, wrapper_for(*facts), facts->object_file ? path.stem() : path, "SOURCES...");

  job.program = fs::canonical(fs::absolute(path).parent_path()) / path.filename();
  job.loadable = loadable_form(job.program, *facts, supervisor);
  job.stock_headers = !facts->needs(kLayer);
  job.uses_threads =
      facts->has_thread_locals || facts->needs("libgomp") || facts->needs("libomp") || facts->needs("libiomp");
}

} // namespace headroom::cli
