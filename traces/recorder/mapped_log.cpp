#include "mapped_log.hpp"

#include "traces/log/bytes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace headroom::recorder {
namespace {

constexpr std::size_t kFirstWindow = 64 << 10; // A whole number of pages on every system.
constexpr std::size_t kLargestWindow = 4 << 20;

} // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

MappedLog::MappedLog(const std::string& folder)
    : path_(folder + '/' + host_name() + '.' + std::to_string(getpid()) + ".XXXXXX" + std::string(trace::kLogSuffix)) {
  descriptor_ = mkostemps(path_.data(), static_cast<int>(trace::kLogSuffix.size()), O_CLOEXEC);
  if (descriptor_ < 0) {
    stop(errno);
  } else if (char* start = map(0, sizeof *header_)) {
    header_ = new (start) trace::LogHeader;
    window_size_ = kFirstWindow;
    window_ = map(0, window_size_);
  }
}

char* MappedLog::map(std::uint64_t offset, std::size_t size) {
  const int saved = errno;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  int error = offset + size > limit.rlim_cur ? EFBIG : EINTR;
  while (error == EINTR) error = posix_fallocate(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size));
  void* start = error != 0
                    ? MAP_FAILED
                    : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, static_cast<off_t>(offset));
  if (start == MAP_FAILED) stop(error != 0 ? error : errno);
  errno = saved;
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

void MappedLog::stop(int error) {
  is_open_ = false;
  if (header_ != nullptr) header_->error = error;
  dprintf(STDERR_FILENO, "headroom: the recording stops here, and the job goes on: cannot write %s: %s\n",
          path_.c_str(), std::strerror(error));
}

void MappedLog::put(std::string_view bytes) {
  while (is_open_ && !bytes.empty()) {
    const std::size_t used = end_ - window_start_;
    const std::size_t part = bytes.copy(window_ + used, window_size_ - used);
    bytes.remove_prefix(part);
    end_ += part;
    if (bytes.empty()) return;
    munmap(window_, window_size_);
    window_start_ = end_;
    window_size_ = std::min(2 * window_size_, kLargestWindow);
    window_ = map(window_start_, window_size_);
  }
}

void MappedLog::append(std::string_view records) {
  trace::Output length;
  length.number(records.size());
  put(length.bytes);
  put(records);
  if (is_open_) std::atomic_ref(header_->length).store(end_ - sizeof *header_, std::memory_order_release);
}

void MappedLog::set_rank(int rank, int ranks) {
  if (header_ == nullptr) return;
  header_->ranks = ranks;
  header_->rank = rank;
}

} // namespace headroom::recorder
