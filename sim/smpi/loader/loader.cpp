#include "loader.hpp"

#include "linkage.hpp"
#include "sim/core/support/argv.hpp"
#include "sim/smpi/abi/fortran/runtime.hpp"
#include "sim/smpi/libc/children.hpp"
#include "sim/smpi/libc/interposition.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers.
namespace headroom::smpi::loader {
namespace {

using Constructor = void(int, char**, char**);

Linkage* linkage = nullptr;
std::vector<std::vector<Address>> bases; ///< By rank, and then as Job::files.
std::vector<void*> programs;             ///< By rank: what dlopen gave.

const std::vector<Address>& bases_of(Rank rank) { return bases[static_cast<std::size_t>(rank)]; }

std::vector<Address> load(Rank rank) {
  std::vector<std::string> files;
  for (const LoadedFile& part : run().job.files) files.push_back(for_rank(part.copy, rank));
  for (std::size_t i = 0; i < files.size(); ++i) linkage->images[i].write_copy(files[i], rank);
  void* program = dlopen(files.back().c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND);
  if (program == nullptr) {
    std::string cause = dlerror();
    for (std::size_t i = 0; i < files.size(); ++i)
      if (cause.starts_with(files[i])) cause.replace(0, files[i].size(), run().job.files[i].original.filename());
    if (cause.find("map") != std::string::npos && is_short_of_mappings(run().job))
      cause += "; so many ranks need a higher vm.max_map_count";
    throw std::runtime_error(cause);
  }
  programs[static_cast<std::size_t>(rank)] = program;
  const link_map* first = nullptr;
  dlinfo(program, RTLD_DI_LINKMAP, static_cast<void*>(&first));
  std::vector<Address> loaded(files.size());
  for (const link_map* map = first; map != nullptr; map = map->l_next) {
    const auto i = static_cast<std::size_t>(std::ranges::find(files, map->l_name) - files.begin());
    if (i == files.size()) continue;
    loaded[i] = map->l_addr;
    linkage->images[i].share_pages(*map);
    if (is_short_of_mappings(run().job)) linkage->images[i].join_mappings(*map);
    std::filesystem::remove(files[i]);
  }
  linkage->fill_copies(loaded);
  return loaded;
}

template <class Function> std::span<Function*> array_of(const Routines& routines, Address base) {
  return {reinterpret_cast<Function**>(base + routines.array), routines.bytes / sizeof(Function*)};
}

void construct(const Routines& routines, Address base, std::span<char*> arguments) {
  const auto count = static_cast<int>(arguments.size()) - 1;
  if (routines.single != 0) reinterpret_cast<Constructor*>(base + routines.single)(count, arguments.data(), environ);
  for (Constructor* each : array_of<Constructor>(routines, base)) each(count, arguments.data(), environ);
}

void destroy(const Routines& routines, Address base) {
  const auto all = array_of<void()>(routines, base);
  std::for_each(all.rbegin(), all.rend(), [](auto* each) { each(); });
  if (routines.single != 0) reinterpret_cast<void (*)()>(base + routines.single)();
}

} // namespace

bool is_short_of_mappings(const Job& job) {
  constexpr std::int64_t kForEachCopy = 8;
  constexpr std::int64_t kForEachStack = 2;
  constexpr std::int64_t kSpare = 4096;
  static const std::int64_t most = [] {
    std::int64_t value = INT32_MAX;
    std::ifstream("/proc/sys/vm/max_map_count") >> value;
    return value;
  }();
  return job.ranks * (kForEachCopy * std::ssize(job.files) + kForEachStack) + kSpare > most;
}

void prepare(const Job& job) {
  linkage = new Linkage(job); // The process ends with the run.
  bases.resize(static_cast<std::size_t>(job.ranks));
  programs.resize(bases.size());
}

void run_rank() {
  Process& process = me();
  const Job& job = run().job;
  process.in_program = false;
  process.runtime.enter();
  process.surroundings.enter();
  try {
    bases[static_cast<std::size_t>(process.rank)] = load(process.rank);
  } catch (const std::exception& error) {
    run().refuse_to_load(fmt::format("it cannot be loaded for rank {}: {}", process.rank, error.what()));
  }
  start_thread(process.rank);
  std::vector<std::string> words = job.command_line();
  std::vector<char*> arguments = pointers_to(words);
  const std::vector<Address>& own = bases_of(process.rank);
  const Image& program = linkage->images.back();
  process.in_program = true;

  construct(program.early_constructors, own.back(), arguments);
  for (std::size_t i = 0; i < own.size(); ++i) {
    process.at_exit.emplace_back([i, &own] { destroy(linkage->images[i].destructors, own[i]); });
    construct(linkage->images[i].constructors, own[i], arguments);
  }
  int status = 0;
  if (linkage->fortran_main == 0) {
    status = linkage->main_at(own.back())(static_cast<int>(words.size()), arguments.data(), environ);
  } else {
    fortran::set_command_line();
    reinterpret_cast<void (*)()>(own.back() + linkage->fortran_main)();
  }
  if (is_forked()) exit_child(status);
  process.exit(status);
}

void start_thread(Rank rank) { linkage->fill_thread_locals(bases_of(rank).back()); }

const LoadedFile* file_named(const std::string& loaded) {
  for (const LoadedFile& part : run().job.files)
    if (loaded.size() == part.copy.size() &&
        loaded.starts_with(part.copy.substr(0, part.copy.rfind(LoadedFile::kRankMark))))
      return &part;
  return nullptr;
}

bool owns(Rank rank, const void* address) {
  const std::vector<Address>& own = bases_of(rank);
  for (std::size_t i = 0; i < own.size(); ++i)
    for (const ProgramHeader& segment : linkage->images[i].segments())
      if (segment.p_type == PT_LOAD && reinterpret_cast<Address>(address) - own[i] - segment.p_vaddr < segment.p_memsz)
        return true;
  return false;
}

void* symbol_of(Rank rank, const char* name) { return dlsym(programs[static_cast<std::size_t>(rank)], name); }

void* copy_of(Rank rank, const void* variable) {
  const CopyRelocation* mirror = linkage->mirror_of(variable);
  return mirror != nullptr && !bases_of(rank).empty() ? reinterpret_cast<void*>(bases_of(rank).back() + mirror->place)
                                                      : nullptr;
}

void refresh(Rank rank, std::initializer_list<const void*> variables) {
  for (const void* variable : variables)
    if (void* copy = copy_of(rank, variable)) std::memcpy(copy, variable, linkage->mirror_of(variable)->bytes);
}

void check_plugins() {
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    const std::string_view name = map->l_name;
    for (const char* library : {"/libmpi.so", "/libmpich.so", "/libmpi_abi.so"})
      if (name.find(library) != std::string_view::npos)
        run().refuse_to_load(fmt::format("it loads a real MPI library while it runs ({})", name));
  }
}

} // namespace headroom::smpi::loader
// NOLINTEND(performance-no-int-to-ptr)
