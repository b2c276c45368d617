#include "nearest.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <tuple>

namespace headroom::probe {
namespace {

/// A word in the library's version, and how its profiles' names start. Derivatives also name their parents,
/// so they come first.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kFamilies{{{"Intel(R) MPI", "intel-"},
                                                                                  {"CRAY MPICH", "cray-"},
                                                                                  {"MVAPICH", "mvapich"},
                                                                                  {"Spectrum", "spectrum"},
                                                                                  {"Microsoft MPI", "msmpi"},
                                                                                  {"HPE MPT", "sgi-mpt"},
                                                                                  {"SGI MPT", "sgi-mpt"},
                                                                                  {"Open MPI", "openmpi-"},
                                                                                  {"MPICH", "mpich-"}}};

/// The first number that follows a blank or a "v", with two digits for each later part: 4.1.6 is 40106.
std::int64_t release_in(const std::string& text) {
  for (std::size_t at = 0; (at = text.find_first_of(" \tv", at)) != std::string::npos; ++at) {
    unsigned major = 0, minor = 0, patch = 0;
    if (std::sscanf(text.c_str() + at + 1, "%4u.%2u.%2u", &major, &minor, &patch) > 0)
      return (major * 100 + minor) * 100 + patch;
  }
  return 0;
}

/// A fitted profile describes the machine of one bug report, so it is no base for another machine.
bool is_fitted(const Profile& profile) {
  for (const Profile::Choice& choice : profile.models)
    for (const auto& [key, setting] : choice.settings.by_name)
      if (setting.provenance == Provenance::Fitted) return true;
  return false;
}

std::int64_t number_of(const Setting& setting, std::int64_t otherwise) {
  const auto* number = std::get_if<std::int64_t>(&setting.value);
  return number != nullptr ? *number : otherwise;
}

std::ptrdiff_t equal_values(const Profile& profile, const Measurements& measured) {
  return std::ranges::count_if(measured.values, [&](const Measurement& one) {
    const std::int64_t usable = number_of(setting_of(profile, one.model, one.key), -1) -
                                number_of(setting_of(profile, one.model, one.offset_key), 0);
    return one.at_least_key.empty() && one.value == Value(usable);
  });
}

} // namespace

const Setting& setting_of(const Profile& profile, const std::string& model, const std::string& key) {
  static const Setting unknown;
  const auto choice = std::ranges::find(profile.models, model, [](const auto& one) { return one.type->name; });
  return choice == profile.models.end() ? unknown : choice->settings[key];
}

const Profile* nearest(const std::vector<Profile>& shipped, const Measurements& measured) {
  const auto* family = std::ranges::find_if(
      kFamilies, [&](const auto& one) { return measured.version.find(one.first) != std::string::npos; });
  if (family == kFamilies.end()) return nullptr;
  const std::int64_t release = release_in(measured.version.substr(measured.version.find(family->first)));
  const auto distance = [&](const Profile* profile) {
    const std::int64_t apart = std::abs(release_in(profile->title) - release);
    return std::tuple(apart != 0, -equal_values(*profile, measured), apart, profile->name.size());
  };
  std::vector<const Profile*> same_family;
  for (const Profile& profile : shipped)
    if (profile.name.starts_with(family->second) && !is_fitted(profile)) same_family.push_back(&profile);
  return same_family.empty() ? nullptr : *std::ranges::min_element(same_family, {}, distance);
}

} // namespace headroom::probe
