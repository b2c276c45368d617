// The recorder's folder. Each log is read twice.
#include "raw_log_preview.hpp"
#include "readers.hpp"
#include "site_table.hpp"
#include "traces/capture/calls.hpp"

#include <fmt/core.h>

#include <cstring>
#include <deque>

namespace headroom::trace {
namespace {

namespace fs = std::filesystem;

template <class Work> auto in_file(const fs::path& path, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path.filename().string(), error.what()));
  }
}

class RawLogs final : public Streams {
 public:
  RawLogs(const LaunchLogs& logs, int status, int launches) {
    if (const auto missing = std::ranges::find(logs, fs::path()); missing != logs.end())
      throw Error(fmt::format("the log of rank {} of {} is missing", missing - logs.begin(), logs.size()));
    for (const fs::path& path : logs) in_file(path, [&] { add_rank(path); });
    contents_.is_real_job = true;
    contents_.launches = launches;
    contents_.end = overflow_.value_or(ending(status, launches));
  }

  const TimedEvent* next(Rank rank) override {
    RankState& state = ranks_[static_cast<std::size_t>(rank)];
    Event& event = state.timed.event;
    if (event.call != nullptr && touch_follows(event)) return &state.timed;
    const Event* logged = state.log.next();
    while (logged != nullptr && state.preview.frees_at_death(*logged, state.events++)) logged = state.log.next();
    if (logged == nullptr) return nullptr;
    for (const RawLog::Stack& stack : std::exchange(state.log.stacks, {}))
      state.sites.push_back(sites_.add(stack, state.log));
    event = *logged;
    event.rank = rank;
    event.site = event.site < state.sites.size() ? state.sites[event.site] : UINT32_MAX;
    if (is_from_library(event)) event.variable = 0;
    End& end = contents_.end;
    if (end.rank == rank && !end.site && logged->site == state.preview.last.site && event.call->name == end.call &&
        event.site != 0 && event.site < contents_.sites.size())
      end.site = contents_.sites[event.site];
    name_match(state);
    // Clocks of nodes differ, but MPI_Init ends at about the same time on all.
    state.timed.millisecond = static_cast<std::int64_t>(state.log.millisecond - state.preview.start);
    return &state.timed;
  }

 private:
  struct RankState {
    RawLog log;
    RawLogPreview preview{};
    std::uint64_t events = 0;
    std::vector<SiteId> sites{0};
    TimedEvent timed{};
    std::vector<std::int64_t> list{};
  };

  void add_rank(const fs::path& path) {
    RankState& state = ranks_.emplace_back(RankState{RawLog(path)});
    for (RawLog log(path);;) {
      const Event* event = log.next();
      log.stacks.clear();
      for (const Gap& gap : std::exchange(log.gaps, {})) contents_.add_gap(gap);
      if (event != nullptr) {
        state.preview.add(*event, log.millisecond);
        continue;
      }
      if (log.overflow && !overflow_)
        overflow_ = {End::kOverflow, log.overflow->message, static_cast<Rank>(ranks_.size() - 1), log.overflow->call,
                     contents_.sites.at(sites_.add(log.overflow->stack, log))};
      contents_.add_rank(log.host);
      if (ranks_.size() > 1) return;
      contents_.origin = "recorded on " + log.library;
      contents_.command = log.command;
      return;
    }
  }

  /// A library keeps each handle in an object of its own, whether the program still has that object or not.
  [[nodiscard]] bool is_from_library(const Event& event) const {
    if (event.site >= contents_.sites.size()) return false;
    const std::vector<Frame>& stack = contents_.sites[event.site].stack;
    return !stack.empty() && stack.front().in_library;
  }

  /// Makes the event the next one of the touch that follows a new shared window.
  static bool touch_follows(Event& event) {
    if (event.call == &calls::touch) return std::exchange(event.phase, Phase::Complete) == Phase::Enter;
    if (event.call->form != Form::Shared || event.phase != Phase::Complete || event.failed || event.size <= 0)
      return false;
    event = {.call = &calls::touch, .thread = event.thread, .rank = event.rank, .on = event.handle, .size = event.size};
    return true;
  }

