#include "printable.hpp"

#include "fields.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace headroom::report {
namespace {

namespace utf = boost::locale::utf;

bool is_control(utf::code_point c) {
  const bool reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  const bool illegal_in_xml = c == 0xfffe || c == 0xffff;
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || reorders_text || illegal_in_xml;
}

std::string spelled_out(std::string_view text, bool keep_lines) {
  std::string out;
  for (const char* at = text.begin(); at != text.end();) {
    const char* const start = at;
    const utf::code_point c = utf::utf_traits<char>::decode(at, text.end());
    if (c == utf::illegal || c == utf::incomplete) {
      at = start + 1;
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
    } else if (c == '\t') {
      out += keep_lines ? "\t" : "  ";
    } else if (is_control(c) && (c != '\n' || !keep_lines)) {
      out += c < 0x80 ? fmt::format("\\x{:02x}", c) : fmt::format("\\u{:04x}", c);
    } else {
      out.append(start, at);
    }
  }
  return out;
}

template <class T> void clean(T& value, std::string_view name) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (name == "source" && value.ends_with('\r')) value.pop_back();
    value = spelled_out(value, name == "vendor_message");
  } else if constexpr (kIsOptional<T>) {
    if (value) clean(*value, name);
  } else if constexpr (kIsVector<T>) {
    for (auto& item : value) clean(item, name);
  } else if constexpr (HasFields<T>) {
    each_field(value, [](const auto& field, auto& member) { clean(member, field.name); });
  }
}

} // namespace

std::string printable(std::string_view text) { return spelled_out(text, false); }

Report printable(Report report) {
  clean(report, "");
  return report;
}

} // namespace headroom::report
