#include "spelling.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace headroom {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edits(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

} // namespace

std::string lowered(std::string_view text) { return boost::to_lower_copy(std::string(text), std::locale::classic()); }

std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& names) {
  constexpr std::size_t kLongestName = 200;
  if (typed.empty() || typed.size() > kLongestName) return std::nullopt;
  const std::string word = lowered(typed);
  std::optional<std::string> best;
  std::pair fewest(SIZE_MAX, SIZE_MAX);
  for (const std::string& name : names) {
    const std::string candidate = lowered(name);
    const std::size_t distance = edits(word, candidate);
    const bool is_part = word.size() >= 3 && candidate.find(word) != std::string::npos;
    const bool is_close = distance <= std::max<std::size_t>(2, word.size() / 3) && distance < word.size();
    // A part of a name is likelier than two slips, and less likely than one.
    const std::pair rank(std::min(is_part ? 3 : SIZE_MAX, 2 * distance), distance);
    if ((is_part || is_close) && rank < fewest) {
      best = name;
      fewest = rank;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names) {
  const auto name = nearest(typed, names);
  return name ? "; did you mean '" + *name + "'?" : "";
}

} // namespace headroom
