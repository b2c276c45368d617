// Short forms for declaring parameters.
#pragma once

#include "models/api/plugin.hpp"

namespace headroom::declare {

/// With a `most`, it is a cost rather than a limit, and cannot be unlimited.
inline Parameter count(std::string_view name, std::string_view unit, std::string_view meaning,
                       std::int64_t most = INT64_MAX) {
  return {.name = name, .type = Parameter::Type::Count, .unit = unit, .meaning = meaning, .most = most};
}

inline Parameter size(std::string_view name, std::string_view meaning, std::int64_t most = INT64_MAX) {
  return {.name = name, .type = Parameter::Type::Size, .unit = "bytes", .meaning = meaning, .most = most};
}

inline Parameter flag(std::string_view name, std::string_view meaning) {
  return {.name = name, .type = Parameter::Type::Boolean, .meaning = meaning};
}

inline Parameter choice(std::string_view name, std::vector<std::string_view> words, std::string_view meaning) {
  return {.name = name, .type = Parameter::Type::Choice, .meaning = meaning, .words = std::move(words)};
}

inline Parameter reaction(std::string_view name, std::string_view meaning, std::vector<std::string_view> fields = {}) {
  return {.name = name, .type = Parameter::Type::Reaction, .meaning = meaning, .words = std::move(fields)};
}

inline Parameter at_least(std::string_view unit) {
  return count("at_least", unit, "Where the limit is unknown: as much as is known to work. Use beyond it is unjudged.");
}

} // namespace headroom::declare

namespace headroom {

inline constexpr std::int64_t kPage = 4096;

constexpr std::int64_t round_up(std::int64_t bytes, std::int64_t step) { return (bytes + step - 1) / step * step; }

/// Whether the object is, or is a request on, a communicator of one rank. Libraries take short cuts there.
inline bool is_alone(const Object& object) {
  return object.group != nullptr && object.group->ranks.size() == 1 && object.group->remote.empty();
}

/// The low 32 bits, read as signed.
constexpr std::int64_t wrap32(std::int64_t value) { return static_cast<std::int32_t>(value); }

/// A cost that is not known is not charged.
inline std::int64_t cost(const Settings& settings, std::string_view name) {
  return settings.get<std::int64_t>(name).value_or(0);
}

/// A peculiarity that is not known is not assumed.
inline bool is_on(const Settings& settings, std::string_view name) { return settings.get<bool>(name).value_or(false); }

/// A size up to which something holds: endless if unlimited, `if_unknown` if unknown.
inline std::int64_t threshold(const Settings& settings, std::string_view name, std::int64_t if_unknown) {
  const Limit limit = settings.limit(name);
  return limit.known ? limit.value.value_or(INT64_MAX) : if_unknown;
}

/// A finding shows only its limit's provenance, so other fitted values that it rests on are named in notes.
inline std::vector<std::string> fitted_notes(const Settings& settings, std::initializer_list<std::string> names) {
  std::vector<std::string> notes;
  for (const std::string& name : names)
    if (settings[name].provenance == Provenance::Fitted)
      notes.push_back("the profile's " + name + " is fitted (" + settings[name].evidence + ")");
  return notes;
}

/// What the kernel does needs no profile, which only adds the library's words for it.
inline std::vector<Reaction> reactions_or(const Settings& settings, std::string_view name, Reaction of_the_kernel) {
  std::vector<Reaction> reactions = settings.reactions(name);
  return reactions.empty() ? std::vector{std::move(of_the_kernel)} : reactions;
}

/// The reactions of a special case, or the general ones where the profile has none for it.
inline std::vector<Reaction> reactions_or(const Settings& settings, std::string_view name, std::string_view general) {
  std::vector<Reaction> special = settings.reactions(name);
  return special.empty() ? settings.reactions(general) : special;
}

} // namespace headroom
