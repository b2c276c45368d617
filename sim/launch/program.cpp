#include "program.hpp"

#include "elf_rewriting.hpp"
#include "sim/core/support/installation.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/common/wording.hpp"
#include "traces/gpu_runtimes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <unistd.h>

namespace headroom::launch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSimGrid = "libsimgrid.so";

/// An executable reaches its thread-local variables at fixed distances below the thread pointer. This array is
/// headroom's only thread-local variable, which keeps that space free for the user's program.
alignas(64) thread_local std::array<std::byte, 64 << 10> thread_local_room;

fs::path locate(const std::string& name) {
  if (const std::optional<fs::path> found = find_program(name)) return *found;
  std::error_code error;
  std::ignore = fs::status(name, error);
  throw UserError(fmt::format("cannot run '{}': {}", name, error ? error.message() : "it is not a regular file"));
}

std::string shell_word(const std::string& word) { return report::command_line({word}); }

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
  if (access(path.c_str(), X_OK) == 0) throw NotLoadable("it is a script");
  throw UserError(fmt::format("cannot run '{}': it is neither a compiled program nor an executable script; give its "
                              "interpreter first, as in '{} {}'",
                              path.string(), suffix == ".py" ? "python3" : "sh", shell_word(path)));
}

/// Why the file is no program for this machine, or nothing.
std::string why_not_a_program(const ElfFacts& facts, const ElfFacts& self) {
  if (facts.truncated) return "the file is cut short";
  if (facts.machine != self.machine) return "it was built for another kind of processor";
  if (facts.object_file) return "it is an object file that has not been linked";
  if (facts.relocatable && !facts.executable && !facts.exports_main) return "it exports no main function";
  const auto simgrid = facts.needs(kSimGrid);
  if (simgrid && simgrid != self.needs(kSimGrid)) return "it was built for another release of SimGrid, " + *simgrid;
  return "";
}

template <class Test> std::optional<std::string> needed_by_any(const std::vector<ElfFile>& files, Test test) {
  for (const ElfFile& file : files)
    if (const auto name = std::ranges::find_if(file.facts.needed, test); name != file.facts.needed.end()) return *name;
  return std::nullopt;
}

bool needs(const std::vector<ElfFile>& files, std::string_view prefix) {
  return needed_by_any(files, [&](const std::string& name) { return name.starts_with(prefix); }).has_value();
}

/// Of the program, which is the last of `files`. Throws NotLoadable.
smpi::Interface interface_of(const std::vector<ElfFile>& files) {
  using enum smpi::Interface;
  const ElfFacts& program = files.back().facts;
  const auto has_variable_of_open_mpi = [](const ElfFile& file) {
    return std::ranges::any_of(file.facts.mpi_variables,
                               [](const std::string& name) { return name.starts_with("ompi_"); });
  };
  std::set<smpi::Interface> found;
  if (needs(files, kSmpiLayer) || needs(files, kSimGrid)) found.insert(needs(files, kSmpiLayer) ? Headroom : Smpi);
  if (needs(files, "libmpi_abi.so.1")) found.insert(Standard);
  if (needs(files, "libmpi.so.40") || needs(files, "libmpi_mpifh.so.40") ||
      std::ranges::any_of(files, has_variable_of_open_mpi))
    found.insert(OpenMpi);
  if (needed_by_any(files, [](const std::string& name) {
        return name.ends_with(".so.12") && (is_real_mpi(name) || is_binding(name));
      }))
    found.insert(Mpich);
  if (found.size() > 1)
    throw UserError(
        fmt::format("cannot run '{}': its parts were built for different MPI libraries", files.back().path.string()));
  if (const auto other = needed_by_any(files, is_real_mpi); other && found.empty())
    throw NotLoadable(fmt::format("it is linked with {}, whose binary interface is not known", *other));
  if (found.empty() && (program.executable || !program.relocatable))
    throw NotLoadable("it is not linked with an MPI library itself");
  return found.empty() ? Smpi : *found.begin();
}

