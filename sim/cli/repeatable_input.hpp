// Gives each of several runs the same standard input.
#pragma once

#include <filesystem>
#include <sys/types.h>

namespace headroom::cli {

/// A file is read again from where the first run began. A pipe is copied as the first run reads it, since
/// it may never be closed. A terminal asks anew.
class RepeatableInput {
 public:
  /// Make it before the first run. `copy` is where the text of a pipe is kept.
  explicit RepeatableInput(std::filesystem::path copy);
  ~RepeatableInput();
  RepeatableInput(const RepeatableInput&) = delete;
  RepeatableInput& operator=(const RepeatableInput&) = delete;

  /// Call before each later run.
  void rewind();

 private:
  void stop_copying();

  std::filesystem::path copy_;
  off_t start_;
  pid_t copier_ = 0;
};

} // namespace headroom::cli
