// Turns the models' decisions into findings, and into the error that each affected rank gets.
#pragma once

#include "sim/core/diagnosis/site_resolver.hpp"
#include "sim/core/ledger/ledger.hpp"
#include "sim/core/mpi/run_state.hpp"

#include <map>

namespace headroom {

/// What a decision does to the call that a rank is in.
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
  /// Applies the decision, if any, that was waiting for this rank's next call.
  void on_enter(const Event& event);

  /// Returns and clears the error of the call that the rank is in.
  std::optional<EnactedError> take_error(Rank rank);
  /// The job is dying. For a moment the other ranks go on, and may meet the same failure.
  [[nodiscard]] bool is_fatal() const { return !calls_left_.empty(); }
  [[nodiscard]] bool has_no_calls_left(Rank rank) const {
    return is_fatal() && calls_left_[static_cast<std::size_t>(rank)] <= 0;
  }
  [[nodiscard]] bool ends_at_once() const { return ends_at_once_; }
  [[nodiscard]] bool was_handled() const { return handled_; }

  /// In the order in which they happened. A decision that was waiting for a call that never came applies to the last
  /// one.
  std::vector<Entry> conclude();

 private:
  struct Pending {
    Decision decision;
    std::optional<Entry> facts; ///< The accounts as they stood at the decision.
    bool is_recorded = false;   ///< Under the lowest member of a collective, all of whom meet it at once.
  };

  void apply(Rank rank, Pending& pending);
  void record(Rank rank, Pending& pending, const Reaction& reaction, const std::string& text);
  void refuse_constructor(const std::vector<Rank>& affected);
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
  std::map<Rank, EnactedError> errors_;
  std::vector<std::int64_t> calls_left_; ///< The calls that each rank has left, once the job is dying.
  bool ends_at_once_ = false;
  bool handled_ = false;
};

} // namespace headroom
