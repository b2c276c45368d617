#pragma once

#include "catalogue_entry.hpp"
#include "sim/profiles/catalogue.hpp"
#include "sim/profiles/values.hpp"

namespace headroom::profiles {

void apply(const Overrides& overrides, const ModelTypes& models, std::vector<CatalogueEntry>& entries);

} // namespace headroom::profiles
