// The one-sided calls that move data.
#include "sim/smpi/mpi/collectives/operations.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/own_calls.hpp"

#include <algorithm>
#include <cstring>

namespace headroom::smpi {
namespace {

/// The data that a call works on in the window.
struct Target {
  int rank;
  MPI_Aint displacement;
  MPI_Count count;
  MPI_Datatype datatype;
  MPI_Win win;
};

/// Checks a call, and runs `act` on the target's data.
template <class Act> int access(const Target& target, MPI_Request* request, Act act) {
  Window& window = window_of(target.win);
  const Window::Epochs& epochs = window.epochs;
  const bool is_dynamic = window.flavor == MPI_WIN_FLAVOR_DYNAMIC;
  if (target.count < 0) return MPI_ERR_COUNT;
  if (target.displacement < 0 && !is_dynamic) return MPI_ERR_DISP;
  if (const int error = check_committed(target.datatype); error != MPI_SUCCESS) return error;
  if (target.rank != MPI_PROC_NULL) {
    if (!epochs.fenced && !epochs.has_lock(target.rank) &&
        !(epochs.started && std::ranges::binary_search(*epochs.started, target.rank)))
      return MPI_ERR_RMA_SYNC;
    const WindowTeam::Member& member = window.member(target.rank);
    const Buffer data(member.base + target.displacement * member.disp_unit, target.count, target.datatype);
    const auto is_inside = [&](const Buffer& element) {
      return element.address() >= member.base &&
             element.origin() + data.layout().true_upper <= member.base + member.size;
    };
    if (!is_dynamic && data.bytes() > 0 && !(is_inside(data) && is_inside(data.slice(target.count - 1, 1))))
      return MPI_ERR_RMA_RANGE;
    if (const int error = act(data); error != MPI_SUCCESS) return error;
    Transport::note_leg(window.legs, {me().rank, window.world_rank(target.rank), data.bytes()});
  }
  if (request == nullptr) return MPI_SUCCESS;
  new_request(request);
  return window.pass_time();
}

int combine(const Buffer& origin, const Buffer& data, MPI_Datatype datatype, MPI_Op op) {
  if (op == MPI_REPLACE) return origin.deliver_to(data);
  const Operation operation(op, datatype);
  if (const int error = operation.is_predefined() ? operation.check() : MPI_ERR_OP; error != MPI_SUCCESS) return error;
  operation.apply(origin, data);
  return MPI_SUCCESS;
}

} // namespace

int Rput(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
         MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win,
         MPI_Request* request) {
  return access({target_rank, target_disp, target_count, target_datatype, win}, request, [&](const Buffer& data) {
    return Buffer(origin_addr, origin_count, origin_datatype).deliver_to(data);
  });
}

int Rget(void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
         MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request* request) {
  return access({target_rank, target_disp, target_count, target_datatype, win}, request, [&](const Buffer& data) {
    return data.deliver_to({origin_addr, origin_count, origin_datatype});
  });
}

int Raccumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
                MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                MPI_Request* request) {
  return access({target_rank, target_disp, target_count, target_datatype, win}, request, [&](const Buffer& data) {
    return combine({origin_addr, origin_count, origin_datatype}, data, target_datatype, op);
  });
}

int Rget_accumulate(const void* origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void* result_addr,
                    MPI_Count result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                    MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                    MPI_Request* request) {
  if (result_count < 0) return MPI_ERR_COUNT;
  if (const int error = check_committed(result_datatype); error != MPI_SUCCESS) return error;
  return access({target_rank, target_disp, target_count, target_datatype, win}, request, [&](const Buffer& data) {
    const int error = data.deliver_to({result_addr, result_count, result_datatype});
    if (error != MPI_SUCCESS || op == MPI_NO_OP) return error;
    return combine({origin_addr, origin_count, origin_datatype}, data, target_datatype, op);
  });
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
  return access({target_rank, target_disp, 1, datatype, win}, nullptr, [&](const Buffer& data) {
    const Buffer old = data.packed();
    if (std::memcmp(data.address(), compare_addr, static_cast<std::size_t>(data.bytes())) == 0)
      Buffer(origin_addr, 1, datatype).deliver_to(data);
    return old.deliver_to({result_addr, 1, datatype});
  });
}

} // namespace headroom::smpi
