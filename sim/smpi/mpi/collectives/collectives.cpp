// Every collective call starts here. The layer moves its data itself (exchange.cpp), unless the network prefers SMPI's
// algorithm for its times, and SMPI has a right one.
#include "collective.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <climits>

namespace headroom::smpi {
namespace {

using capture::Arguments;

/// All members must come to the same answer, so it rests only on what they have to agree in.
bool suits_smpi(const CollectivePlan& plan) {
  if (!run().network->prefers_smpi() || plan.own.first != plan.peers.first || plan.form == Form::Neighbor ||
      plan.form == Form::ReduceScatter || me().active_call().call->has(Call::Trait::CountPerPeer))
    return false;
  const Buffer& block = plan.sends.size > 0 ? plan.sends.row : plan.receives.row;
  if (plan.form == Form::Barrier) return true;
  if (block.bytes() == 0) return false;
  if (!plan.reduces()) return block.bytes() <= INT_MAX / (plan.form == Form::Broadcast ? 1 : plan.own.count);
  return plan.operation.is_predefined() && block.layout().basic != MPI_DATATYPE_NULL &&
         datatype_of(block.layout().basic)->layout->is_contiguous(2) && block.bytes() <= INT_MAX;
}

native::BlockCollective describe_for_smpi(const CollectivePlan& plan, const Arguments& given, void* in, void* out) {
  native::BlockCollective call{plan.form,
                               plan.is_exclusive,
                               in,
                               out,
                               static_cast<int>(plan.sends.row.bytes()),
                               static_cast<int>(plan.receives.row.bytes()),
                               plan.root};
  if (!plan.reduces()) return call;
  const Datatype& basic = *datatype_of(plan.sends.row.layout().basic);
  call.sent /= static_cast<int>(basic.layout->size);
  call.datatype = number_of(basic.arithmetic);
  call.operation = number_of(*given.op);
  return call;
}

/// SMPI gets two separate arrays, and none of the program's datatypes.
int forward(const CollectivePlan& plan, const Arguments& given) {
  Process& process = me();
  const bool scatters = plan.form == Form::Scatter;
  const Buffer source = plan.sends.whole();
  const Buffer target = plan.receives.whole();
  const bool is_scratch =
      !target.is_contiguous() || (plan.in_place && scatters) || (plan.is_exclusive && plan.rank == 0);
  const Buffer in = source.is_contiguous() && (!plan.in_place || scatters) ? source : source.packed();
  const Buffer out = is_scratch ? Buffer::allocate(plan.is_exclusive ? in.bytes() : target.bytes(), MPI_BYTE) : target;
  // Where there is no real copy, the data is lost anyway, and SMPI may have any memory of the right size.
  std::unique_ptr<std::byte[]> spare[2];
  const auto memory_of = [&](const Buffer& data, bool is_shared, std::unique_ptr<std::byte[]>& instead) {
    if (!data.is_lost() || (!is_shared && data.is_contiguous() && data.address() != nullptr)) return data.address();
    return (instead = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(data.bytes()))).get();
  };
  void* const from = memory_of(in, plan.in_place, spare[0]);
  void* const to = memory_of(out, false, spare[1]);

  const native::BlockCollective call = describe_for_smpi(plan, given, from, to);
  Communicator& comm = communicator(*given.comm);
  int error = MPI_SUCCESS;
  process.run_in_smpi([&] { error = native::run_collective(comm.in_smpi(), call); });
  if (is_scratch && !(plan.in_place && scatters)) out.deliver_to(target);
  return error != MPI_SUCCESS ? error : process.wait_for_call();
}

int exchange(const std::shared_ptr<const CollectivePlan>& plan) {
  Process& process = me();
  Participation part(plan, process.open_call().work.collective);
  process.keep_in_step();
  const int error = process.wait_for_call();
  return error != MPI_SUCCESS ? error : part.leave();
}

} // namespace

void join_collective(Request& request) {
  const CollectiveMember& participant = me().record_of(request.handle)->work.collective;
  if (!participant.operation)
    me().fail(Ending::Type::Unsupported, "a persistent collective on a freed communicator cannot be simulated");
  request.participation = std::make_shared<Participation>(request.collective, participant);
}

int collective(const Arguments& given) {
  const auto plan = std::make_shared<CollectivePlan>();
  if (const int error = plan->read(given); error != MPI_SUCCESS) return error;
  const Timing timing = me().active_call().call->timing;
  if (timing == Timing::Blocking) return suits_smpi(*plan) ? forward(*plan, given) : exchange(plan);
  Request& request = new_request(given.request);
  request.collective = plan;
  if (request.active) join_collective(request);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
