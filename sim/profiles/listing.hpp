// Profiles as text for people.
#pragma once

#include "catalogue_entry.hpp"
#include "sim/profiles/values.hpp"

namespace headroom::profiles {

std::string list_text(const std::vector<CatalogueEntry>& entries);
std::string description_text(const CatalogueEntry& entry);
std::string reference_text(const ModelTypes& models, const std::vector<CatalogueEntry>& entries);

} // namespace headroom::profiles
