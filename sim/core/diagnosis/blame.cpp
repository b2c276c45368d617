#include "blame.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace headroom {
namespace {

constexpr std::size_t kExamined = 8; // Each costs a pass over all objects.

bool same_lines(const Site& a, const Site& b) {
  const auto same = [](const Frame& x, const Frame& y) {
    return x.line > 0 ? x.line == y.line && x.path == y.path : x == y;
  };
  return same(a, b) && std::ranges::equal(a.stack, b.stack, same);
}

using Objects = std::vector<const ObjectRecord*>;

Objects objects_from(const std::vector<Origin>& origins, Rank rank, const Ownership& objects) {
  Objects found;
  for (const ObjectRecord& record : objects.records())
    if (record.announced && record.rank == rank && std::ranges::count(origins, record.origin) > 0)
      found.push_back(&record);
  // A nonblocking constructor makes a request beside what it is called for.
  if (const Kind made = origins.front().call->kind; made != Kind::None && made != Kind::Message)
    std::erase_if(found, [&](const ObjectRecord* record) { return record->kind != made; });
  std::ranges::sort(found, {}, &ObjectRecord::made_at);
  return found;
}

LiveObjects population_of(const Objects& by_age) {
  LiveObjects population;
  if (by_age.empty()) return population;
  population.kind = by_age.front()->kind;
  population.count = std::ssize(by_age);
  population.last_call_index = by_age.back()->call_index;
  population.freed = std::ranges::count_if(by_age, &ObjectRecord::freed);
  population.pending = std::ranges::count_if(by_age, &ObjectRecord::pending);

  constexpr std::size_t kSampled = 1 << 16;
  const auto sample = std::span(by_age).last(std::min(by_age.size(), kSampled));
  std::unordered_set<std::uint64_t> variables;
  for (const ObjectRecord* record : sample) variables.insert(record->variable);
  variables.erase(0);
  population.variables = std::ssize(variables);
  population.overwritten = !variables.empty() && 2 * variables.size() <= sample.size();

  const std::size_t old = by_age.size() / 2;
  const std::size_t long_after = std::max<std::size_t>(by_age.size() / 4, 2);
  std::size_t used = 0;
  for (std::size_t i = 0; i < old && i + long_after < by_age.size(); ++i)
    used += by_age[i]->used_at > by_age[i + long_after]->made_at ? 1 : 0;
  population.still_used = 2 * used > old;
  return population;
}

std::vector<Pin> pins_of(const Objects& made, const Ownership& objects, const SiteResolver& resolve) {
  std::unordered_map<ObjectId, ObjectId> holder_of;
  for (const ObjectRecord& record : objects.records())
    if (record.references > 0 && record.rank == made.front()->rank)
      for (const ObjectId held : objects.held_by(record.id)) holder_of.try_emplace(held, record.id);

  std::vector<std::pair<Origin, std::int64_t>> counts;
  for (const ObjectRecord* record : made) {
    ObjectId top = record->id;
    while (objects[top].freed && holder_of.contains(top)) top = holder_of[top];
    if (top == record->id) continue;
    holder_of[record->id] = top;
    const auto known = std::ranges::find(counts, objects[top].origin, &std::pair<Origin, std::int64_t>::first);
    ++(known != counts.end() ? *known : counts.emplace_back(objects[top].origin, 0)).second;
  }
  std::vector<Pin> pins;
  pins.reserve(counts.size());
  for (const auto& [origin, count] : counts)
    pins.push_back({std::string(origin.call->name), count, resolve(origin.site)});
  std::ranges::stable_sort(pins, std::greater{}, &Pin::count);
  return pins;
}

} // namespace

std::vector<HolderEvidence> suspects_of(const ResourceAccount& account, int owner, const RunState& state,
                                        const SiteResolver& resolve) {
  const Ownership& objects = state.objects;
  std::vector<Holding> holdings = account.balance(owner).holdings;
  std::erase_if(holdings, [](const Holding& holding) { return holding.amount <= 0; });
  std::ranges::stable_sort(holdings, std::greater{}, &Holding::amount);

  std::vector<std::pair<HolderEvidence, std::vector<Origin>>> lines;
  for (const Holding& holding : holdings) {
    const auto& [origin, role] = holding.claim;
    const Holder holder{std::string(origin.call != nullptr ? origin.call->name : "MPI_Init"), 0, resolve(origin.site),
                        role};
    const auto known = std::ranges::find_if(lines, [&](const auto& line) {
      const Holder& other = line.first.holder;
      return other.call == holder.call && other.role == holder.role && same_lines(other.site, holder.site);
    });
    auto& [suspect, origins] =
        known != lines.end() ? *known : lines.emplace_back(HolderEvidence{holder, holding, {}}, std::vector<Origin>{});
    suspect.holder.count += holding.amount;
    suspect.holder.returned += holding.returned;
    if (origin.call != nullptr) origins.push_back(origin);
  }
  std::ranges::stable_sort(lines, std::greater{}, [](const auto& line) { return line.first.holder.count; });

  std::vector<HolderEvidence> suspects;
  for (auto& [suspect, origins] : lines) {
    if (suspects.size() < kExamined && suspect.holder.role == Role::Program && !origins.empty()) {
      const Objects made = objects_from(origins, suspect.holding.rank, objects);
      suspect.population = population_of(made);
      if (suspect.population.freed > 0) suspect.holder.pinned_by = pins_of(made, objects, resolve);
    }
    if (suspects.size() < kExamined && suspect.holder.role == Role::Unexpected)
      if (const QueuedMessage* message = state.messaging.passed_over(
              suspect.holding.claim.origin, account.resource().scope == Scope::Rank ? owner : kNoPeer))
        suspect.passed_over = *message;
    suspects.push_back(std::move(suspect));
  }
  return suspects;
}

} // namespace headroom
