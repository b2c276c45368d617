#include "model_set.hpp"

#include <algorithm>

namespace headroom {

const Model& ModelSet::add(std::unique_ptr<Model> model) {
  const Interests interests = model->interests();
  for (const Action action : interests.enter) enter_.at(static_cast<unsigned>(action)).push_back(model.get());
  for (const Action action : interests.complete) complete_.at(static_cast<unsigned>(action)).push_back(model.get());
  for (const Hook hook : interests.hooks) hooks_.at(static_cast<unsigned>(hook)).push_back(model.get());
  for (unsigned kind = 0; kind < kKindCount; ++kind) {
    if (!interests.kinds.empty() && std::ranges::count(interests.kinds, static_cast<Kind>(kind)) == 0) continue;
    if (std::ranges::count(interests.hooks, Hook::Create) != 0) create_.at(kind).push_back(model.get());
    if (std::ranges::count(interests.hooks, Hook::Destroy) != 0) destroy_.at(kind).push_back(model.get());
  }
  for (unsigned bottleneck = 0; has_flow_limits() && bottleneck < kBottleneckCount; ++bottleneck)
    lowest_flow_limits_.at(bottleneck) =
        flow_limit(static_cast<Bottleneck>(bottleneck)).limit.value.value_or(INT64_MAX);
  all_.push_back(model.get());
  return *owned_.emplace_back(std::move(model));
}

void ModelSet::remove(const Model& model) {
  const auto erase_in = [&](auto& lists) {
    for (std::vector<Model*>& list : lists) std::erase(list, &model);
  };
  std::erase(all_, &model);
  erase_in(enter_);
  erase_in(complete_);
  erase_in(hooks_);
  erase_in(create_);
  erase_in(destroy_);
}

bool ModelSet::needs_rendezvous(Rank source, Rank destination, std::int64_t bytes, bool is_blocking) const {
  if (shared_queries_ != nullptr) return shared_queries_->needs_rendezvous(source, destination, bytes, is_blocking);
  const Limit* limit = eager_limit(source, destination, is_blocking);
  return limit != nullptr && limit->exceeded_by(bytes);
}

bool ModelSet::pins(const Object& holder, const Object& held) const {
  if (shared_queries_ != nullptr) return shared_queries_->pins(holder, held);
  return std::ranges::all_of(listening_to(Hook::Pins), [&](const Model* model) { return model->pins(holder, held); });
}

LibraryWaits ModelSet::library_waits(const Event& event, const Object& on) const {
  if (shared_queries_ != nullptr)
    return shared_queries_->synchronizes(event, on) ? LibraryWaits::Yes : LibraryWaits::No;
  LibraryWaits waits = LibraryWaits::No;
  for (const Model* model : listening_to(Hook::Synchronizes)) {
    const std::optional<bool> answer = model->synchronizes(event, on);
    if (answer == true) return LibraryWaits::Yes;
    if (!answer) waits = LibraryWaits::Assumed;
  }
  return waits;
}

void ModelSet::choose_algorithm(const Event& event, const Object& on, int member, Algorithm& algorithm) const {
  algorithm.waits = Algorithm::Waits::Unknown;
  if (shared_queries_ != nullptr) return;
  for (const Model* model : listening_to(Hook::Algorithm)) {
    algorithm.steps.clear();
    algorithm.most_open_calls = 0;
    model->choose_algorithm(event, on, member, algorithm);
    if (algorithm.waits != Algorithm::Waits::Unknown) return;
  }
}

bool ModelSet::is_queue_full(const Message& message, const QueueUse& use) const {
  if (shared_queries_ != nullptr) return shared_queries_->is_queue_full(message, use);
  return std::ranges::any_of(listening_to(Hook::SendQueue),
                             [&](const Model* model) { return use.fills(*model, message); });
}

bool ModelSet::any_model_exceeds(Bottleneck bottleneck, std::int64_t amount, std::int64_t bytes) const {
  if (shared_queries_ != nullptr) return shared_queries_->exceeds(bottleneck, amount, bytes);
  return std::ranges::any_of(listening_to(Hook::FlowLimit),
                             [&](const Model* model) { return exceeds_limit_of(*model, bottleneck, amount, bytes); });
}

FlowLimit ModelSet::flow_limit(Bottleneck bottleneck) const {
  FlowLimit lowest;
  for (const Model* model : listening_to(Hook::FlowLimit))
    if (const FlowLimit* own = model->flow_limit(bottleneck);
        own != nullptr && own->limit.value && *own->limit.value < lowest.limit.value.value_or(INT64_MAX))
      lowest = *own;
  return lowest;
}

const Limit* ModelSet::eager_limit(Rank source, Rank destination, bool is_blocking) const {
  const Limit* lowest = nullptr;
  for (const Model* model : listening_to(Hook::EagerLimit)) {
    const Limit* limit = eager_limit_of(*model, source, destination, is_blocking);
    if (limit != nullptr && limit->value && (lowest == nullptr || limit->value < lowest->value)) lowest = limit;
  }
  return lowest;
}

std::optional<std::int64_t> ModelSet::touch_allowance(int node) const {
  std::optional<std::int64_t> lowest;
  for (const Model* model : all_) keep_lowest(lowest, model->touch_allowance(node));
  return lowest;
}

std::optional<std::int64_t> ModelSet::constant(std::string_view name) const {
  std::optional<std::int64_t> lowest; // A schedule that several profiles share has the models of them all.
  for (const auto& model : owned_) keep_lowest(lowest, model->constant(name));
  return lowest;
}

void ModelSet::silence() {
  all_.clear();
  shared_queries_ = nullptr;
  enter_ = {};
  complete_ = {};
  for (unsigned hook = 0; hook < kHookCount; ++hook)
    if (static_cast<Hook>(hook) != Hook::Synchronizes && static_cast<Hook>(hook) != Hook::Algorithm)
      hooks_.at(hook).clear();
  create_ = {};
  destroy_ = {};
}

} // namespace headroom
