// Tables of the handles that a rank makes alone: datatypes, groups and the rest.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

#include <algorithm>

namespace headroom {
namespace {

Pool::Terms terms_of(const Settings& settings, Kind kind, const std::string& resource, std::string_view cap) {
  return {.resource = {resource, resource, Scope::Rank, settings.limit(cap).less(cost(settings, "reserved"))},
          .summary = "finds the " + std::string(name_of(kind)) + " table full",
          .reactions = settings.reactions("exhausted"),
          .at_least = settings.limit("at_least")};
}

class Tables : public Model {
 public:
  [[nodiscard]] Interests interests() const override {
    return {.hooks = {Hook::Create, Hook::Destroy}, .kinds = kinds_};
  }

  void on_create(const Object& object) override {
    if (Pool* pool = pool_of(object); pool != nullptr && object.origin.call->form != Form::Borrowed)
      pool->hold(object, 1);
  }

  void on_destroy(const Object& object) override {
    if (Pool* pool = pool_of(object)) pool->drop(object);
  }

 protected:
  void add(Kind kind, Context& context, Pool::Terms terms) {
    kinds_.push_back(kind);
    pools_.emplace_back(context, std::move(terms));
  }

 private:
  Pool* pool_of(const Object& object) {
    const auto index = static_cast<std::size_t>(std::ranges::find(kinds_, object.kind) - kinds_.begin());
    return index < pools_.size() ? &pools_[index] : nullptr;
  }

  std::vector<Kind> kinds_;
  std::vector<Pool> pools_;
};

class Datatypes final : public Tables {
 public:
  Datatypes(const Settings& settings, Context& context) : context_(context), too_deep_(settings.reactions("too_deep")) {
    add(Kind::Datatype, context, terms_of(settings, Kind::Datatype, "datatypes", "cap"));
    if (const Limit depth = settings.limit("depth"); depth.value)
      depth_ = &context.ledger().open({"datatype-depth", "levels", Scope::Rank, depth, true});
  }

  [[nodiscard]] Interests interests() const override {
    Interests interests = Tables::interests();
    if (depth_ != nullptr) interests.enter = interests.complete = {Action::Make};
    return interests;
  }

  void on_enter(const Event& event) override {
    if (event.call->kind != Kind::Datatype) return;
    const std::int64_t depth = depth_of(event);
    if (!depth_->limit(event.rank).exceeded_by(depth)) return depth_->reach(event.rank, depth, origin_of(event));
    context_.decide({.ranks = {event.rank},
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
    if (const Object* made = context_.object(event.rank, event.handle)) depths_[made->id] = depth_of(event);
  }

 private:
  std::int64_t depth_of(const Event& event) {
    std::int64_t below = 0;
    for (const std::int64_t handle : event.list)
      if (const Object* part = context_.object(event.rank, static_cast<Handle>(handle)))
        below = std::max(below, depths_[part->id]);
    return below + 1;
  }

  Context& context_;
  std::vector<Reaction> too_deep_;
  Account* depth_ = nullptr;
  ById<std::int64_t> depths_;
};

class Groups final : public Tables {
 public:
  Groups(const Settings& settings, Context& context) {
    add(Kind::Group, context, terms_of(settings, Kind::Group, "groups", "cap"));
  }
};

class OtherHandles final : public Tables {
 public:
  OtherHandles(const Settings& settings, Context& context) {
    add(Kind::Operation, context, terms_of(settings, Kind::Operation, "operations", "operations"));
    add(Kind::Info, context, terms_of(settings, Kind::Info, "info-objects", "info_objects"));
    add(Kind::ErrorHandler, context, terms_of(settings, Kind::ErrorHandler, "error-handlers", "error_handlers"));
    add(Kind::Keyval, context, terms_of(settings, Kind::Keyval, "keyvals", "keyvals"));
  }
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  const Parameter reserved = count("reserved", "entries", "Entries that the library keeps for itself.", INT32_MAX);
  const Parameter exhausted = reaction("exhausted", "The table is full.");
  return {
      {.name = "datatypes",
       .summary = "A derived datatype holds an entry until it is freed and nothing refers to it.",
       .order = 220,
       .parameters = {count("cap", "datatypes", "The derived datatypes of one process."), at_least("datatypes"),
                      reserved, count("depth", "levels", "If a number: how deeply derived types may nest."), exhausted,
                      reaction("too_deep", "A type nests too deeply.")},
       .make = make_model<Datatypes>},
      {.name = "groups",
       .summary = "A group that the program builds holds an entry until it is freed.",
       .order = 230,
       .parameters = {count("cap", "groups", "The groups of one process."), at_least("groups"), reserved, exhausted},
       .make = make_model<Groups>},
      {.name = "handles",
       .summary = "Operations, info objects, error handlers and attribute keys have a table each.",
       .order = 240,
       .parameters = {count("operations", "entries", "Reduction operations of one process."),
                      count("info_objects", "entries", "Its info objects."),
                      count("error_handlers", "entries", "Its error handlers."),
                      count("keyvals", "entries", "Its attribute keys."), at_least("entries"), exhausted},
       .make = make_model<OtherHandles>}};
}
