#pragma once

#include "sim/profiles/catalogue.hpp"
#include "sim/profiles/entry.hpp"
#include "sim/profiles/values.hpp"

namespace headroom::profiles {

void apply(const Overrides& overrides, const ModelTypes& models, std::vector<Entry>& entries);

} // namespace headroom::profiles
