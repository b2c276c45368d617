#include "suppressions.hpp"

#include "sim/core/support/spelling.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/core/support/words.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"

#include <boost/tokenizer.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace headroom {
namespace {

constexpr std::size_t kLongestLine = 4096;

/// Split at blanks outside double quotes, up to a word that starts with '#'.
Words words_of(const std::string& line) {
  Words found;
  for (const std::string& word : boost::tokenizer(line, boost::escaped_list_separator<char>("", " \t", "\""))) {
    if (word.starts_with('#')) return found;
    if (!word.empty()) found.push_back(word);
  }
  if (std::ranges::count(line, '"') % 2 != 0) throw UserError("a quotation mark is not closed");
  return found;
}

std::string parse_what(const std::string& word) {
  Words known(kNames<FindingKind>.begin(), kNames<FindingKind>.end());
  known.emplace_back("*");
  for (const report::FindingCode& code : report::codes())
    known.insert(known.end(), {std::string(code.id), std::string(code.name)});
  if (std::ranges::find(known, lowered(word), lowered) != known.end()) return lowered(word);
  throw UserError(
      fmt::format("a rule starts with a code, a kind of finding or *, as in 'leak file=io.c', not with '{}'{}", word,
                  did_you_mean(word, known)));
}

std::pair<SuppressionField, std::string> parse_pattern(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == word.size())
    throw UserError(fmt::format("'{}' is not FIELD=PATTERN; write it without spaces, or quote the pattern", word));
  const std::string key = word.substr(0, equals);
  if (const auto field = named<SuppressionField>(lowered(key))) return {*field, word.substr(equals + 1)};
  const Words known(kNames<SuppressionField>.begin(), kNames<SuppressionField>.end());
  throw UserError(
      fmt::format("'{}' is not one of the fields {}{}", key, report::joined(known), did_you_mean(key, known)));
}

std::optional<Suppression> parse_line(const std::string& line, const std::string& where) {
  if (line.size() > kLongestLine) throw UserError(fmt::format("the line is longer than {} bytes", kLongestLine));
  const Words all = words_of(line);
  if (all.empty()) return std::nullopt;
  if (lowered(all[0]) == "version") {
    if (all.size() != 2 || all[1] != "1") throw UserError("this headroom reads 'version 1' only");
    return std::nullopt;
  }
  Suppression rule{.origin = where + ": " + report::joined(all, " "), .what = parse_what(all[0])};
  std::transform(all.begin() + 1, all.end(), std::back_inserter(rule.patterns), parse_pattern);
  return rule;
}

bool fits(const std::string& pattern, const std::string& text, int flags = 0) {
  return !text.empty() && fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
}

bool fits_path(const std::string& pattern, const std::string& path) {
  return fits(pattern, path) || fits("*/" + pattern, path);
}

bool fits_frame(SuppressionField field, const std::string& pattern, const Frame& frame) {
  if (field == SuppressionField::Function) return fits(pattern, frame.function) || fits(pattern + "(*", frame.function);
  if (field == SuppressionField::Object) return fits_path(pattern, frame.object);
  return !frame.file.empty() && std::ranges::any_of(Words{frame.file, frame.path}, [&](const std::string& path) {
    return fits_path(pattern, path) || fits_path(pattern, fmt::format("{}:{}", path, frame.line));
  });
}

/// A line that a finding blames.
struct BlamedCall {
  std::string call;
  std::vector<Site> sites;
};

/// A failure blames one call. A leak also blames every holder for whose line it has a remedy.
std::vector<BlamedCall> blamed_calls_of(const Finding& finding) {
  std::vector<BlamedCall> blamed_calls{{finding.call, {finding.site, report::blamed_site(finding)}}};
  if (finding.severity == Severity::Failure) return blamed_calls;
  for (const Holder& holder : finding.holders) {
    BlamedCall blamed{holder.call, {holder.site}};
    for (const Pin& pin : holder.pinned_by) blamed.sites.push_back(pin.site);
    const auto changes_it = [&](const Remedy& remedy) { return std::ranges::count(blamed.sites, remedy.site) > 0; };
    if (holder.site != finding.site && std::ranges::any_of(finding.remedies, changes_it))
      blamed_calls.push_back(blamed);
  }
  return blamed_calls;
}

bool covers(const Suppression& rule, const Verdict& verdict, const Finding& finding, const BlamedCall& blamed) {
  const report::FindingCode& code = report::code_of(finding);
  if (rule.what != "*" && rule.what != lowered(code.id) && rule.what != code.name && rule.what != name_of(finding.kind))
    return false;
  return std::ranges::all_of(rule.patterns, [&](const std::pair<SuppressionField, std::string>& pattern) {
    if (pattern.first == SuppressionField::Resource) return fits(pattern.second, finding.resource, FNM_CASEFOLD);
    if (pattern.first == SuppressionField::Profile) return fits(pattern.second, verdict.profile, FNM_CASEFOLD);
    if (pattern.first == SuppressionField::Call) return fits(pattern.second, blamed.call, FNM_CASEFOLD);
    const auto fits_it = [&](const Frame& frame) { return fits_frame(pattern.first, pattern.second, frame); };
    return std::ranges::any_of(
        blamed.sites, [&](const Site& site) { return fits_it(site) || std::ranges::any_of(site.stack, fits_it); });
  });
}

/// Whether the rules cover every call that the finding blames. Marks the rules that match in `used`.
bool hide(Finding& finding, const Verdict& verdict, const std::vector<Suppression>& rules, std::vector<bool>& used) {
  const std::vector<BlamedCall> blamed_calls = blamed_calls_of(finding);
  Words uncovered;
  for (const BlamedCall& blamed : blamed_calls) {
    bool covered = false;
    for (std::size_t i = 0; i < rules.size(); ++i)
      if (covers(rules[i], verdict, finding, blamed)) used[i] = covered = true;
    if (!covered) uncovered.push_back(place(blamed.sites.front()));
  }
  if (!uncovered.empty() && uncovered.size() < blamed_calls.size())
    finding.notes.push_back("a suppression covers a part of this, but none covers " + report::joined(uncovered));
  return uncovered.empty();
}

} // namespace

std::vector<Suppression> read_suppressions(const std::filesystem::path& path) {
  std::istringstream lines(read_text_file(path, "suppression file"));
  std::vector<Suppression> rules;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string where = fmt::format("{}:{}", path.string(), ++number);
    try {
      if (auto rule = parse_line(line, where)) rules.push_back(std::move(*rule));
    } catch (const UserError& error) {
      throw UserError(report::printable(where + ": " + error.what()));
    }
  }
  return rules;
}

void suppress(Report& report, const std::vector<Suppression>& rules) {
  std::vector<bool> used(rules.size());
  for (Verdict& verdict : report.verdicts) {
    for (Finding& finding : std::exchange(verdict.findings, {})) {
      if (hide(finding, verdict, rules, used))
        ++verdict.suppressed;
      else
        verdict.findings.push_back(std::move(finding));
    }
  }
  for (std::size_t i = 0; i < rules.size(); ++i)
    if (!used[i]) report.unused_suppressions.push_back(rules[i].origin);
}

} // namespace headroom
