// A dynamic window has a fixed table of attached regions on each rank.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

#include <algorithm>

namespace headroom {
namespace {

struct Region {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Origin origin{};
  std::vector<std::uint64_t> attached{}; ///< The addresses that the program gave.
};

/// The limit is for each window, so the account shows a rank's fullest.
struct Windows {
  std::vector<ObjectId> all;
  ObjectId booked = kNoObject;
};

class WindowAttach final : public Model {
 public:
  WindowAttach(const Settings& settings, Context& context)
      : context_(context),
        pool_(context, {.resource = {"window-attach", "regions", Scope::Rank, settings.limit("regions")},
                        .summary = "finds the window's table of regions full",
                        .reactions = settings.reactions("exhausted"),
                        .at_least = settings.limit("at_least")}),
        shares_pages_(is_on(settings, "shares_pages")), ranks_(static_cast<std::size_t>(context.machine().ranks())) {}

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
    book_fullest(event.rank);
  }

  void on_destroy(const Object& object) override {
    if (object.kind != Kind::Window || std::erase(windows_of(object.rank).all, object.id) == 0) return;
    book_fullest(object.rank);
    regions_.take(object.id);
  }

 private:
  Windows& windows_of(Rank rank) { return ranks_[static_cast<std::size_t>(rank)]; }

  void attach(const Object& window, const Event& event) {
    // The table is tested before the library looks for a region to share.
    const auto fullest = pool_.account().in_use(event.rank);
    if (std::ssize(regions_[window.id]) == fullest) {
      book(event.rank, window.id);
      if (!pool_.has_room(event.rank, 1)) return context_.decide(pool_.refusal(event.rank, 1));
    }
    std::vector<Region>& regions = regions_[window.id];
    constexpr auto kMask = ~std::uint64_t{kPage - 1};
    const std::uint64_t start = event.address & kMask;
    const std::uint64_t end = (event.address + static_cast<std::uint64_t>(event.size) + kPage - 1) & kMask;
    if (shares_pages_)
      for (Region& region : regions)
        if (region.start <= start && end <= region.end) return region.attached.push_back(event.address);
    regions.push_back({start, end, origin_of(event), {event.address}});
    if (windows_of(event.rank).booked == window.id) pool_.account().charge(event.rank, 1, {origin_of(event)});
  }

  void detach(const Object& window, std::uint64_t address) {
    std::vector<Region>& regions = regions_[window.id];
    for (auto region = regions.begin(); region != regions.end(); ++region) {
      if (std::erase(region->attached, address) == 0) continue;
      if (!region->attached.empty()) return;
      if (windows_of(window.rank).booked == window.id) pool_.account().release(window.rank, 1, {region->origin});
      regions.erase(region);
      return;
    }
  }

  void book_fullest(Rank rank) {
    const std::vector<ObjectId>& all = windows_of(rank).all;
    const auto weight = [&](ObjectId id) { return std::pair(regions_[id].size(), id == windows_of(rank).booked); };
    book(rank, all.empty() ? kNoObject : *std::ranges::max_element(all, {}, weight));
  }

  void book(Rank rank, ObjectId window) {
    const ObjectId before = std::exchange(windows_of(rank).booked, window);
    if (before == window) return;
    if (before != kNoObject)
      for (const Region& region : regions_[before]) pool_.account().release(rank, 1, {region.origin});
    if (window != kNoObject)
      for (const Region& region : regions_[window]) pool_.account().charge(rank, 1, {region.origin});
  }

  Context& context_;
  Pool pool_;
  bool shares_pages_;
  std::vector<Windows> ranks_;
  ById<std::vector<Region>> regions_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "window-attach",
      .summary = "A dynamic window has a fixed table of attached regions on each rank.",
      .order = 500,
      .parameters = {count("regions", "regions", "The regions of one window on one rank."), at_least("regions"),
                     flag("shares_pages", "Memory within the pages of an attached region needs no entry of its own."),
                     reaction("exhausted", "The table is full.")},
      .make = make_model<WindowAttach>,
  }};
}
