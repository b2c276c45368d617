// Profiles as text for people.
#pragma once

#include "sim/profiles/entry.hpp"
#include "sim/profiles/values.hpp"

namespace headroom::profiles {

std::string list_text(const std::vector<Entry>& entries);
std::string description_text(const Entry& entry);
std::string reference_text(const ModelTypes& models, const std::vector<Entry>& entries);

} // namespace headroom::profiles
