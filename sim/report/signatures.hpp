// What real libraries print when they run out of something.
#pragma once

#include <span>
#include <string_view>

namespace headroom::report {

struct Library {
  std::string_view name{};
  std::string_view profile{}; ///< Empty where the text points to none in particular.
};

/// In a phrase only letters, digits and '/' count, in any case. '#' is a number other than 0, and " & " joins
/// parts that stand near each other, in any order.
struct Signature {
  std::string_view code; ///< Its name.
  std::string_view phrase;
  Library library{}; ///< Where it has no profile, a clue may know better.
  std::string_view remark{};
  bool vague = false; ///< The text has other causes too, so it counts only if nothing else is found.
};

struct Clue {
  std::string_view phrase;
  Library library;
};

/// Both are ordered: of those that fit a log, the first says most.
std::span<const Signature> signatures();
std::span<const Clue> clues();

} // namespace headroom::report
