#include "observer_options.hpp"

#include "sim/core/support/counts.hpp"
#include "sim/core/support/user_error.hpp"

#include <fmt/core.h>

#include <charconv>
#include <climits>
#include <set>
#include <sstream>

namespace headroom::cli {
namespace {

constexpr int kFastestPace = 1000;

/// Parses a list such as "0-3,17".
std::vector<Rank> parse_ranks(OptionValue text) {
  const auto wrong = [&] {
    return UserError(
        fmt::format("'{}' is not a list of up to {} ranks, such as 0-3,17", text, watch::StepPage::kMostRanks));
  };
  const auto rank = [&](OptionValue word) {
    Rank value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || *end != '\0' || value < 0 || value == INT_MAX) throw wrong();
    return value;
  };
  std::set<Rank> ranks;
  std::istringstream list(text);
  for (std::string item; std::getline(list >> std::ws, item, ',');) {
    const std::size_t dash = item.find('-');
    const Rank first = rank(item.substr(0, dash));
    const Rank last = dash == std::string::npos ? first : rank(item.substr(dash + 1));
    if (last < first) throw wrong();
    for (Rank each = first; each <= last && ranks.size() <= watch::StepPage::kMostRanks; ++each) ranks.insert(each);
  }
  if (ranks.empty() || ranks.size() > watch::StepPage::kMostRanks) throw wrong();
  return {ranks.begin(), ranks.end()};
}

} // namespace

void ObserverOptions::add_watch_to(OptionList& options) {
  options.push_back({"--watch", "", "show each resource filling, and the line that fills it",
                     [this](OptionValue) { watch_ = true; }});
  options.push_back({"--pace", "CALLS", "watch, slowed to so many MPI calls a second", [this](OptionValue text) {
                       pace_ = parse_count(text, kFastestPace);
                       watch_ = true;
                     }});
}

void ObserverOptions::add_steps_to(OptionList& options, ReportOptions& reports) {
  options.push_back({"--steps", "FILE", "write a web page that steps through the run, under one profile or two",
                     [this, &reports](OptionValue text) {
                       page_ = {"steps", "", [this](const Report& report, FailOn) { return step_page_->page(report); }};
                       reports.add_file(*page_, text);
                     }});
  options.push_back(
      {"--steps-ranks", "LIST",
       fmt::format("the ranks on that page, as 0-3,17 (default: the first {})", watch::StepPage::kMostRanks),
       [this](OptionValue text) { ranks_ = parse_ranks(text); }});
  options.push_back({"--steps-from", "CALL", "in a long run, where that page keeps every call (default: 1)",
                     [this](OptionValue text) { from_ = parse_count(text, INT_MAX); }});
}

std::vector<RunObserver*> ObserverOptions::make(std::size_t profiles, int ranks) {
  if (!page_ && (!ranks_.empty() || from_)) throw UserError("--steps-ranks and --steps-from go with --steps FILE");
  if (page_ && profiles > watch::StepPage::kMostProfiles)
    throw UserError(fmt::format("--steps shows one profile or two, not {}; name them with --profile", profiles));
  if (ranks > 0 && !ranks_.empty() && ranks_.back() >= ranks)
    throw UserError(fmt::format("--steps-ranks: the job has no rank {}; its last is {}", ranks_.back(), ranks - 1));
  std::vector<RunObserver*> all;
  if (watch_) all.push_back(&monitor_.emplace(pace_));
  if (page_) all.push_back(&step_page_.emplace(ranks_, from_.value_or(1)));
  return all;
}

void ObserverOptions::leave_terminal() {
  if (monitor_) monitor_->close();
}

} // namespace headroom::cli
