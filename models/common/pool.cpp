#include "models/common/pool.hpp"

namespace headroom {
namespace {

Resource with_lower_bound(Resource resource, const Limit& at_least) {
  if (resource.limit.known || !at_least.known) return resource;
  resource.limit = at_least;
  resource.limit.value.reset();
  return resource;
}

} // namespace

Pool::Pool(Context& context, Terms terms)
    : context_(context), terms_(std::move(terms)),
      account_(&context.ledger().open(with_lower_bound(terms_.resource, terms_.at_least))),
      judged_up_to_(terms_.resource.limit.known ? INT64_MAX : terms_.at_least.value.value_or(INT64_MAX)) {}

bool Pool::has_room(int owner, std::int64_t amount) {
  if (judged_up_to_ != INT64_MAX && account_->in_use(owner) + amount > judged_up_to_) {
    context_.cannot_judge(terms_.resource.name, "the limit is only known to be at least " +
                                                    std::to_string(judged_up_to_) + " " + terms_.resource.unit);
    judged_up_to_ = INT64_MAX;
  }
  return account_->fits(owner, amount);
}

Decision Pool::refusal(int owner, std::int64_t amount) const {
  return {
      .reactions = terms_.reactions,
      .breach = Breach{
          .account = account_, .owner = owner, .requested = amount, .summary = terms_.summary, .notes = terms_.notes}};
}

int Pool::owner_of(Rank rank) const {
  return terms_.resource.scope == Scope::Node ? context_.machine().node(rank) : rank;
}

bool Pool::take(Rank rank, std::int64_t amount, const Claim& claim) {
  const int owner = owner_of(rank);
  if (has_room(owner, amount)) {
    account_->charge(owner, amount, claim);
    return true;
  }
  Decision decision = refusal(owner, amount);
  decision.ranks = {rank};
  context_.decide(std::move(decision));
  return false;
}

bool Pool::hold(const Object& object, std::int64_t amount) {
  if (amount <= 0) return true;
  if (!take(object.rank, amount, {object.origin})) return false;
  held_[object.id] += amount;
  return true;
}

void Pool::drop(const Object& object) {
  if (const std::int64_t amount = held_.take(object.id); amount != 0)
    account_->release(owner_of(object.rank), amount, {object.origin});
}

void Pool::leak(const Object& object) {
  const std::int64_t amount = held_[object.id];
  drop(object);
  if (amount != 0) account_->charge(owner_of(object.rank), amount, {object.origin, Role::Defect});
}

} // namespace headroom
