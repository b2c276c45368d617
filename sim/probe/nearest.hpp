// Which shipped profile a probed library is most like.
#pragma once

#include "measurements.hpp"
#include "sim/core/profile.hpp"

namespace headroom::probe {

/// Empty for a model or key that the profile does not have.
const Setting& setting_of(const Profile& profile, const std::string& model, const std::string& key);

/// Within the library's family: the same release, else the most equal values, else the closest release.
/// Null for a library of no known family.
const Profile* nearest(const std::vector<Profile>& shipped, const Measurements& measured);

} // namespace headroom::probe
