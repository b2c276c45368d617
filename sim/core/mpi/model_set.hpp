// The models of one profile, each called only for what it asked for.
#pragma once

#include "models/api/model.hpp"

#include <array>
#include <memory>
#include <vector>

namespace headroom {

/// Whether a call that has the trait MayNotWait waits under a profile.
enum class LibraryWaits : std::uint8_t {
  No,
  Yes,
  Assumed, ///< The profile does not say. The standard allows the wait, so a portable program must bear it.
};

/// The messages that are in a queue already, by each way of sharing it.
struct QueueUse {
  std::int64_t pair = 0;
  std::int64_t sender = 0;
  std::int64_t receiver = 0;

  [[nodiscard]] bool fills(const Model& model, const Message& next) const {
    const std::optional<SendQueue> queue = model.send_queue(next.source, next.destination, next.bytes);
    return queue && std::array{pair, sender, receiver}[static_cast<std::size_t>(queue->owner)] >= queue->messages;
  }
};

inline const Limit* eager_limit_of(const Model& model, Rank source, Rank destination, bool is_blocking) {
  const Limit* limit = is_blocking ? model.blocking_eager_limit() : nullptr;
  return limit != nullptr ? limit : model.eager_limit(source, destination);
}

inline bool exceeds_limit_of(const Model& model, Bottleneck bottleneck, std::int64_t amount, std::int64_t bytes) {
  const FlowLimit* bound = model.flow_limit(bottleneck);
  return bound != nullptr && bound->is_exceeded(amount, bytes);
}

inline void keep_lowest(std::optional<std::int64_t>& lowest, std::optional<std::int64_t> value) {
  if (value && (!lowest || value < lowest)) lowest = value;
}

/// Answers for the models of several profiles that share a schedule.
class SharedQueries {
 public:
  virtual ~SharedQueries() = default;

  virtual bool needs_rendezvous(Rank source, Rank destination, std::int64_t bytes, bool is_blocking) = 0;
  virtual bool pins(const Object& holder, const Object& held) = 0;
  virtual bool synchronizes(const Event& event, const Object& on) = 0;
  virtual bool is_queue_full(const Message& message, const QueueUse& use) = 0;
  virtual bool exceeds(Bottleneck bottleneck, std::int64_t amount, std::int64_t bytes) = 0;
};

class ModelSet {
 public:
  ModelSet() { lowest_flow_limits_.fill(INT64_MAX); }

  const Model& add(std::unique_ptr<Model> model);
  /// The model is not called any more.
  void remove(const Model& model);
  void defer_to(SharedQueries& shared_queries) { shared_queries_ = &shared_queries; }
  void ignore(Hook hook) { hooks_[static_cast<unsigned>(hook)].clear(); }
  [[nodiscard]] const std::vector<Model*>& all() const { return all_; }
  [[nodiscard]] const std::vector<Model*>& listening_to(Hook hook) const { return hooks_[static_cast<unsigned>(hook)]; }

  void enter(const Event& event) const {
    for (Model* model : enter_[static_cast<unsigned>(event.call->action)]) model->on_enter(event);
  }
  void complete(const Event& event) const {
    for (Model* model : complete_[static_cast<unsigned>(event.call->action)]) model->on_complete(event);
  }
  void collective(const Collective& collective) const { raise(Hook::Collective, &Model::on_collective, collective); }
  void create(const Object& object) const {
    for (Model* model : create_[static_cast<unsigned>(object.kind)]) model->on_create(object);
  }
  void destroy(const Object& object) const {
    for (Model* model : destroy_[static_cast<unsigned>(object.kind)]) model->on_destroy(object);
  }
  void send(const Message& message) const { raise(Hook::Send, &Model::on_send, message); }
  void unexpected(const Message& message) const { raise(Hook::Unexpected, &Model::on_unexpected, message); }
  void match(const Message& message) const { raise(Hook::Match, &Model::on_match, message); }
  void send_done(const Message& message) const { raise(Hook::SendDone, &Model::on_send_done, message); }
  void progress(Rank rank) const {
    for (Model* model : listening_to(Hook::Progress)) model->on_progress(rank);
  }
  void post(const Object& receive, bool waits) const {
    for (Model* model : listening_to(Hook::Post)) model->on_post(receive, waits);
  }
  void post_done(const Object& receive) const { raise(Hook::Post, &Model::on_post_done, receive); }

  [[nodiscard]] bool pins(const Object& holder, const Object& held) const;
  [[nodiscard]] bool needs_rendezvous(Rank source, Rank destination, std::int64_t bytes,
                                      bool is_blocking = false) const;
  [[nodiscard]] LibraryWaits library_waits(const Event& event, const Object& on) const;
  /// On a schedule that several profiles share, every algorithm is unknown.
  void choose_algorithm(const Event& event, const Object& on, int member, Algorithm& algorithm) const;
  [[nodiscard]] bool has_send_queues() const { return !listening_to(Hook::SendQueue).empty(); }
  [[nodiscard]] bool is_queue_full(const Message& message, const QueueUse& use) const;
  [[nodiscard]] bool has_flow_limits() const { return !listening_to(Hook::FlowLimit).empty(); }
  [[nodiscard]] bool exceeds(Bottleneck bottleneck, std::int64_t amount, std::int64_t bytes = INT64_MAX) const {
    return amount > lowest_flow_limits_[static_cast<unsigned>(bottleneck)] &&
           any_model_exceeds(bottleneck, amount, bytes);
  }
  /// The lowest.
  [[nodiscard]] FlowLimit flow_limit(Bottleneck bottleneck) const;
  /// The lowest known limit between two ranks, or null.
  [[nodiscard]] const Limit* eager_limit(Rank source, Rank destination, bool is_blocking) const;
  [[nodiscard]] std::optional<std::int64_t> touch_allowance(int node) const;
  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const;

  /// From now on the models get no events, and no message needs a rendezvous. Calls wait for other ranks as before.
  void silence();

 private:
  static constexpr unsigned kKindCount = static_cast<unsigned>(Kind::Memory) + 1;

  [[nodiscard]] bool any_model_exceeds(Bottleneck bottleneck, std::int64_t amount, std::int64_t bytes) const;
  template <class T> void raise(Hook hook, void (Model::*method)(const T&), const T& value) const {
    for (Model* model : hooks_[static_cast<unsigned>(hook)]) (model->*method)(value);
  }

  std::vector<std::unique_ptr<Model>> owned_;
  std::vector<Model*> all_;
  SharedQueries* shared_queries_ = nullptr;
  std::array<std::int64_t, kBottleneckCount> lowest_flow_limits_{};
  std::array<std::vector<Model*>, kActionCount> enter_;
  std::array<std::vector<Model*>, kActionCount> complete_;
  std::array<std::vector<Model*>, kHookCount> hooks_;
  std::array<std::vector<Model*>, kKindCount> create_;
  std::array<std::vector<Model*>, kKindCount> destroy_;
};

} // namespace headroom
