#include "models/common/pool.hpp"

namespace headroom {
namespace {

Resource with_lower_bound(Resource resource, const Limit& at_least) {
  if (resource.limit.known || !at_least.known) return resource;
  resource.limit = at_least;
  if (!at_least.value) return resource;
  resource.limit.known = false;
  resource.limit.at_least = *std::exchange(resource.limit.value, std::nullopt);
  return resource;
}

} // namespace

Pool::Pool(Context& context, Terms terms)
    : context_(context), terms_(std::move(terms)),
      account_(&context.ledger().open(with_lower_bound(terms_.resource, terms_.at_least))) {}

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
