#include "printable.hpp"

#include "fields.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <map>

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

/// Calls `visit(text, name of its field)`.
template <class T, class Visit> void each_text(T& value, std::string_view name, const Visit& visit) {
  if constexpr (std::is_same_v<T, std::string>) {
    visit(value, name);
  } else if constexpr (kIsOptional<T>) {
    if (value) each_text(*value, name, visit);
  } else if constexpr (kIsVector<T>) {
    for (auto& item : value) each_text(item, name, visit);
  } else if constexpr (HasFields<T>) {
    each_field(value, [&](const auto& field, auto& member) { each_text(member, field.name, visit); });
  }
}

using ShorterPaths = std::map<std::string, std::string, std::less<>>;

/// Sentences name a place as FILE:LINE.
void shorten_places(std::string& text, const ShorterPaths& shorter) {
  for (std::size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    if (at > 0 && text[at - 1] != ' ' && text[at - 1] != '(') continue;
    const std::size_t colon = text.find(':', at);
    if (colon == std::string::npos) return;
    if (const auto found = shorter.find(std::string_view(text).substr(at, colon - at)); found != shorter.end())
      text.replace(at, colon - at, found->second);
  }
}

} // namespace

std::string printable(std::string_view text) { return spelled_out(text, false); }

Report printable(Report report) {
  using Visit = std::function<void(std::string&, std::string_view)>;
  std::error_code ignored;
  const std::filesystem::path here = std::filesystem::current_path(ignored);
  ShorterPaths shorter;
  each_text(report, "", Visit([&](std::string& text, std::string_view name) {
              if (name != "file" || !text.starts_with('/')) return;
              const auto [path, is_new] = shorter.try_emplace(text, text);
              if (is_new) {
                const std::string relative = std::filesystem::path(text).lexically_normal().lexically_relative(here);
                if (!relative.empty() && relative.size() < text.size()) path->second = relative;
              }
              text = path->second;
            }));
  each_text(report, "", Visit([&](std::string& text, std::string_view name) {
              if (name == "source" && text.ends_with('\r')) text.pop_back();
              if (name != "source" && name != "command") shorten_places(text, shorter);
              text = spelled_out(text, name == "vendor_message");
            }));
  return report;
}

} // namespace headroom::report
