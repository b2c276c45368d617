// Shared-memory collectives take a segment of the node for each communicator, at its first barrier or reduction.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

#include <algorithm>
#include <map>

namespace headroom {
namespace {

class CollectiveSegments final : public Model {
 public:
  CollectiveSegments(const Settings& settings, Context& context) : context_(context) {
    if (const Limit cap = settings.limit("cap"); cap.value)
      pool_.emplace(context, Pool::Terms{.resource = {"collective-segments", "segments", Scope::Node, cap},
                                         .summary = "cannot get a segment for shared-memory collectives",
                                         .reactions = settings.reactions("exhausted")});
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
    if (on != nullptr && on->kind == Kind::Communicator) use(*on, origin_of(event));
  }

  /// Opening a file reduces over the program's communicator, and then over the file's own copy of it.
  void on_collective(const Collective& collective) override {
    if (collective.call->action != Action::Construct || collective.call->kind != Kind::File) return;
    for (const Collective::Part& part : collective.parts)
      if (part.made != nullptr && use(*part.on, origin_of(*part.event))) use(*part.made, origin_of(*part.event));
  }

  void on_destroy(const Object& object) override {
    if (!pool_ || uses_.take(object.id) != Use::Shares) return;
    const auto segment = segments_.find(place_of(object));
    if (--segment->second.members > 0) return;
    pool_->account().release(segment->first.second, 1, segment->second.claim);
    segments_.erase(segment);
  }

 private:
  enum class Use : std::uint8_t { NotYet, NeedsNone, Shares };
  using Place = std::pair<std::uint64_t, int>; ///< A communicator or file, and a node.
  struct Segment {
    Claim claim{};
    int members = 0;
  };

  [[nodiscard]] Place place_of(const Object& object) const {
    return {object.serial, context_.machine().node(object.rank)};
  }

  bool use(const Object& object, const Origin& call) {
    if (!pool_ || uses_[object.id] != Use::NotYet) return true;
    const auto is_neighbour = [&](Rank rank) {
      return rank != object.rank && context_.machine().same_node(rank, object.rank);
    };
    if (!object.group->remote.empty() || std::ranges::none_of(object.group->ranks, is_neighbour)) {
      uses_[object.id] = Use::NeedsNone;
      return true;
    }
    // Freeing the communicator is what gives the segment back, so the line that made it holds it.
    const Claim claim = object.origin.call != nullptr ? Claim{object.origin} : Claim{call, Role::Kept};
    if (!segments_.contains(place_of(object)) && !pool_->take(object.rank, 1, claim)) return false;
    ++segments_.try_emplace(place_of(object), Segment{claim}).first->second.members;
    uses_[object.id] = Use::Shares;
    return true;
  }

  Context& context_;
  std::optional<Pool> pool_;
  ById<Use> uses_;
  std::map<Place, Segment> segments_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "collective-segments",
      .summary = "Shared-memory collectives take a segment for each communicator, at its first barrier or reduction.",
      .order = 540,
      .parameters = {count("cap", "segments",
                           "If a number: the live communicators and files on a node that can have one."),
                     reaction("exhausted", "None is left.")},
      .make = make_model<CollectiveSegments>,
  }};
}
