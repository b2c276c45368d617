// A trial load of a SimGrid platform. SimGrid can load only one, and may abort: use this in a child.
#pragma once

#include "sim/core/support/words.hpp"

#include <filesystem>

namespace headroom::platform {

class LoadedPlatform {
 public:
  /// `name` stands for the file in errors. Throws UserError.
  LoadedPlatform(const std::filesystem::path& file, std::string name, const Words& simgrid_options);

  /// In the order of the file.
  [[nodiscard]] const Words& hosts() const { return hosts_; }
  /// Throws UserError if these hosts cannot reach each other, or have a bad "memory" or "shm" property.
  void check(Words used) const;

 private:
  std::string name_;
  Words hosts_;
};

} // namespace headroom::platform
