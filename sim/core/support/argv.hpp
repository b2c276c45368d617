#pragma once

#include <string>
#include <vector>

namespace headroom {

/// The words as C's argv: pointers into them, and a null pointer at the end.
inline std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

} // namespace headroom
