// Lists of strings and of paths, as command lines and options hold them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headroom {

using Words = std::vector<std::string>;
using Paths = std::vector<std::filesystem::path>;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

} // namespace headroom
