// HTML and XML in which text cannot become markup.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace headroom::report {

struct Markup {
  std::string text;

  Markup& operator+=(const Markup& more) {
    text += more.text;
    return *this;
  }
};

std::string escaped(std::string_view text);

template <class T> auto as_markup(const T& value) {
  if constexpr (std::is_same_v<T, Markup>)
    return std::string_view(value.text);
  else if constexpr (std::is_arithmetic_v<T>)
    return value;
  else
    return escaped(value);
}

/// Fills the {} of a literal. Every argument is escaped, unless it is Markup.
template <class... Args>
Markup markup(fmt::format_string<decltype(as_markup(std::declval<Args>()))...> literal, const Args&... args) {
  return {fmt::format(literal, as_markup(args)...)};
}

} // namespace headroom::report
