// One TOML file, checked against the models' declarations.
#pragma once

#include "sim/profiles/values.hpp"

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace headroom::profiles {

struct ProfileFile {
  std::string title{};
  std::string note{};
  std::vector<std::string> aliases{}; ///< Family names, such as "mpich", of which this is the newest release.
  bool current = false;
  std::vector<std::string> extends{};
  std::string extends_at{};                 ///< "FILE:LINE"
  std::vector<std::string> knob_prefixes{}; ///< Interchangeable starts of a knob's name.
  std::map<const ModelType*, Settings> settings{};
};

/// An error starts with the file and the line.
ProfileFile read_profile_file(const std::filesystem::path& path, const ModelTypes& models);

} // namespace headroom::profiles
