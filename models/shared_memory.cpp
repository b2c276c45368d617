// Shared windows are sparse files in a node's shared-memory file system: a page costs when it is first touched.
#include "models/api/plugin.hpp"
#include "models/common/common_keys.hpp"
#include "models/common/invariant.hpp"
#include "models/common/resource_pool.hpp"
#include "models/common/sizes.hpp"

#include <algorithm>
#include <csignal>
#include <map>
#include <memory>

namespace headroom {
namespace {

constexpr std::int64_t kMostBytes = std::int64_t{1} << 40;

struct SharedMemoryKeys : param::KeyTable {
  const param::SizeKey cap{this, "cap", "A node's shared memory, where neither --shm-size nor the platform gives it."};
  const param::SizeKey per_rank{
      this, "per_rank", "What the library takes for each rank, on a node with more than one.", {.most = kMostBytes}};
  const param::SizeKey per_window{
      this, "per_window", "What it writes for each window beyond the data.", {.most = kMostBytes}};
  const param::CountKey must_fit_percent{this,
                                         "must_fit_percent",
                                         "percent",
                                         "How much of a new window's size must be free; 0 for no check.",
                                         {.most = 1000}};
  const param::SizeKey window_limit{this, "window_limit", "If a number: the most that one window may have on a node."};
  const param::BooleanKey lone_rank_private{this, "lone_rank_private",
                                            "A rank that is alone on its node in a window gets private memory."};
  const param::BooleanKey allocate_shares{this, "allocate_shares", "MPI_Win_allocate takes shared memory too."};
  const param::ReactionKey fault{this, "fault", "A page cannot be backed; SIGBUS without a text if unknown."};
  const param::ReactionKey refused{this, "refused", "The check of `must_fit_percent` fails.", {"bytes", "free"}};
  const param::ReactionKey too_large{this, "too_large", "A window is larger than `window_limit`.", {"bytes"}};
};

/// The part of a window that lies on one node.
struct WindowSegment {
  int node = 0;
  int members = 0;
  std::int64_t size = 0;
  std::int64_t charged = 0;
  Origin origin{};
};

class SharedMemoryModel final : public Model {
 public:
  SharedMemoryModel(const SharedMemoryKeys& keys, Context& context)
      : context_(context),
        pool_(context, {.resource = {"shared-memory", "bytes", Scope::Node, {.known = true}},
                        .summary = "made a window whose page the node cannot back",
                        .reactions = keys.fault.reactions_or({Reaction{.effect = Effect::Fault, .signal = SIGBUS}}),
                        .notes = fitted_notes({keys.per_rank, keys.per_window})}),
        refused_(keys.refused.reactions()), too_large_(keys.too_large.reactions()),
        window_limit_(keys.window_limit.limit()), per_window_(keys.per_window.number_or(0)),
        must_fit_percent_(keys.must_fit_percent.number_or(0)), lone_private_(keys.lone_rank_private.is_true()),
        allocate_shares_(keys.allocate_shares.is_true()) {
    set_limits(keys);
  }

  [[nodiscard]] Interests interests() const override {
    return {.enter = {Action::Touch}, .hooks = {Hook::Collective, Hook::Destroy}, .kinds = {Kind::Window}};
  }

  void on_collective(const Collective& collective) override {
    const Call& call = *collective.call;
    if (call.action != Action::Construct || call.kind != Kind::Window) return;
    if (call.form != Form::Shared && !(call.form == Form::Allocated && allocate_shares_)) return;
    for (const auto& [node, segment] : make_segments(collective))
      if (segment && !admit(*segment, collective)) return;
  }

  void on_enter(const Event& touch) override {
    const Object* window = context_.object(touch.rank, touch.on);
    if (window == nullptr || !segments_[window->id] || window->origin.call->form != Form::Shared) return;
    WindowSegment& segment = *segments_[window->id];
    if (charge(segment, touch.size)) return;
    // One event may cover many pages, of which those that still fit were touched before the fault.
    const std::int64_t room = touch_allowance(segment.node).value_or(0) / kPage * kPage;
    charge(segment, room);
    Decision decision = pool_.refusal(segment.node, touch.size - room);
    decision.ranks = {touch.rank};
    context_.decide(std::move(decision));
  }

  void on_destroy(const Object& object) override {
    if (object.kind != Kind::Window) return;
    const std::shared_ptr<WindowSegment> segment = segments_.take(object.id);
    if (!segment) return;
    model_invariant(segment->members > 0, "a segment counts each window object that refers to it");
    if (--segment->members == 0 && segment->charged != 0)
      pool_.account().release(segment->node, segment->charged, {segment->origin});
  }

  [[nodiscard]] std::optional<std::int64_t> touch_allowance(int node) const override { return pool_.room(node); }

