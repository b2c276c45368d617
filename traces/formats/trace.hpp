// A recorded run, whatever its format.
#pragma once

#include "models/api/finding.hpp"
#include "models/api/model.hpp"
#include "traces/log/bytes.hpp"

#include <algorithm>

namespace headroom::trace {

inline constexpr int kMostRanks = 1 << 18;
inline constexpr int kMostLaunches = 10000;

/// A resource that the trace has too few facts to judge.
struct Gap {
  std::string resource;
  std::string why;
  /// The events make up some use of it, so its limits must not apply. Known before the first event.
  bool invented = false;
};

/// How the recorded run ended.
struct End {
  static constexpr const char* kFinished = "finished";
  static constexpr const char* kCut = "cut";
  /// A cut at a call that completed although the recorded calls of the others do not allow that.
  static constexpr const char* kUnexplained = "unexplained";

  /// A binding has refused a value that does not fit an int, before any MPI call. The message is the binding's.
  static constexpr const char* kOverflow = "overflow";

  std::string type = kFinished; ///< Or a type of ending as JSON reports name it.
  std::string message{};
  std::optional<Rank> rank{};
  std::string call{};
  std::optional<Site> site{};
  int status = 0;
};

/// All that is not an event. Sites, gaps and notes grow as the events are read.
struct Contents {
  std::string origin{}; ///< "recorded on Open MPI v4.1.4"
  std::vector<std::string> command{};
  Machine machine{};
  bool is_real_job = false; ///< It saw no touches, so each rank is taken to fill its part of a shared window.
  std::vector<Site> sites = std::vector<Site>(1);
  std::vector<Gap> gaps{};
  std::vector<std::string> notes{};
  End end{};        ///< Known after the last event.
  int launches = 1; ///< In the recording that this launch is one of.

  void add_gap(Gap gap) {
    if (std::ranges::count(gaps, gap.resource, &Gap::resource) == 0) gaps.push_back(std::move(gap));
  }
  /// Places the next rank on a node without caps.
  void add_rank(const std::string& node);
};

/// A figure that only one format has.
struct Fact {
  std::string name;
  std::uint64_t value = 0;
};

/// What a rank did before an event, where a format tells.
struct Work {
  double flops = 0;
  double seconds = 0;
};

/// A trace of any format. Reading it throws Error.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const Contents& contents() const = 0;
  /// Known after the last event.
  [[nodiscard]] virtual std::vector<Fact> facts() const { return {}; }
};

/// The events of all ranks, in an order in which they can have happened.
class Sequence : public Source {
 public:
  /// Null after the last. The event holds until the next call.
  virtual const Event* next() = 0;
  /// Before the last event that `next` gave.
  [[nodiscard]] virtual Work work() const { return {}; }
};

struct TimedEvent {
  Event event{};
  std::int64_t millisecond = 0; ///< Since the start of the job, or 0 in a format without times.
  Work work{};
};

/// The events of each rank by themselves.
class Streams : public Source {
 public:
  /// Null after the rank's last. The event holds until the next call for that rank.
  virtual const TimedEvent* next(Rank rank) = 0;
  /// Whether the trace saw each call complete, so that a call that cannot is no deadlock but a fact that it lacks.
  [[nodiscard]] virtual bool saw_completions() const { return true; }

  [[nodiscard]] const Contents& contents() const override { return contents_; }
  /// Whoever puts the events in order may find that they end earlier.
  End& end() { return contents_.end; }

 protected:
  Contents contents_;
};

} // namespace headroom::trace
