// Applies events as the MPI standard has it. wait_rules.hpp reads this state to tell when a call may return.
#pragma once

#include "collectives.hpp"
#include "epochs.hpp"
#include "messaging.hpp"

#include <span>
#include <vector>

namespace headroom {

/// What `Event::on` must name in this call.
Kind kind_worked_on(const Call& call);

/// A call that has been entered and not completed. A rank has several during a callback, or with several threads.
struct OpenCall {
  Event event{};                ///< Without its list.
  bool valid = true;            ///< False if it can have no effect: it was refused, or its arguments are wrong.
  bool is_out_of_epoch = false; ///< It is not valid because the window's epochs do not allow it.
  bool makes_progress = false;  ///< The library takes in messages during it.
  PendingWork work{};
  std::vector<Handle> requests{};   ///< Those that it waits for or tests.
  mutable std::size_t finished = 0; ///< So many of the first of them are known to be finished.
};

class RunState {
 public:
  RunState(const Machine& machine, const ModelSet& models);
  ~RunState();

  /// Before the first event, for a run whose verdict is to cover other timings too.
  void follow_order();
  [[nodiscard]] bool has_given_up_order() const { return has_given_up_order_; }

  /// An enter event takes two steps, so that a decision which was waiting for the rank's next call can refuse it.
  void open(const Event& event);
  void begin(const Event& event);
  void complete(const Event& event);

  /// The innermost open call of a rank's thread, or null.
  [[nodiscard]] const OpenCall* call_of(Rank rank, std::uint16_t thread) const;
  /// The open calls of all its threads, oldest first.
  [[nodiscard]] std::span<const OpenCall> calls_of(Rank rank) const;
  [[nodiscard]] int threads_in_calls(Rank rank) const;

  /// False for a persistent request that is not started.
  [[nodiscard]] bool is_active(Rank rank, Handle request) const;
  [[nodiscard]] bool are_all_finalizing() const { return finalizing_ == machine_.ranks(); }
  /// An invalid handle that the library returned instead of failing, if this call uses one.
  [[nodiscard]] const ObjectRecord* bad_handle_in(const Event& event) const {
    if (!collectives.has_made_bad_handles()) return nullptr;
    const ObjectRecord* used = objects.find(event.rank, event.call->action == Action::Free ? event.handle : event.on);
    return used != nullptr && used->bad ? used : nullptr;
  }

  Activities activities;
  Notifications notifications;
  std::unique_ptr<Ordering> order; ///< Null unless it is followed.
  Ownership objects;
  Messaging messaging;
  Collectives collectives;
  Epochs epochs;

 private:
  struct OpenCalls {
    std::vector<OpenCall> calls; // Kept beyond `depth`, for their storage.
    std::size_t depth = 0;
    bool has_background_work = false; ///< The rank has made a one-sided call or begun a nonblocking collective.
  };

  [[nodiscard]] bool has_sound_arguments(const Event& event, const ObjectRecord* on) const;
  void begin_action(const Event& event, OpenCall& call);
  void begin_work(const Event& event, ObjectRecord* on, OpenCall& call);
  void begin_epoch_call(const Event& event, const ObjectRecord& window, OpenCall& call);
  void communicate(const Event& event, ObjectRecord& on, PendingWork& work, ObjectRecord* request);
  void enter_collective(const Event& event, ObjectRecord& on, PendingWork& work);
  ObjectRecord& new_request(const Event& event, const ObjectRecord* on, bool implicit);
  void pin_operands(ObjectRecord& request, const Event& event);
  void touch(const Event& event, const ObjectRecord& window);
  Event with_channel(Event event, const ObjectRecord* on);
  void start(const Event& event);
  void repeat(ObjectRecord& request);
  void cancel(const Event& event);
  void signal(const Event& event);
  void make(const Event& event);
  void enter_finalize(Rank rank);
  /// `position` counts only the components that are derived datatypes.
  ObjectRecord* component_of(const ObjectRecord* datatype, std::size_t position);

  void begin_progress(const Event& event, OpenCall& call);
  void end_progress(Rank rank);
  void note_order(const Event& completion, const OpenCall& call);
  void note_waited(const PendingWork& work);
  void take_effect(const Event& event);
  void undo(const Event& event, const OpenCall& call);
  void end_request(Rank rank, Handle handle);
  void end_work(PendingWork& work);
  OpenCall* innermost(Rank rank, std::uint16_t thread);

  const Machine& machine_;
  const ModelSet& models_;
  std::vector<OpenCalls> open_calls_; ///< By rank.
  int finalizing_ = 0;
  bool has_given_up_order_ = false;
  /// The partitioned requests made so far: by rank, communicator, peer, tag and whether they send.
  std::map<std::tuple<Rank, std::uint64_t, Rank, std::int32_t, bool>, std::int32_t> channels_;
};

} // namespace headroom
