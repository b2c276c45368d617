// How far each rank has come, counted in calls. Blame and forecasts use these counts in place of time.
#pragma once

#include "models/api/event.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace headroom {

/// One call of one rank.
struct CallRef {
  Origin origin{};
  std::int64_t index = 0; ///< The rank's Nth call of this function.
  std::int64_t calls = 0; ///< The rank's Nth call of any function.
  bool handled = false;
};

class Activity {
 public:
  /// When a call site ran, in calls.
  struct alignas(64) Span { // One cache line, as every call updates one.
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::int64_t count = 0;
    std::int64_t longest_gap = 0;
    std::int64_t longest_gap_end = 0;
    const Call* call = nullptr; ///< The latest. A line of a script can make several.
    std::uint32_t function = 0; ///< Where the rank counts that call.
    bool waits_for_data = false;
  };

  CallRef latest{};
  std::int64_t calls = 0;         ///< Without polls that found nothing: how often those run is mere timing.
  int open = 0;                   ///< How many calls it is inside.
  bool finalizing = false;        ///< It has entered MPI_Finalize,
  std::int64_t finalize_call = 0; ///< as this call.

  void enter(const Event& event) {
    ++calls;
    Span& span = event.site == 0 ? span_without_site(event.call) : span_of(event.site);
    if (span.call != event.call) note_new_call(span, event.call);
    latest = {origin_of(event), ++functions_[span.function].count, calls, event.handled};
    if (calls - span.last > span.longest_gap) {
      span.longest_gap = calls - span.last;
      span.longest_gap_end = calls;
    }
    span.last = calls;
    ++span.count;
    ++open;
  }

  void complete(const Event& event) {
    --open;
    if (!is_empty_poll(event)) return;
    --calls;
    --(event.site == 0 ? span_without_site(event.call) : span_of(event.site)).count;
  }

  static bool is_empty_poll(const Event& completion) {
    return completion.failed && completion.call->timing == Timing::Polling;
  }

  /// One for each call site that has run. Where a trace has no sites, each function stands for one.
  [[nodiscard]] std::vector<Span> spans() const {
    std::vector<Span> all = sites_;
    for (const Span& span : without_site_)
      if (span.call != nullptr && span.call->kind != Kind::Memory) all.push_back(span);
    std::erase_if(all, [](const Span& span) { return span.count <= 0; });
    return all;
  }

 private:
  struct Function {
    const Call* call = nullptr;
    std::int64_t count = 0;
  };

  static bool waits_for_data(const Call& call) {
    switch (call.action) {
      case Action::Send:
      case Action::Receive:
      case Action::SendReceive:
      case Action::MatchedReceive:
      case Action::Collective:
      case Action::FileAccess: return call.timing == Timing::Blocking;
      case Action::Complete:
      case Action::CloseEpoch: return true;
      default: return false;
    }
  }

  Function& function_of(const Call* call) {
    for (Function& function : functions_)
      if (function.call == call) return function;
    return functions_.emplace_back(Function{call});
  }

  [[gnu::noinline]] void note_new_call(Span& span, const Call* call) {
    if (span.call == nullptr) span.first = span.last = calls;
    span.call = call;
    span.waits_for_data = span.waits_for_data || waits_for_data(*call);
    const Function& function = function_of(call);
    span.function = static_cast<std::uint32_t>(&function - functions_.data());
  }

  Span& span_without_site(const Call* call) {
    const Function& function = function_of(call);
    without_site_.resize(functions_.size());
    return without_site_[static_cast<std::size_t>(&function - functions_.data())];
  }

  Span& span_of(SiteId site) {
    if (site >= sites_.size()) sites_.resize(std::size_t{site} + 1);
    return sites_[site];
  }

  std::vector<Span> sites_;
  std::vector<Span> without_site_;                        ///< In the order of `functions_`.
  boost::container::small_vector<Function, 8> functions_; // A program uses few of the 400.
};

struct Activities {
  std::vector<Activity> ranks;
  Rank caller = 0;      ///< Whose event is being processed.
  bool closing = false; ///< The models are in `on_collective`, so each member is taken to be in that call.

  Activity& operator[](Rank rank) { return ranks[static_cast<std::size_t>(rank)]; }
  const Activity& operator[](Rank rank) const { return ranks[static_cast<std::size_t>(rank)]; }
};

} // namespace headroom
