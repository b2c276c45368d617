// Every form of Wait and Test, and the other calls on requests.
#include "request.hpp"
#include "sim/smpi/abi/fortran/sections.hpp"
#include "sim/smpi/mpi/collectives/collective.hpp"
#include "sim/smpi/mpi/communicators/duplication.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

using RequestArray = std::span<MPI_Request>;

constexpr MPI_Status kEmpty{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, 0, 0};

RequestArray span_of(int count, MPI_Request* requests) {
  return {requests, static_cast<std::size_t>(std::max(count, 0))};
}
MPI_Status* nth(MPI_Status* statuses, std::size_t i) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + i;
}

bool is_active(MPI_Request request) {
  const std::shared_ptr<Request>& known = me().objects.requests.find(request);
  return known && known->active;
}

int destroy(MPI_Request& handle) {
  const std::shared_ptr<Request> request = me().objects.requests.remove(handle);
  return request->generalized && request->generalized->functions.free ? request->generalized->functions.free()
                                                                      : MPI_SUCCESS;
}

int end(MPI_Request& handle, MPI_Status* status) {
  if (!is_active(handle)) {
    if (status != MPI_STATUS_IGNORE) *status = kEmpty;
    return MPI_SUCCESS;
  }
  Request& request = request_of(handle);
  int error = conclude(request, status);
  if (error != MPI_SUCCESS) me().errors.note_communicator(request.comm);
  request.active = false;
  request.send = nullptr;
  request.receive = nullptr;
  request.participation = nullptr;
  if (!request.is_persistent)
    if (const int freeing = destroy(handle); error == MPI_SUCCESS) error = freeing;
  return error;
}

/// Calls that end several requests report each one's error in its status.
int end_in(MPI_Request& handle, MPI_Status* status, int so_far) {
  const int error = end(handle, status);
  if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = error;
  return error == MPI_SUCCESS ? so_far : MPI_ERR_IN_STATUS;
}

int end_all(RequestArray requests, MPI_Status* statuses) {
  int error = MPI_SUCCESS;
  for (std::size_t i = 0; i < requests.size(); ++i) error = end_in(requests[i], nth(statuses, i), error);
  return error;
}

int end_some(RequestArray requests, bool (*is_due)(MPI_Request), int* outcount, int* indices, MPI_Status* statuses) {
  *outcount = std::ranges::any_of(requests, is_active) ? 0 : MPI_UNDEFINED;
  int error = MPI_SUCCESS;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!is_due(requests[i])) continue;
    error = end_in(requests[i], nth(statuses, static_cast<std::size_t>(*outcount)), error);
    indices[(*outcount)++] = static_cast<int>(i);
  }
  return error;
}

int end_first(RequestArray requests, bool (*is_due)(MPI_Request), int* index, MPI_Status* status) {
  const auto due = std::ranges::find_if(requests, is_due);
  *index = due == requests.end() ? MPI_UNDEFINED : static_cast<int>(due - requests.begin());
  MPI_Request none = MPI_REQUEST_NULL;
  return end(due == requests.end() ? none : *due, status);
}

} // namespace

bool is_ready(MPI_Request request) {
  return is_active(request) && is_finished(run().judge.state(), me().rank, request_of(request).handle);
}

bool has_arrived(MPI_Request handle) {
  if (!is_ready(handle)) return false;
  const Request& request = request_of(handle);
  const auto is_across = [](const NetworkTransferPtr& transfer) { return !transfer || transfer->has_arrived(); };
  if (request.receive && !is_across(request.receive->transfer)) return false;
  return !request.send || (request.send->done && (!request.send->rendezvous || is_across(request.send->transfer)));
}

Request& new_request(MPI_Request* place) {
  Process& process = me();
  const Process::ActiveCall& active = process.active_call();
  *place = process.objects.requests.add(make_pooled<Request>());
  Request& request = process.objects.requests[*place];
  request.handle = active.event->request;
  request.is_persistent = active.call->timing == Timing::Persistent;
  request.active = !request.is_persistent;
  request.comm = active.given->comm.value_or(MPI_COMM_WORLD);
  return request;
}

