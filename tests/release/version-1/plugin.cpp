// A plug-in written against interface version 1. Each communicator takes a route, and each early message a credit.
#include "models/api/plugin.hpp"

namespace {

using namespace headroom;

class Routes final : public Model {
 public:
  Routes(const Settings& settings, Context& context)
      : context_(context), size_(settings.get<std::int64_t>("size").value_or(1)), full_(settings.reactions("full")),
        routes_(context.ledger().open({"routes", "bytes", Scope::Node, settings.limit("table").less(size_)})),
        credits_(context.ledger().open({.name = "credits", .unit = "credits", .limit = settings.limit("credits")})) {}

  [[nodiscard]] Interests interests() const override {
    return {.enter = {Action::OneSided},
            .hooks = {Hook::Collective, Hook::Destroy, Hook::Unexpected, Hook::Match},
            .kinds = {Kind::Communicator}};
  }

  void on_enter(const Event& /*event*/) override { context_.cannot_judge("routes", "one-sided calls may take some"); }

  void on_collective(const Collective& collective) override {
    for (const Collective::Part& part : collective.parts) {
      if (part.made == nullptr || part.made->kind != Kind::Communicator) continue;
      const int node = context_.machine().node(part.made->rank);
      if (!routes_.fits(node, size_)) {
        context_.decide({.ranks = part.made->group->ranks,
                         .reactions = full_,
                         .fields = {{"size", std::to_string(size_)}},
                         .breach = Breach{FindingKind::Exhausted, &routes_, node, size_, "cannot get a route"}});
        return;
      }
      routes_.charge(node, held_[part.made->id] = size_, {part.made->origin});
    }
  }

  void on_destroy(const Object& object) override {
    routes_.release(context_.machine().node(object.rank), held_.take(object.id), {object.origin});
  }

  void on_unexpected(const Message& message) override {
    credits_.charge(message.destination, 1, {message.origin, Role::Unexpected});
  }

  void on_match(const Message& message) override {
    if (message.unexpected) credits_.release(message.destination, 1, {message.origin, Role::Unexpected});
  }

 private:
  Context& context_;
  std::int64_t size_;
  std::vector<Reaction> full_;
  Account& routes_;
  Account& credits_;
  ById<std::int64_t> held_;
};

} // namespace

HEADROOM_MODELS {
  using Type = Parameter::Type;
  return {{.name = "routes",
           .summary = "A node's table of routes.",
           .order = 2000,
           .parameters = {{"table", Type::Size, "bytes", "The table of one node."},
                          {"size", Type::Size, "bytes", "One route.", 1, 4096},
                          {"credits", Type::Count, "credits", "The early messages of one rank."},
                          {.name = "full", .type = Type::Reaction, .meaning = "No room.", .words = {"size"}}},
           .make = make_model<Routes>}};
}
