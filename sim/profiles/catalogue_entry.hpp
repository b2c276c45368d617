#pragma once

#include "sim/core/profile.hpp"

#include <string>
#include <vector>

namespace headroom::profiles {

/// A profile, with what only the catalogue needs to know of it.
struct CatalogueEntry {
  Profile profile;
  std::string note{};
  std::vector<std::string> aliases{};
  std::vector<std::string> knob_prefixes{};
};

} // namespace headroom::profiles
