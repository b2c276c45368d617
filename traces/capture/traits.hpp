// Lets a row of the call table list its traits in any order, and has the compiler check the words.
#pragma once

#include "models/api/call.hpp"

namespace headroom::trait {

using enum Action;
using enum Form;
using enum Timing;
using enum Kind;

constexpr void set(Call& call, Action action) { call.action = action; }
constexpr void set(Call& call, Form form) { call.form = form; }
constexpr void set(Call& call, Timing timing) { call.timing = timing; }
constexpr void set(Call& call, Kind kind) { call.kind = kind; }

template <class... Traits> constexpr Call call(std::string_view name, std::uint16_t index, Traits... traits) {
  Call made{.name = name, .index = index};
  (set(made, traits), ...);
  return made;
}

} // namespace headroom::trait
