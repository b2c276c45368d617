// Moves the data of the collectives that SMPI does not run. A block moves as soon as both its ends have entered.
#include "collective.hpp"
#include "shared_state.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi {

struct Exchange {
  using IncomingBlock = CollectivePlan::IncomingBlock;

  struct Member {
    Rank rank = 0;
    std::shared_ptr<const CollectivePlan> plan; ///< Null until it enters.
    std::optional<Blocks> copy;                 ///< Of what it sends, once that must not be read in place.
    std::vector<IncomingBlock> takers;          ///< Who waits for its blocks: `member` is the receiver here.
    std::vector<BlockTransfer> transfers;
    int missing = 0;
    bool is_gone = false;
    int error = MPI_SUCCESS;
  };

  /// One side's contributions, combined in the order of their ranks.
  struct Sum {
    Buffer value;
    int next = 0;
    bool is_complete = false;
  };

  void enter(std::size_t index);
  void fetch(const Member& sender, Member& receiver, IncomingBlock inflow);
  void receive(Member& receiver, std::size_t into, const Buffer& data, Rank from);
  void add_up(const CollectivePlan& plan);
  void share_result(Member& receiver);
  void gather_for_all(Member& entering);
  Sum& sum_of(CollectivePlan::Members side) { return sums.at(side.first == 0 ? 0 : 1); }
  Member& operator[](int index) { return members[static_cast<std::size_t>(index)]; }

  std::vector<Member> members;
  std::size_t entered = 0;
  std::array<Sum, 2> sums;
  Buffer gathered;
  int entering_now = 0; ///< Members whose own reduction function is running. It may let other ranks run.
};

void Exchange::receive(Member& receiver, std::size_t into, const Buffer& data, Rank from) {
  if (!receiver.is_gone && data.deliver_to(receiver.plan->receives[into]) != MPI_SUCCESS)
    receiver.error = MPI_ERR_TRUNCATE;
  run().network->add_block(receiver.transfers, {from, receiver.rank, data.bytes()});
  --receiver.missing;
}

void Exchange::fetch(const Member& sender, Member& receiver, IncomingBlock inflow) {
  const CollectivePlan& plan = *sender.plan;
  auto block = static_cast<std::size_t>(inflow.block);
  if (plan.form == Form::Neighbor && !plan.is_grid) {
    const auto& all = plan.destinations;
    for (block = 0; block < all.size() && (all[block] != receiver.plan->rank || inflow.block-- > 0);) ++block;
  }
  const Blocks& blocks = sender.copy ? *sender.copy : plan.sends;
  const bool is_sent = blocks.size == 1 || block < blocks.size;
  if (!is_sent) receiver.error = plan.form == Form::Neighbor ? MPI_ERR_TOPOLOGY : MPI_ERR_ROOT;
  receive(receiver, static_cast<std::size_t>(inflow.into), is_sent ? blocks[block] : Buffer{}, sender.rank);
}

void Exchange::share_result(Member& receiver) {
  const CollectivePlan& plan = *receiver.plan;
  const Buffer& result = sum_of(plan.peers).value;
  const std::int64_t count = plan.form == Form::ReduceScatter ? plan.receives.row.count() : result.count();
  const bool is_there = plan.first_of_result + count <= result.count();
  if (!is_there) receiver.error = MPI_ERR_COUNT;
  // The time is that of one step in a tree, from the rank below.
  const Rank from = (*this)[plan.peers.first + (plan.rank + plan.peers.count - 1) % plan.peers.count].rank;
  receive(receiver, 0, is_there ? result.slice(plan.first_of_result, count) : Buffer{}, from);
}

/// The rank that has just entered applies its own operation, since that is code of its own.
void Exchange::add_up(const CollectivePlan& plan) {
  Sum& sum = sum_of(plan.own);
  for (; sum.next < plan.own.count && (*this)[plan.own.first + sum.next].copy; ++sum.next) {
    Member& next = (*this)[plan.own.first + sum.next];
    const Buffer term = std::exchange(next.copy->row, {});
    if (plan.is_exclusive && sum.next > 0) share_result(next);
    if (sum.next > 0 && term.bytes() != sum.value.bytes())
      next.error = MPI_ERR_TRUNCATE;
    else if (sum.next > 0)
      plan.operation.apply(sum.value, term);
    sum.value = term;
    if (plan.form == Form::Scan && !plan.is_exclusive) share_result(next);
  }
  sum.is_complete = sum.next == plan.own.count && plan.form != Form::Scan;
  for (int peer = 0; sum.is_complete && peer < plan.peers.count; ++peer)
    if (Member& receiver = (*this)[plan.peers.first + peer]; receiver.missing > 0) share_result(receiver);
}

