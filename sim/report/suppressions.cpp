#include "suppressions.hpp"

#include "codes.hpp"
#include "printable.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"
#include "wording.hpp"

#include <boost/tokenizer.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace headroom {
namespace {

using Field = Suppression::Field;
using Words = std::vector<std::string>;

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
  for (const report::Code& code : report::codes())
    known.insert(known.end(), {std::string(code.id), std::string(code.name)});
  if (std::ranges::find(known, lowered(word), lowered) != known.end()) return lowered(word);
  throw UserError(
      fmt::format("a rule starts with a code, a kind of finding or *, as in 'leak file=io.c', not with '{}'{}", word,
                  did_you_mean(word, known)));
}

std::pair<Field, std::string> parse_pattern(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == word.size())
    throw UserError(fmt::format("'{}' is not FIELD=PATTERN; write it without spaces, or quote the pattern", word));
  const std::string key = word.substr(0, equals);
  if (const auto field = named<Field>(lowered(key))) return {*field, word.substr(equals + 1)};
  const Words known(kNames<Field>.begin(), kNames<Field>.end());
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

bool fits_frame(Field field, const std::string& pattern, const Frame& frame) {
  if (field == Field::Function) return fits(pattern, frame.function) || fits(pattern + "(*", frame.function);
  if (field == Field::Object) return fits_path(pattern, frame.object);
  return !frame.file.empty() && std::ranges::any_of(Words{frame.file, frame.path}, [&](const std::string& path) {
    return fits_path(pattern, path) || fits_path(pattern, fmt::format("{}:{}", path, frame.line));
  });
}

/// A line that a finding blames.
struct Culprit {
  std::string call;
  std::vector<Site> sites;
};

/// A finding about a leak tells of every line that leaks its resource, with a change for each.
std::vector<Culprit> culprits_of(const Finding& finding) {
  std::vector<Culprit> culprits{{finding.call, {finding.site, report::blamed_site(finding)}}};
  if (finding.severity == Severity::Failure) return culprits;
  for (const Holder& holder : finding.holders) {
    Culprit culprit{holder.call, {holder.site}};
    for (const Pin& pin : holder.pinned_by) culprit.sites.push_back(pin.site);
    const auto changes_it = [&](const Remedy& remedy) { return std::ranges::count(culprit.sites, remedy.site) > 0; };
    if (holder.site != finding.site && std::ranges::any_of(finding.remedies, changes_it)) culprits.push_back(culprit);
  }
  return culprits;
}

bool covers(const Suppression& rule, const Verdict& verdict, const Finding& finding, const Culprit& culprit) {
  const report::Code& code = report::code_of(finding);
  if (rule.what != "*" && rule.what != lowered(code.id) && rule.what != code.name && rule.what != name_of(finding.kind))
    return false;
  return std::ranges::all_of(rule.patterns, [&](const std::pair<Field, std::string>& pattern) {
    if (pattern.first == Field::Resource) return fits(pattern.second, finding.resource, FNM_CASEFOLD);
    if (pattern.first == Field::Profile) return fits(pattern.second, verdict.profile, FNM_CASEFOLD);
    if (pattern.first == Field::Call) return fits(pattern.second, culprit.call, FNM_CASEFOLD);
    const auto fits_it = [&](const Frame& frame) { return fits_frame(pattern.first, pattern.second, frame); };
    return std::ranges::any_of(
        culprit.sites, [&](const Site& site) { return fits_it(site) || std::ranges::any_of(site.stack, fits_it); });
  });
}

/// Whether the rules cover all its culprits. Marks those that match.
bool hide(Finding& finding, const Verdict& verdict, const std::vector<Suppression>& rules, std::vector<bool>& used) {
  const std::vector<Culprit> culprits = culprits_of(finding);
  Words uncovered;
  for (const Culprit& culprit : culprits) {
    bool covered = false;
    for (std::size_t i = 0; i < rules.size(); ++i)
      if (covers(rules[i], verdict, finding, culprit)) used[i] = covered = true;
    if (!covered) uncovered.push_back(place(culprit.sites.front()));
  }
  if (!uncovered.empty() && uncovered.size() < culprits.size())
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
