// Shared-memory collectives take a segment of the node for each communicator, at its first barrier or reduction.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

#include <algorithm>
#include <map>

namespace headroom {
namespace {

class CollectiveSegments final : public Model {
 public:
  CollectiveSegments(const Settings& settings, Context& context)
      : context_(context), windows_spare_barriers_(is_on(settings, "windows_spare_barriers")) {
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
    if (on == nullptr || on->kind != Kind::Communicator) return;
    if (form != Form::Barrier || uses_[on->id] != Use::NotForBarriers) use(*on, origin_of(event));
  }

  /// Opening a file reduces over the program's communicator, and then over the file's own copy of it. A merge
  /// reduces over each side of the intercommunicator.
  void on_collective(const Collective& collective) override {
    const Call& call = *collective.call;
    if (call.action != Action::Construct) return;
    for (const Collective::Part& part : collective.parts) {
      if (part.made == nullptr) continue;
      if (call.kind == Kind::Window && windows_spare_barriers_ && uses_[part.on->id] == Use::NotYet)
        uses_[part.on->id] = Use::NotForBarriers;
      if (call.form == Form::Merge) use(*part.on, origin_of(*part.event));
      if (call.kind == Kind::File && use(*part.on, origin_of(*part.event))) use(*part.made, origin_of(*part.event));
    }
  }

  void on_destroy(const Object& object) override {
    if (!pool_ || uses_.take(object.id) != Use::Shares) return;
    const auto segment = segments_.find(place_of(object));
    if (--segment->second.members > 0) return;
    pool_->account().release(segment->first.node, 1, segment->second.claim);
    segments_.erase(segment);
  }

 private:
  enum class Use : std::uint8_t { NotYet, NotForBarriers, NeedsNone, Shares };
  struct Place {
    std::uint64_t serial = 0; ///< Of a communicator or file.
    Rank leader = 0;          ///< Tells the sides of an intercommunicator apart.
    int node = 0;

    auto operator<=>(const Place&) const = default;
  };
  struct Segment {
    Claim claim{};
    int members = 0;
  };

  [[nodiscard]] Place place_of(const Object& object) const {
    return {object.serial, object.group->ranks.front(), context_.machine().node(object.rank)};
  }

  bool use(const Object& object, const Origin& call) {
    if (!pool_ || uses_[object.id] == Use::NeedsNone || uses_[object.id] == Use::Shares) return true;
    const auto is_neighbour = [&](Rank rank) {
      return rank != object.rank && context_.machine().same_node(rank, object.rank);
    };
    if (std::ranges::none_of(object.group->ranks, is_neighbour)) {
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
  bool windows_spare_barriers_;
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
                     flag("windows_spare_barriers",
                          "Once a window was made on a communicator, its barriers take none."),
                     reaction("exhausted", "None is left.")},
      .make = make_model<CollectiveSegments>,
  }};
}
