#include "file_changes.hpp"

#include "interposition.hpp"
#include "threads.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <atomic>
#include <csignal>
#include <cstring>

namespace headroom::smpi {

void note_file_change() {
  static std::atomic<bool> is_locked = false;
  if (run().job.file_lock.empty() || is_locked.exchange(true)) return;
  const auto lock =
      static_cast<int>(syscall(SYS_openat, AT_FDCWD, run().job.file_lock.c_str(), O_CREAT | O_CLOEXEC, S_IRUSR));
  // Another run is changing files. This one has changed none yet, and is repeated alone.
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) kill(run().process_id, SIGKILL);
}

namespace {

void note_change_of(const char* path) {
  const Process* owner = threads::owner();
  if (owner == nullptr || (owner == Process::current() && !owner->in_program)) return;
  if (path == nullptr || !std::string_view(path).starts_with("/dev/") || std::string_view(path).starts_with("/dev/shm"))
    note_file_change();
}

bool writes(int flags) { return (flags & (O_WRONLY | O_RDWR | O_CREAT)) != 0; }
bool writes(const char* mode) { return mode != nullptr && std::strpbrk(mode, "wa+") != nullptr; }

} // namespace

#define HEADROOM_WATCH(Result, name, parameters, arguments, changes, path)                                             \
  [[gnu::visibility("default")]] Result watch_##name parameters __asm__(#name);                                        \
  Result watch_##name parameters {                                                                                     \
    static const auto next = reinterpret_cast<decltype(&watch_##name)>(dlsym(RTLD_NEXT, #name));                       \
    if (changes) note_change_of(path);                                                                                 \
    return next arguments;                                                                                             \
  }
#define HEADROOM_WATCH_BOTH(Result, name, ...)                                                                         \
  HEADROOM_WATCH(Result, name, __VA_ARGS__) HEADROOM_WATCH(Result, name##64, __VA_ARGS__)

// The mode of `open` is optional, and comes in a register either way.
HEADROOM_WATCH_BOTH(int, open, (const char* path, int flags, int mode), (path, flags, mode), writes(flags), path)
HEADROOM_WATCH_BOTH(int, openat, (int at, const char* path, int flags, int mode), (at, path, flags, mode),
                    writes(flags), path)
HEADROOM_WATCH_BOTH(int, creat, (const char* path, int mode), (path, mode), true, path)
HEADROOM_WATCH_BOTH(FILE*, fopen, (const char* path, const char* mode), (path, mode), writes(mode), path)
HEADROOM_WATCH(int, __open_2, (const char* path, int flags), (path, flags), writes(flags), path)
HEADROOM_WATCH(int, __open64_2, (const char* path, int flags), (path, flags), writes(flags), path)
HEADROOM_WATCH(int, shm_open, (const char* name, int flags, int mode), (name, flags, mode), true, nullptr)
HEADROOM_WATCH(int, mkdir, (const char* path, int mode), (path, mode), true, path)
HEADROOM_WATCH(int, rename, (const char* from, const char* to), (from, to), true, to)
HEADROOM_WATCH(int, unlink, (const char* path), (path), true, path)
HEADROOM_WATCH(int, remove, (const char* path), (path), true, path)
HEADROOM_WATCH(int, rmdir, (const char* path), (path), true, path)
HEADROOM_WATCH(int, link, (const char* from, const char* to), (from, to), true, to)
HEADROOM_WATCH(int, symlink, (const char* from, const char* to), (from, to), true, to)
HEADROOM_WATCH_BOTH(int, truncate, (const char* path, off_t bytes), (path, bytes), true, path)
HEADROOM_WATCH(int, mkdirat, (int at, const char* path, int mode), (at, path, mode), true, path)
HEADROOM_WATCH(int, unlinkat, (int at, const char* path, int flags), (at, path, flags), true, path)
HEADROOM_WATCH(int, renameat, (int from_at, const char* from, int at, const char* to), (from_at, from, at, to), true,
               to)
HEADROOM_WATCH(int, system, (const char* command), (command), true, nullptr)
HEADROOM_WATCH(FILE*, popen, (const char* command, const char* mode), (command, mode), true, nullptr)

} // namespace headroom::smpi
