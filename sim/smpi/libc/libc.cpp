// The functions of the C library that mean something else for a rank than for a process. They are
// replaced for the whole process, so that they also hold inside libstdc++, libgfortran and any library.
#include "libc.hpp"

#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/runtime/signals.hpp"

#include <dlfcn.h>
#include <getopt.h>
#include <malloc.h>
#include <simgrid/s4u/Actor.hpp>
#include <sys/syscall.h>

#include <cerrno>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name): the C library's names.
extern "C" {
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* block, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void* block);
}

#define HEADROOM_NEXT(function) (reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)))

namespace headroom::smpi {

void* libc::allocate(std::size_t bytes, std::size_t alignment, bool zeroed) {
  if (alignment != 0) return __libc_memalign(alignment, bytes);
  return zeroed ? __libc_calloc(1, bytes) : __libc_malloc(bytes);
}

void libc::free(void* block) { __libc_free(block); }

namespace {

/// The calling rank, if it is the program that calls.
Process* program() {
  Process* process = Process::current();
  return process != nullptr && process->in_program ? process : nullptr;
}

/// A child that the program has forked is no rank.
bool is_forked() { return Run::started != nullptr && getpid() != run().process_id; }

template <class Work> auto outside_program(Work work) {
  Process* process = program();
  if (process != nullptr) process->in_program = false;
  auto result = work();
  if (process != nullptr) process->in_program = true;
  return result;
}

void* allocate(std::size_t bytes, std::size_t alignment, bool zeroed) {
  if (bytes < kLargeBlock || program() == nullptr) return libc::allocate(bytes, alignment, zeroed);
  return outside_program([&] { return run().memory.allocate(bytes, alignment, zeroed); });
}

/// Folded blocks start at a page, and have no header for malloc_usable_size to read.
bool may_be_large(void* block) {
  return block != nullptr && Run::started != nullptr &&
         (reinterpret_cast<std::uintptr_t>(block) % 4096 == 0 || malloc_usable_size(block) >= kLargeBlock);
}

bool slept(double seconds) {
  return program() != nullptr && outside_program([&] {
           simgrid::s4u::this_actor::sleep_for(seconds);
           run().check_interrupt();
           me().surroundings.enter();
           return true;
         });
}

/// `optind` is one variable for all ranks.
template <class Parse> int with_own_options(Parse parse) {
  static const Process* last = nullptr;
  Process* process = program();
  if (process == nullptr) return parse();
  // An executable has copies of these variables.
  auto* const own_index = static_cast<int*>(loader::copy_of(process->rank, &optind));
  if (own_index != nullptr && process->option_index) process->option_index = *own_index;
  if (std::exchange(last, process) != process || own_index != nullptr) optind = process->option_index.value_or(0);
  if (const void* own = loader::copy_of(process->rank, &opterr)) opterr = *static_cast<const int*>(own);
  const int option = parse();
  process->option_index = optind;
  loader::refresh(process->rank, {&optind, static_cast<void*>(&optarg), &optopt});
  return option;
}

/// Makes a change, and has `note` keep it as the rank's own.
template <class Change, class Note> auto for_rank_alone(Change change, Note note) {
  Process* process = is_forked() ? nullptr : program();
  if (process == nullptr) return change();
  return outside_program([&] {
    process->surroundings.prepare();
    const auto result = change();
    const int error = errno;
    note(*process);
    errno = error;
    return result;
  });
}

template <class Change> int with_own_directory(Change change) {
  return for_rank_alone(change, [](Process& process) { process.surroundings.note_directory(); });
}

template <class Change> int with_own_environment(Change change) {
  const auto note = [](Process& process) {
    process.surroundings.note_environment();
    loader::refresh(process.rank, {static_cast<void*>(&environ)});
  };
  for_rank_alone([] { return 0; }, note); // A variable that exists is changed in place.
  return for_rank_alone(change, note);
}

template <class Change> auto with_own_stream(int descriptor, Change change) {
  if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) return change();
  return for_rank_alone(change, [&](Process& process) { process.surroundings.note_stream(descriptor); });
}

/// The stream stays open if the file cannot be, since the other ranks need it.
FILE* reopen(const char* path, const char* mode, FILE* stream) {
  static const auto next = HEADROOM_NEXT(freopen);
  if (path == nullptr || program() == nullptr || (stream != stdout && stream != stderr))
    return next(path, mode, stream);
  FILE* file = fopen(path, mode);
  if (file == nullptr) return nullptr;
  fflush(stream);
  dup2(fileno(file), fileno(stream));
  fclose(file);
  return stream;
}

} // namespace
} // namespace headroom::smpi

using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t bytes) noexcept { return allocate(bytes, 0, false); }
void* memalign(size_t alignment, size_t bytes) noexcept { return allocate(bytes, alignment, false); }
void* aligned_alloc(size_t alignment, size_t bytes) noexcept { return allocate(bytes, alignment, false); }

void* calloc(size_t count, size_t bytes) noexcept {
  size_t total = 0;
  return __builtin_mul_overflow(count, bytes, &total) ? __libc_calloc(count, bytes) : allocate(total, 0, true);
}

int posix_memalign(void** place, size_t alignment, size_t bytes) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* block = allocate(bytes, alignment, false);
  if (block != nullptr) *place = block;
  return block != nullptr ? 0 : ENOMEM;
}