/// The blocks go into one array, so that each member takes one copy and not one from every other.
void Exchange::gather_for_all(Member& entering) {
  const auto count = static_cast<std::int64_t>(members.size());
  if (gathered.bytes() == 0) gathered = Buffer::allocate(count * entering.plan->receives.row.bytes(), MPI_BYTE);
  const std::int64_t each = gathered.bytes() / count;
  entering.error = entering.plan->sends.row.deliver_to(gathered.slice(entering.plan->member * each, each));
  entering.missing = 1;
  if (entered < members.size()) return;
  for (Member& receiver : members) {
    if (!receiver.is_gone && gathered.deliver_to(receiver.plan->receives.whole()) != MPI_SUCCESS)
      receiver.error = MPI_ERR_TRUNCATE;
    receiver.transfers.push_back({entering.rank, receiver.rank, gathered.bytes() - each});
    receiver.missing = 0;
  }
}

void Exchange::enter(std::size_t index) {
  Member& entering = members[index];
  const CollectivePlan& plan = *entering.plan;
  ++entered;
  if (plan.reduces()) {
    entering.missing = plan.receives.size > 0 && plan.receives.row.bytes() > 0 ? 1 : 0;
    if (plan.sends.size > 0) entering.copy = Blocks{1, plan.sends.row.cloned()};
    if (plan.sends.size > 0) add_up(plan);
    if (entering.missing > 0 && sum_of(plan.peers).is_complete) share_result(entering);
    return;
  }
  if (plan.form == Form::Allgather && plan.own.first == plan.peers.first && plan.receives.row.bytes() > 0 &&
      !run().network->prefers_smpi())
    return gather_for_all(entering);
  if (plan.in_place && plan.form == Form::Alltoall) entering.copy = plan.sends.packed();
  plan.for_each_inflow([&](IncomingBlock inflow) {
    Member& sender = (*this)[inflow.member];
    // The core lets it leave without an empty block.
    if (!sender.plan && plan.receives[static_cast<std::size_t>(inflow.into)].bytes() == 0) return;
    ++entering.missing;
    if (sender.plan)
      fetch(sender, entering, inflow);
    else
      sender.takers.push_back({plan.member, inflow.block, inflow.into});
  });
  for (const IncomingBlock taker : std::exchange(entering.takers, {})) fetch(entering, (*this)[taker.member], taker);
}

Participation::Participation(std::shared_ptr<const CollectivePlan> plan, const CollectiveMember& participant)
    : exchange_(shared_state<Exchange>(participant)), member_(static_cast<std::size_t>(plan->member)) {
  exchange_->members.resize(participant.operation->entries.size());
  exchange_->members[member_].rank = me().rank;
  exchange_->members[member_].plan = std::move(plan);
  ++exchange_->entering_now;
  exchange_->enter(member_);
  --exchange_->entering_now;
}

Participation::~Participation() {
  Exchange::Member& member = exchange_->members[member_];
  member.is_gone = true;
  if (!member.copy && exchange_->entered < exchange_->members.size()) member.copy = member.plan->sends.packed();
}

int Participation::leave() {
  constexpr double kPause = 1e-6;
  Exchange::Member& member = exchange_->members[member_];
  if (std::exchange(has_left_, true)) return member.error;
  while (member.missing > 0 && exchange_->entering_now > 0) me().sleep_for(kPause);
  // Some member entered, but gave no data: its call failed on a wrong argument.
  if (member.missing > 0) member.error = MPI_ERR_OTHER;
  const Blocks& sent = member.plan->sends;
  run().network->pass_time(std::exchange(member.transfers, {}),
                           sent.row.bytes() * static_cast<std::int64_t>(sent.size));
  return member.error;
}

} // namespace headroom::smpi
