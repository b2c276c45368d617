#include "units.hpp"

#include "spelling.hpp"
#include "user_error.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace headroom {
namespace {

constexpr std::string_view kPrefixes = "kmgtpe";

std::optional<long double> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") return 1;
  const std::size_t prefix = kPrefixes.find(unit.front());
  if (prefix == std::string_view::npos) return std::nullopt;
  const std::string_view rest = unit.substr(1);
  if (rest == "b") return std::pow(1000.0L, prefix + 1);
  if (rest.empty() || rest == "i" || rest == "ib") return std::pow(1024.0L, prefix + 1);
  return std::nullopt;
}

} // namespace

std::int64_t parse_size(std::string_view text) {
  const auto refuse = [text](std::string_view why) { return UserError(fmt::format("'{}' {}", text, why)); };
  const std::string word = boost::trim_copy(lowered(text));
  if (word.starts_with('-')) throw refuse("is negative, and a size cannot be");
  const std::size_t end = std::min(word.find_first_not_of("0123456789."), word.size());
  const std::string number = word.substr(0, end);
  const auto points = static_cast<std::size_t>(std::ranges::count(number, '.'));
  const auto unit = bytes_in(boost::trim_copy(word.substr(end)));
  if (points > 1 || number.size() == points || !unit)
    throw refuse("is not a size; write bytes, or a number and a unit as in 64MiB or 1.5GiB");

  const long double bytes = std::strtold(number.c_str(), nullptr) * *unit;
  if (bytes >= std::ldexp(1.0L, 63)) throw refuse("is too large; a size must be below 8 EiB");
  if (*unit == 1 && bytes != std::floor(bytes)) throw refuse("is not a whole number of bytes");
  return std::llround(bytes);
}

std::string format_size(std::int64_t bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes > -1024 && bytes < 1024) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; std::abs(value) >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.{}g} {}", value, std::abs(value) >= 999 ? 4 : 3, kUnits.at(unit));
}

} // namespace headroom
