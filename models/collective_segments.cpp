// Shared-memory collectives take a segment of the node for each communicator, at its first barrier or reduction.
#include "models/api/plugin.hpp"
#include "models/common/group_rank.hpp"
#include "models/common/invariant.hpp"
#include "models/common/resource_pool.hpp"

#include <algorithm>
#include <map>

namespace headroom {
namespace {

struct CollectiveSegmentKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "segments",
                            "If a number: the live communicators and files on a node that can have one."};
  const param::BooleanKey windows_spare_barriers{this, "windows_spare_barriers",
                                                 "Once a window was made on a communicator, its barriers take none."};
  const param::ReactionKey exhausted{this, "exhausted", "None is left."};
};

class CollectiveSegmentModel final : public Model {
 public:
  CollectiveSegmentModel(const CollectiveSegmentKeys& keys, Context& context)
      : context_(context), windows_spare_barriers_(keys.windows_spare_barriers.is_true()) {
    if (const Limit cap = keys.cap.limit(); cap.value)
      pool_.emplace(context, PoolDeclaration{.resource = {"collective-segments", "segments", Scope::Node, cap},
                                             .summary = "cannot get a segment for shared-memory collectives",
                                             .reactions = keys.exhausted.reactions()});
  }

  [[nodiscard]] Interests interests() const override {
    if (!pool_) return {};
    return {.enter = {Action::Collective},
            .hooks = {Hook::Collective, Hook::Destroy},
            .kinds = {Kind::Communicator, Kind::File}};
  }

  void on_enter(const Event& event) override {
    const Form form = event.call->form;
    if (event.call->timing != Timing::Blocking) return;
    if (form != Form::Barrier && form != Form::Reduce && form != Form::Allreduce) return;
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr || on->kind != Kind::Communicator) return;
    if (form != Form::Barrier || states_[on->id] != SegmentState::NotForBarriers) take_segment(*on, origin_of(event));
  }

  /// Opening a file reduces over the program's communicator, and then over the file's own copy of it. A merge
  /// reduces over each side of the intercommunicator.
  void on_collective(const Collective& collective) override {
    const Call& call = *collective.call;
    if (call.action != Action::Construct) return;
    for (const Collective::Part& part : collective.parts) {
      if (part.made == nullptr) continue;
      if (call.kind == Kind::Window && windows_spare_barriers_ && states_[part.on->id] == SegmentState::NotYet)
        states_[part.on->id] = SegmentState::NotForBarriers;
      if (call.form == Form::Merge) take_segment(*part.on, origin_of(*part.event));
      if (call.kind == Kind::File && take_segment(*part.on, origin_of(*part.event)))
        take_segment(*part.made, origin_of(*part.event));
    }
  }

  void on_destroy(const Object& object) override {
    if (!pool_ || states_.take(object.id) != SegmentState::Shares) return;
    const auto segment = segments_.find(segment_id_of(object));
    model_invariant(segment != segments_.end(), "a segment lives as long as a member that shares it");
    if (--segment->second.members > 0) return;
    pool_->account().release(segment->first.node, 1, segment->second.claim);
    segments_.erase(segment);
  }

 private:
  /// Whether one rank's communicator or file has its segment.
  enum class SegmentState : std::uint8_t {
    NotYet,
    NotForBarriers, ///< Not yet, and a barrier will not take one.
    NeedsNone,      ///< No other member is on the node.
    Shares,
  };
  struct SegmentId {
    std::uint64_t serial = 0; ///< Of a communicator or file.
    Rank leader = 0;          ///< Tells the sides of an intercommunicator apart.
    int node = 0;

    auto operator<=>(const SegmentId&) const = default;
  };
  struct CollectiveSegment {
    Claim claim{};
    int members = 0;
  };

  [[nodiscard]] SegmentId segment_id_of(const Object& object) const {
    return {object.serial, object.group->ranks.front(), context_.machine().node(object.rank)};
  }

  /// False if the node has no segment left.
  bool take_segment(const Object& object, const Origin& call) {
    if (!pool_ || states_[object.id] == SegmentState::NeedsNone || states_[object.id] == SegmentState::Shares)
      return true;
    const auto shares_the_node = [&](Rank rank) {
      return rank != object.rank && context_.machine().same_node(rank, object.rank);
    };
    // A node's members mostly stand side by side, so the search starts just before this one.
    const std::vector<Rank>& members = object.group->ranks;
    const auto near = members.begin() + std::max(rank_among(members, object.rank) - 1, 0);
    if (std::none_of(near, members.end(), shares_the_node) && std::none_of(members.begin(), near, shares_the_node)) {
      states_[object.id] = SegmentState::NeedsNone;
      return true;
    }
    // Freeing the communicator is what gives the segment back, so the line that made it holds it.
    const Claim claim = object.origin.call != nullptr ? Claim{object.origin} : Claim{call, Role::Kept};
    if (!segments_.contains(segment_id_of(object)) && !pool_->take(object.rank, 1, claim)) return false;
    ++segments_.try_emplace(segment_id_of(object), CollectiveSegment{claim}).first->second.members;
    states_[object.id] = SegmentState::Shares;
    return true;
  }

  Context& context_;
  bool windows_spare_barriers_;
  std::optional<ResourcePool> pool_;
  ById<SegmentState> states_;
  std::map<SegmentId, CollectiveSegment> segments_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<CollectiveSegmentModel, CollectiveSegmentKeys>(
      "collective-segments",
      "Shared-memory collectives take a segment for each communicator, at its first barrier or reduction.", 540)};
}
