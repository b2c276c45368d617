// Suggestions for mistyped names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headroom {

/// ASCII letters in lower case.
std::string lowered(std::string_view text);

/// The name that `typed` most likely stands for, whatever the letter case; empty if none is close.
std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& names);

/// The end of an error message: "; did you mean 'mpich'?", or nothing if no name is close.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names);

} // namespace headroom
