#include "text_file.hpp"

#include "units.hpp"
#include "user_error.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <optional>
#include <system_error>

namespace headroom {
namespace {

std::optional<std::ptrdiff_t> first_line_that_is_not_text(const std::string& text) {
  namespace utf = boost::locale::utf;
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (point == 0 || point == utf::illegal || point == utf::incomplete)
      return 1 + std::count(text.begin(), start, '\n');
  }
  return std::nullopt;
}

UserError refusal(const std::filesystem::path& path, std::string_view what, std::string_view why) {
  return UserError(fmt::format("cannot read {} '{}': {}", what, path.string(), why));
}

} // namespace

std::string read_bytes(const std::filesystem::path& path, std::string_view what, std::size_t most_bytes) {
  std::ifstream named;
  if (path != kStandardInput) named.open(path, std::ios::binary);
  std::istream& file =
      path == kStandardInput ? std::cin : named; // A socket, or another user's pipe, cannot be reopened.
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (file && text.size() <= most_bytes) {
    file.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > most_bytes)
    throw refusal(path, what,
                  fmt::format("it is larger than the limit of {}", format_size(static_cast<std::int64_t>(most_bytes))));
  if (!file.eof()) throw refusal(path, what, std::generic_category().message(errno));
  return text;
}

std::string read_log(const std::filesystem::path& path, std::string_view what, std::size_t most_bytes) {
  std::string text = read_bytes(path, what, most_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw refusal(path, what, "it is UTF-16; save it as UTF-8");
  return text;
}

std::string read_text_file(const std::filesystem::path& path, std::string_view what, std::size_t most_bytes) {
  std::string text = read_log(path, what, most_bytes);
  if (const auto line = first_line_that_is_not_text(text))
    throw refusal(path, what, fmt::format("line {} is not UTF-8 text; save the file as UTF-8", *line));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

} // namespace headroom
