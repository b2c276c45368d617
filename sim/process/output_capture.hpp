// Places for what a child process writes. Their constructors throw UserError.
#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace headroom::process {

/// A file in memory. Unlike a pipe it never blocks the writer, and unlike the scratch folder it needs no disk.
class MemoryFile {
 public:
  MemoryFile();
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string text() const;

 private:
  int descriptor_;
};

/// Redirects this process's own standard output into memory. Writes past `most_bytes` fail.
class CappedStandardOutput {
 public:
  explicit CappedStandardOutput(std::size_t most_bytes);
  [[nodiscard]] std::string text() const;

 private:
  MemoryFile file_;
};

/// A pipe that keeps the first `most_bytes` and drops the rest, so that a flood neither blocks nor fails the writer.
class OutputPipe {
 public:
  explicit OutputPipe(std::size_t most_bytes);
  ~OutputPipe();
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;

  [[nodiscard]] int read_end() const { return ends_[0]; }
  [[nodiscard]] int write_end() const { return ends_[1]; }
  /// Reads what is in the pipe now, without waiting for more.
  void drain();
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::size_t most_bytes_;
  std::array<int, 2> ends_{};
  std::string text_;
};

} // namespace headroom::process
