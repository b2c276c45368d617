// Reads a file front to back without keeping it open: a job has more ranks than a process has descriptors.
#pragma once

#include "blocks.hpp"
#include "traces/log/bytes.hpp"

#include <utility>

namespace headroom::trace {

class FileWindow {
 public:
  static constexpr std::size_t kStep = 4096;

  FileWindow(const std::filesystem::path& path, std::uint64_t start, std::uint64_t end)
      : path_(path.string()), next_(start), end_(end) {}

  /// What has been read and not consumed. It holds until `extend`.
  [[nodiscard]] std::string_view view() const { return std::string_view(buffer_).substr(consumed_); }
  void consume(std::size_t bytes) { consumed_ += bytes; }

  /// Makes the view `bytes` longer, or as long as it can be. False at the end. Throws Error.
  bool extend(std::size_t bytes = kStep) {
    const std::size_t wanted = std::min<std::uint64_t>(bytes, end_ - next_);
    if (wanted == 0) return false;
    buffer_.erase(0, std::exchange(consumed_, 0));
    buffer_.resize(buffer_.size() + wanted);
    const File file = open_file(path_, "rbe");
    if (fseeko(file.get(), static_cast<off_t>(next_), SEEK_SET) != 0 ||
        std::fread(buffer_.data() + buffer_.size() - wanted, 1, wanted, file.get()) != wanted)
      throw Error("it cannot be read to its end");
    next_ += wanted;
    return true;
  }

 private:
  std::string path_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::uint64_t next_;
  std::uint64_t end_;
};

} // namespace headroom::trace
