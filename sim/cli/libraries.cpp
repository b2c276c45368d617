#include "libraries.hpp"

#include "sim/core/support/user_error.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// These keep no state of a rank's, or the layer keeps it for them, and a second copy would do harm.
bool is_runtime(std::string_view name) {
  return starts_with_any(
      name, {kLayer,        "libsimgrid.",  "ld-linux",   "libc.so",     "libm.so",    "libmvec.",    "libdl.",
             "librt.",      "libpthread.",  "libstdc++.", "libgcc_s.",   "libatomic.", "libgfortran", "libquadmath",
             "libgomp",     "libomp.",      "libiomp5.",  "libopenblas", "libblas.",   "liblapack.",  "libmkl_rt.",
             "libmkl_core", "libmkl_intel", "libmkl_gf",  "libmkl_gnu",  "libmkl_seq", "libtcmalloc", "libjemalloc"});
}

/// The dynamic linker lists them without running any of their code, as it does for ldd.
std::map<std::string, fs::path> locate_all(const fs::path& program, Supervisor& supervisor) {
  Dl_info linker{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker); // NOLINT(performance-no-int-to-ptr)
  const ChildEnd end = supervisor.run(
      [&](const Reply& reply) {
        setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
        execl(linker.dli_fname, linker.dli_fname, fs::canonical(program).c_str(), nullptr);
        reply.refuse("cannot start the dynamic linker");
      },
      Streams::Captured);
  if (end.status != 0 || end.signal != 0)
    throw UserError(fmt::format("cannot load {}: {}", program.string(), end.output));
  std::map<std::string, fs::path> found;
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

class Walk {
 public:
  Walk(const Library& program, Supervisor& supervisor) : program_(program), supervisor_(supervisor) { visit(program); }

  std::vector<Library> all; ///< Each after those that it needs.

 private:
  void visit(const Library& user) { // NOLINT(misc-no-recursion): each library is visited once.
    for (const std::string& name : user.facts.needed) {
      if (is_runtime(name) || is_real_mpi(name) || !seen_.insert(name).second) continue;
      if (paths_.empty()) paths_ = locate_all(program_.path, supervisor_);
      const auto facts = paths_.contains(name) ? read_elf_facts(paths_[name]) : std::nullopt;
      if (!facts)
        throw UserError(
            fmt::format("cannot run '{}': {} needs {}, which was not found; LD_LIBRARY_PATH can name its folder",
                        program_.path.string(), &user == &program_ ? "it" : user.name, name));
      Library library{name, fs::absolute(paths_[name]), *facts};
      visit(library);
      all.push_back(std::move(library));
    }
  }

  const Library& program_;
  Supervisor& supervisor_;
  std::map<std::string, fs::path> paths_;
  std::set<std::string> seen_;
};

bool keeps_state(const Library& library, const Library& program) {
  const auto is_copied = [&](const std::string& name) { // Those that start with _ZT are C++'s constants.
    return !name.starts_with("_ZT") && program.facts.variables.contains(name);
  };
  return library.facts.uses_mpi || std::ranges::any_of(library.facts.needed, is_real_mpi) ||
         !starts_with_any(fs::canonical(library.path).native(), {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"}) ||
         std::ranges::any_of(library.facts.variables, is_copied);
}

/// As libfftw3_mpi does with libfftw3, into whose tables it puts its own.
bool extends(const Library& library, const Library& base) {
  return library.facts.needs(base.name) && library.name.starts_with(base.name.substr(0, base.name.find(".so")));
}

} // namespace

bool is_mpich(std::string_view name) {
  return name.ends_with(".so.12") && (starts_with_any(name, {"libmpich.so", "libmpi.so", "libmpi_"}));
}

bool is_real_mpi(std::string_view name) { return starts_with_any(name, {"libmpich.so", "libmpi.so", "libmpi_"}); }

bool is_binding(std::string_view name) {
  return starts_with_any(name, {"libmpichfort", "libmpichcxx", "libmpifort", "libmpicxx"});
}

std::vector<Library> private_libraries(const Library& program, Supervisor& supervisor) {
  std::vector<Library> all = Walk(program, supervisor).all;
  std::set<const Library*> chosen;
  for (std::size_t before = SIZE_MAX; std::exchange(before, chosen.size()) != chosen.size();)
    for (const Library& library : all) {
      const auto is_tied = [&](const Library* other) {
        return library.facts.needs(other->name) || extends(*other, library);
      };
      if (keeps_state(library, program) || std::ranges::any_of(chosen, is_tied)) chosen.insert(&library);
    }
  std::vector<Library> own;
  for (Library& library : all)
    if (chosen.contains(&library)) own.push_back(std::move(library));
  return own;
}

} // namespace headroom::cli
