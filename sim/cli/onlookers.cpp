#include "onlookers.hpp"

#include "sim/core/support/user_error.hpp"

#include <fmt/core.h>

#include <charconv>
#include <climits>
#include <set>
#include <sstream>

namespace headroom::cli {
namespace {

using Text = const std::string&;

constexpr int kFastestPace = 1000;

/// "0-3,17".
std::vector<Rank> parse_ranks(Text text) {
  const auto wrong = [&] {
    return UserError(
        fmt::format("'{}' is not a list of up to {} ranks, such as 0-3,17", text, watch::Film::kMostRanks));
  };
  const auto rank = [&](Text word) {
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
    for (Rank each = first; each <= last && ranks.size() <= watch::Film::kMostRanks; ++each) ranks.insert(each);
  }
  if (ranks.empty() || ranks.size() > watch::Film::kMostRanks) throw wrong();
  return {ranks.begin(), ranks.end()};
}

} // namespace

void Onlookers::add_watch_to(Options& options) {
  options.push_back(
      {"--watch", "", "show each resource filling, and the line that fills it", [this](Text) { watch_ = true; }});
  options.push_back({"--pace", "CALLS", "watch, slowed to so many MPI calls a second", [this](Text text) {
                       pace_ = parse_count(text, kFastestPace);
                       watch_ = true;
                     }});
}

void Onlookers::add_steps_to(Options& options, ReportOptions& reports) {
  options.push_back({"--steps", "FILE", "write a web page that steps through the run, under one profile or two",
                     [this, &reports](Text text) {
                       page_ = {"steps", "", [this](const Report& report, FailOn) { return film_->page(report); }};
                       reports.add_file(*page_, text);
                     }});
  options.push_back({"--steps-ranks", "LIST",
                     fmt::format("the ranks on that page, as 0-3,17 (default: the first {})", watch::Film::kMostRanks),
                     [this](Text text) { ranks_ = parse_ranks(text); }});
  options.push_back({"--steps-from", "CALL", "in a long run, where that page keeps every call (default: 1)",
                     [this](Text text) { from_ = parse_count(text, INT_MAX); }});
}

std::vector<RunObserver*> Onlookers::observers(std::size_t profiles, int ranks) {
  if (!page_ && (!ranks_.empty() || from_)) throw UserError("--steps-ranks and --steps-from go with --steps FILE");
  if (page_ && profiles > watch::Film::kMostProfiles)
    throw UserError(fmt::format("--steps shows one profile or two, not {}; name them with --profile", profiles));
  if (ranks > 0 && !ranks_.empty() && ranks_.back() >= ranks)
    throw UserError(fmt::format("--steps-ranks: the job has no rank {}; its last is {}", ranks_.back(), ranks - 1));
  std::vector<RunObserver*> all;
  if (watch_) all.push_back(&gauges_.emplace(pace_));
  if (page_) all.push_back(&film_.emplace(ranks_, from_.value_or(1)));
  return all;
}

void Onlookers::leave_terminal() {
  if (gauges_) gauges_->close();
}

} // namespace headroom::cli