void free(void* block) noexcept {
  if (!may_be_large(block) || !outside_program([&] { return run().memory.free(block); })) __libc_free(block);
}

void* realloc(void* block, size_t bytes) noexcept {
  const auto known = may_be_large(block) ? run().memory.size_of(block) : std::nullopt;
  if (known) return outside_program([&] { return run().memory.resize(block, bytes); });
  if (bytes < kLargeBlock || program() == nullptr) return __libc_realloc(block, bytes);
  void* larger = allocate(bytes, 0, false);
  if (larger == nullptr || block == nullptr) return larger;
  std::memcpy(larger, block, std::min(bytes, malloc_usable_size(block)));
  __libc_free(block);
  return larger;
}

// Fortran's STOP comes here too.
void exit(int status) noexcept {
  if (Process* process = is_forked() ? nullptr : Process::current()) {
    process->exit(status);
    process->park();
  }
  if (Run::started != nullptr && !is_forked())
    run().end({.type = headroom::Ending::Type::ExitStatus,
               .message = "a thread of the program called exit",
               .status = status});
  HEADROOM_NEXT(exit)(status);
  __builtin_unreachable();
}

void smpi_exit(int status) { exit(status); }

void _exit(int status) {
  if (Process* process = is_forked() ? nullptr : program()) {
    process->at_exit.clear();
    exit(status);
  }
  for (;;) syscall(SYS_exit_group, status);
}

void _Exit(int status) noexcept { _exit(status); }

// Closed pages fault with SIGSEGV, so a handler of the program's comes after the layer's.
int sigaction(int number, const struct sigaction* action, struct sigaction* previous) noexcept {
  if (number != SIGSEGV || program() == nullptr) return HEADROOM_NEXT(sigaction)(number, action, previous);
  if (previous != nullptr) *previous = programs_fault_handler();
  if (action != nullptr) programs_fault_handler() = *action;
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (number != SIGSEGV || program() == nullptr) return HEADROOM_NEXT(signal)(number, handler);
  programs_fault_handler().sa_flags = 0;
  return std::exchange(programs_fault_handler().sa_handler, handler);
}

// The destructors of a rank's globals, and its atexit handlers, may still make MPI calls.
int __cxa_atexit(void (*handler)(void*), void* argument, void* object) noexcept {
  Process* process = program();
  if (process == nullptr || !loader::owns(process->rank, object))
    return HEADROOM_NEXT(__cxa_atexit)(handler, argument, object);
  process->at_exit.emplace_back([=] { handler(argument); });
  return 0;
}

unsigned sleep(unsigned seconds) { return slept(seconds) ? 0 : HEADROOM_NEXT(sleep)(seconds); }
int usleep(useconds_t microseconds) { return slept(microseconds * 1e-6) ? 0 : HEADROOM_NEXT(usleep)(microseconds); }

int nanosleep(const timespec* time, timespec* left) {
  return slept(static_cast<double>(time->tv_sec) + static_cast<double>(time->tv_nsec) * 1e-9)
             ? 0
             : HEADROOM_NEXT(nanosleep)(time, left);
}

int getopt(int argc, char* const* argv, const char* options) noexcept {
  return with_own_options([&] { return HEADROOM_NEXT(getopt)(argc, argv, options); });
}

int getopt_long(int argc, char* const* argv, const char* options, const option* names, int* index) noexcept {
  return with_own_options([&] { return HEADROOM_NEXT(getopt_long)(argc, argv, options, names, index); });
}

int getopt_long_only(int argc, char* const* argv, const char* options, const option* names, int* index) noexcept {
  return with_own_options([&] { return HEADROOM_NEXT(getopt_long_only)(argc, argv, options, names, index); });
}

int setenv(const char* name, const char* value, int replace) noexcept {
  return with_own_environment([&] { return HEADROOM_NEXT(setenv)(name, value, replace); });
}

int putenv(char* setting) noexcept {
  return with_own_environment([&] { return HEADROOM_NEXT(putenv)(setting); });
}

int unsetenv(const char* name) noexcept {
  return with_own_environment([&] { return HEADROOM_NEXT(unsetenv)(name); });
}

int chdir(const char* path) noexcept {
  return with_own_directory([&] { return static_cast<int>(syscall(SYS_chdir, path)); });
}

int fchdir(int folder) noexcept {
  return with_own_directory([&] { return static_cast<int>(syscall(SYS_fchdir, folder)); });
}

int dup2(int from, int to) noexcept {
  static const auto next = HEADROOM_NEXT(dup2);
  return with_own_stream(to, [&] { return next(from, to); });
}

FILE* freopen(const char* path, const char* mode, FILE* stream) { return reopen(path, mode, stream); }
FILE* freopen64(const char* path, const char* mode, FILE* stream) { return reopen(path, mode, stream); }

int fclose(FILE* stream) {
  static const auto next = HEADROOM_NEXT(fclose);
  if (program() == nullptr || (stream != stdout && stream != stderr)) return next(stream);
  return reopen("/dev/null", "w", stream) != nullptr ? 0 : EOF;
}

// std::ios_base::sync_with_stdio. The ranks' output stays in order, and an executable's copy of std::cout valid.
bool _ZNSt8ios_base15sync_with_stdioEb(bool /*wanted*/) { return true; }

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
