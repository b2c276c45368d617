// A network card that matches messages in hardware, and has a fixed number of entries for open receives.
#include "models/api/plugin.hpp"

namespace {

using namespace headroom;

struct MatchEntryKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "entries", "The entries of one rank."};
  const param::ReactionKey exhausted{this, "exhausted", "None is left."};
};

class MatchEntries final : public Model {
 public:
  MatchEntries(const MatchEntryKeys& keys, Context& context)
      : context_(context),
        entries_(context.ledger().open({.name = "match-entries", .unit = "entries", .limit = keys.cap.limit()})),
        exhausted_(keys.exhausted.reactions()) {}

  [[nodiscard]] Interests interests() const override {
    return {.hooks = {Hook::Create, Hook::Destroy}, .kinds = {Kind::Request}};
  }

  void on_create(const Object& request) override {
    if (request.direction != Direction::Receive) return;
    if (entries_.fits(request.rank, 1)) {
      entries_.charge(request.rank, 1, {request.origin});
      holds_one_[request.id] = 1;
      return;
    }
    context_.decide(
        {.ranks = {request.rank},
         .reactions = exhausted_,
         .breach = Breach{
             .account = &entries_, .owner = request.rank, .requested = 1, .summary = "cannot get a match entry"}});
  }

  // The request of a refused call comes here too, and has nothing to give back.
  void on_destroy(const Object& request) override {
    if (holds_one_.take(request.id) != 0) entries_.release(request.rank, 1, {request.origin});
  }

 private:
  Context& context_;
  Account& entries_;
  std::vector<Reaction> exhausted_;
  ById<char> holds_one_;
};

} // namespace

HEADROOM_MODELS {
  return {param::model_type<MatchEntries, MatchEntryKeys>("match-entries",
                                                          "Each open receive holds an entry of the network card.")};
}
