// Counts as people type them in options and host files.
#pragma once

#include "user_error.hpp"

#include <fmt/core.h>

#include <charconv>
#include <concepts>
#include <optional>
#include <string>

namespace headroom {

/// A whole number from 1 to `most`. Throws UserError.
template <std::integral Count> Count parse_count(const std::string& text, Count most) {
  Count count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < 1 || count > most)
    throw UserError(fmt::format("'{}' is not a whole number from 1 to {}", text, most));
  return count;
}

/// The number in a program's argument such as "60" or "--steps=60".
inline std::optional<std::int64_t> number_in(const std::string& word) {
  const char* end = word.data() + word.size();
  std::int64_t number = 0;
  const auto [stop, error] = std::from_chars(word.data() + (word.rfind('=') + 1), end, number);
  return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

} // namespace headroom
