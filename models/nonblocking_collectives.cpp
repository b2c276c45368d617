// A nonblocking collective takes requests for the messages of its first stage, beside the one that the program sees.
#include "models/api/plugin.hpp"
#include "models/common/collective_steps.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace headroom {
namespace {

struct NonblockingCollectiveKeys : param::KeyTable {
  const param::BooleanKey hold_requests{this, "hold_requests",
                                        "Each receive and send of the first stage holds one of the pool of requests."};
  const param::CountKey instant_sends{this, "instant_sends", "messages",
                                      "So many eager sends take none, until the rank next waits or polls."};
  const param::ReactionKey exhausted{this, "exhausted", "The pool of requests is empty."};
};

class NonblockingCollectiveModel final : public Model {
 public:
  NonblockingCollectiveModel(const NonblockingCollectiveKeys& keys, Context& context)
      : context_(context), requests_(keys.hold_requests.is_false() ? nullptr : context.ledger().find("requests")),
        is_known_(keys.hold_requests.is_known()), instant_sends_(keys.instant_sends.threshold_or(0)),
        exhausted_(keys.exhausted.reactions()) {}

  [[nodiscard]] Interests interests() const override {
    if (requests_ == nullptr) return {};
    return {.enter = {Action::Collective, Action::FileAccess},
            .complete = {Action::Collective},
            .hooks = {Hook::Collective, Hook::Progress}};
  }

  void on_enter(const Event& event) override {
    if (!event.call->returns_request() || event.call->waits_for != Call::Wait::Members) return;
    if (event.call->timing == Timing::Persistent || event.call->action == Action::FileAccess)
      return doubt_others(event);
    const Object* on = context_.object(event.rank, event.on);
    if (on == nullptr || !on->group->remote.empty() || has_one_member(*on)) return;
    OfRank& rank = ranks_[event.rank];
    const std::int64_t needed = first_stage(event, *on, rank);
    if (!is_known_) {
      if (!requests_->fits(event.rank, rank.unjudged += needed))
        context_.cannot_judge("requests", "so many nonblocking collectives are open that it matters how many requests "
                                          "each holds inside, which is unknown");
    } else if (requests_->fits(event.rank, needed + 1)) {
      requests_->charge(event.rank, needed, {origin_of(event), Role::InFlight});
    } else {
      return refuse(event.rank, needed + 1);
    }
    if (const auto earlier = rank.open.extract(event.request)) {
      rank.finished.push_back(earlier.mapped());
      ++rank.ended_early[event.request];
    }
    rank.open[event.request] = {origin_of(event), needed};
  }

  void on_complete(const Event& event) override {
    if (event.failed && event.call->timing == Timing::Nonblocking) finish(event);
  }

  void on_collective(const Collective& collective) override {
    if (collective.call->timing != Timing::Nonblocking || collective.call->action != Action::Collective) return;
    for (const Collective::Part& part : collective.parts) finish(*part.event);
  }

  void on_progress(Rank rank) override {
    OfRank& own = ranks_[rank];
    own.sends = 0;
    for (const Stage& stage : std::exchange(own.finished, {})) {
      if (is_known_)
        requests_->release(rank, stage.requests, {stage.origin, Role::InFlight});
      else
        own.unjudged -= stage.requests;
    }
  }

 private:
  struct Stage {
    Origin origin;
    std::int64_t requests = 0;
  };
  struct OfRank {
    std::unordered_map<Handle, Stage> open;
    std::unordered_map<Handle, std::int64_t> ended_early; ///< Earlier calls with that handle that some member lacks.
    std::vector<Stage> finished; ///< All members have entered, so the rank's next progress ends them.
    std::int64_t sends = 0;
    std::int64_t unjudged = 0;
  };

  /// What these hold is not modelled. It matters only where most requests would be gone if each were such a call.
  void doubt_others(const Event& event) {
    const std::int64_t most_inside = 4 + 2 * std::int64_t{context_.machine().ranks()};
    if (!requests_->fits(event.rank, most_inside * requests_->in_use(event.rank)))
      context_.cannot_judge("requests", "so many are in use that it matters how many " + std::string(event.call->name) +
                                            " holds inside, which is not modelled");
  }

  /// A stage ends with its first receive, or after sends that a receive follows. An all-to-all has only one.
  std::int64_t first_stage(const Event& event, const Object& on, OfRank& rank) {
    const RankAndSize caller = group_ranks_.of(on);
    collective_steps(event, caller, steps_);
    std::int64_t receives = 0;
    std::int64_t sends = 0;
    if (event.call->form == Form::Alltoall && !event.call->has(Call::Trait::CountPerPeer) && !steps_.empty()) {
      receives = sends = caller.size;
    } else if (event.call->form == Form::Neighbor) {
      receives = std::ssize(view::Neighborhood::of(event).sources);
      sends = std::ssize(view::Neighborhood::of(event).destinations);
    } else {
      const bool is_one_stage = event.call->has(Call::Trait::CountPerPeer) && event.call->form != Form::Allgather;
      for (const CollectiveStep& step : steps_) {
        if (!is_one_stage && (receives > 0 || (sends > 0 && step.type != StepType::Send))) break;
        receives += step.type != StepType::Send ? 1 : 0;
        sends += step.type != StepType::Receive ? 1 : 0;
      }
    }
    if (event.call->form == Form::Alltoall && std::cmp_equal(event.send.blocks, caller.size) &&
        event.has_all_blocks() && event.counts(event.send)[static_cast<std::size_t>(caller.rank)] > 0) {
      ++receives; // Its own block goes as a message too.
      ++sends;
    }
    rank.sends += sends;
    return receives + std::clamp<std::int64_t>(rank.sends - instant_sends_, 0, sends);
  }

  void finish(const Event& event) {
    OfRank& rank = ranks_[event.rank];
    if (const auto earlier = rank.ended_early.find(event.request); earlier != rank.ended_early.end() && !event.failed) {
      if (--earlier->second == 0) rank.ended_early.erase(earlier);
      return;
    }
    if (const auto stage = rank.open.extract(event.request)) rank.finished.push_back(stage.mapped());
  }

  void refuse(Rank rank, std::int64_t needed) {
    context_.decide({.ranks = {rank},
                     .reactions = exhausted_,
                     .breach = Breach{.account = requests_,
                                      .owner = rank,
                                      .requested = needed,
                                      .summary = "cannot get the requests for a nonblocking collective",
                                      .remedy = "keep fewer nonblocking collectives open, or combine their data"}});
  }

  Context& context_;
  Account* requests_;
  bool is_known_;
  std::int64_t instant_sends_;
  std::vector<Reaction> exhausted_;
  std::unordered_map<Rank, OfRank> ranks_;
  GroupRankCache group_ranks_;
  std::vector<CollectiveStep> steps_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<NonblockingCollectiveModel, NonblockingCollectiveKeys>(
      "nonblocking-collectives", "A nonblocking collective holds requests for the messages of its first stage.", 220)};
}
