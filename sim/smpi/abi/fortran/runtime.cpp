#include "runtime.hpp"

#include "sim/core/support/argv.hpp"
#include "sim/smpi/libc/threads.hpp"
#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <climits>
#include <mutex>

namespace headroom::smpi::fortran {
namespace {

struct Copy {
  std::atomic<char*> base = nullptr;
  bool has_generator = false;
};

enum class Uses : std::uint8_t { Units, Generator };

std::vector<int> options; ///< Those that the main program was compiled with.

// All ranks write to one standard output, and must do so in the order of their statements.
[[gnu::constructor]] void write_through() { setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", 0); }

void* original() {
  static void* const library = dlopen("libgfortran.so.5", RTLD_LAZY);
  return library;
}

std::vector<Copy>& copies() {
  static std::vector<Copy> by_rank(run().processes.size());
  return by_rank;
}

const link_map& map_of_original() {
  static const link_map* const map = [] {
    const link_map* found = nullptr;
    dlinfo(original(), RTLD_DI_LINKMAP, static_cast<void*>(&found));
    return found;
  }();
  return *map;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers.
char* base_of_original() { return reinterpret_cast<char*>(map_of_original().l_addr); }

/// A function lies at one distance from the base in every copy.
std::ptrdiff_t distance_of(const char* name) {
  return static_cast<char*>(dlsym(original(), name)) - base_of_original();
}

void set_options(char* base) {
  if (options.empty()) return;
  reinterpret_cast<void (*)(int, int*)>(base + distance_of("_gfortran_set_options"))(static_cast<int>(options.size()),
                                                                                     options.data());
}

loader::Clones& clones() {
  static auto* const made = [] {
    auto* images = new std::deque<loader::Image>;
    images->emplace_back(map_of_original().l_name);
    return new loader::Clones(*images, {run().job.scratch / fmt::format("libgfortran-{}.so", getpid())},
                              RTLD_LAZY | RTLD_LOCAL, run().job.ranks, loader::mappings_for(run().job));
  }();
  return *made;
}

pthread_key_t next_thread_key() {
  pthread_key_t key = 0;
  if (pthread_key_create(&key, nullptr) == 0) pthread_key_delete(key);
  return key;
}

/// A copy's generator takes one of the process's few thread keys. When those run short, ranks share a generator.
void load(Copy& copy, Rank rank) try {
  constexpr pthread_key_t kKeysLeftForOthers = 64;
  const pthread_key_t key = next_thread_key();
  std::optional<InLayer> in_layer;
  if (Process* process = Process::current()) in_layer.emplace(*process);
  clones().make(rank);
  std::array<char*, 1> no_arguments{};
  clones().image(0).constructors.construct(clones().base(rank, 0), no_arguments);
  char* const base = reinterpret_cast<char*>(clones().base(rank, 0)); // NOLINT(performance-no-int-to-ptr)
  copy.has_generator = key < PTHREAD_KEYS_MAX - kKeysLeftForOthers;
  if (!copy.has_generator) pthread_key_delete(key);
  set_options(base);
  copy.base = base;
} catch (const std::exception& error) {
  run().refuse(fmt::format("cannot give rank {} Fortran units of its own: {}", rank, error.what()));
}

char* base_for(Uses uses) {
  const Process* owner = threads::owner();
  if (owner == nullptr) return base_of_original();
  Copy& copy = copies()[static_cast<std::size_t>(owner->rank)];
  if (copy.base == nullptr) {
    static std::mutex loading;
    const std::scoped_lock lock(loading);
    if (copy.base == nullptr) load(copy, owner->rank);
  }
  return uses == Uses::Units || copy.has_generator ? copy.base.load() : base_of_original();
}

/// Each function that is passed on takes at most this many pointers and integers, and returns at most one.
using Register = std::uintptr_t;
using Function = Register(Register, Register, Register, Register, Register, Register);

} // namespace

// The library keeps one command line, which must outlive the rank that gave it.
void set_command_line() {
  static std::vector<std::string> words = run().job.command_line();
  static std::vector<char*> arguments = pointers_to(words);
  reinterpret_cast<void (*)(int, char**)>(dlsym(original(), "_gfortran_set_args"))(static_cast<int>(words.size()),
                                                                                   arguments.data());
}

void close_units() {
  for (Copy& copy : copies())
    if (char* base = copy.base.exchange(nullptr))
      clones().image(0).destructors.destroy(reinterpret_cast<loader::Address>(base));
}

} // namespace headroom::smpi::fortran

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): gfortran's names.
#pragma GCC visibility push(default)
extern "C" {
using namespace headroom::smpi::fortran;

// With backtraces on, the library would put its signal handlers in place of ours.
void _gfortran_set_options(int count, const int* given) {
  constexpr std::size_t kBacktrace = 3;
  constexpr std::size_t kExceptionSummary = 6; // The floating-point flags are the simulator's too.
  if (!options.empty()) return;
  options.assign(given, given + count);
  options.at(kBacktrace) = options.at(kExceptionSummary) = 0;
  set_options(base_of_original());
}

// With -ffpe-trap, the simulator's own arithmetic would trap.
void _gfortran_set_fpe(int /*traps*/) {}

void _gfortran_set_args(int count, char** given) {
  if (headroom::smpi::Run::started != nullptr) return set_command_line();
  reinterpret_cast<void (*)(int, char**)>(dlsym(original(), "_gfortran_set_args"))(count, given);
}

// The transfer of each item finds its unit through the statement, so any copy can carry it out.
#define HEADROOM_PASS_ON(uses, name)                                                                                   \
  Register _gfortran_##name(Register a, Register b, Register c, Register d, Register e, Register f) {                  \
    static const std::ptrdiff_t distance = distance_of("_gfortran_" #name);                                            \
    return reinterpret_cast<Function*>(base_for(Uses::uses) + distance)(a, b, c, d, e, f);                             \
  }
#define HEADROOM_UNITS(name) HEADROOM_PASS_ON(Units, name)
#define HEADROOM_UNITS_OF_ANY_KIND(name)                                                                               \
  HEADROOM_UNITS(name)                                                                                                 \
  HEADROOM_UNITS(name##_i1_sub)                                                                                        \
  HEADROOM_UNITS(name##_i2_sub) HEADROOM_UNITS(name##_i4_sub) HEADROOM_UNITS(name##_i8_sub)
#define HEADROOM_GENERATOR(name) HEADROOM_PASS_ON(Generator, name)

// clang-format off
HEADROOM_UNITS(st_open) HEADROOM_UNITS(st_close) HEADROOM_UNITS(st_read) HEADROOM_UNITS(st_read_done)
HEADROOM_UNITS(st_write) HEADROOM_UNITS(st_write_done) HEADROOM_UNITS(st_inquire) HEADROOM_UNITS(st_rewind)
HEADROOM_UNITS(st_backspace) HEADROOM_UNITS(st_endfile) HEADROOM_UNITS(st_flush) HEADROOM_UNITS(st_wait)
HEADROOM_UNITS(st_wait_async) HEADROOM_UNITS(set_convert) HEADROOM_UNITS(set_record_marker)
HEADROOM_UNITS(set_max_subrecord_length) HEADROOM_UNITS(flush_i4) HEADROOM_UNITS(flush_i8) HEADROOM_UNITS(fnum_i4)
HEADROOM_UNITS(fnum_i8) HEADROOM_UNITS(fseek_sub) HEADROOM_UNITS(fstat_i4) HEADROOM_UNITS(fstat_i4_sub)
HEADROOM_UNITS(fstat_i8) HEADROOM_UNITS(fstat_i8_sub) HEADROOM_UNITS(isatty_l4) HEADROOM_UNITS(isatty_l8)
HEADROOM_UNITS(ttynam) HEADROOM_UNITS(ttynam_sub)
HEADROOM_UNITS_OF_ANY_KIND(fget) HEADROOM_UNITS_OF_ANY_KIND(fgetc) HEADROOM_UNITS_OF_ANY_KIND(fput)
HEADROOM_UNITS_OF_ANY_KIND(fputc) HEADROOM_UNITS_OF_ANY_KIND(ftell)
HEADROOM_GENERATOR(random_r4) HEADROOM_GENERATOR(random_r8) HEADROOM_GENERATOR(random_r10)
HEADROOM_GENERATOR(random_r16) HEADROOM_GENERATOR(arandom_r4) HEADROOM_GENERATOR(arandom_r8)
HEADROOM_GENERATOR(arandom_r10) HEADROOM_GENERATOR(arandom_r16) HEADROOM_GENERATOR(random_seed_i4)
HEADROOM_GENERATOR(random_seed_i8) HEADROOM_GENERATOR(random_init)
// clang-format on

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
