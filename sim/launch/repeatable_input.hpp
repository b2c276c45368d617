// Gives each of several runs the same standard input.
#pragma once

#include "sim/process/child_process.hpp"

#include <filesystem>
#include <optional>
#include <sys/types.h>

namespace headroom::launch {

/// A file is read again from where the first run began. A pipe is copied as the first run reads it, since
/// it may never be closed. A terminal is left as it is.
class RepeatableInput {
 public:
  /// Make it before the first run. `copy` is where the text of a pipe is kept.
  explicit RepeatableInput(std::filesystem::path copy);

  /// Call before each later run.
  void rewind();
  /// In a child, after `rewind`: gives it a place in the input that no other run moves.
  void reopen() const;

 private:
  std::filesystem::path copy_;
  off_t start_; ///< Where the first run began to read. Negative unless the input is a file.
  std::optional<process::ChildProcess> copier_; ///< While the first run reads a pipe.
};

} // namespace headroom::launch
