#include "libraries.hpp"

#include "runtimes.hpp"
#include "sim/core/support/user_error.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

namespace headroom::launch {
namespace {

namespace fs = std::filesystem;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Collects the libraries that a program needs, directly or not, without the shared runtimes and MPI itself.
class DependencyWalk {
 public:
  DependencyWalk(const ElfFile& program, process::Supervisor& supervisor) : program_(program), supervisor_(supervisor) {
    if (!program.facts.run_path.empty() && !program.facts.needs(kSmpiLayer)) locate();
    if (std::getenv("LD_LIBRARY_PATH") != nullptr) locate();
    visit(program);
  }

  std::vector<ElfFile> all; ///< Each after those that it needs.

 private:
  void locate() {
    if (paths_.empty()) demand_newer_runtimes(paths_ = locate_all(program_.path, supervisor_));
  }

  void visit(const ElfFile& user) { // NOLINT(misc-no-recursion): each library is visited once.
    for (const std::string& name : user.facts.needed) {
      // A binding is often linked with all that its C library needs.
      const bool is_left_out = is_runtime(name) || is_real_mpi(name) || (is_binding(user.name) && !is_binding(name));
      if (is_left_out || !seen_.insert(name).second) continue;
      locate();
      const auto facts = paths_.contains(name) ? read_elf_facts(paths_[name]) : std::nullopt;
      if (!facts)
        throw UserError(
            fmt::format("cannot run '{}': {} needs {}, which was not found; LD_LIBRARY_PATH can name its folder",
                        program_.path.string(), &user == &program_ ? "it" : user.name, name));
      ElfFile library{name, fs::absolute(paths_[name]), *facts};
      visit(library);
      all.push_back(std::move(library));
    }
  }

  const ElfFile& program_;
  process::Supervisor& supervisor_;
  LibraryPaths paths_;
  std::set<std::string> seen_;
};

bool keeps_state(const ElfFile& library, const ElfFile& program) {
  const auto is_copied = [&](const std::string& name) { // _ZT starts C++'s vtables and type_info, which are constant.
    return !name.starts_with("_ZT") && program.facts.variables.contains(name);
  };
  return library.facts.uses_mpi || is_binding(library.name) || std::ranges::any_of(library.facts.needed, is_real_mpi) ||
         !starts_with_any(fs::canonical(library.path).native(), {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"}) ||
         std::ranges::any_of(library.facts.variables, is_copied);
}

/// Whether `library` adds to the state of `base`, as libfftw3_mpi registers its solvers with libfftw3.
bool extends(const ElfFile& library, const ElfFile& base) {
  return library.facts.needs(base.name) && library.name.starts_with(base.name.substr(0, base.name.find(".so")));
}

} // namespace

bool is_runtime(std::string_view name) {
  return starts_with_any(
      name, {kSmpiLayer,    "libsimgrid.",  "ld-linux",   "libc.so",     "libm.so",    "libmvec.",    "libdl.",
             "librt.",      "libpthread.",  "libstdc++.", "libgcc_s.",   "libatomic.", "libgfortran", "libquadmath",
             "libgomp",     "libomp.",      "libiomp5.",  "libopenblas", "libblas.",   "liblapack.",  "libmkl_rt.",
             "libmkl_core", "libmkl_intel", "libmkl_gf",  "libmkl_gnu",  "libmkl_seq", "libtcmalloc", "libjemalloc"});
}

LibraryPaths locate_all(const fs::path& program, process::Supervisor& supervisor) {
  Dl_info linker{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker); // NOLINT(performance-no-int-to-ptr)
  const process::ChildResult end = supervisor.run([&](const process::Reply& /*reply*/) {
    setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
    process::exec_command({linker.dli_fname, fs::canonical(program)}, "cannot start the dynamic linker");
  });
  if (!end.succeeded()) throw UserError(fmt::format("cannot load {}: {}", program.string(), end.output));
  LibraryPaths found;
  std::istringstream lines(end.output);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t address = line.rfind(" (0x");
    if (!line.starts_with('\t') || address == std::string::npos) continue;
    line = line.substr(1, address - 1);
    const std::size_t arrow = line.find(" => ");
    found.emplace(line.substr(0, arrow), arrow == std::string::npos ? line : line.substr(arrow + 4));
  }
  return found;
}

bool is_real_mpi(std::string_view name) {
  return !is_binding(name) &&
         starts_with_any(name, {"libmpich.so", "libmpi.so", "libmpi_", "libpmpi_", "libopen-pal.", "libopen-rte."});
}

bool is_binding(std::string_view name) {
  return starts_with_any(name,
                         {"libmpichfort", "libmpichcxx", "libmpifort", "libmpicxx", "libmpi_usempi", "libmpi_cxx"});
}

std::vector<ElfFile> dependencies_of(const ElfFile& program, process::Supervisor& supervisor) {
  return DependencyWalk(program, supervisor).all;
}

std::vector<ElfFile> private_libraries(const ElfFile& program, std::vector<ElfFile> all) {
  std::set<const ElfFile*> chosen;
  for (std::size_t before = SIZE_MAX; std::exchange(before, chosen.size()) != chosen.size();)
    for (const ElfFile& library : all) {
      const auto needs_a_copy_too = [&](const ElfFile* other) {
        return library.facts.needs(other->name) || extends(*other, library);
      };
      if (keeps_state(library, program) || std::ranges::any_of(chosen, needs_a_copy_too)) chosen.insert(&library);
    }
  std::vector<ElfFile> own;
  for (ElfFile& library : all)
    if (chosen.contains(&library)) own.push_back(std::move(library));
  return own;
}

} // namespace headroom::launch
