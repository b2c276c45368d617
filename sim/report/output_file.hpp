// A file that is written whole or not at all.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace headroom::report {

/// Everything here throws std::system_error.
class OutputFile {
 public:
  /// "-" is standard output.
  explicit OutputFile(const std::filesystem::path& path);

  /// Leaves no trace, and does not wait for the reader of a pipe.
  void check() const;
  void write(std::string_view text) const;

  [[nodiscard]] bool would_replace(const OutputFile& other) const { return !in_place_ && path_ == other.path_; }
  [[nodiscard]] bool would_replace(const std::filesystem::path& other) const;

 private:
  [[nodiscard]] std::filesystem::path draft_path() const;

  std::filesystem::path path_;
  bool in_place_ = false;         ///< A device, a pipe or an open descriptor, which a rename would not reach.
  std::optional<int> standard_{}; ///< Standard output or error, if the path names one. It is appended to.
};

} // namespace headroom::report
