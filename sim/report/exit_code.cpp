#include "exit_code.hpp"

#include "sim/core/support/spelling.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/core/support/words.hpp"
#include "sim/report/common/queries.hpp"
#include "sim/report/common/wording.hpp"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace headroom {
namespace {

double percent_in(const std::string& word) {
  double percent = -1;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), percent, std::chars_format::fixed);
  if (error != std::errc{} || boost::trim_copy(std::string(end)) != "%")
    throw UserError(fmt::format("expected 'leak', 'risk', 'unjudged' or a share such as '80%', not '{}'", word));
  if (percent >= 0 && percent <= 100) return percent;
  throw UserError(fmt::format("a share is from 0% to 100%, not '{}'", word));
}

} // namespace

void FailOn::add(std::string_view list) {
  Words given;
  boost::split(given, list, [](char letter) { return letter == ','; });
  for (std::string& word : given) {
    boost::trim(word);
    const std::string name = lowered(word);
    if (name == "leak")
      leak = true;
    else if (name == "risk")
      risk = true;
    else if (name == "unjudged")
      unjudged = true;
    else
      percent = std::min(percent_in(word), percent.value_or(100));
  }
}

bool FailOn::matches(const Finding& finding) const {
  return (leak && report::is_leak_warning(finding)) || (risk && report::is_risk_warning(finding));
}

bool FailOn::matches(const ResourceUse& use) const {
  return percent && use.limit && 100 * static_cast<double>(use.peak) > *percent * static_cast<double>(*use.limit);
}

bool FailOn::matches(const Verdict& verdict) const {
  const auto any = [&](const auto& all) {
    return std::ranges::any_of(all, [&](const auto& one) { return matches(one); });
  };
  const auto is_full_at_target = [&](const Growth& growth) {
    return matches(ResourceUse{.resource = growth.resource, .limit = growth.limit, .peak = growth.predicted});
  };
  const auto is_full_at_last_step = [&](const Finding& finding) {
    return matches(
        ResourceUse{.resource = finding.resource, .limit = finding.limit, .peak = finding.at_target.value_or(0)});
  };
  return any(verdict.findings) || any(verdict.resources) || (unjudged && !verdict.unjudged.empty()) ||
         std::ranges::any_of(verdict.findings, is_full_at_last_step) ||
         (verdict.scaling && std::ranges::any_of(verdict.scaling->resources, is_full_at_target));
}

std::vector<std::string> gate_reasons(const Report& report, FailOn fail_on) {
  report::ProfilesByText reasons;
  for (const Verdict* verdict : report::in_reading_order(report)) {
    if (verdict->outcome == Outcome::Limit) continue;
    if (fail_on.unjudged && !verdict->unjudged.empty()) reasons.add("something is not judged", verdict->profile);
    for (const ResourceUse& use : verdict->resources)
      if (fail_on.matches(use))
        reasons.add(fmt::format("{} is more than {}% full", use.resource, fail_on.percent.value_or(0)),
                    verdict->profile);
  }
  std::vector<std::string> lines;
  for (const auto& [reason, profiles] : reasons.entries)
    lines.push_back(fmt::format("--fail-on: {} under {}", reason, report::joined(profiles)));
  return lines;
}

int exit_code(const Report& report, FailOn fail_on) {
  const auto any = [&](auto holds) { return std::ranges::any_of(report.verdicts, holds); };
  if (any([](const Verdict& v) { return v.outcome == Outcome::Limit; })) return 3;
  if (any([](const Verdict& v) { return v.outcome == Outcome::ProgramFailed; })) return 1;
  if (any([&](const Verdict& v) { return fail_on.matches(v); })) return 4;
  if (any([](const Verdict& v) { return v.outcome == Outcome::Incomplete; })) return 5;
  return report.unwritten_trace ? 2 : 0;
}

} // namespace headroom
