/* Sends, receives, probes and the attached buffer. */
#include "step.h"

#define TO rank_or_constant(step->peer), step->tag
#define FROM rank_or_constant(step->source), step->tag

#define SEND_MODE(blocking, nonblocking)                                                                               \
  CALL_BOTH(blocking, SENT, TO, on->comm);                                                                             \
  CALL_BOTH(nonblocking, SENT, TO, on->comm, &own->request);                                                           \
  CALL_BOTH(blocking##_init, SENT, TO, on->comm, &own->request)

static bool send_or_receive(const struct Step* step, struct Slot* on, struct Slot* own) {
  SEND_MODE(MPI_Send, MPI_Isend);
  SEND_MODE(MPI_Bsend, MPI_Ibsend);
  SEND_MODE(MPI_Ssend, MPI_Issend);
  SEND_MODE(MPI_Rsend, MPI_Irsend);
  CALL_BOTH(MPI_Recv, RECEIVED, FROM, on->comm, MPI_STATUS_IGNORE);
  CALL_BOTH(MPI_Irecv, RECEIVED, FROM, on->comm, &own->request);
  CALL_BOTH(MPI_Recv_init, RECEIVED, FROM, on->comm, &own->request);
  CALL_SINCE_4(MPI_Psend_init, own->send, 1, total_bytes(&step->data), MPI_BYTE, TO, on->comm, MPI_INFO_NULL,
               &own->request);
  CALL_SINCE_4(MPI_Precv_init, own->receive, 1, total_bytes(&step->expect), MPI_BYTE, FROM, on->comm, MPI_INFO_NULL,
               &own->request);
  CALL_BOTH(MPI_Mrecv, RECEIVED, &on->message, MPI_STATUS_IGNORE);
  CALL_BOTH(MPI_Imrecv, RECEIVED, &on->message, &own->request);
  return false;
}

static bool send_and_receive(const struct Step* step, struct Slot* on, struct Slot* own) {
  CALL_BOTH(MPI_Sendrecv, SENT, TO, RECEIVED, FROM, on->comm, MPI_STATUS_IGNORE);
  CALL_SINCE_4(MPI_Isendrecv, SENT, TO, RECEIVED, FROM, on->comm, &own->request);
  CALL_SINCE_4(MPI_Isendrecv_c, SENT, TO, RECEIVED, FROM, on->comm, &own->request);
  if (strstr(step->call, "_replace") == NULL) return false;
  fill(own->receive, &step->data);
  CALL_BOTH(MPI_Sendrecv_replace, RECEIVED, TO, FROM, on->comm, MPI_STATUS_IGNORE);
  CALL_SINCE_4(MPI_Isendrecv_replace, RECEIVED, TO, FROM, on->comm, &own->request);
  CALL_SINCE_4(MPI_Isendrecv_replace_c, RECEIVED, TO, FROM, on->comm, &own->request);
  return false;
}

static bool probe_once(const struct Step* step, struct Slot* on, struct Slot* own, int* found, MPI_Status* status) {
  CALL(MPI_Probe, FROM, on->comm, status);
  CALL(MPI_Iprobe, FROM, on->comm, found, status);
  CALL(MPI_Mprobe, FROM, on->comm, &own->message, status);
  CALL(MPI_Improbe, FROM, on->comm, found, &own->message, status);
  return false;
}

static bool probe(const struct Step* step, struct Slot* on, struct Slot* own) {
  MPI_Status status;
  int found = 1, count;
  do {
    if (!probe_once(step, on, own, &found, &status)) return false;
  } while (!found);
  MPI_Get_count(&status, MPI_BYTE, &count);
  if (count != step->count || status.MPI_TAG != step->tag) fail("wrong value in a status");
  return true;
}

static bool attached_buffer(const struct Step* step, struct Slot* own) {
  void* address;
  CALL_BOTH(MPI_Buffer_attach, own->send, step->count);
  CALL(MPI_Buffer_detach, &address, &(int){0});
  CALL_SINCE_4(MPI_Buffer_detach_c, &address, &(MPI_Count){0});
  return false;
}

bool point_to_point(const struct Step* step, struct Slot* on, struct Slot* own) {
  return send_or_receive(step, on, own) || send_and_receive(step, on, own) || probe(step, on, own) ||
         attached_buffer(step, own);
}