 private:
  /// A profile's `cap` describes the machine that it was taken from, so a size from --shm-size or the platform replaces
  /// it. A smaller `cap` from the command line still applies.
  void set_limits(const SharedMemoryKeys& keys) {
    const Machine& machine = context_.machine();
    const std::vector<int> ranks = machine.ranks_by_node();
    const Limit cap = keys.cap.limit();
    for (std::size_t node = 0; node < ranks.size(); ++node) {
      const Limit& own = machine.nodes[node].shared_memory;
      const bool cap_was_set = cap.value && cap.provenance == Provenance::User && !own.exceeded_by(*cap.value);
      const Limit& limit = cap_was_set || (cap.known && !own.value) ? cap : own;
      const std::int64_t library = ranks[node] > 1 ? ranks[node] * keys.per_rank.number_or(0) : 0;
      pool_.account().set_limit(static_cast<int>(node), limit.less(library));
    }
  }

  std::map<int, std::shared_ptr<WindowSegment>> make_segments(const Collective& collective) {
    std::map<int, std::shared_ptr<WindowSegment>> by_node;
    for (const Collective::Part& part : collective.parts) {
      if (part.made == nullptr) continue;
      const int node = context_.machine().node(part.made->rank);
      std::shared_ptr<WindowSegment>& segment = by_node[node];
      if (!segment) segment = std::make_shared<WindowSegment>(WindowSegment{.node = node, .origin = part.made->origin});
      ++segment->members;
      segment->size +=
          view::SharedWindow::of(*part.event).is_noncontiguous ? round_up(part.event->size, kPage) : part.event->size;
    }
    const bool lone_private = lone_private_ || collective.call->form == Form::Allocated;
    for (auto& [node, segment] : by_node)
      if (segment->size <= 0 || (lone_private && segment->members == 1)) segment.reset();
    for (const Collective::Part& part : collective.parts)
      if (part.made != nullptr) segments_[part.made->id] = by_node[context_.machine().node(part.made->rank)];
    return by_node;
  }

  bool charge(WindowSegment& segment, std::int64_t bytes) {
    if (!pool_.has_room(segment.node, bytes)) return false;
    if (bytes != 0) pool_.account().charge(segment.node, bytes, {segment.origin});
    segment.charged += bytes;
    return true;
  }

  /// Charges what a new window takes at once, or fails the call on the ranks of that node.
  bool admit(WindowSegment& segment, const Collective& collective) {
    // Touches are seen only in shared windows, so an allocated one is taken to be filled.
    const bool assumed_full = collective.call->form == Form::Allocated;
    const std::int64_t at_once = per_window_ + (assumed_full ? round_up(segment.size, kPage) : 0);
    const auto must_fit =
        static_cast<std::int64_t>(static_cast<double>(segment.size) / 100 * static_cast<double>(must_fit_percent_));
    Decision decision;
    if (window_limit_.exceeded_by(segment.size)) {
      decision = too_large(segment);
    } else if (!pool_.has_room(segment.node, must_fit)) {
      decision = pool_.refusal(segment.node, must_fit);
      decision.reactions = refused_;
      if (decision.breach) decision.breach->summary = "finds too little shared memory free on the node";
    } else if (!charge(segment, at_once)) {
      decision = pool_.refusal(segment.node, at_once);
      if (assumed_full && decision.breach) {
        decision.breach->certainty = Certainty::Conditional;
        decision.breach->notes.emplace_back(
            "this assumes that the program touches every page of its allocated windows");
      }
    } else {
      return true;
    }
    for (const Collective::Part& part : collective.parts)
      if (context_.machine().node(part.event->rank) == segment.node) decision.ranks.push_back(part.event->rank);
    decision.fields = {{"bytes", std::to_string(segment.size)},
                       {"free", std::to_string(touch_allowance(segment.node).value_or(0))}};
    context_.decide(std::move(decision));
    return false;
  }

  [[nodiscard]] Decision too_large(const WindowSegment& segment) const {
    return {.reactions = too_large_,
            .breach = Breach{.kind = FindingKind::Overflow,
                             .account = &pool_.account(),
                             .owner = segment.node,
                             .requested = segment.size,
                             .summary = "asks for a larger shared window than the library can map",
                             .limit = window_limit_,
                             .in_use = 0,
                             .cause = Reason{Cause::Overflow, "the parts on one node add up to more than the limit"},
                             .remedy = "split the data over several windows",
                             .true_value = segment.size,
                             .wrapped_value = wrap32(segment.size)}};
  }

  Context& context_;
  ResourcePool pool_;
  std::vector<Reaction> refused_;
  std::vector<Reaction> too_large_;
  Limit window_limit_;
  std::int64_t per_window_;
  std::int64_t must_fit_percent_;
  bool lone_private_;
  bool allocate_shares_;
  ById<std::shared_ptr<WindowSegment>> segments_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<SharedMemoryModel, SharedMemoryKeys>(
      "shared-memory",
      "Shared windows are sparse files in a node's shared memory: a page costs when it is first touched.", 400)};
}
