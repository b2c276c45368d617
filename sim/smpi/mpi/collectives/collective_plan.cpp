#include "collective.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>
#include <map>

namespace headroom::smpi {
namespace {

using capture::Arguments;
using capture::Side;

int read_typed_blocks(const Side& side, Blocks& blocks) {
  for (std::int64_t i = 0; std::cmp_less(i, blocks.size); ++i) {
    const MPI_Datatype datatype = side.counts[i] != 0 ? side.datatypes[i] : MPI_BYTE;
    if (const int error = check_committed(datatype); error != MPI_SUCCESS) return error;
    const std::byte* start = Buffer(side.buffer, 0, MPI_BYTE).origin() + side.displacements[i];
    blocks.separate.emplace_back(start, side.counts[i], datatype);
  }
  return MPI_SUCCESS;
}

int read_blocks(const Arguments& given, const Side& side, std::size_t size, Blocks& blocks) {
  blocks.size = size;
  if (size == 0) return MPI_SUCCESS;
  const std::optional<MPI_Count> count = side.count ? side.count : given.count;
  if (!count && (!side.counts || !side.displacements)) return MPI_ERR_ARG;
  if (side.buffer == MPI_IN_PLACE) return MPI_ERR_BUFFER;
  for (std::int64_t i = 0; !count && std::cmp_less(i, size); ++i)
    if (side.counts[i] < 0) return MPI_ERR_COUNT;
  const std::optional<MPI_Datatype> datatype = side.datatype ? side.datatype : given.datatype;
  if (!datatype) return side.datatypes != nullptr ? read_typed_blocks(side, blocks) : MPI_ERR_ARG;

  for (std::int64_t i = 0; !count && std::cmp_less(i, size); ++i)
    blocks.places.push_back({side.displacements[i], side.counts[i]});
  // Libraries let a datatype that describes no data be anything.
  const bool is_empty =
      count.value_or(0) == 0 && std::ranges::all_of(blocks.places, [](auto place) { return place.count == 0; });
  if (is_empty) return MPI_SUCCESS;
  if (const int error = check_committed(*datatype); error != MPI_SUCCESS) return error;
  blocks.row = {side.buffer, count.value_or(0), *datatype};
  return blocks.row.address() == nullptr && blocks.row.layout().size > 0 ? MPI_ERR_BUFFER : MPI_SUCCESS;
}

bool is_root(const CollectivePlan& plan) {
  return plan.root == (plan.own.first == plan.peers.first ? plan.rank : MPI_ROOT);
}

/// How many blocks this rank sends and receives.
std::pair<std::size_t, std::size_t> numbers_of_blocks(const CollectivePlan& plan) {
  const auto peers = static_cast<std::size_t>(plan.peers.count);
  const std::size_t as_root = is_root(plan) ? 1 : 0;
  const std::size_t as_leaf = plan.root >= 0 ? 1 : 0;
  switch (plan.form) {
    case Form::Broadcast: return {as_root, as_leaf * (1 - as_root)};
    case Form::Scatter: return {as_root * peers, as_leaf};
    case Form::Gather: return {as_leaf, as_root * peers};
    case Form::Allgather: return {1, peers};
    case Form::Alltoall: return {peers, peers};
    case Form::Neighbor: return {plan.sends_one_block ? 1 : plan.destinations.size(), plan.sources.size()};
    default: return {0, 0};
  }
}

int read_movement(const Arguments& given, CollectivePlan& plan) {
  const auto [sent, received] = numbers_of_blocks(plan);
  const Side& target = plan.form == Form::Broadcast ? given.send : given.receive;
  const bool scatters = plan.form == Form::Scatter;
  plan.in_place = (scatters ? given.receive : given.send).buffer == MPI_IN_PLACE && sent > 0 && received > 0 &&
                  plan.own.first == plan.peers.first && plan.form != Form::Neighbor;
  int error = plan.in_place && !scatters ? MPI_SUCCESS : read_blocks(given, given.send, sent, plan.sends);
  if (error == MPI_SUCCESS && !(plan.in_place && scatters)) error = read_blocks(given, target, received, plan.receives);
  if (error != MPI_SUCCESS || !plan.in_place) return error;
  const auto own = static_cast<std::size_t>(plan.rank);
  if (scatters)
    plan.receives = {1, plan.sends[own]};
  else
    plan.sends = plan.form == Form::Alltoall ? plan.receives : Blocks{1, plan.receives[own]};
  return MPI_SUCCESS;
}

/// Finds this rank's share of a scattered reduction. False if a count is negative.
bool divide_result(const Arguments& given, CollectivePlan& plan, std::int64_t& total, std::int64_t& share) {
  total = 0;
  for (int i = 0; i < plan.own.count; ++i) {
    const std::int64_t count = given.count ? *given.count : given.receive.counts[i];
    if (count < 0) return false;
    if (i == plan.rank) std::tie(plan.first_of_result, share) = std::pair{total, count};
    total += count;
  }
  return true;
}

int read_reduction(const Arguments& given, CollectivePlan& plan) {
  const bool gives = plan.form != Form::Reduce || plan.root >= 0;
  const bool gets = plan.form == Form::Reduce ? is_root(plan) : !plan.is_exclusive || plan.rank > 0;
  if (!gives && !gets) return MPI_SUCCESS;
  plan.operation = {*given.op, *given.datatype};
  if (const int error = plan.operation.check(); error != MPI_SUCCESS) return error;
  if (!given.count && !given.receive.counts) return MPI_ERR_ARG;

  std::int64_t total = given.count.value_or(0);
  std::int64_t share = total;
  if (plan.form == Form::ReduceScatter && !divide_result(given, plan, total, share)) return MPI_ERR_COUNT;
  plan.in_place = gives && given.send.buffer == MPI_IN_PLACE;
  const bool may_be_in_place = plan.own.first == plan.peers.first && (gets || plan.is_exclusive);
  if (total > 0 &&
      (plan.in_place ? !may_be_in_place
                     : gives && gets && given.send.buffer == given.receive.buffer && given.send.buffer != nullptr))
    return MPI_ERR_BUFFER;
  if (gives) plan.sends = {1, {plan.in_place ? given.receive.buffer : given.send.buffer, total, *given.datatype}};
  if (gets) plan.receives = {1, {given.receive.buffer, share, *given.datatype}};
  const auto is_missing = [](const Buffer& data) {
    return data.bytes() > 0 && (data.address() == nullptr || data.origin() == MPI_IN_PLACE);
  };
  return is_missing(plan.sends.row) || is_missing(plan.receives.row) ? MPI_ERR_BUFFER : MPI_SUCCESS;
}

} // namespace

Buffer Blocks::operator[](std::size_t peer) const {
  if (size == 1) peer = 0;
  if (!separate.empty()) return separate[peer];
  if (!places.empty()) return row.slice(places[peer].first, places[peer].count);
  return row.slice(static_cast<std::int64_t>(peer) * row.count(), row.count());
}

Blocks Blocks::packed() const {
  Blocks copy{size};
  for (std::size_t i = 0; i < size; ++i) copy.separate.push_back((*this)[i].packed());
  return copy;
}

bool CollectivePlan::reduces() const {
  return form == Form::Reduce || form == Form::Allreduce || form == Form::ReduceScatter || form == Form::Scan;
}

int CollectivePlan::read(const Arguments& given) {
  const Process::ActiveCall& active = me().active_call();
  const Communicator& comm = communicator(*given.comm);
  form = active.call->form;
  is_exclusive = active.call->has(Call::Trait::Exclusive);
  sends_one_block = active.call->has(Call::Trait::OneBlock);
  rank = comm.rank;
  member = me().record_of(active.event->on)->membership.member;
  root = given.send.peer.value_or(MPI_PROC_NULL);
  own = peers = {member - rank, comm.size()};
  if (comm.is_inter()) peers = {own.first == 0 ? own.count : 0, static_cast<int>(comm.group->remote.size())};

  if (given.send.peer && root < 0 && !comm.is_inter()) return MPI_ERR_ROOT;
  if (form == Form::Scan && comm.is_inter()) return MPI_ERR_COMM;
  if (form == Form::Neighbor) {
    if (!comm.topology) return MPI_ERR_TOPOLOGY;
    capture::Neighbors neighbors = me().neighbors_of(*given.comm);
    sources = std::move(neighbors.sources);
    destinations = std::move(neighbors.destinations);
    is_grid = comm.topology->kind == MPI_CART;
  }
  return reduces() ? read_reduction(given, *this) : read_movement(given, *this);
}

void CollectivePlan::for_each_inflow(const std::function<void(IncomingBlock)>& visit) const {
  if (receives.size == 0 || (in_place && form == Form::Scatter)) return;
  if (form == Form::Broadcast || form == Form::Scatter) return visit({peers.first + root, rank, 0});
  if (form != Form::Neighbor) {
    for (int peer = 0; peer < peers.count; ++peer) visit({peers.first + peer, rank, peer});
    return;
  }
  std::map<int, int> seen;
  for (int i = 0; const int source : sources) {
    // In a grid, what comes from below was sent upwards.
    if (source != MPI_PROC_NULL) visit({source, is_grid ? i ^ 1 : seen[source]++, i});
    ++i;
  }
}

} // namespace headroom::smpi
