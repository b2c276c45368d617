#include "ledger.hpp"

#include <algorithm>
#include <stdexcept>

namespace headroom {

const Balance ResourceAccount::kUnused{};

ResourceAccount::ResourceAccount(Resource resource, const Machine& machine, const Activities& activities,
                                 AccountsByRank& awaiting_call, int parts)
    : activities_(activities), owners_(machine.owners(resource.scope) * parts), resource_(std::move(resource)),
      machine_(machine), awaiting_call_(awaiting_call) {}

inline Balance& ResourceAccount::own_balance(int owner) {
  if (balances_.empty()) [[unlikely]]
    balances_.resize(static_cast<std::size_t>(owners_));
  return balances_[static_cast<std::size_t>(owner)];
}

inline Holding& ResourceAccount::holding_of(Balance& balance, const Claim& claim, Rank rank) const {
  if (!balance.index) [[likely]]
    for (Holding& held : balance.holdings)
      if (held.claim == claim) return held;
  return later_holding(balance, claim, rank);
}

Holding& ResourceAccount::later_holding(Balance& balance, const Claim& claim, Rank rank) const {
  const auto indexed = [&](const Claim& of, std::size_t place) {
    return balance.index->try_emplace({of.origin.site, of.origin.call, of.role}, place).first->second;
  };
  const std::size_t count = balance.holdings.size();
  if (!balance.index && count == kSearchedHoldings) {
    balance.index = std::make_unique<decltype(balance.index)::element_type>();
    for (std::size_t place = 0; place < count; ++place) indexed(balance.holdings[place].claim, place);
  }
  if (const std::size_t place = balance.index ? indexed(claim, count) : count; place < count)
    return balance.holdings[place];
  return balance.holdings.emplace_back(
      Holding{claim, rank, claim.role == Role::Unexpected ? activities_.caller : rank});
}

inline void ResourceAccount::sample(Rank rank, std::int64_t in_use) {
  const auto calls = static_cast<std::size_t>(activities_[rank].calls);
  std::int64_t& highest = samples_[calls >> shift_ < samples_.size() ? calls >> shift_ : interval_at(calls)];
  highest = std::max(highest, in_use);
}

const Limit& ResourceAccount::limit(int owner) const {
  if (!has_own_limits_) return resource_.limit;
  const auto& own = balance(owner).limit;
  return own ? *own : resource_.limit;
}

void ResourceAccount::set_limit(int owner, const Limit& limit) {
  if (owner < 0 || owner >= owners_) throw std::out_of_range("a model set a limit for an owner that does not exist");
  has_own_limits_ = true;
  own_balance(owner).limit = std::make_unique<Limit>(limit);
}

std::vector<const ResourceAccount*> ResourceAccount::whole_totals() const {
  std::vector<const ResourceAccount*> accounts;
  for (const Total& total : totals_)
    if (!total.handles_only) accounts.push_back(total.account);
  return accounts;
}

void ResourceAccount::take_limits_of(const ResourceAccount& other) {
  resource_ = other.resource_;
  for (std::size_t owner = 0; owner < std::min(balances_.size(), other.balances_.size()); ++owner)
    if (const auto& ours = balances_[owner].limit, &theirs = other.balances_[owner].limit;
        ours && theirs && ours->value == theirs->value)
      *ours = *theirs;
}

void ResourceAccount::charge(int owner, std::int64_t amount, const Claim& claim) {
  if (amount == 0) return;
  Balance& balance = own_balance(owner);
  const Rank rank = clock_of(owner);
  Holding& held = holding_of(balance, claim, rank);
  held.amount += amount;
  balance.in_use += amount;
  balance.peak = std::max(balance.peak, balance.in_use);
  if (!local_peaks_.empty()) [[unlikely]]
    local_peaks_[static_cast<std::size_t>(owner)].note_charge(
        static_cast<std::size_t>(&held - balance.holdings.data()));
  if (held.amount > held.trend.most() || balance.in_use > balance.peak_since_growth)
    note_rise(balance, rank, held, held.amount, balance.in_use);
  sample(rank, balance.in_use);
  for (const Total& total : totals_)
    total.account->charge(owner_in(*total.account, owner), total.share_of(amount, claim), claim);
}

void ResourceAccount::release(int owner, std::int64_t amount, const Claim& claim) {
  if (amount == 0) return;
  Balance& balance = own_balance(owner);
  Holding& held = holding_of(balance, claim, clock_of(owner));
  if (!local_peaks_.empty()) [[unlikely]]
    local_peaks_[static_cast<std::size_t>(owner)].note_peak(balance.holdings, balance.in_use);
  held.amount -= amount;
  held.returned += amount;
  if (held.trend.is_new_low(held.amount)) held.trend.fall(activities_[held.clock_rank].latest.calls, held.amount);
  balance.in_use -= amount;
  sample(clock_of(owner), balance.in_use);
  for (const Total& total : totals_)
    total.account->release(owner_in(*total.account, owner), total.share_of(amount, claim), claim);
}

void ResourceAccount::reach(int owner, std::int64_t value, const Origin& origin) {
  if (value <= 0) return;
  Balance& balance = own_balance(owner);
  const Rank rank = clock_of(owner);
  Holding& held = holding_of(balance, {origin}, rank);
  if (value <= held.trend.most()) return;
  held.amount += std::max<std::int64_t>(value - balance.in_use, 0);
  balance.peak = balance.in_use = std::max(balance.in_use, value);
  note_rise(balance, rank, held, value, value);
  sample(rank, balance.in_use);
}

int ResourceAccount::owner_in(const ResourceAccount& total, int owner) const {
  if (resource_.scope == Scope::Rank) return machine_.owner(total.resource().scope, owner);
  owner /= parts();
  return resource_.scope == Scope::Nic && total.resource().scope == Scope::Node ? owner / machine_.nics_per_node
                                                                                : owner;
}

void ResourceAccount::note_rise(Balance& balance, Rank rank, Holding& holding, std::int64_t held, std::int64_t in_use) {
  const bool grew = held > holding.trend.most();
  if (grew) holding.trend.rise(activities_[holding.clock_rank].latest.calls, held);
  balance.peak_since_growth = balance.in_use;
  const CallRef& call = activities_[rank].latest;
  const auto grown = grew ? static_cast<std::uint32_t>(&holding - balance.holdings.data()) + 1 : 0;
  Rise rise{call.origin, rank, grown, call.index, call.calls, in_use};
  if (rank != activities_.caller && activities_[rank].open == 0 && !activities_.closing)
    rise = {{}, rank, grown, 0, call.calls + 1, in_use};
  auto& rises = balance.rises;
  if (!rises.empty() && rises.back().origin == rise.origin && rises.back().rank == rank &&
      rises.back().calls == rise.calls && rises.back().grown == grown && rises.back().in_use < rise.in_use) {
    rises.back() = rise;
    return;
  }
  if (rise.origin.call == nullptr && (rises.empty() || rises.back().origin.call != nullptr))
    awaiting_call_[static_cast<std::size_t>(rank)].push_back(this);
  if (const std::ptrdiff_t kept = std::clamp(32768 / owners_, 32, 4096); std::ssize(rises) == 2 * kept)
    rises.erase(rises.begin(), rises.begin() + kept);
  rises.push_back(rise);
}

void ResourceAccount::on_enter(Rank rank) {
  if (resource_.scope != Scope::Rank) return;
  auto& rises = balances_[static_cast<std::size_t>(rank)].rises;
  if (rises.empty() || rises.back().origin.call != nullptr) return;
  const CallRef& call = activities_[rank].latest;
  for (auto rise = rises.rbegin(); rise != rises.rend() && rise->origin.call == nullptr; ++rise)
    *rise = {call.origin, rank, rise->grown, call.index, call.calls, rise->in_use};
}

std::size_t ResourceAccount::interval_at(std::size_t calls) {
  for (; calls >> shift_ >= kSamples; ++shift_) {
    samples_.resize(kSamples, -1);
    for (std::size_t i = 0; i < kSamples / 2; ++i) samples_[i] = std::max(samples_[2 * i], samples_[2 * i + 1]);
    samples_.resize(kSamples / 2);
  }
  const std::size_t interval = calls >> shift_;
  if (interval >= samples_.size()) samples_.resize(interval + 1, -1);
  return interval;
}

int ResourceAccount::fullest(std::int64_t Balance::*measure) const {
  const auto fullness = [&](int owner) {
    const std::int64_t used = balance(owner).*measure;
    const auto bound = limit(owner).value;
    return std::pair(bound ? static_cast<double>(used) / static_cast<double>(std::max<std::int64_t>(*bound, 1)) : 0.0,
                     used);
  };
  int fullest = 0;
  for (int owner = 1; owner < std::ssize(balances_); ++owner)
    if (fullness(owner) > fullness(fullest)) fullest = owner;
  return fullest;
}

LocalPeaks ResourceAccount::local_peaks(int owner) const {
  LocalPeaks peaks = local_peaks_.at(static_cast<std::size_t>(owner));
  peaks.note_peak(balance(owner).holdings, balance(owner).in_use);
  return peaks;
}

ResourceUse ResourceAccount::use() const {
  const int owner = fullest(&Balance::peak);
  const Limit& bound = limit(owner);
  ResourceUse use{resource_.name, resource_.unit, resource_.scope, bound.known, bound.value};
  if (bound.value) use.provenance = bound.provenance;
  use.peak = balance(owner).peak;
  use.at_least = bound.at_least;
  for (int each = 0; each < owners_; ++each) use.peaks.push_back(balance(each).peak);
  for (std::size_t i = 0; i < samples_.size(); ++i)
    if (samples_[i] >= 0) use.history.push_back({static_cast<std::int64_t>(((i + 1) << shift_) - 1), samples_[i]});
  return use;
}

Account& ProfileLedger::open_in_parts(Resource resource, int parts) {
  if (parts < 1 || (parts > 1 && resource.scope == Scope::Rank))
    throw std::invalid_argument("only the supply of a node or a NIC can have several parts");
  ResourceAccount& account = accounts_.emplace_back(std::move(resource), machine_, activities_, awaiting_call_, parts);
  if (keeps_local_peaks_) account.keep_local_peaks();
  return account;
}

Account* ProfileLedger::find(std::string_view resource) {
  return const_cast<ResourceAccount*>(std::as_const(*this).find(resource));
}

const ResourceAccount* ProfileLedger::find(std::string_view resource) const {
  const auto found = std::ranges::find(
      accounts_, resource, [](const ResourceAccount& account) { return std::string_view(account.resource().name); });
  return found == accounts_.end() ? nullptr : &*found;
}

} // namespace headroom
