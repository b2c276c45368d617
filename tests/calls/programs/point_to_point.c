#include "check.h"

typedef int Send(const void*, int, MPI_Datatype, int, int, MPI_Comm);
typedef int StartSend(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

static void modes(void) {
  Send* const blocking[] = {MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend};
  StartSend* const nonblocking[] = {MPI_Isend, MPI_Ibsend, MPI_Issend, MPI_Irsend};
  StartSend* const persistent[] = {MPI_Send_init, MPI_Bsend_init, MPI_Ssend_init, MPI_Rsend_init};
  static char space[4096];
  MPI_Buffer_attach(space, sizeof space);
  for (int mode = 0; mode < 4; ++mode) {
    int got[3], mine = 10 * rank + mode;
    MPI_Request requests[5];
    MPI_Status statuses[5];
    for (int tag = 0; tag < 3; ++tag) MPI_Irecv(got + tag, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, requests + tag);
    MPI_Barrier(WORLD);
    blocking[mode](&mine, 1, MPI_INT, right, 0, WORLD);
    nonblocking[mode](&mine, 1, MPI_INT, right, 1, WORLD, requests + 3);
    persistent[mode](&mine, 1, MPI_INT, right, 2, WORLD, requests + 4);
    MPI_Start(requests + 4);
    MPI_Waitall(5, requests, statuses);
    CHECK_INTS(got, 10 * left + mode, 10 * left + mode, 10 * left + mode);
    CHECK(statuses[2].MPI_SOURCE == left && statuses[2].MPI_TAG == 2);
    CHECK(requests[3] == MPI_REQUEST_NULL && requests[4] != MPI_REQUEST_NULL);
    MPI_Request_free(requests + 4);
  }
  void* detached;
  MPI_Count bytes;
  MPI_Buffer_detach_c(&detached, &bytes);
  CHECK(detached == space && bytes == sizeof space);
}

static void completion(void) {
  int got[4], index, flag, done, indices[4];
  MPI_Request requests[4];
  MPI_Status status;
  for (int tag = 0; tag < 4; ++tag) MPI_Irecv(got + tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF, requests + tag);
  MPI_Testany(4, requests, &index, &flag, &status);
  CHECK(!flag && index == MPI_UNDEFINED);
  MPI_Send(&rank, 1, MPI_INT, 0, 2, MPI_COMM_SELF);
  MPI_Waitany(4, requests, &index, &status);
  CHECK(index == 2 && status.MPI_TAG == 2);
  MPI_Send(&rank, 1, MPI_INT, 0, 1, MPI_COMM_SELF);
  MPI_Testall(4, requests, &flag, MPI_STATUSES_IGNORE);
  CHECK(!flag && requests[1] != MPI_REQUEST_NULL);
  MPI_Waitsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
  CHECK(done == 1 && indices[0] == 1);
  MPI_Send(&rank, 1, MPI_INT, 0, 3, MPI_COMM_SELF);
  for (done = 0; done == 0;) MPI_Testsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
  CHECK(done == 1 && indices[0] == 3);
  MPI_Cancel(requests);
  for (flag = 0; !flag;) MPI_Test(requests, &flag, &status);
  MPI_Test_cancelled(&status, &flag);
  CHECK(flag);
  MPI_Waitsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
  CHECK(done == MPI_UNDEFINED);
}

static void exchanges(void) {
  int value = rank, got = -1;
  MPI_Request request;
  MPI_Status status;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, right, 5, left, 5, WORLD, &status);
  CHECK(value == left);
  MPI_Isendrecv_replace(&value, 1, MPI_INT, left, 6, right, 6, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(value == rank);
  MPI_Isendrecv_c(&value, 1, MPI_INT, right, 7, &got, 1, MPI_INT, left, 7, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(got == left);
  MPI_Recv(&got, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL && count_of(&status, MPI_INT) == 0);
}

static void probes(void) {
  int three[3] = {rank, 1, 2}, got[3];
  MPI_Request requests[2];
  MPI_Message message;
  MPI_Status status;
  for (int i = 0; i < 2; ++i) MPI_Isend(three, 3, MPI_INT, right, 8 + i, WORLD, requests + i);
  MPI_Mprobe(left, MPI_ANY_TAG, WORLD, &message, &status);
  CHECK(status.MPI_TAG == 8 && count_of(&status, MPI_INT) == 3 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
  MPI_Probe(left, MPI_ANY_TAG, WORLD, &status);
  CHECK(status.MPI_TAG == 9);
  MPI_Mrecv(got, 3, MPI_INT, &message, &status);
  CHECK_INTS(got, left, 1, 2);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Recv(got, 2, MPI_INT, left, 9, WORLD, &status), MPI_ERR_TRUNCATE);
  CHECK_ERROR(MPI_Send(got, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
  CHECK_ERROR(MPI_Send(got, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(void) {
  begin();
  modes();
  completion();
  exchanges();
  probes();
  return end();
}
