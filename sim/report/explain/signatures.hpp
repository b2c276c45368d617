// What real libraries print when they run out of something.
#pragma once

#include <span>
#include <string_view>

namespace headroom::report {

struct LibraryGuess {
  std::string_view name{};
  std::string_view profile{}; ///< Empty where the text points to none in particular.
};

/// In a phrase only letters, digits and '/' count, in any case. '#' is a number other than 0, and " & " joins
/// parts that stand near each other, in any order.
struct ErrorSignature {
  std::string_view code; ///< The name of the finding's code.
  std::string_view phrase;
  LibraryGuess library{}; ///< If it names no profile, a LibraryHint in the same log may.
  std::string_view remark{};
  bool vague = false; ///< The text has other causes too, so it counts only if nothing else is found.
};

/// A phrase that identifies the library, whatever went wrong.
struct LibraryHint {
  std::string_view phrase;
  LibraryGuess library;
};

/// Both lists are ordered from the most specific phrase to the least.
std::span<const ErrorSignature> signatures();
std::span<const LibraryHint> library_hints();

} // namespace headroom::report
