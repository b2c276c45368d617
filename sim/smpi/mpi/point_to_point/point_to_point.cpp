// Sends, receives and probes. By the time that one of these runs, the core has matched what it can.
#include "request.hpp"
#include "sim/smpi/abi/fortran/sections.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

namespace headroom::smpi {
namespace {

const Call& present_call() { return *me().active_call().call; }

std::shared_ptr<Transmission> begin_send(const void* buf, MPI_Count count, MPI_Datatype datatype) {
  std::size_t first = 0;
  return run().transport.send({buf, count, datatype}, present_call().form, first);
}

std::shared_ptr<Reception> begin_receive(void* buf, MPI_Count count, MPI_Datatype datatype, int source) {
  std::size_t first = 0;
  return run().transport.receive({buf, count, datatype}, source == MPI_PROC_NULL, first);
}

int finish_here(Request& request, MPI_Status* status) {
  const int error = me().wait_for_call();
  if (error == MPI_SUCCESS) return conclude(request, status);
  if (request.receive && !request.receive->done) run().transport.cancel(*request.receive);
  if (request.send) request.send->done = request.send->lost = true;
  return error;
}

int send(const void* buf, MPI_Count count, MPI_Datatype datatype) {
  Request request;
  request.send = begin_send(buf, count, datatype);
  return finish_here(request, MPI_STATUS_IGNORE);
}

int start_send(const void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Request* request) {
  new_request(request).send = begin_send(buf, count, datatype);
  return MPI_SUCCESS;
}

int make_persistent(const void* buf, MPI_Count count, MPI_Datatype datatype, int peer, MPI_Request* place) {
  Request& request = new_request(place);
  request.plan = std::make_unique<Request::PersistentTransfer>(
      Request::PersistentTransfer{{buf, count, datatype}, &present_call(), peer != MPI_PROC_NULL});
  return MPI_SUCCESS;
}

/// For a probe that the core says has its message.
void describe_probed(MPI_Status* status, MPI_Message* handle) {
  const Event& event = *me().active_call().event;
  MPI_Status result{MPI_PROC_NULL, MPI_ANY_TAG, MPI_SUCCESS, 0, 0};
  if (event.receive.peer != kNoPeer) {
    const Message& message = *run().judge.state().messaging.probe(*me().record_of(event.on), event.receive);
    result = {message.sender, message.tag, MPI_SUCCESS, 0, 0};
    set_bytes(result, message.bytes);
  }
  if (status != MPI_STATUS_IGNORE) result.MPI_ERROR = status->MPI_ERROR; // Only calls on several requests write it.
  if (status != MPI_STATUS_IGNORE) *status = result;
  if (handle == nullptr) return;
  *handle = event.receive.peer == kNoPeer ? MPI_MESSAGE_NO_PROC
                                          : me().objects.messages.add(std::make_shared<ProbedMessage>());
}

int probe(MPI_Status* status, MPI_Message* message) {
  const int error = me().wait_for_call();
  if (error == MPI_SUCCESS) describe_probed(status, message);
  return error;
}

int poll_for_message(int* flag, MPI_Status* status, MPI_Message* message) {
  *flag = static_cast<int>(me().is_call_satisfied());
  if (*flag == 0) return me().pause_after_poll();
  describe_probed(status, message);
  return MPI_SUCCESS;
}

std::shared_ptr<Reception> receive_probed(void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* message) {
  if (*message != MPI_MESSAGE_NO_PROC) {
    me().objects.messages.remove(*message);
    return begin_receive(buf, count, datatype, MPI_ANY_SOURCE);
  }
  *message = MPI_MESSAGE_NULL;
  auto nothing = std::make_shared<Reception>();
  nothing->done = true;
  return nothing;
}

} // namespace

// The modes differ only in their row of the call table.
#define HEADROOM_SEND_MODE(Blocking, Nonblocking)                                                                      \
  int Blocking(const void* buf, MPI_Count count, MPI_Datatype datatype, int, int, MPI_Comm) {                          \
    return send(buf, count, datatype);                                                                                 \
  }                                                                                                                    \
  int Nonblocking(const void* buf, MPI_Count count, MPI_Datatype datatype, int, int, MPI_Comm, MPI_Request* request) { \
    return start_send(buf, count, datatype, request);                                                                  \
  }                                                                                                                    \
  int Blocking##_init(const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int, MPI_Comm,                \
                      MPI_Request* request) {                                                                          \
    return make_persistent(buf, count, datatype, dest, request);                                                       \
  }
HEADROOM_SEND_MODE(Send, Isend)
HEADROOM_SEND_MODE(Bsend, Ibsend)
HEADROOM_SEND_MODE(Ssend, Issend)
HEADROOM_SEND_MODE(Rsend, Irsend)

int Recv(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int /*tag*/, MPI_Comm /*comm*/,
         MPI_Status* status) {
  Request request;
  request.receive = begin_receive(buf, count, datatype, source);
  return finish_here(request, status);
}

