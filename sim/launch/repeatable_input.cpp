#include "repeatable_input.hpp"

#include <array>
#include <fcntl.h>
#include <system_error>
#include <unistd.h>

namespace headroom::launch {
namespace {

void become_input(int descriptor) {
  dup2(descriptor, STDIN_FILENO);
  close(descriptor);
}

/// Each block goes to the file before the pipe, so the file holds all that the first run has read.
void copy_input(int file, int pipe) {
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;)
    if (write(file, buffer.data(), size) != size || write(pipe, buffer.data(), size) != size) return;
}

} // namespace

RepeatableInput::RepeatableInput(std::filesystem::path copy)
    : copy_(std::move(copy)), start_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {
  if (start_ >= 0 || errno != ESPIPE || isatty(STDIN_FILENO) == 1) return;
  std::array<int, 2> ends{};
  const int file = creat(copy_.c_str(), S_IRUSR | S_IWUSR);
  if (file < 0 || pipe(ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot keep a copy of standard input");
  copier_.emplace([&](const process::Reply& /*reply*/) { copy_input(file, ends[1]); });
  close(file);
  close(ends[1]);
  become_input(ends[0]);
}

void RepeatableInput::rewind() {
  if (copier_) {
    copier_.reset();
    become_input(open(copy_.c_str(), O_RDONLY));
    start_ = 0;
  }
  if (start_ >= 0) lseek(STDIN_FILENO, start_, SEEK_SET);
}

void RepeatableInput::reopen() const {
  if (start_ < 0) return;
  become_input(open("/proc/self/fd/0", O_RDONLY));
  lseek(STDIN_FILENO, start_, SEEK_SET);
}

} // namespace headroom::launch