  static void name_match(RankState& state) {
    Event& event = state.timed.event;
    if (event.phase == Phase::Enter && has_wildcard(event) && !state.preview.matches.empty()) {
      std::tie(event.receive.peer, event.receive.tag) = state.preview.matches.front();
      state.preview.matches.pop_front();
    }
    if (event.phase == Phase::Enter || event.call->action != Action::Complete) return;
    // The status of a send holds whatever was there, and would not compress.
    state.list.clear();
    for (const view::EndedRequest ended : view::EndedRequest::of(event))
      view::EndedRequest{ended.request}.append_to(state.list);
    event.list = state.list;
  }

  [[nodiscard]] End ending(int status, int launches) const {
    const auto first = [&](auto test) {
      const auto found = std::ranges::find_if(ranks_, test);
      return found == ranks_.end() ? std::nullopt : std::optional(static_cast<Rank>(found - ranks_.begin()));
    };
    if (const auto rank = first([](const RankState& state) { return state.log.header.error != 0; }))
      return {End::kCut,
              fmt::format("the recording of rank {} stopped: {}", *rank,
                          std::strerror(ranks_[static_cast<std::size_t>(*rank)].log.header.error)),
              rank};
    if (const auto rank = first([](const RankState& state) { return state.preview.aborted; }))
      return {"abort", fmt::format("rank {} called MPI_Abort", *rank), rank, "MPI_Abort", {}, status};
    const std::string with = status != 0 ? fmt::format(" with status {}", status) : "";
    auto rank = first([](const RankState& state) { return !state.preview.finalized && !state.preview.last.is_open; });
    if (!rank) rank = first([](const RankState& state) { return !state.preview.finalized; });
    if (!rank)
      return status == 0
                 ? End{}
                 : End{.type = "exit-status",
                       .message = launches > 1 ? "the script ended" + with + ", after this launch had finished MPI"
                                               : "the job ended" + with,
                       .status = status};
    const auto [call, site, is_open] = ranks_[static_cast<std::size_t>(*rank)].preview.last;
    const std::string name(call != nullptr ? call->name : "MPI_Init");
    return {End::kCut,
            fmt::format("the job died{}; rank {} was last seen {} {}", with, *rank, is_open ? "in" : "after", name),
            rank,
            name,
            {},
            status};
  }

  SiteTable sites_{contents_};
  std::deque<RankState> ranks_;
  std::optional<End> overflow_;
};

using LogsByStart = std::multimap<std::uint64_t, fs::path>;
/// By a launch's name and size, and then by rank.
using SortedLogs = std::map<std::pair<std::string, int>, std::map<Rank, LogsByStart>>;

SortedLogs sort_logs(const fs::path& folder) {
  SortedLogs by_name;
  bool has_unranked = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != kLogSuffix || !entry.is_regular_file()) continue;
    in_file(entry.path(), [&] {
      RawLog log(entry.path());
      has_unranked = has_unranked || log.header.rank == LogHeader::kNoRank;
      if (log.header.rank == LogHeader::kNoRank) return;
      log.next();
      by_name[{log.launch, log.header.ranks}][log.header.rank].emplace(log.started, entry.path());
    });
  }
  if (by_name.empty())
    throw Error(has_unranked ? "no rank got through MPI_Init, or had room for its log"
                             : "it holds no trace and no logs");
  return by_name;
}

} // namespace

// Where the launcher gives no name, launches follow each other: the nth log of each rank is of the nth.
std::vector<LaunchLogs> launches_in_logs(const fs::path& folder) {
  std::vector<std::pair<std::uint64_t, LaunchLogs>> found;
  for (const auto& [name, by_rank] : sort_logs(folder))
    for (const std::size_t first = found.size(); const auto& [rank, logs] : by_rank)
      for (std::size_t launch = first; const auto& [started, path] : logs) {
        if (launch == found.size()) found.emplace_back(started, LaunchLogs(static_cast<std::size_t>(name.second)));
        found[launch++].second[static_cast<std::size_t>(rank)] = path;
        if (found.size() > kMostLaunches) throw Error(fmt::format("it has more than {} launches", kMostLaunches));
      }
  std::ranges::sort(found);
  std::vector<LaunchLogs> launches;
  launches.reserve(found.size());
  for (auto& [started, logs] : found) launches.push_back(std::move(logs));
  return launches;
}

std::unique_ptr<Streams> read_raw_logs(const LaunchLogs& logs, int status, int launches) {
  return std::make_unique<RawLogs>(logs, status, launches);
}

} // namespace headroom::trace
