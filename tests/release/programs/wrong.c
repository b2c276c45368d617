/* wrong HOW: each is an error of the program's own, on purpose. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(how, name) == 0)

static int rank, value, values[4];

static void misuse_handles(const char* how) {
  MPI_Comm comm, comm_copy;
  MPI_Datatype type, type_copy;
  MPI_Request request, request_copy;
  MPI_Win window, window_copy;
  MPI_Group group, group_copy;
  MPI_Op op;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  MPI_Comm_group(WORLD, &group_copy);
  MPI_Group_incl(group_copy, 1, &rank, &group);
  MPI_Group_free(&group_copy);
  comm_copy = comm, type_copy = type, request_copy = request, window_copy = window, group_copy = group;
  MPI_Comm_free(&comm);
  MPI_Type_free(&type);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_free(&window);
  MPI_Group_free(&group);

  if (IS("null-comm")) MPI_Barrier(comm);
  if (IS("stale-comm")) MPI_Barrier(comm_copy);
  if (IS("twice-comm")) MPI_Comm_free(&comm_copy);
  if (IS("null-type")) MPI_Bcast(values, 1, type, 0, WORLD);
  if (IS("stale-type")) MPI_Send(values, 1, type_copy, 1 - rank, 0, WORLD);
  if (IS("twice-type")) MPI_Type_free(&type_copy);
  if (IS("stale-request")) MPI_Wait(&request_copy, MPI_STATUS_IGNORE);
  if (IS("twice-request")) MPI_Request_free(&request_copy);
  if (IS("stale-window")) MPI_Win_fence(0, window_copy);
  if (IS("twice-window")) MPI_Win_free(&window_copy);
  if (IS("stale-group")) MPI_Group_size(group_copy, &value);
  if (IS("twice-group")) MPI_Group_free(&group_copy);
  comm = WORLD;
  if (IS("free-world")) MPI_Comm_free(&comm);

  memset(&comm, 0x5a, sizeof comm);
  memset(&type, 0x5a, sizeof type);
  memset(&request, 0x5a, sizeof request);
  memset(&op, 0x5a, sizeof op);
  memset(&group, 0x5a, sizeof group);
  if (IS("garbage-comm")) MPI_Comm_size(comm, &value);
  if (IS("garbage-type")) MPI_Type_size(type, &value);
  if (IS("garbage-request")) MPI_Test(&request, &value, MPI_STATUS_IGNORE);
  if (IS("garbage-op")) MPI_Allreduce(&value, values, 1, MPI_INT, op, WORLD);
  if (IS("garbage-group")) MPI_Comm_create(WORLD, group, &comm);
}

int main(int argc, char** argv) {
  const char* how = argv[1];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  misuse_handles(how);
  if (IS("other-call")) rank ? MPI_Barrier(WORLD) : MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
  if (IS("other-root")) MPI_Bcast(&value, 1, MPI_INT, rank, WORLD);
  if (IS("other-count")) MPI_Allreduce(MPI_IN_PLACE, values, 1 + rank, MPI_INT, MPI_SUM, WORLD);
  if (IS("skipped") && rank == 0) MPI_Barrier(WORLD);
  if (IS("no-such-rank")) MPI_Send(&value, 1, MPI_INT, 2, 0, WORLD);
  if (IS("early-return") && rank == 1) return 0;
  if (IS("early-exit") && rank == 1) _Exit(0);
  for (int i = 0; IS("chatter") && i < 100000; ++i) puts("more than a pipe holds");
  MPI_Finalize();
  if (IS("too-late")) MPI_Barrier(WORLD);
  return 0;
}
