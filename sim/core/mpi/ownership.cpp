#include "ownership.hpp"

#include <boost/graph/adjacency_list.hpp>

namespace headroom {

constexpr std::int64_t kCallsToClose = 32; // A use this shortly before the free is a part of closing the object.

// Out-edges only, with a count in the record: removing one of a million in-edges would be linear.
struct Ownership::Graph : boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> {};

Ownership::Ownership(const ModelSet& models, const Activities& activities)
    : models_(models), activities_(activities), graph_(std::make_unique<Graph>()), handles_(activities.ranks.size()) {}

Ownership::~Ownership() = default;

ObjectRecord& Ownership::make(Kind kind, const Event& event) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<ObjectId>(records_.size()));
    by_id_.push_back(&records_.emplace_back());
  }
  ObjectRecord& record = *by_id_[unused_.back()];
  record.id = unused_.back();
  unused_.pop_back();
  const CallRef& call = activities_[event.rank].latest;
  record.kind = kind;
  record.rank = event.rank;
  record.thread = event.thread;
  record.origin = origin_of(event);
  record.size = event.size;
  record.variable = event.variable;
  record.references = 1;
  record.call_index = call.index;
  record.made_at = call.calls;
  return record;
}

const SiteObjects* Ownership::objects_of_site(Rank rank, const Origin& origin) const {
  const auto found = site_objects_.find({rank, origin.site, origin.call});
  return found != site_objects_.end() ? &found->second : nullptr;
}

void Ownership::announce(ObjectRecord& record) {
  models_.create(record);
  record.announced = true;
}

void Ownership::pin(const ObjectRecord& holder, ObjectRecord* held) {
  if (held == nullptr || held->origin.call == nullptr || !models_.pins(holder, *held)) return;
  ++held->references;
  by_id_[holder.id]->pins = true;
  boost::add_edge(holder.id, held->id, *graph_);
}

void Ownership::release(ObjectId id) {
  // A list, not recursion: a chain of datatypes can be millions long.
  std::vector<ObjectId> released;
  for (;;) {
    if (ObjectRecord& record = *by_id_[id]; --record.references == 0) {
      if (record.announced) models_.destroy(record);
      for (const ObjectId part : record.work.transfers)
        if (part != kNoObject) released.push_back(part);
      if (record.pins) {
        for (const auto held : boost::make_iterator_range(boost::adjacent_vertices(id, *graph_)))
          released.push_back(static_cast<ObjectId>(held));
        boost::clear_out_edges(id, *graph_);
      }
      std::destroy_at(&record);
      std::construct_at(&record);
      unused_.push_back(id);
    }
    if (released.empty()) return;
    id = released.back();
    released.pop_back();
  }
}

void Ownership::bind(Handle handle, const ObjectRecord& record) {
  auto& table = handles_[static_cast<std::size_t>(record.rank)];
  if (handle >= table.size()) table.resize(std::size_t{handle} + 1);
  ObjectRecord& bound = *(table[handle] = by_id_[record.id]);
  const Call* call = bound.origin.call;
  if (call == nullptr || bound.kind == Kind::Message ||
      (bound.kind == Kind::Request && call->timing != Timing::Persistent))
    return;
  SiteObjects& of_site = *(bound.of_site = &site_objects_[{bound.rank, bound.origin.site, call}]);
  // Counted against those alive, so that a window of the last few is not taken for a use of all.
  bound.old_from = static_cast<std::uint32_t>(++of_site.made + std::max<std::int64_t>(++of_site.alive / 2, 2));
  of_site.most_alive = std::max(of_site.most_alive, of_site.alive);
}

void Ownership::unbind(Rank rank, Handle handle) {
  ObjectRecord* record = find(rank, handle);
  if (record == nullptr || record->origin.call == nullptr) return;
  handles_[static_cast<std::size_t>(rank)][handle] = nullptr;
  record->freed = true;
  if (SiteObjects* of_site = record->of_site) {
    --of_site->alive;
    if (record->reused_at != 0 &&
        static_cast<std::uint32_t>(activities_[rank].calls) - record->reused_at < kCallsToClose)
      --of_site->reused;
    of_site->last_freed_by = activities_[rank].latest.origin;
    of_site->freed_in_finalize = activities_[rank].finalizing;
  }
  release(record->id);
}

std::vector<ObjectId> Ownership::held_by(ObjectId holder) const {
  if (holder >= boost::num_vertices(*graph_)) return {};
  const auto [first, last] = boost::adjacent_vertices(holder, *graph_);
  return {first, last};
}

} // namespace headroom
