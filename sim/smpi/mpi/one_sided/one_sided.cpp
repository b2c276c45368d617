// The one-sided calls that move data.
#include "sim/smpi/mpi/collectives/operations.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "window.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

/// The data that a call works on in the window.
struct TargetData {
  int rank;
  MPI_Aint displacement;
  MPI_Count count;
  MPI_Datatype datatype;
  MPI_Win win;
};

/// Checks the target, and gives the access its data there.
int locate(const TargetData& target, const Window& window, RemoteAccess& access) {
  if (!Epochs::has_epoch_on(window.record(), target.rank)) return MPI_ERR_RMA_SYNC;
  const WindowMemory::Exposed& memory = window.exposed_by(target.rank);
  const Buffer data(memory.base + target.displacement * memory.disp_unit, target.count, target.datatype);
  const auto is_inside = [&](const Buffer& element) {
    return element.address() >= memory.base && element.origin() + data.layout().true_upper <= memory.base + memory.size;
  };
  if (window.flavor != MPI_WIN_FLAVOR_DYNAMIC && data.bytes() > 0 &&
      !(is_inside(data) && is_inside(data.slice(target.count - 1, 1))))
    return MPI_ERR_RMA_RANGE;
  access.target = target.rank;
  access.data = data;
  return access.check();
}

int issue_access(RemoteAccess access, const TargetData& target, MPI_Request* request) {
  Window& window = window_of(target.win);
  if (target.count < 0) return MPI_ERR_COUNT;
  if (target.displacement < 0 && window.flavor != MPI_WIN_FLAVOR_DYNAMIC) return MPI_ERR_DISP;
  if (const int error = check_committed(target.datatype); error != MPI_SUCCESS) return error;
  if (target.rank != MPI_PROC_NULL) {
    if (const int error = locate(target, window, access); error != MPI_SUCCESS) return error;
    run().network->add_block(
        window.transfers, {me().rank, window.group->ranks[static_cast<std::size_t>(target.rank)], access.data.bytes()});
    window.issue(std::move(access));
  }
  if (request == nullptr) return MPI_SUCCESS;

  // The call completes its access, so that its request is finished from the start.
  window.pass_time();
  if (const int error = window.complete_accesses(target.rank); error != MPI_SUCCESS) return error;
  window.catch_up();
  new_request(request);
  return MPI_SUCCESS;
}

/// Gives the access its operand, and the operation that combines that with the target's data.
int add_operand(RemoteAccess& access, const Buffer& operand, MPI_Op op, MPI_Datatype datatype) {
  access.operand = operand;
  if (op == MPI_REPLACE) return MPI_SUCCESS;
  const Operation& reduction = access.reduction.emplace(op, datatype);
  return reduction.is_predefined() ? reduction.check() : MPI_ERR_OP;
}

} // namespace

int Rput(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
         MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win,
         MPI_Request* request) {
  return Raccumulate(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                     target_datatype, MPI_REPLACE, win, request);
}

int Rget(void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
         MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request* request) {
  return issue_access({.result = Buffer(origin_addr, origin_count, origin_datatype)},
                      {target_rank, target_disp, target_count, target_datatype, win}, request);
}

int Raccumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
                MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                MPI_Request* request) {
  RemoteAccess access;
  const int error = add_operand(access, {origin_addr, origin_count, origin_datatype}, op, target_datatype);
  if (error != MPI_SUCCESS) return error;
  return issue_access(std::move(access), {target_rank, target_disp, target_count, target_datatype, win}, request);
}

int Rget_accumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void* result_addr,
                    MPI_Count result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                    MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                    MPI_Request* request) {
  if (result_count < 0) return MPI_ERR_COUNT;
  int error = check_committed(result_datatype);
  if (error != MPI_SUCCESS) return error;
  RemoteAccess access{.result = Buffer(result_addr, result_count, result_datatype)};
  if (op != MPI_NO_OP) error = add_operand(access, {origin_addr, origin_count, origin_datatype}, op, target_datatype);
  if (error != MPI_SUCCESS) return error;
  return issue_access(std::move(access), {target_rank, target_disp, target_count, target_datatype, win}, request);
}

int Put(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
        MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win) {
  return Rput(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, win,
              nullptr);
}

int Get(void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
        MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win) {
  return Rget(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, win,
              nullptr);
}

int Accumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win) {
  return Raccumulate(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                     target_datatype, op, win, nullptr);
}

int Get_accumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void* result_addr,
                   MPI_Count result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                   MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win) {
  return Rget_accumulate(origin_addr, origin_count, origin_datatype, result_addr, result_count, result_datatype,
                         target_rank, target_disp, target_count, target_datatype, op, win, nullptr);
}

int Fetch_and_op(const void* origin_addr, void* result_addr, MPI_Datatype datatype, int target_rank,
                 MPI_Aint target_disp, MPI_Op op, MPI_Win win) {
  return Get_accumulate(origin_addr, 1, datatype, result_addr, 1, datatype, target_rank, target_disp, 1, datatype, op,
                        win);
}

int Compare_and_swap(const void* origin_addr, const void* compare_addr, void* result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Win win) {
  if (!me().is_predefined(datatype)) return MPI_ERR_TYPE;
  return issue_access({.operand = Buffer(origin_addr, 1, datatype),
                       .result = Buffer(result_addr, 1, datatype),
                       .expected = Buffer(compare_addr, 1, datatype)},
                      {target_rank, target_disp, 1, datatype, win}, nullptr);
}

} // namespace headroom::smpi
