// Applies events as the MPI standard has it, and knows whether a call can finish.
#pragma once

#include "collectives.hpp"

namespace headroom {

/// What `Event::on` must name in this call.
Kind kind_worked_on(const Call& call);

/// A call that has been entered and not completed. Callbacks and threads make more than one.
struct OpenCall {
  Event event{};     ///< Without its list.
  bool valid = true; ///< False if its arguments are such that it can have no effect.
  PendingWork work{};
  std::vector<Handle> awaited{};    ///< The requests of a Wait.
  mutable std::size_t finished = 0; ///< So many of the first of them are known to be finished.
};

class RunState {
 public:
  RunState(const Machine& machine, const ModelSet& models);

  /// Opens the call. `begin` then gives it its effect, unless it has been refused in between.
  void open(const Event& event);
  void begin(const Event& event);
  void complete(const Event& event);

  /// The innermost open call of a rank's thread, or null.
  [[nodiscard]] const OpenCall* call_of(Rank rank, std::uint16_t thread) const;
  [[nodiscard]] std::span<const OpenCall> calls_of(Rank rank) const;
  [[nodiscard]] int threads_in_calls(Rank rank) const;
  /// Whether the call has what it waits for.
  [[nodiscard]] bool can_finish(const OpenCall& call) const;
  /// Whether it can finish in the way that `completion` says it did.
  [[nodiscard]] bool can_finish(const OpenCall& call, const Event& completion) const;
  [[nodiscard]] bool is_finished(const PendingWork& work) const;
  [[nodiscard]] bool is_finished(Rank rank, Handle request) const;
  /// The object that this call uses and that a library had returned in place of an error, if any.
  [[nodiscard]] const ObjectRecord* bad_handle_in(const Event& event) const;

  Activities activities;
  Notifications notifications;
  Ownership objects;
  Messaging messaging;
  Collectives collectives;

 private:
  struct Stack {
    std::vector<OpenCall> calls; // Kept beyond `depth`, for their storage.
    std::size_t depth = 0;
  };

  [[nodiscard]] bool is_sound(const Event& event, const ObjectRecord* on) const;
  void communicate(const Event& event, ObjectRecord& on, PendingWork& work, ObjectRecord* request);
  ObjectRecord& new_request(const Event& event, const ObjectRecord* on, bool implicit);
  void pin_operands(ObjectRecord& request, const Event& event);
  void begin_request(const Event& event, ObjectRecord* on, OpenCall& call);
  void touch(const Event& event, const ObjectRecord& window);
  void start(const Event& event);
  void cancel(const Event& event);
  void make(const Event& event);
  /// Counted among those that are derived.
  ObjectRecord* component_of(const ObjectRecord* datatype, std::size_t place);
  void take_effect(const Event& event);
  void undo(const Event& event, const OpenCall& call);
  void end_request(Rank rank, Handle handle);
  void end_work(PendingWork& work);
  void mark_used(Rank rank, Handle handle);
  OpenCall* innermost(Rank rank, std::uint16_t thread);

  const Machine& machine_;
  const ModelSet& models_;
  std::vector<Stack> stacks_;
};

} // namespace headroom
