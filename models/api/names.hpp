// The words for enumerators, as they stand in profiles and reports.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace headroom {

/// Specialise with one word for each enumerator, in their order.
template <class Enum> inline constexpr std::array<std::string_view, 0> kNames{};

template <class Enum>
concept Named = !kNames<Enum>.empty();

template <Named Enum> constexpr std::string_view name_of(Enum value) {
  return kNames<Enum>[static_cast<std::size_t>(value)];
}

template <Named Enum> constexpr std::optional<Enum> named(std::string_view word) {
  for (std::size_t i = 0; i < kNames<Enum>.size(); ++i)
    if (kNames<Enum>[i] == word) return static_cast<Enum>(i);
  return std::nullopt;
}

template <class... Words> constexpr std::array<std::string_view, sizeof...(Words)> words(Words... all) {
  return {all...};
}

} // namespace headroom
