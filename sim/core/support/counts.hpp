// Counts as people type them in options and host files.
#pragma once

#include "user_error.hpp"

#include <fmt/core.h>

#include <charconv>
#include <string>

namespace headroom {

/// A whole number from 1 to `most`. Throws UserError.
inline int parse_count(const std::string& text, int most) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < 1 || count > most)
    throw UserError(fmt::format("'{}' is not a whole number from 1 to {}", text, most));
  return count;
}

} // namespace headroom