void check_loadable(const std::vector<ElfFile>& files) {
  if (!files.back().facts.relocatable) throw NotLoadable("it is not position-independent (-fPIE -pie)");
  for (const ElfFile& file : files)
    if (file.facts.defines_malloc)
      throw NotLoadable(fmt::format("{} has a malloc of its own", file.path.filename().string()));
}

/// Adds the library that holds the global variables of the program's MPI, if it uses any.
void add_variables(std::vector<ElfFile>& files, smpi::Interface interface) {
  const bool uses_any =
      std::ranges::any_of(files, [](const ElfFile& file) { return !file.facts.mpi_variables.empty(); });
  if (interface != smpi::Interface::OpenMpi && (interface != smpi::Interface::Mpich || !uses_any)) return;
  const fs::path path = installed(interface == smpi::Interface::Mpich ? "lib/headroom/libmpich-variables.so"
                                                                      : "lib/headroom/libopen_mpi-variables.so");
  files.insert(files.begin(), {path.filename(), path, read_elf_facts(path).value()});
}

std::string gpu_use_of(const ElfFile& program, const std::vector<ElfFile>& libraries) {
  if (const auto transport = program.facts.needs("libmpi_gtl_")) return *transport;
  for (const ElfFile& library : libraries)
    if (gpu::is_runtime(library.name)) return library.name;
  const auto has_kernels = [](const ElfFile& file) { return file.facts.has_device_code; };
  return has_kernels(program) || std::ranges::any_of(libraries, has_kernels) ? "code for a GPU" : "";
}

const char* wrapper_for(const ElfFacts& facts) {
  if (facts.needs("libgfortran")) return "headroom-fort";
  return facts.needs("libstdc++") ? "headroom-c++" : "headroom-cc";
}

} // namespace

std::optional<fs::path> find_program(const std::string& name) {
  std::error_code error;
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(name.find('/') == std::string::npos && search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (fs::path candidate = fs::path(folder) / name;
        fs::is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0)
      return candidate;
  return fs::is_regular_file(name, error) ? std::optional<fs::path>(name) : std::nullopt;
}

void prepare_program(const std::string& name, process::Supervisor& supervisor, smpi::Job& job) {
  if (const std::string base = fs::path(name).stem(); base == "mpirun" || base == "mpiexec" || base == "srun")
    throw UserError(fmt::format("headroom starts the ranks itself: leave out '{}' and its options, and give -n and the "
                                "program alone. 'headroom record' is the command that takes a launcher",
                                name));
  const fs::path path = locate(name);
  const std::optional<ElfFacts> facts = read_elf_facts(path);
  if (!facts) refuse_text(path);
  if (const std::string why = why_not_a_program(*facts, read_elf_facts("/proc/self/exe").value()); !why.empty())
    refuse(path, why, wrapper_for(*facts), facts->object_file ? path.stem() : path, "SOURCES...");

  job.program = fs::canonical(fs::absolute(path).parent_path()) / path.filename();
  const ElfFile program{"", job.program, *facts};
  if (facts->needed.empty() && !facts->relocatable)
    refuse(path, "it is linked statically, so its MPI calls can be neither simulated nor recorded", wrapper_for(*facts),
           path, "SOURCES...");
  std::vector<ElfFile> files = dependencies_of(program, supervisor);
  job.gpu_use = gpu_use_of(program, files);
  job.uses_cxx = facts->needs("libstdc++") || needs(files, "libstdc++");
  files = private_libraries(program, std::move(files));
  files.push_back(program);
  job.interface = interface_of(files);
  check_loadable(files);
  job.uses_threads =
      facts->has_thread_locals || needs(files, "libgomp") || needs(files, "libomp") || needs(files, "libiomp") ||
      std::ranges::any_of(files, [](const ElfFile& file) { return file.facts.has_static_thread_locals; });
  if (thread_local_room.end() == __builtin_thread_pointer()) job.thread_local_room = thread_local_room.size();
  add_variables(files, job.interface);
  job.files = prepare_copies(files, supervisor);
}

} // namespace headroom::launch
