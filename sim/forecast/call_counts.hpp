// What each call stack did in one recording, under a number that is the same in all recordings of a program.
#pragma once

#include "traces/formats/trace.hpp"

#include <filesystem>
#include <functional>
#include <map>

namespace headroom::forecast {

/// A run of so many steps.
struct Recording {
  std::filesystem::path trace;
  std::int64_t steps = 0;
};

/// `Forecast::times` for a failure in that step, after a run of `steps`.
double times_as_long(std::int64_t step, std::int64_t steps);

/// An MPI function and the source lines that lead to it. The call sites of an unrolled loop are one stack.
using StackId = std::uint32_t;

/// Two calls on one line count as one holder, except for tags and counts, where a high one would hide one that rises.
enum class StackDetail : std::uint8_t { Lines, Addresses };

class StackTable {
 public:
  StackId id_of(std::string_view call, const Site& site, StackDetail detail = StackDetail::Lines);
  /// Whether, in the function in which the two stacks part, `one` stands on an earlier line than `other`.
  [[nodiscard]] bool stands_before(StackId one, StackId other) const;

 private:
  std::map<std::string, StackId> ids_;
  std::vector<std::vector<Frame>> frames_; ///< By id, innermost first.
};

/// The stacks of one recording's call sites.
class StacksBySite {
 public:
  StacksBySite(StackTable& table, std::function<Site(SiteId)> resolve) : table_(table), resolve_(std::move(resolve)) {}

  StackId of(const Origin& origin, StackDetail detail = StackDetail::Lines);

 private:
  StackTable& table_;
  std::function<Site(SiteId)> resolve_;
  std::vector<std::vector<std::tuple<const Call*, StackDetail, StackId>>> known_; ///< By site.
};

/// Calls `visit(event, stack, calls)` for each call of a recording, where `calls` counts as a judge does.
/// Gives how the run ended. Throws trace::Error.
trace::Contents each_call(const Recording& recording, StackTable& stacks,
                          const std::function<void(const Event&, StackId, std::int64_t)>& visit);

struct CallCounts {
  struct Stack {
    std::int64_t count = 0;
    std::int64_t first = 0; ///< In the rank's calls.
    std::int64_t last = 0;
  };

  CallCounts(Recording of, StackTable& stacks);

  Recording recording;
  bool finished = false;
  std::int64_t calls = 0;                       ///< Of all ranks.
  std::vector<std::map<StackId, Stack>> ranks;  ///< Without polls, whose number is mere timing.
  std::map<StackId, std::int64_t> largest_send; ///< In bytes.
};

} // namespace headroom::forecast
