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

Linkage* linkage = nullptr;
Clones* clones = nullptr; ///< These two last until the process ends with the run.

Address program_base(Rank rank) { return clones->base(rank, linkage->images.size() - 1); }

void load_first(const Job& job) {
  std::vector<std::string> files;
  for (const LoadedFile& part : job.files) files.push_back(for_this_process(part.copy));
  try {
    clones = new Clones(linkage->images, files, RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND, job.ranks, mappings_for(job));
  } catch (const std::runtime_error& error) {
    std::string cause = error.what();
    for (std::size_t i = 0; i < files.size(); ++i)
      if (cause.starts_with(files[i])) cause.replace(0, files[i].size(), job.files[i].original.filename());
    throw std::runtime_error(cause);
  }
  linkage->note_mirrors(*clones);
}

} // namespace

Mappings mappings_for(const Job& job) {
  constexpr std::int64_t kForEachImage = 3;
  constexpr std::int64_t kForStackAndRuntime = 5;
  constexpr std::int64_t kSpare = 4096;
  static const std::int64_t most = [] {
    std::int64_t value = INT32_MAX;
    std::ifstream("/proc/sys/vm/max_map_count") >> value;
    return value;
  }();
  if (job.ranks * (kForEachImage * std::ssize(job.files) + kForStackAndRuntime) + kSpare <= most)
    return Mappings::Plenty;
  return 3 * job.ranks + kSpare <= most ? Mappings::Few : Mappings::None;
}

void prepare(const Job& job) { linkage = new Linkage(job); }

void run_rank() {
  Process& process = me();
  const Job& job = run().job;
  process.in_program = false;
  process.runtime.enter();
  process.surroundings.enter();
  try {
    if (clones == nullptr) load_first(job);
    clones->make(process.rank);
    linkage->fill_copies(*clones, process.rank);
  } catch (const std::exception& error) {
    run().refuse_to_load(fmt::format("it cannot be loaded for rank {}: {}", process.rank, error.what()));
  }
  start_thread(process.rank);
  std::vector<std::string> words = job.command_line();
  std::vector<char*> arguments = pointers_to(words);
  const Address base = program_base(process.rank);
  process.in_program = true;

  linkage->images.back().early_constructors.construct(base, arguments);
  for (std::size_t i = 0; i < linkage->images.size(); ++i) {
    const Address own = clones->base(process.rank, i);
    process.at_exit.emplace_back([i, own] { linkage->images[i].destructors.destroy(own); });
    linkage->images[i].constructors.construct(own, arguments);
  }
  int status = 0;
  if (linkage->fortran_main == 0) {
    status = linkage->main_at(base)(static_cast<int>(words.size()), arguments.data(), environ);
  } else {
    fortran::set_command_line();
    reinterpret_cast<void (*)()>(base + linkage->fortran_main)();
  }
  if (is_forked()) exit_child(status);
  process.exit(status);
}

void start_thread(Rank rank) { linkage->fill_thread_locals(program_base(rank)); }

const LoadedFile* file_named(const std::string& loaded) {
  for (const LoadedFile& part : run().job.files)
    if (loaded.size() == part.copy.size() &&
        loaded.starts_with(part.copy.substr(0, part.copy.rfind(LoadedFile::kProcessMark))))
      return &part;
  return nullptr;
}

bool owns(Rank rank, const void* address) {
  const auto place = clones != nullptr ? clones->find(reinterpret_cast<Address>(address)) : std::nullopt;
  return place && place->rank == rank;
}

void* symbol_of(Rank rank, const char* name) { return clones->moved_to(rank, dlsym(clones->loaded().back(), name)); }

void* copy_of(Rank rank, const void* variable) {
  const CopyRelocation* mirror = linkage->mirror_of(variable);
  const bool is_loaded = clones != nullptr && clones->is_made(rank);
  return mirror != nullptr && is_loaded ? reinterpret_cast<void*>(program_base(rank) + mirror->place) : nullptr;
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
