// Finds libraries' messages in a job's output, however a launcher, a terminal or a mail has cut it up.
#include "explain.hpp"
#include "signatures.hpp"
#include "sim/core/support/invariant.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/terminal/text_layout.hpp"

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace headroom {
namespace report {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::size_t kSyslogStamp = 15;
/// How close the parts of a phrase must be, in characters after `squeeze`. An error stack is shorter.
constexpr std::size_t kNear = 1500;

/// Appends the letters, digits and '/' of `text` in lower case, and any `also`.
void squeeze(std::string_view text, std::string& out, char also = '/') {
  for (const char c : text)
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '/' || c == also)
      out += static_cast<char>(std::tolower(c));
}

std::string without_colour(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\x1b["))
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size());
    else
      plain += text[at];
  }
  return plain;
}

/// "Mar  1 09:41:07"
bool starts_with_syslog_stamp(std::string_view line) {
  return line.size() >= kSyslogStamp && line[3] == ' ' && line[6] == ' ' && line[9] == ':' && line[12] == ':';
}

/// The length of a rank's label, a host's or a time stamp at the start of a line: "[1,0]<stderr>:", "12:", "09:41:07".
std::size_t label_length(std::string_view line) {
  if (starts_with_syslog_stamp(line)) return kSyslogStamp;
  if (line.starts_with('[') || line.starts_with('<')) return line.find(line.front() == '[' ? ']' : '>') + 1;
  if (const std::size_t marks = line.find_first_not_of(" \t>|:#"); marks > 0) return std::min(marks, line.size());
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  if (word.find_first_of("0123456789") == kNowhere || word.find('(') != kNowhere) return 0;
  const bool stamp =
      word.find_first_not_of("0123456789:-/.,+TZ") == kNowhere &&
      (word.find(':') != kNowhere || std::ranges::count(word, '-') == 2 || std::ranges::count(word, '/') == 2);
  return stamp || word.ends_with(':') ? word.size() : 0;
}

/// The log as it is, and again without the labels that would stand inside a wrapped message.
std::string searchable(std::string_view log) {
  std::string text;
  squeeze(log, text);
  text.append(2 * kNear, '\n');
  while (!log.empty()) {
    std::string_view line = log.substr(0, log.find_first_of("\r\n"));
    log.remove_prefix(std::min(line.size() + 1, log.size()));
    while (const std::size_t label = label_length(line)) line.remove_prefix(label);
    squeeze(line, text);
  }
  return text;
}

bool has_part(std::string_view text, std::string_view part) {
  const std::size_t number = part.find('#');
  if (number == kNowhere) return text.find(part) != kNowhere;
  for (std::size_t at = 0; (at = text.find(part.substr(0, number), at)) != kNowhere;) {
    at += number;
    const std::size_t end = text.find_first_not_of("0123456789", at);
    if (end != kNowhere && end > at && text[at] != '0' && text.substr(end).starts_with(part.substr(number + 1)))
      return true;
  }
  return false;
}

std::vector<std::string> parts_of(std::string_view phrase) {
  std::vector<std::string> parts;
  return boost::iter_split(parts, phrase, boost::first_finder(" & "));
}

bool has_phrase(std::string_view text, std::string_view phrase) {
  std::vector<std::string> parts;
  for (const std::string& part : parts_of(phrase)) squeeze(part, parts.emplace_back(), '#');
  for (std::size_t at = 0; at < text.size(); at += kNear) {
    const std::string_view window = text.substr(at, 2 * kNear);
    if (std::ranges::all_of(parts, [&](const std::string& part) { return has_part(window, part); })) return true;
  }
  return false;
}

const FindingCode& code_for(const ErrorSignature& signature) {
  const auto code = std::ranges::find(codes(), signature.code, &FindingCode::name);
  HEADROOM_INVARIANT(code != codes().end() && !code->resources.empty(), "a signature names the code of a resource");
  return *code;
}

std::string_view resource_of(const ErrorSignature& signature) { return code_for(signature).resources.front(); }

/// The most specific signature for each resource.
std::vector<const ErrorSignature*> found_in(std::string_view text) {
  std::vector<const ErrorSignature*> found;
  for (const bool vague : {false, true}) {
    for (const ErrorSignature& signature : signatures()) {
      const auto same = [&](const ErrorSignature* s) { return resource_of(*s) == resource_of(signature); };
      if (signature.vague != vague || std::ranges::any_of(found, same) || !has_phrase(text, signature.phrase)) continue;
      found.push_back(&signature);
      if (vague) break;
    }
    if (!found.empty()) break;
  }
  return found;
}

LibraryGuess library_for(const ErrorSignature& signature, std::string_view text) {
  if (signature.library.profile.empty())
    for (const LibraryHint& hint : library_hints())
      if ((signature.library.name.empty() || !hint.library.profile.empty()) && has_phrase(text, hint.phrase))
        return hint.library;
  return signature.library;
}

void show(TextLayout& layout, const ErrorSignature& signature, const LibraryGuess& library) {
  const FindingCode& code = code_for(signature);
  const std::string command = library.profile.empty()
                                  ? "headroom survey -n RANKS"
                                  : fmt::format("headroom run -n RANKS --profile {}", library.profile);
  layout.gap();
  layout.line(fmt::format("{} {}: {}", code.id, code.name, code.title()));
  std::vector<TextRow> rows{
      {{{"resource"},
        {fmt::format("{}{}", resource_of(signature),
                     signature.vague ? ", perhaps: this text has other causes too" : "")}}},
      {{{"library"}, {library.name.empty() ? "the text does not say" : fmt::format("probably {}", library.name)}}}};
  if (!signature.remark.empty()) rows.push_back({{{"note"}, {std::string(signature.remark)}}});
  rows.push_back({{{"try next"}, {"headroom-cc -g -o PROGRAM SOURCES...   (or headroom-c++, headroom-fort)"}}});
  rows.push_back({{{}, {command + " -- ./PROGRAM"}}});
  rows.push_back({{{"more"}, {fmt::format("headroom explain {}", code.id)}}});
  layout.table("ll", rows);
}

} // namespace
} // namespace report

LogExplanation explain_log(std::string_view log) {
  const std::string text = report::searchable(report::without_colour(log));
  const std::vector<const report::ErrorSignature*> found = report::found_in(text);
  if (found.empty())
    return {false, "This text has no message that headroom knows.\n"
                   "A hang, a segmentation fault or a wrong result can come from a limit too. To check every library:\n"
                   "  headroom survey -n RANKS -- ./PROGRAM\n"};
  report::TextLayout layout({});
  for (const report::ErrorSignature* signature : found)
    report::show(layout, *signature, report::library_for(*signature, text));
  return {true, layout.text()};
}

} // namespace headroom
