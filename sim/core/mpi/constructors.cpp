// The groups that a constructor forms, from its members' colors and keys.
#include "collectives.hpp"

#include <boost/smart_ptr/make_local_shared.hpp>

#include <algorithm>

namespace headroom {
namespace {

using MemberEntries = std::vector<CollectiveOp::Entry*>;
using Sides = std::array<std::vector<std::size_t>, 2>;

std::map<std::int32_t, Sides> by_color(const MemberEntries& entries, std::size_t first_side, const Machine& machine) {
  const Form form = entries[0]->event->call->form;
  std::map<std::int32_t, Sides> colors;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Event& event = *entries[i]->event;
    const std::int32_t given = view::Split::of(event).color;
    const std::int32_t color = given == kNodeColor ? machine.node(event.rank) : given;
    if (color != kNoColor) colors[color][i >= first_side && form != Form::Merge ? 1 : 0].push_back(i);
  }
  for (auto& [color, sides] : colors)
    for (auto& side : sides)
      std::ranges::stable_sort(side, {}, [&](std::size_t i) { return view::Split::of(*entries[i]->event).key; });
  return colors;
}

std::vector<Rank> ranks_of(const std::vector<std::size_t>& side, const MemberEntries& entries) {
  std::vector<Rank> ranks;
  ranks.reserve(side.size());
  for (const std::size_t i : side) ranks.push_back(entries[i]->rank);
  return ranks;
}

} // namespace

std::vector<ObjectRecord*> Collectives::construct(const Entries& entries, std::size_t first_side) {
  const Call& call = *entries[0]->event->call;
  std::vector<ObjectRecord*> made(entries.size());
  const auto make = [&](std::size_t i, const CommContextPtr& context, int member) {
    made[i] = &objects_.make(call.kind, *entries[i]->event);
    enrol(*made[i], context, member);
    if (call.kind == Kind::File) objects_.pin(*made[i], objects_.find(entries[i]->rank, entries[i]->event->on));
  };

  if (call.kind != Kind::Communicator || call.form == Form::Duplicate) {
    const auto context =
        boost::make_local_shared<CommContext>(CommContext{++serials_, entries[0]->membership.context->sides});
    for (std::size_t i = 0; i < entries.size(); ++i) make(i, context, static_cast<int>(i));
    return made;
  }
  const bool two_sided = first_side < entries.size() && call.form != Form::Merge;
  for (const auto& [color, sides] : by_color(entries, first_side, machine_)) {
    if (two_sided && (sides[0].empty() || sides[1].empty())) continue;
    const auto context = new_context(ranks_of(sides[0], entries), ranks_of(sides[1], entries));
    int member = 0;
    for (const auto& side : sides)
      for (const std::size_t i : side) make(i, context, member++);
  }
  return made;
}

/// Gives the new objects their handles. If a model has refused the call, they are destroyed again.
void Collectives::publish(const Entries& entries, const std::vector<ObjectRecord*>& made) {
  for (std::size_t i = 0; i < made.size(); ++i) {
    if (made[i] == nullptr) continue;
    objects_.bind(entries[i]->event->handle, *made[i]);
    if (!notifications_.refused) objects_.announce(*made[i]);
    made[i]->bad = std::ranges::binary_search(bad_, made[i]->rank);
  }
  for (std::size_t i = 0; notifications_.refused && i < made.size(); ++i) {
    if (made[i] == nullptr) continue;
    made[i]->announced = true; // So that the models give back what they charged in `on_collective`.
    objects_.unbind(entries[i]->rank, entries[i]->event->handle);
  }
}

CommContextPtr Collectives::new_context(std::vector<Rank> ranks, std::vector<Rank> remote) {
  auto context = boost::make_local_shared<CommContext>();
  context->serial = ++serials_;
  if (!remote.empty()) context->sides[1] = std::make_shared<Group>(Group{remote, ranks});
  context->sides[0] = std::make_shared<Group>(Group{std::move(ranks), std::move(remote)});
  return context;
}

void Collectives::enrol(ObjectRecord& record, const CommContextPtr& context, int member) {
  record.membership = {context, member};
  record.serial = context->serial;
  record.group = record.membership.group().get();
}

} // namespace headroom
