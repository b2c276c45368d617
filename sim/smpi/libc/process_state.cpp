// The functions that change a rank's surroundings: its environment, working directory and standard streams.
#include "interposition.hpp"
#include "sim/smpi/loader/loader.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <clocale>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): the C library's
// names.
namespace headroom::smpi {
namespace {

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

char* setlocale(int category, const char* name) noexcept {
  static const auto next = HEADROOM_NEXT(setlocale);
  if (name == nullptr) return next(category, name);
  return for_rank_alone([&] { return next(category, name); },
                        [](Process& process) { process.surroundings.note_locale(); });
}

mode_t umask(mode_t mask) noexcept {
  return for_rank_alone([&] { return static_cast<mode_t>(syscall(SYS_umask, mask)); },
                        [](Process& process) { process.surroundings.note_file_mask(); });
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
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
