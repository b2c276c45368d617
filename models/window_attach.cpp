// A dynamic window has a fixed table of attached regions on each rank.
#include "models/api/plugin.hpp"
#include "models/common/common_keys.hpp"
#include "models/common/invariant.hpp"
#include "models/common/resource_pool.hpp"
#include "models/common/sizes.hpp"

#include <algorithm>
#include <utility>

namespace headroom {
namespace {

struct WindowAttachKeys : param::KeyTable {
  const param::CountKey regions{this, "regions", "regions", "The regions of one window on one rank."};
  const AtLeastKey at_least{this, "regions"};
  const param::BooleanKey shares_pages{this, "shares_pages",
                                       "Memory within the pages of an attached region needs no entry of its own."};
  const param::ReactionKey exhausted{this, "exhausted", "The table is full."};
};

struct AttachedRegion {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Origin origin{};
  std::vector<std::uint64_t> attached{}; ///< The addresses that the program gave.
};

/// One rank's dynamic windows. The limit is for each window, so the account is charged for the fullest one only.
struct DynamicWindows {
  std::vector<ObjectId> all;
  ObjectId charged = kNoObject;
};

class WindowAttachModel final : public Model {
 public:
  WindowAttachModel(const WindowAttachKeys& keys, Context& context)
      : context_(context), pool_(context, {.resource = {"window-attach", "regions", Scope::Rank, keys.regions.limit()},
                                           .summary = "finds the window's table of regions full",
                                           .reactions = keys.exhausted.reactions(),
                                           .at_least = keys.at_least.limit()}),
        shares_pages_(keys.shares_pages.is_true()), ranks_(static_cast<std::size_t>(context.machine().ranks())) {}

  [[nodiscard]] Interests interests() const override {
    return {.enter = {Action::AttachRegion, Action::DetachRegion}, .hooks = {Hook::Destroy}, .kinds = {Kind::Window}};
  }

  void on_enter(const Event& event) override {
    const Object* window = context_.object(event.rank, event.on);
    if (window == nullptr) return;
    std::vector<ObjectId>& all = windows_of(event.rank).all;
    if (std::ranges::find(all, window->id) == all.end()) all.push_back(window->id);
    if (event.call->action == Action::DetachRegion)
      detach(*window, event.address);
    else if (event.size > 0)
      attach(*window, event);
    charge_for_fullest(event.rank);
  }

  void on_destroy(const Object& object) override {
    if (object.kind != Kind::Window || std::erase(windows_of(object.rank).all, object.id) == 0) return;
    charge_for_fullest(object.rank);
    model_invariant(windows_of(object.rank).charged != object.id, "a destroyed window is no longer charged");
    regions_.take(object.id);
  }

 private:
  DynamicWindows& windows_of(Rank rank) { return ranks_[static_cast<std::size_t>(rank)]; }

  void attach(const Object& window, const Event& event) {
    // The library tests for a full table before it looks for a region that covers the new one.
    const auto fullest = pool_.account().in_use(event.rank);
    if (std::ssize(regions_[window.id]) == fullest) {
      charge_for(event.rank, window.id);
      if (!pool_.has_room(event.rank, 1)) return context_.decide(pool_.refusal(event.rank, 1));
    }
    std::vector<AttachedRegion>& regions = regions_[window.id];
    constexpr auto kMask = ~std::uint64_t{kPage - 1};
    const std::uint64_t start = event.address & kMask;
    const std::uint64_t end = (event.address + static_cast<std::uint64_t>(event.size) + kPage - 1) & kMask;
    if (shares_pages_)
      for (AttachedRegion& region : regions)
        if (region.start <= start && end <= region.end) return region.attached.push_back(event.address);
    regions.push_back({start, end, origin_of(event), {event.address}});
    if (windows_of(event.rank).charged == window.id) pool_.account().charge(event.rank, 1, {origin_of(event)});
  }

  void detach(const Object& window, std::uint64_t address) {
    std::vector<AttachedRegion>& regions = regions_[window.id];
    for (auto region = regions.begin(); region != regions.end(); ++region) {
      if (std::erase(region->attached, address) == 0) continue;
      if (!region->attached.empty()) return;
      if (windows_of(window.rank).charged == window.id) pool_.account().release(window.rank, 1, {region->origin});
      regions.erase(region);
      return;
    }
  }

  void charge_for_fullest(Rank rank) {
    const std::vector<ObjectId>& all = windows_of(rank).all;
    const auto weight = [&](ObjectId id) { return std::pair(regions_[id].size(), id == windows_of(rank).charged); };
    charge_for(rank, all.empty() ? kNoObject : *std::ranges::max_element(all, {}, weight));
  }

  void charge_for(Rank rank, ObjectId window) {
    const ObjectId before = std::exchange(windows_of(rank).charged, window);
    if (before == window) return;
    if (before != kNoObject)
      for (const AttachedRegion& region : regions_[before]) pool_.account().release(rank, 1, {region.origin});
    if (window != kNoObject)
      for (const AttachedRegion& region : regions_[window]) pool_.account().charge(rank, 1, {region.origin});
  }

  Context& context_;
  ResourcePool pool_;
  bool shares_pages_;
  std::vector<DynamicWindows> ranks_;
  ById<std::vector<AttachedRegion>> regions_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<WindowAttachModel, WindowAttachKeys>(
      "window-attach", "A dynamic window has a fixed table of attached regions on each rank.", 500)};
}