Request& request_of(MPI_Request request) { return me().objects.requests[request]; }

int conclude(Request& request, MPI_Status* status) {
  MPI_Status result = request.receive ? request.receive->status : kEmpty;
  if (request.send) me().wait_for_buffer(*request.send);
  if (request.send && request.send->rendezvous && request.send->transfer) request.send->transfer->wait();
  if (request.receive && request.receive->transfer) request.receive->transfer->wait();
  if (request.duplication) result.MPI_ERROR = request.duplication->error;
  if (request.participation) result.MPI_ERROR = request.participation->leave();
  if (request.generalized && request.generalized->functions.query)
    result.MPI_ERROR = request.generalized->functions.query(result);
  for (const auto& section : request.sections) section->write_back();
  // Only calls that end several requests may write this field.
  if (status != MPI_STATUS_IGNORE)
    *status = {result.MPI_SOURCE, result.MPI_TAG, status->MPI_ERROR, result.count, result.cancelled};
  return result.MPI_ERROR;
}

int Wait(MPI_Request* request, MPI_Status* status) {
  const int error = me().wait_for_call();
  return error != MPI_SUCCESS ? error : end(*request, status);
}

int Waitall(int count, MPI_Request* array_of_requests, MPI_Status* array_of_statuses) {
  const int error = me().wait_for_call();
  return error != MPI_SUCCESS ? error : end_all(span_of(count, array_of_requests), array_of_statuses);
}

int Waitany(int count, MPI_Request* array_of_requests, int* index, MPI_Status* status) {
  const int error = me().wait_for_call();
  return error != MPI_SUCCESS ? error : end_first(span_of(count, array_of_requests), is_ready, index, status);
}

int Waitsome(int incount, MPI_Request* array_of_requests, int* outcount, int* array_of_indices,
             MPI_Status* array_of_statuses) {
  const RequestArray requests = span_of(incount, array_of_requests);
  const int error = me().wait_for_call();
  return error != MPI_SUCCESS ? error : end_some(requests, is_ready, outcount, array_of_indices, array_of_statuses);
}

int Test(MPI_Request* request, int* flag, MPI_Status* status) {
  *flag = static_cast<int>(!is_active(*request) || has_arrived(*request));
  return *flag != 0 ? end(*request, status) : me().pause_after_poll();
}

int Testall(int count, MPI_Request* array_of_requests, int* flag, MPI_Status* array_of_statuses) {
  const RequestArray requests = span_of(count, array_of_requests);
  *flag = static_cast<int>(
      std::ranges::all_of(requests, [](MPI_Request each) { return !is_active(each) || has_arrived(each); }));
  return *flag != 0 ? end_all(requests, array_of_statuses) : me().pause_after_poll();
}

int Testany(int count, MPI_Request* array_of_requests, int* index, int* flag, MPI_Status* status) {
  const RequestArray requests = span_of(count, array_of_requests);
  *index = MPI_UNDEFINED;
  *flag = static_cast<int>(std::ranges::none_of(requests, is_active) || std::ranges::any_of(requests, has_arrived));
  return *flag != 0 ? end_first(requests, has_arrived, index, status) : me().pause_after_poll();
}

int Testsome(int incount, MPI_Request* array_of_requests, int* outcount, int* array_of_indices,
             MPI_Status* array_of_statuses) {
  const int error =
      end_some(span_of(incount, array_of_requests), has_arrived, outcount, array_of_indices, array_of_statuses);
  return *outcount != 0 ? error : me().pause_after_poll();
}

int Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  if (request != MPI_REQUEST_NULL && !me().objects.requests.find(request)) return me().reject(Kind::Request);
  *flag = static_cast<int>(!is_active(request) || has_arrived(request));
  if (*flag == 0) return me().pause_after_poll();
  return is_active(request) ? conclude(request_of(request), status) : end(request, status);
}

int Request_get_status_all(int count, const MPI_Request* array_of_requests, int* flag, MPI_Status* array_of_statuses) {
  const std::span requests(array_of_requests, static_cast<std::size_t>(std::max(count, 0)));
  *flag = static_cast<int>(
      std::ranges::all_of(requests, [](MPI_Request each) { return !is_active(each) || has_arrived(each); }));
  if (*flag == 0) return me().pause_after_poll();
  for (std::size_t i = 0; i < requests.size(); ++i) Request_get_status(requests[i], flag, nth(array_of_statuses, i));
  return MPI_SUCCESS;
}

