// Turns the models' decisions into findings, and into what each struck rank meets.
#pragma once

#include "sim/core/ledger/ledger.hpp"
#include "sim/core/mpi/run_state.hpp"
#include "sim/core/diagnosis/site_resolver.hpp"

#include <map>

namespace headroom {

/// What a rank meets in the call that it is struck in.
struct EnactedError {
  Effect effect = Effect::Fail;
  std::string error_class;
  std::string text;
  bool fatal = false;
};

class Failures {
 public:
  struct Entry {
    Finding finding;
    Origin origin;
    Origin largest_holder;
    Limit limit;
  };

  /// Unless `enacted`, the program never sees an error, so its events after one say nothing.
  Failures(const Machine& machine, RunState& state, const SiteResolver& resolve, bool enacted);

  void decide(Decision decision);
  /// Strikes a rank that has entered a call with whatever waited for it.
  void on_enter(const Event& event);

  /// Once, for the call that the rank is in.
  std::optional<EnactedError> take_error(Rank rank);
  /// The job is dying. For a moment the other ranks go on, and may meet the same failure.
  [[nodiscard]] bool is_fatal() const { return !grace_.empty(); }
  [[nodiscard]] bool is_out(Rank rank) const { return is_fatal() && grace_[static_cast<std::size_t>(rank)] <= 0; }
  [[nodiscard]] bool ends_at_once() const { return ends_at_once_; }
  [[nodiscard]] bool was_handled() const { return handled_; }

  /// In the order in which they happened. A rank that never made its next call is struck in its last.
  std::vector<Entry> conclude();

 private:
  struct Pending {
    Decision decision;
    std::optional<Entry> facts; ///< The books as they stood at the decision.
    bool is_recorded = false;   ///< Under the lowest member of a collective, all of whom meet it at once.
  };

  void strike(Rank rank, Pending& pending);
  void record(Rank rank, Pending& pending, const Reaction& reaction, const std::string& text);
  void refuse_constructor(const std::vector<Rank>& struck);
  void kill(Rank rank, Effect effect);
  [[nodiscard]] Entry facts_of(const Breach& breach, Rank rank) const;
  [[nodiscard]] std::string fill(const std::string& text, const Decision& decision, Rank rank) const;
  [[nodiscard]] bool is_in_call(Rank rank) const;

  const Machine& machine_;
  RunState& state_;
  const SiteResolver& resolve_;
  bool enacted_;
  std::vector<Entry> entries_;
  std::map<Rank, Pending> deferred_;
  std::map<Rank, EnactedError> strikes_;
  std::vector<std::int64_t> grace_; ///< The calls that each rank has left, once the job is dying.
  bool ends_at_once_ = false;
  bool handled_ = false;
};

} // namespace headroom
