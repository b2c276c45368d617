// A derived datatype holds an entry of a table, and some libraries limit how deeply derived datatypes nest.
#include "models/api/plugin.hpp"
#include "models/common/handle_tables.hpp"

#include <algorithm>

namespace headroom {
namespace {

struct DatatypeKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "datatypes", "The derived datatypes of one process."};
  const AtLeastKey at_least{this, "datatypes"};
  const ReservedEntriesKey reserved{this};
  const param::CountKey depth{this, "depth", "levels", "If a number: how deeply derived types may nest."};
  const TableFullKey exhausted{this};
  const param::ReactionKey too_deep{this, "too_deep", "A type nests too deeply."};
};

class DatatypeModel final : public HandleTableModel {
 public:
  DatatypeModel(const DatatypeKeys& keys, Context& context)
      : HandleTableModel(context, keys.at_least, keys.exhausted), too_deep_(keys.too_deep.reactions()) {
    add_table(Kind::Datatype, "datatypes", keys.cap.limit().less(keys.reserved.number_or(0)));
    if (const Limit depth = keys.depth.limit(); depth.value)
      depth_ = &context.ledger().open({"datatype-depth", "levels", Scope::Rank, depth, true});
  }

  [[nodiscard]] Interests interests() const override {
    Interests interests = HandleTableModel::interests();
    if (depth_ != nullptr) interests.enter = interests.complete = {Action::Make};
    return interests;
  }

  void on_enter(const Event& event) override {
    if (event.call->kind != Kind::Datatype) return;
    const std::int64_t depth = depth_of(event);
    if (!depth_->limit(event.rank).exceeded_by(depth)) return depth_->reach(event.rank, depth, origin_of(event));
    context().decide({.ranks = {event.rank},
                      .reactions = too_deep_,
                      .breach = Breach{.account = depth_,
                                       .owner = event.rank,
                                       .requested = 1,
                                       .summary = "nests a datatype too deeply",
                                       .in_use = depth - 1,
                                       .cause = Reason{Cause::LiveDemand, "the type is made of other derived types"},
                                       .remedy = "flatten the datatype"}});
  }

  void on_complete(const Event& event) override {
    if (event.call->kind != Kind::Datatype || event.failed) return;
    if (const Object* made = context().object(event.rank, event.handle)) depths_[made->id] = depth_of(event);
  }

 private:
  std::int64_t depth_of(const Event& event) {
    std::int64_t below = 0;
    for (const std::int64_t handle : view::components(event))
      if (const Object* part = context().object(event.rank, static_cast<Handle>(handle)))
        below = std::max(below, depths_[part->id]);
    return below + 1;
  }

  std::vector<Reaction> too_deep_;
  Account* depth_ = nullptr;
  ById<std::int64_t> depths_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<DatatypeModel, DatatypeKeys>(
      "datatypes", "A derived datatype holds an entry until it is freed and nothing refers to it.", 220)};
}
