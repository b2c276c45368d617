// The ledger of one profile, with the records that blame, forecasts and charts need.
#pragma once

#include "local_peaks.hpp"
#include "models/api/model.hpp"
#include "sim/core/mpi/activity.hpp"
#include "sim/core/verdict.hpp"
#include "trend.hpp"

#include <deque>
#include <map>
#include <memory>

namespace headroom {

/// What one claim holds of one owner's supply.
struct Holding {
  Claim claim;
  Rank rank = 0;       ///< The rank that holds it, or the first on its node to do so.
  Rank clock_rank = 0; ///< The rank whose calls `trend` counts: the sender, for messages that wait.
  std::int64_t amount = 0;
  std::int64_t returned = 0;
  Trend trend{}; ///< Of a level: the values of this claim alone, also below the owner's highest.
};

/// A step up in an owner's use: a holding grew, or something short-lived came on top afterwards.
struct Rise {
  Origin origin; ///< The call that the rank was in.
  Rank rank = 0;
  std::uint32_t grown = 0; ///< 1 + the index of the holding that grew, or 0.
  std::int64_t call_index = 0;
  std::int64_t calls = 0;
  std::int64_t in_use = 0; ///< Of a level: the value that the holding has reached.
};

struct Balance {
  std::int64_t in_use = 0;
  std::int64_t peak = 0;
  std::int64_t peak_since_growth = 0; ///< The highest use since a holding last grew.
  std::vector<Holding> holdings;
  std::vector<Rise> rises; ///< The latest. A run that does not grow adds none.
  std::unique_ptr<Limit> limit;
  /// Into `holdings`, once those are too many to search.
  std::unique_ptr<std::map<std::tuple<SiteId, const Call*, Role>, std::size_t>> index;
};

class ResourceAccount;
using AccountList = std::vector<std::reference_wrapper<const ResourceAccount>>;
/// For each rank, the accounts that rose while it was between two calls.
using AccountsByRank = std::vector<std::vector<ResourceAccount*>>;

class ResourceAccount final : public Account {
 public:
  ResourceAccount(Resource resource, const Machine& machine, const Activities& activities,
                  AccountsByRank& awaiting_call, int parts = 1);

  [[nodiscard]] const Resource& resource() const override { return resource_; }
  [[nodiscard]] std::int64_t in_use(int owner) const override { return balance(owner).in_use; }
  [[nodiscard]] const Limit& limit(int owner) const override;
  void set_limit(int owner, const Limit& limit) override;
  void charge(int owner, std::int64_t amount, const Claim& claim) override;
  void release(int owner, std::int64_t amount, const Claim& claim) override;
  void reach(int owner, std::int64_t value, const Origin& origin) override;
  void count_towards(Account& total) override { totals_.push_back({static_cast<ResourceAccount*>(&total)}); }
  void count_handles_towards(Account& total, std::int64_t each) override {
    totals_.push_back({static_cast<ResourceAccount*>(&total), each, true});
  }
  /// The accounts that all its charges count towards.
  [[nodiscard]] std::vector<const ResourceAccount*> whole_totals() const;
  /// States the limits as `other` does, which is the same account under a profile with the same values.
  void take_limits_of(const ResourceAccount& other);

  /// Attributes to this call what rose since the rank left its last one: a failure would have shown here.
  void on_enter(Rank rank);

  [[nodiscard]] int owners() const { return owners_; }
  /// How many of those each rank, node or NIC has.
  [[nodiscard]] int parts() const { return owners_ / machine_.owners(resource_.scope); }
  [[nodiscard]] const Balance& balance(int owner) const {
    return balances_.empty() ? kUnused : balances_[static_cast<std::size_t>(owner)];
  }
  /// The owner that is nearest to its limit by `measure`, or else has the most.
  [[nodiscard]] int fullest(std::int64_t Balance::*measure) const;
  [[nodiscard]] ResourceUse use() const;

  /// Before the first charge.
  void keep_local_peaks() { local_peaks_.resize(static_cast<std::size_t>(owners_)); }
  [[nodiscard]] LocalPeaks local_peaks(int owner) const;

 private:
  struct Total {
    ResourceAccount* account = nullptr;
    std::int64_t each = 1;
    bool handles_only = false;

    [[nodiscard]] std::int64_t share_of(std::int64_t amount, const Claim& claim) const {
      return handles_only && claim.role != Role::Program && claim.role != Role::Defect ? 0 : amount * each;
    }
  };

  static constexpr std::size_t kSamples = 256;
  static constexpr std::size_t kSearchedHoldings = 32;

  static const Balance kUnused;

  Balance& own_balance(int owner);
  [[gnu::noinline]] Holding& later_holding(Balance& balance, const Claim& claim, Rank rank) const;
  Holding& holding_of(Balance& balance, const Claim& claim, Rank rank) const;
  /// `held` is what the holding now has, and `in_use` what is to be logged as the owner's use.
  void note_rise(Balance& balance, Rank rank, Holding& holding, std::int64_t held, std::int64_t in_use);
  void sample(Rank rank, std::int64_t in_use);
  std::size_t interval_at(std::size_t calls);
  [[nodiscard]] Rank clock_of(int owner) const { return resource_.scope == Scope::Rank ? owner : activities_.caller; }
  [[nodiscard]] int owner_in(const ResourceAccount& total, int owner) const;

  const Activities& activities_;
  std::vector<Balance> balances_;     ///< Empty until it is used, as most accounts never are.
  std::vector<std::int64_t> samples_; ///< The highest use in each interval of 2^shift calls; -1 if unchanged.
  int shift_ = 0;
  int owners_;
  bool has_own_limits_ = false;
  std::vector<Total> totals_;
  std::vector<LocalPeaks> local_peaks_; ///< By owner, if they are kept.
  Resource resource_;
  const Machine& machine_;
  AccountsByRank& awaiting_call_;
};

class ProfileLedger final : public Ledger {
 public:
  ProfileLedger(const Machine& machine, const Activities& activities)
      : machine_(machine), activities_(activities), awaiting_call_(machine.node_of.size()) {}

  Account& open(Resource resource) override { return open_in_parts(std::move(resource), 1); }
  Account& open_in_parts(Resource resource, int parts) override;
  [[nodiscard]] Account* find(std::string_view resource) override;
  [[nodiscard]] const ResourceAccount* find(std::string_view resource) const;
  void on_enter(Rank rank) {
    std::vector<ResourceAccount*>& waiting = awaiting_call_[static_cast<std::size_t>(rank)];
    for (ResourceAccount* account : waiting) account->on_enter(rank);
    waiting.clear();
  }
  void keep_local_peaks() {
    keeps_local_peaks_ = true;
    for (ResourceAccount& account : accounts_) account.keep_local_peaks();
  }
  [[nodiscard]] const std::deque<ResourceAccount>& all() const { return accounts_; }

 private:
  const Machine& machine_;
  const Activities& activities_;
  std::deque<ResourceAccount> accounts_;
  AccountsByRank awaiting_call_;
  bool keeps_local_peaks_ = false;
};

} // namespace headroom
