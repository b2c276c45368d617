#include "wording.hpp"

#include "sim/core/support/units.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace headroom::report {
namespace {

constexpr std::string_view kBytes = "bytes";
constexpr std::size_t kMostRanges = 8;
constexpr std::size_t kMostCallers = 3;

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string function_name(const Frame& frame) {
  return frame.function.find_first_of("( ") == std::string::npos ? frame.function + "()" : frame.function;
}

auto own_frame(const Site& site) {
  const auto same = std::ranges::find(site.stack, static_cast<const Frame&>(site));
  return same != site.stack.end() ? same : std::ranges::find(site.stack, false, &Frame::in_library);
}

std::string call_at(const std::string& call, std::int64_t index, const Site& site) {
  return (index > 0 ? fmt::format("{} #{}", call, index) : call) + (is_known(site) ? " at " + place(site) : "");
}

std::string failure_line(const Finding& f) {
  const bool is_plain_deadlock =
      f.kind == FindingKind::Deadlock && (f.resource.empty() || f.resource == "eager-buffers");
  const std::string what = is_plain_deadlock ? "deadlock" : f.resource;
  if (f.forecast && f.forecast->ranks)
    return fmt::format("{}{}: {}{}", what, provenance_mark(f.provenance), ranks_phrase(f),
                       f.forecast->step ? "; at the target, " + step_phrase(*f.forecast) : "");
  if (f.forecast && f.forecast->step)
    return fmt::format("{}{}: {}, {}", what, provenance_mark(f.provenance), step_phrase(*f.forecast),
                       call_at(f.call, 0, blamed_site(f)));
  return fmt::format("{}{}: {}", what, provenance_mark(f.provenance), call_at(f.call, f.call_index, blamed_site(f)));
}

std::string leak_line(const Finding& f) {
  if (!f.forecast) return fmt::format("{}: {}", f.resource, call_at(f.call, 0, f.site));
  if (f.forecast->step)
    return fmt::format("{}{}: would fail {}", f.resource, provenance_mark(f.provenance), step_phrase(*f.forecast));
  return fmt::format("{}{}: would fail {} {}", f.resource, provenance_mark(f.provenance),
                     f.forecast->exact ? "in" : "near", call_at(f.forecast->call, f.forecast->call_index, {}));
}

/// At the target of the forecast over ranks if there is one, else in this run.
std::optional<ResourceUse> fullest_use(const Verdict& verdict) {
  std::vector<ResourceUse> forecast;
  const std::vector<Growth> none;
  for (const Growth& growth : verdict.scaling ? verdict.scaling->resources : none) {
    forecast.push_back({.resource = growth.resource + (growth.good_fit ? "" : " (a poor fit)"),
                        .unit = growth.unit,
                        .limit = growth.limit,
                        .provenance = growth.provenance,
                        .peak = growth.predicted});
  }
  const ResourceUse* use = fullest(verdict.scaling ? forecast : verdict.resources);
  return use != nullptr ? std::optional(*use) : std::nullopt;
}

} // namespace

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts)
    if (!part.empty()) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

std::string provenance_mark(std::optional<Provenance> provenance) {
  return provenance == Provenance::Fitted ? " (fitted)" : provenance == Provenance::Assumed ? " (assumed)" : "";
}

std::string_view scope_noun(Scope scope) { return scope == Scope::Nic ? "NIC" : name_of(scope); }

std::string figure(std::int64_t count, std::string_view unit) { return amount(count, unit == kBytes ? unit : ""); }

std::string exact_amount(std::int64_t count, std::string_view unit) {
  return unit == kBytes && count >= 1024 ? fmt::format("{} bytes ({})", count, format_size(count))
                                         : amount(count, unit);
}

