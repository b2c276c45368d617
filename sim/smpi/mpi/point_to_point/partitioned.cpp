// Partitioned communication. As in MPICH, a message leaves as a whole once its last partition is ready.
#include "request.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

Request* partitioned_request(MPI_Request handle, Action action) {
  Request* request = me().objects.requests.find(handle).get();
  const bool fits = request != nullptr && request->plan && request->plan->call->has(Call::Trait::Partitioned) &&
                    request->plan->call->action == action;
  return fits ? request : nullptr;
}

/// The core has counted the partitions, and has begun the send if these were the last.
int mark_ready(MPI_Request handle, int lowest, int highest) {
  Request* request = partitioned_request(handle, Action::Send);
  if (request == nullptr || !request->active) return MPI_ERR_REQUEST;
  if (std::size_t first = 0; !run().judge.state().notifications.sent.empty())
    request->send = run().transport.send(request->plan->data, request->plan->call->form, first);
  return lowest < 0 || highest >= request->partitions ? MPI_ERR_ARG : MPI_SUCCESS;
}

int with_partitions(int error, int partitions, const MPI_Request* request) {
  if (error == MPI_SUCCESS) request_of(*request).partitions = partitions;
  return error;
}

} // namespace

int Psend_init(const void* buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
               MPI_Comm comm, MPI_Info /*info*/, MPI_Request* request) {
  return with_partitions(Ssend_init(buf, partitions * count, datatype, dest, tag, comm, request), partitions, request);
}

int Precv_init(void* buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Info /*info*/, MPI_Request* request) {
  if (source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG) return source == MPI_ANY_SOURCE ? MPI_ERR_RANK : MPI_ERR_TAG;
  return with_partitions(Recv_init(buf, partitions * count, datatype, source, tag, comm, request), partitions, request);
}

int Pready(int partition, MPI_Request request) { return mark_ready(request, partition, partition); }
int Pready_range(int partition_low, int partition_high, MPI_Request request) {
  return mark_ready(request, partition_low, partition_high);
}

int Pready_list(int length, int* array_of_partitions, MPI_Request request) {
  if (length <= 0) return length == 0 ? MPI_SUCCESS : MPI_ERR_COUNT;
  const auto [lowest, highest] = std::ranges::minmax(std::span(array_of_partitions, static_cast<std::size_t>(length)));
  return mark_ready(request, lowest, highest);
}

int Parrived(MPI_Request request, int partition, int* flag) {
  if (request == MPI_REQUEST_NULL) return give(flag, 1);
  const Request* receive = partitioned_request(request, Action::Receive);
  if (receive == nullptr) return MPI_ERR_REQUEST;
  if (partition < 0 || partition >= receive->partitions) return MPI_ERR_ARG;
  *flag = static_cast<int>(!receive->active || has_arrived(request));
  return *flag != 0 ? MPI_SUCCESS : me().pause_after_poll();
}

} // namespace headroom::smpi