int Request_get_status_any(int count, const MPI_Request* array_of_requests, int* index, int* flag, MPI_Status* status) {
  const std::span requests(array_of_requests, static_cast<std::size_t>(std::max(count, 0)));
  auto found = std::ranges::find_if(requests, has_arrived);
  *index = found != requests.end() ? static_cast<int>(found - requests.begin()) : MPI_UNDEFINED;
  if (found == requests.end()) found = std::ranges::find_if(requests, is_active);
  return Request_get_status(found != requests.end() ? *found : MPI_REQUEST_NULL, flag, status);
}

int Request_get_status_some(int incount, const MPI_Request* array_of_requests, int* outcount, int* array_of_indices,
                            MPI_Status* array_of_statuses) {
  const std::span requests(array_of_requests, static_cast<std::size_t>(std::max(incount, 0)));
  *outcount = std::ranges::any_of(requests, is_active) ? 0 : MPI_UNDEFINED;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!has_arrived(requests[i])) continue;
    conclude(request_of(requests[i]), nth(array_of_statuses, static_cast<std::size_t>(*outcount)));
    array_of_indices[(*outcount)++] = static_cast<int>(i);
  }
  return *outcount != 0 ? MPI_SUCCESS : me().pause_after_poll();
}

int Request_free(MPI_Request* request) {
  if (const auto& generalized = request_of(*request).generalized; generalized && !generalized->complete) {
    generalized->abandoned = true;
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
  }
  static std::vector<std::shared_ptr<fortran::Section>> still_in_use;
  if (is_active(*request)) std::ranges::move(request_of(*request).sections, std::back_inserter(still_in_use));
  return destroy(*request);
}

int Cancel(MPI_Request* request) {
  if (*request == MPI_REQUEST_NULL) return MPI_ERR_REQUEST;
  const Request& cancelled = request_of(*request);
  if (cancelled.receive && !cancelled.receive->done) run().transport.cancel(*cancelled.receive);
  const auto& generalized = cancelled.generalized;
  return generalized && generalized->functions.cancel ? generalized->functions.cancel(generalized->complete)
                                                      : MPI_SUCCESS;
}

int Test_cancelled(const MPI_Status* status, int* flag) {
  *flag = status->cancelled & 1;
  return MPI_SUCCESS;
}

int Status_set_cancelled(MPI_Status* status, int flag) {
  status->cancelled = (status->cancelled & ~1) | static_cast<int>(flag != 0);
  return MPI_SUCCESS;
}

int Status_get_source(const MPI_Status* status, int* source) { return give(source, status->MPI_SOURCE); }
int Status_get_tag(const MPI_Status* status, int* tag) { return give(tag, status->MPI_TAG); }
int Status_get_error(const MPI_Status* status, int* err) { return give(err, status->MPI_ERROR); }
int Status_set_source(MPI_Status* status, int source) { return give(&status->MPI_SOURCE, source); }
int Status_set_tag(MPI_Status* status, int tag) { return give(&status->MPI_TAG, tag); }
int Status_set_error(MPI_Status* status, int err) { return give(&status->MPI_ERROR, err); }

int Grequest_start(Procedure query_fn, Procedure free_fn, Procedure cancel_fn, void* extra_state, MPI_Request* request,
                   const CallbackBinder& binder) {
  new_request(request).generalized = std::make_unique<GeneralizedRequest>(
      GeneralizedRequest{binder.bind_request(query_fn, free_fn, cancel_fn, extra_state)});
  return MPI_SUCCESS;
}

int Grequest_complete(MPI_Request request) {
  if (!me().objects.requests.find(request) || !request_of(request).generalized) return MPI_ERR_REQUEST;
  request_of(request).generalized->complete = true;
  return request_of(request).generalized->abandoned ? destroy(request) : MPI_SUCCESS;
}

} // namespace headroom::smpi
