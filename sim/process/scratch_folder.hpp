// A private folder that is removed with all its files at the end.
#pragma once

#include <filesystem>
#include <string>

namespace headroom::process {

struct ScratchLocation {
  /// Empty for TMPDIR. A folder that is named here keeps its path, so other machines can reach it too.
  std::filesystem::path parent{};
  std::string prefix = "headroom";
  std::string advice = "set TMPDIR to another"; ///< Ends the error if the folder cannot be made.
};

class ScratchFolder {
 public:
  /// Throws UserError.
  explicit ScratchFolder(const ScratchLocation& location);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  /// In TMPDIR it holds no blank or comma, at which SimGrid would split an option.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path folder_;
  std::filesystem::path path_; ///< `folder_`, or a path in /proc through `alias_`.
  int alias_ = -1;
};

} // namespace headroom::process
