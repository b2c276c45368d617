#include "surroundings.hpp"

#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/run.hpp"
#include "traces/open_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <iostream>

namespace headroom::smpi {
namespace {

bool streams_frozen = false;

void flush_standard_streams() {
  std::cout.flush();
  std::fflush(stdout);
  std::fflush(stderr);
}

} // namespace

Surroundings* Surroundings::in_place = nullptr;
Surroundings Surroundings::first;

void Surroundings::prepare() {
  if (in_place == nullptr) {
    allow_many_files();
    first.note_directory();
    first.note_environment();
    first.note_locale();
    first.note_file_mask();
    for (Rank rank = 0; rank < run().machine.ranks(); ++rank) loader::refresh(rank, {static_cast<void*>(&environ)});
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) first.note_stream(descriptor);
    in_place = &first;
  }
  enter();
}

void Surroundings::note_directory() {
  std::error_code gone;
  directory_ = std::filesystem::current_path(gone);
}

// The C library changes and moves its own array, so each rank keeps a copy.
void Surroundings::note_environment() {
  std::vector<char*> copy;
  for (char** setting = environ; setting != nullptr && *setting != nullptr; ++setting) copy.push_back(*setting);
  copy.push_back(nullptr);
  if (copy != environment_) environment_ = std::move(copy);
  environ = environment_.data();
}

void Surroundings::note_locale() { locale_ = std::setlocale(LC_ALL, nullptr); }
void Surroundings::note_file_mask() { umask(file_mask_.emplace(umask(0))); }

void Surroundings::note_stream(int descriptor) {
  std::optional<int>& own = streams_.at(static_cast<std::size_t>(descriptor - STDOUT_FILENO));
  if (own) close(*own);
  own = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (*own < 0 && errno == EMFILE)
    run().refuse("more ranks redirect their output than one process may have files open on this machine (ulimit -n)");
}

void Surroundings::freeze_streams() { streams_frozen = true; }

void Surroundings::take_over() {
  const int error = errno;
  const Surroundings& last = *std::exchange(in_place, this);
  // A directory that has been removed meanwhile cannot be entered again, and nothing can be opened there either.
  if (directory_ != last.directory_) std::ignore = chdir((directory_ ? directory_ : first.directory_)->c_str());
  if (locale_ != last.locale_) std::setlocale(LC_ALL, (locale_ ? locale_ : first.locale_)->c_str());
  if (file_mask_ != last.file_mask_) umask(*(file_mask_ ? file_mask_ : first.file_mask_));
  environ = (environment_.empty() ? first.environment_ : environment_).data();
  if (streams_ != last.streams_ && !streams_frozen) {
    flush_standard_streams();
    for (std::size_t i = 0; i < streams_.size(); ++i)
      dup2(*(streams_.at(i) ? streams_ : first.streams_).at(i), STDOUT_FILENO + static_cast<int>(i));
  }
  errno = error;
}

} // namespace headroom::smpi