int Irecv(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int /*tag*/, MPI_Comm /*comm*/,
          MPI_Request* request) {
  new_request(request).receive = begin_receive(buf, count, datatype, source);
  return MPI_SUCCESS;
}

int Recv_init(void* buf, MPI_Count count, MPI_Datatype datatype, int source, int /*tag*/, MPI_Comm /*comm*/,
              MPI_Request* request) {
  return make_persistent(buf, count, datatype, source, request);
}

int Sendrecv(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int /*dest*/, int /*sendtag*/,
             void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int /*recvtag*/, MPI_Comm /*comm*/,
             MPI_Status* status) {
  Request request;
  request.receive = begin_receive(recvbuf, recvcount, recvtype, source);
  request.send = begin_send(sendbuf, sendcount, sendtype);
  return finish_here(request, status);
}

int Sendrecv_replace(void* buf, MPI_Count count, MPI_Datatype datatype, int /*dest*/, int /*sendtag*/, int source,
                     int /*recvtag*/, MPI_Comm /*comm*/, MPI_Status* status) {
  Request request;
  request.receive = begin_receive(buf, count, datatype, source);
  request.send = begin_send(buf, count, datatype);
  if (request.send) run().transport.copy(*request.send);
  return finish_here(request, status);
}

int Isendrecv(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int /*dest*/, int /*sendtag*/,
              void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int /*recvtag*/, MPI_Comm /*comm*/,
              MPI_Request* request) {
  Request& made = new_request(request);
  made.receive = begin_receive(recvbuf, recvcount, recvtype, source);
  made.send = begin_send(sendbuf, sendcount, sendtype);
  if (made.send && present_call().form == Form::Replace) run().transport.copy(*made.send);
  return MPI_SUCCESS;
}

int Isendrecv_replace(void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag,
                      MPI_Comm comm, MPI_Request* request) {
  return Isendrecv(buf, count, datatype, dest, sendtag, buf, count, datatype, source, recvtag, comm, request);
}

int Probe(int /*source*/, int /*tag*/, MPI_Comm /*comm*/, MPI_Status* status) { return probe(status, nullptr); }

int Mprobe(int /*source*/, int /*tag*/, MPI_Comm /*comm*/, MPI_Message* message, MPI_Status* status) {
  return probe(status, message);
}

int Iprobe(int /*source*/, int /*tag*/, MPI_Comm /*comm*/, int* flag, MPI_Status* status) {
  return poll_for_message(flag, status, nullptr);
}

int Improbe(int /*source*/, int /*tag*/, MPI_Comm /*comm*/, int* flag, MPI_Message* message, MPI_Status* status) {
  return poll_for_message(flag, status, message);
}

int Mrecv(void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* message, MPI_Status* status) {
  if (*message == MPI_MESSAGE_NULL) return MPI_ERR_REQUEST;
  Request request;
  request.receive = receive_probed(buf, count, datatype, message);
  return finish_here(request, status);
}

int Imrecv(void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* message, MPI_Request* request) {
  if (*message == MPI_MESSAGE_NULL) return MPI_ERR_REQUEST;
  new_request(request).receive = receive_probed(buf, count, datatype, message);
  return MPI_SUCCESS;
}

int Startall(int count, MPI_Request* array_of_requests) {
  std::size_t sends = 0;
  std::size_t receives = 0;
  std::vector<Request*> collectives; // Joining one runs the program's reduction function, so they come last.
  int error = MPI_SUCCESS;
  for (const MPI_Request each : std::span(array_of_requests, static_cast<std::size_t>(std::max(count, 0)))) {
    if (each == MPI_REQUEST_NULL || !request_of(each).is_persistent) {
      error = MPI_ERR_REQUEST;
      continue;
    }
    Request& request = request_of(each);
    if (std::exchange(request.active, true)) error = MPI_ERR_REQUEST;
    for (const auto& section : request.sections) section->fill();
    if (request.collective) {
      collectives.push_back(&request);
      continue;
    }
    const auto& [data, call, has_peer] = *request.plan;
    if (call->action != Action::Send)
      request.receive = run().transport.receive(data, !has_peer, receives);
    else if (request.partitions == 0)
      request.send = run().transport.send(data, call->form, sends);
  }
  for (Request* request : collectives) join_collective(*request);
  return error;
}

int Start(MPI_Request* request) { return Startall(1, request); }

int Buffer_attach(void* buffer, MPI_Count size) {
  if (me().attached) return MPI_ERR_BUFFER;
  me().attached = {buffer, size};
  return MPI_SUCCESS;
}

int Buffer_detach(void* buffer_addr, Integer size) {
  if (const int error = me().wait_for_call(); error != MPI_SUCCESS) return error;
  const auto [buffer, bytes] = std::exchange(me().attached, {}).value_or(std::pair<void*, MPI_Count>{});
  *static_cast<void**>(buffer_addr) = buffer;
  size.set(size.can_hold(bytes) ? bytes : MPI_UNDEFINED);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