std::string brief_figure(std::int64_t count, std::string_view unit) {
  constexpr std::array kCounts{"", "k", "M", "G", "T", "P", "E"};
  constexpr std::array kSizes{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const bool size = unit == kBytes;
  if (!size && count < 100'000) return std::to_string(count);
  const std::int64_t step = size ? 1024 : 1000;
  std::size_t power = 0;
  std::int64_t tenths = 0;
  for (; count >= step; count /= step, ++power) tenths = count % step * 10 / step;
  const char* suffix = size ? kSizes.at(power) : kCounts.at(power);
  return count < 10 && tenths > 0 ? fmt::format("{}.{}{}", count, tenths, suffix) : fmt::format("{}{}", count, suffix);
}

std::string share(std::int64_t used, std::optional<std::int64_t> limit, std::string_view unit,
                  std::optional<Provenance> provenance) {
  if (!limit) return amount(used, unit);
  return fmt::format("{} of {}{}", figure(used, unit), amount(*limit, unit), provenance_mark(provenance));
}

std::string rank_list(const std::vector<Rank>& ranks) {
  std::vector<std::string> ranges;
  for (std::size_t from = 0, to = 0; from < ranks.size(); from = ++to) {
    if (ranges.size() == kMostRanges) return fmt::format("{} and {} more", joined(ranges), ranks.size() - from);
    while (to + 1 < ranks.size() && ranks[to + 1] == ranks[to] + 1) ++to;
    ranges.push_back(to == from ? std::to_string(ranks[from]) : fmt::format("{}-{}", ranks[from], ranks[to]));
  }
  return joined(ranges);
}

std::string place_and_function(const Frame& frame) {
  return frame.file.empty() || frame.function.empty() ? place(frame) : place(frame) + " in " + function_name(frame);
}

std::string library_path(const Site& site) {
  const auto own = own_frame(site);
  if (own == site.stack.begin() || own == site.stack.end()) return "";
  const auto name = [](const Frame& frame) {
    if (frame.function.empty()) return place(frame);
    return function_name(frame) + (frame.file.empty() ? " in " + base_name(frame.object) : " at " + place(frame));
  };
  const Frame& entry = *std::prev(own);
  return "through " + name(entry) + (&entry == site.stack.data() ? "" : ", down to " + name(site.stack.front()));
}

std::string callers(const Site& site) {
  std::vector<std::string> places;
  auto frame = own_frame(site);
  if (frame == site.stack.end()) return "";
  while (++frame != site.stack.end() && places.size() < kMostCallers)
    if (!frame->in_library) places.push_back(place(*frame));
  return places.empty() ? "" : "called from " + joined(places, ", from ");
}

std::string step_phrase(const Forecast& forecast) {
  return fmt::format("{} step {}", forecast.exact_step == true ? "in" : "near", grouped(forecast.step.value_or(0)));
}

std::string ranks_phrase(const Finding& finding) {
  const Site& site = blamed_site(finding);
  return fmt::format("fails from {} ranks {}", grouped(finding.forecast.value_or(Forecast{}).ranks.value_or(0)),
                     is_known(site) ? "at " + place(site) : "in " + finding.call);
}

std::string risk_phrase(const Finding& finding) {
  const Lateness late = finding.late.value_or(Lateness{});
  return late.fatal ? fmt::format("fails if rank {} falls {} {} behind", late.rank, grouped(*late.fatal),
                                  *late.fatal == 1 ? "message" : "messages")
                    : fmt::format("rank {} can fall ever further behind", late.rank);
}

std::string which_call(const Finding& finding) {
  if (finding.call.empty() || finding.call_index <= 0) return "";
  return fmt::format("rank {}'s call {} of {}", finding.rank, finding.call_index, finding.call);
}

std::string command_line(const std::vector<std::string>& command) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=./:,@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::vector<std::string> quoted;
  quoted.reserve(command.size());
  for (const std::string& word : command) {
    const bool bare = !word.empty() && std::ranges::all_of(word, plain);
    quoted.push_back(bare ? word : "'" + boost::replace_all_copy(word, "'", "'\\''") + "'");
  }
  return joined(quoted, " ");
}

std::string job_line(const Report& report) {
  const std::string nodes = report.machine ? fmt::format(" ({} of {})", amount(report.nodes, "nodes"), *report.machine)
                            : report.nodes > 1 ? fmt::format(" ({} nodes)", report.nodes)
                                               : "";
  return joined({command_line(report.command), amount(report.ranks, "ranks") + nodes}, " on ");
}

std::string target_of(const Report& report) {
  const auto scaled = std::ranges::find_if(report.verdicts, [](const Verdict& v) { return v.scaling.has_value(); });
  return joined({scaled != report.verdicts.end() ? grouped(scaled->scaling.value().target_ranks) + " ranks" : "",
                 report.target_steps ? grouped(*report.target_steps) + " steps" : ""},
                " and ");
}

std::string job_and_target(const Report& report) {
  const std::string target = target_of(report);
  return job_line(report) + (target.empty() ? "" : ", forecast to " + target + ",");
}

double fullest_share(const Verdict& verdict) {
  const std::optional<ResourceUse> use = fullest_use(verdict);
  return use ? static_cast<double>(use->peak) / static_cast<double>(std::max<std::int64_t>(use->limit.value_or(1), 1))
             : 0;
}

std::string fullest_line(const Verdict& verdict) {
  const std::optional<ResourceUse> use = fullest_use(verdict);
  if (!use) return "";
  return fmt::format("fullest{}: {}, {}",
                     verdict.scaling ? " at " + amount(verdict.scaling->target_ranks, "ranks") : "", use->resource,
                     share(use->peak, use->limit, use->unit, use->provenance));
}

std::string unjudged_name(const Unjudged& unjudged) {
  return unjudged.resource == "all" ? "the whole program" : unjudged.resource;
}

std::string verdict_line(const Verdict& verdict) {
  std::vector<std::string> parts;
  if (const Finding* failure = first_failure(verdict)) {
    parts.push_back(failure_line(*failure));
  } else if (verdict.outcome == Outcome::Limit) {
    parts.emplace_back(verdict.suppressed > 0 ? "a limit was hit; its finding is suppressed" : "a limit was hit");
  } else {
    if (verdict.outcome != Outcome::Ok) parts.push_back(verdict.ending.message);
    if (const Finding* leak = first_leak(verdict))
      parts.push_back(leak_line(*leak));
    else if (const Finding* risk = first_risk(verdict))
      parts.push_back(fmt::format("{}{}: {}", risk->resource, provenance_mark(risk->provenance), risk_phrase(*risk)));
  }
  if (status_of(verdict) != VerdictStatus::Fails && !verdict.unjudged.empty()) {
    std::vector<std::string> names;
    for (const Unjudged& unjudged : verdict.unjudged) names.push_back(unjudged_name(unjudged));
    parts.push_back(parts.empty() ? "not judged: " + joined(names) : fmt::format("{} not judged", names.size()));
  }
  return parts.empty() ? fullest_line(verdict) : joined(parts, "; ");
}

} // namespace headroom::report
