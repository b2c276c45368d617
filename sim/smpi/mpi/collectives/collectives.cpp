// Where times matter, SMPI carries out the blocking collectives that it gets right, with its own algorithms. The rest
// is an Exchange.
#include "collective.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/own_calls.hpp"

#include <climits>

namespace headroom::smpi {
namespace {

using capture::Arguments;

/// An Exchange copies every block to every rank by itself, which SMPI's algorithm beats on more ranks than this.
constexpr int kWidestExchangedAllgather = 256;

/// All members must come to the same answer, so it rests only on what they have to agree in.
bool suits_smpi(const CollectivePlan& plan, const Arguments& given) {
  if (run().job.generated_platform && (plan.form != Form::Allgather || plan.own.count <= kWidestExchangedAllgather))
    return false;
  if (plan.own.first != plan.peers.first || plan.form == Form::Neighbor || plan.form == Form::ReduceScatter ||
      me().level().call->name.find('v') != std::string_view::npos || given.send.datatypes != nullptr)
    return false;
  const Buffer& block = plan.sends.size > 0 ? plan.sends.row : plan.receives.row;
  if (plan.form == Form::Barrier) return true;
  if (block.bytes() == 0) return false;
  if (!plan.reduces()) return block.bytes() <= INT_MAX / (plan.form == Form::Broadcast ? 1 : plan.own.count);
  return plan.operation.is_predefined() && block.layout().basic != nullptr &&
         datatype_of(block.layout().basic)->layout->is_contiguous(2) && block.bytes() <= INT_MAX;
}

int call_smpi(const CollectivePlan& plan, const Arguments& given, void* in, void* out) {
  const MPI_Comm comm = communicator(*given.comm).native();
  const auto sent = static_cast<int>(plan.sends.row.bytes());
  const auto received = static_cast<int>(plan.receives.row.bytes());
  switch (plan.form) {
    case Form::Barrier: return PMPI_Barrier(comm);
    case Form::Broadcast: return PMPI_Bcast(sent > 0 ? in : out, sent + received, MPI_BYTE, plan.root, comm);
    case Form::Scatter: return PMPI_Scatter(in, sent, MPI_BYTE, out, received, MPI_BYTE, plan.root, comm);
    case Form::Gather: return PMPI_Gather(in, sent, MPI_BYTE, out, received, MPI_BYTE, plan.root, comm);
    case Form::Allgather: return PMPI_Allgather(in, sent, MPI_BYTE, out, received, MPI_BYTE, comm);
    case Form::Alltoall: return PMPI_Alltoall(in, sent, MPI_BYTE, out, received, MPI_BYTE, comm);
    default: break;
  }
  const Datatype& basic = *datatype_of(plan.sends.row.layout().basic);
  const auto count = static_cast<int>(sent / basic.layout->size);
  if (plan.form == Form::Reduce) return PMPI_Reduce(in, out, count, basic.arithmetic, *given.op, plan.root, comm);
  const auto reduce = plan.form == Form::Allreduce ? PMPI_Allreduce : plan.is_exclusive ? PMPI_Exscan : PMPI_Scan;
  return reduce(in, out, count, basic.arithmetic, *given.op, comm);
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

  process.enter_smpi();
  const int error = call_smpi(plan, given, from, to);
  process.leave_smpi();
  if (is_scratch && !(plan.in_place && scatters)) out.deliver_to(target);
  return error != MPI_SUCCESS ? error : process.wait_for_call();
}

int exchange(const std::shared_ptr<const CollectivePlan>& plan) {
  Process& process = me();
  process.keep_in_step();
  Participation part(plan, process.open_call().work.collective.operation);
  const int error =
      process.wait_until([&] { return part.has_all_data() && run().judge.state().can_finish(process.open_call()); });
  return error != MPI_SUCCESS ? error : part.leave();
}

} // namespace

void join_collective(Request& request) {
  const auto gathering = run().judge.state().objects.find(me().rank, request.handle)->work.collective.operation;
  if (!gathering)
    me().fail(Ending::Type::Unsupported, "a persistent collective on a freed communicator cannot be simulated");
  request.participation = std::make_shared<Participation>(request.collective, gathering);
}

int collective(const Arguments& given) {
  const auto plan = std::make_shared<CollectivePlan>();
  if (const int error = plan->read(given); error != MPI_SUCCESS) return error;
  // The members disagree on the call. The core lets none of them go on, and tells why.
  if (run().judge.state().collectives.mismatch()) return me().wait_until([] { return false; });
  const Timing timing = me().level().call->timing;
  if (timing == Timing::Blocking) return suits_smpi(*plan, given) ? forward(*plan, given) : exchange(plan);
  Request& request = new_request(given.request);
  request.collective = plan;
  if (request.active) join_collective(request);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
