#include "blame.hpp"

#include "library_calls.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace headroom {
namespace {

constexpr std::size_t kMostHolders = 32; // Each may cost a pass over all objects.

/// Holdings that a report shows as one.
struct HolderGroup {
  const Holding* largest = nullptr;
  std::int64_t count = 0;
  std::int64_t returned = 0;
  std::vector<Origin> origins{};
};

using CountedHoldings = std::vector<std::pair<std::int64_t, const Holding*>>;

std::vector<HolderGroup> grouped(const CountedHoldings& holdings, int RunEvidence::LineNumbers::*by, RunEvidence& run) {
  std::vector<HolderGroup> groups;
  std::map<std::tuple<const Call*, Role, int>, std::size_t> places;
  for (const auto& [count, holding] : holdings) {
    const auto& [origin, role] = holding->claim;
    const auto [place, is_new] = places.try_emplace({origin.call, role, run.lines_of(origin.site).*by}, groups.size());
    HolderGroup& group = is_new ? groups.emplace_back(HolderGroup{holding}) : groups[place->second];
    group.count += count;
    group.returned += holding->returned - (count - holding->amount);
    if (origin.call != nullptr) group.origins.push_back(origin);
  }
  std::ranges::stable_sort(groups, std::greater{}, &HolderGroup::count);
  return groups;
}

LiveObjects population_of(const Survivors& by_age) {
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
  return population;
}

std::vector<Pin> pins_of(const Survivors& made, const Ownership& objects, const SiteResolver& resolve) {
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

/// Of what is held to this moment.
HandleFate fate_of_held(const HolderEvidence& suspect, bool is_by_library, const RunEvidence& run) {
  const LiveObjects& objects = suspect.population;
  const Role role = suspect.holder.role;
  if (role == Role::Defect || suspect.is_pinned() || suspect.passed_over) return HandleFate::Lost;
  if (role == Role::Kept || objects.still_used) return HandleFate::Kept;
  const Call& call = *suspect.holding.claim.origin.call;
  const bool is_request = objects.kind == Kind::Request && call.timing != Timing::Persistent;
  if (role != Role::Program) return run.finished && call.sends() ? HandleFate::Lost : HandleFate::Completed;
  if (is_request && run.finished) return HandleFate::Lost;
  if (objects.variables > 0)
    return objects.overwritten ? HandleFate::Lost : is_request ? HandleFate::Completed : HandleFate::Kept;
  return is_by_library && objects.kind != Kind::Memory && !is_request ? HandleFate::Lost : HandleFate::Unknown;
}

/// To free a handle, the program must have kept it. A library that shuts down also frees what its user has lost.
HandleFate fate_of_freed(const HolderEvidence& suspect, const SiteObjects* of_site) {
  if (suspect.holder.role != Role::Program || of_site == nullptr) return HandleFate::Completed;
  const bool is_shutdown = suspect.freed_at && library_call_at(*suspect.freed_at) &&
                           (of_site->freed_in_finalize || shuts_library_down(*suspect.freed_at));
  if (!is_shutdown) return HandleFate::Kept;
  return suspect.population.still_used ? HandleFate::Unknown : HandleFate::Lost;
}

Kind kind_made_by(const Origin& origin, const SiteObjects* of_site) {
  return of_site != nullptr && origin.call->kind != Kind::None ? origin.call->kind : Kind::Request;
}

/// `origins` are the call sites that the compiler has made of the suspect's line.
void examine(HolderEvidence& suspect, const std::vector<Origin>& origins, Rank receiver, RunEvidence& run) {
  const Holding& holding = suspect.holding;
  const Ownership& objects = run.state.objects;
  const bool is_by_library = library_call_at(suspect.holder.site).has_value();
  const SiteObjects* of_site = objects.objects_of_site(holding.rank, holding.claim.origin);
  if (suspect.holder.role == Role::Program) {
    Survivors made;
    for (const Origin& origin : origins)
      std::ranges::copy(run.survivors(holding.rank, origin), std::back_inserter(made));
    if (origins.size() > 1) std::ranges::sort(made, {}, &ObjectRecord::made_at);
    LiveObjects& population = suspect.population = population_of(made);
    if (made.empty()) population.kind = kind_made_by(holding.claim.origin, of_site);
    population.still_used = of_site != nullptr && of_site->are_old_ones_used();
    // Where a library stores a handle says nothing about whether its user can still name the object.
    if (is_by_library) population.variables = 0;
    population.overwritten = population.overwritten && !is_by_library;
    if (population.freed > 0) suspect.holder.pinned_by = pins_of(made, objects, run.resolve);
  }
  if (suspect.holder.role == Role::Unexpected)
    if (const QueuedMessage* message = run.state.messaging.passed_over(holding.claim.origin, receiver))
      suspect.passed_over = *message;

  const bool is_delivered = suspect.holder.role != Role::Program && holding.amount == 0;
  const bool is_held = !is_delivered && (2 * holding.amount > holding.trend.most() ||
                                         holding.trend.last_fall() <= holding.trend.last_growth());
  if (!is_held && of_site != nullptr && of_site->last_freed_by.call != nullptr)
    suspect.freed_at = run.resolve(of_site->last_freed_by.site);
  suspect.fate = is_held ? fate_of_held(suspect, is_by_library, run) : fate_of_freed(suspect, of_site);
}

HolderEvidence unexamined(const Holding& holding, const RunEvidence& run) {
  const auto& [origin, role] = holding.claim;
  return {{std::string(origin.call != nullptr ? origin.call->name : "MPI_Init"), 0, run.resolve(origin.site), role},
          holding,
          {}};
}

Rank receiver_of(const Resource& resource, int owner) { return resource.scope == Scope::Rank ? owner : kNoPeer; }

} // namespace

HolderEvidence evidence_on(const Holding& holding, const Resource& resource, int owner, RunEvidence& run) {
  HolderEvidence suspect = unexamined(holding, run);
  suspect.holder.count = holding.amount;
  suspect.holder.returned = holding.returned;
  examine(suspect, {holding.claim.origin}, receiver_of(resource, owner), run);
  return suspect;
}

std::vector<HolderEvidence> suspects_of(const ResourceAccount& account, int owner, RunEvidence& run,
                                        const std::function<std::int64_t(const Holding&)>& count_of) {
  CountedHoldings holdings;
  for (const Holding& holding : account.balance(owner).holdings)
    if (const std::int64_t count = count_of(holding); count > 0) holdings.emplace_back(count, &holding);
  std::ranges::stable_sort(holdings, std::greater{}, [](const auto& counted) { return counted.first; });

  std::vector<HolderGroup> groups = grouped(holdings, &RunEvidence::LineNumbers::of_stack, run);
  if (groups.size() > kMostHolders) groups = grouped(holdings, &RunEvidence::LineNumbers::of_line, run);

  std::vector<HolderEvidence> suspects;
  for (const HolderGroup& group : groups) {
    if (suspects.size() <= kMostHolders) suspects.push_back(unexamined(*group.largest, run));
    Holder& holder = suspects.back().holder;
    holder.count += group.count;
    holder.returned += group.returned;
    if (suspects.size() > kMostHolders)
      holder = {"other calls", holder.count, {}, holder.role, holder.returned};
    else if (!group.origins.empty())
      examine(suspects.back(), group.origins, receiver_of(account.resource(), owner), run);
  }
  return suspects;
}

} // namespace headroom
