#pragma once

#include "measurements.hpp"
#include "sim/core/profile.hpp"

namespace headroom::probe {

/// The TOML of a profile that lays the measurements over `base`, which is null if there is none.
std::string profile_text(const Measurements& measured, const Profile* base, const ProbeSetup& setup);

} // namespace headroom::probe
