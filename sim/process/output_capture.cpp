#include "output_capture.hpp"

#include "system_call.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace headroom::process {
namespace {

/// The file's bytes up to SEEK_END or SEEK_CUR.
std::string read_up_to(int descriptor, int whence) {
  constexpr const char* kAction = "read a file in memory";
  std::string text(static_cast<std::size_t>(checked(lseek(descriptor, 0, whence), kAction)), '\0');
  text.resize(static_cast<std::size_t>(checked(pread(descriptor, text.data(), text.size(), 0), kAction)));
  return text;
}

} // namespace

MemoryFile::MemoryFile()
    : descriptor_(checked(memfd_create("headroom", MFD_CLOEXEC | MFD_ALLOW_SEALING), "make a file in memory")) {}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::text() const { return read_up_to(descriptor_, SEEK_END); }

CappedStandardOutput::CappedStandardOutput(std::size_t most_bytes) {
  constexpr const char* kAction = "take the program's output";
  checked(ftruncate(file_.descriptor(), static_cast<off_t>(most_bytes)), kAction);
  checked(fcntl(file_.descriptor(), F_ADD_SEALS, F_SEAL_GROW), kAction);
  checked(dup2(file_.descriptor(), STDOUT_FILENO), kAction);
}

std::string CappedStandardOutput::text() const { return read_up_to(file_.descriptor(), SEEK_CUR); }

OutputPipe::OutputPipe(std::size_t most_bytes) : most_bytes_(most_bytes) {
  checked(pipe2(ends_.data(), O_CLOEXEC), "make a pipe");
}

OutputPipe::~OutputPipe() {
  for (const int end : ends_) close(end);
}

void OutputPipe::drain() {
  constexpr const char* kAction = "read a child's output";
  int available = 0;
  checked(ioctl(read_end(), FIONREAD, &available), kAction);
  if (available == 0) return;
  std::string block(static_cast<std::size_t>(available), '\0');
  block.resize(static_cast<std::size_t>(checked(read(read_end(), block.data(), block.size()), kAction)));
  text_.append(block, 0, most_bytes_ - text_.size());
}

} // namespace headroom::process
