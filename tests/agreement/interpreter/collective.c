/* Collectives in their blocking, nonblocking, persistent and large-count forms. */
#include "step.h"

#include <stdlib.h>

/* The counts and displacements of a step's blocks, in both widths. */
struct Layout {
  int first, counts[kMostValues], starts[kMostValues];
  MPI_Count counts_c[kMostValues];
  MPI_Aint starts_c[kMostValues];
  MPI_Datatype types[kMostValues];
};

/* On the heap, since the arrays of a nonblocking collective must outlive the call. */
struct Layouts {
  struct Layout send, receive;
};

static void lay_out(struct Layout* layout, const struct List* blocks, int count) {
  layout->first = blocks->size > 0 ? blocks->at[0] : count;
  for (int i = 0, start = 0; i < kMostValues; ++i) {
    layout->counts_c[i] = layout->counts[i] = 2 * i < blocks->size ? blocks->at[2 * i] : 0;
    layout->starts_c[i] = layout->starts[i] = start;
    layout->types[i] = MPI_BYTE;
    start += layout->counts[i];
  }
}

#define FORMS(call, c, blocking, nonblocking, ...)                                                                     \
  call(blocking##c, __VA_ARGS__);                                                                                      \
  call(nonblocking##c, __VA_ARGS__, &own->request);                                                                    \
  CALL_SINCE_4(blocking##_init##c, __VA_ARGS__, MPI_INFO_NULL, &own->request)

#define SEND own->send, send->first, MPI_BYTE
#define RECEIVE own->receive, receive->first, MPI_BYTE
#define SEND_V(c) own->send, send->counts##c, send->starts##c
#define RECEIVE_V(c) own->receive, receive->counts##c, receive->starts##c
#define REDUCE(counts) own->send, own->receive, counts, MPI_BYTE, MPI_BXOR

/* `c` is empty, or _c for the large-count forms. */
#define COLLECTIVES(call, c)                                                                                           \
  FORMS(call, c, MPI_Bcast, MPI_Ibcast, step->data.size ? own->send : own->receive, step->count, MPI_BYTE, root,       \
        comm);                                                                                                         \
  FORMS(call, c, MPI_Gather, MPI_Igather, SEND, RECEIVE, root, comm);                                                  \
  FORMS(call, c, MPI_Gatherv, MPI_Igatherv, SEND, RECEIVE_V(c), MPI_BYTE, root, comm);                                 \
  FORMS(call, c, MPI_Scatter, MPI_Iscatter, SEND, RECEIVE, root, comm);                                                \
  FORMS(call, c, MPI_Scatterv, MPI_Iscatterv, SEND_V(c), MPI_BYTE, RECEIVE, root, comm);                               \
  FORMS(call, c, MPI_Allgather, MPI_Iallgather, SEND, RECEIVE, comm);                                                  \
  FORMS(call, c, MPI_Allgatherv, MPI_Iallgatherv, SEND, RECEIVE_V(c), MPI_BYTE, comm);                                 \
  FORMS(call, c, MPI_Alltoall, MPI_Ialltoall, SEND, RECEIVE, comm);                                                    \
  FORMS(call, c, MPI_Alltoallv, MPI_Ialltoallv, SEND_V(c), MPI_BYTE, RECEIVE_V(c), MPI_BYTE, comm);                    \
  FORMS(call, c, MPI_Alltoallw, MPI_Ialltoallw, SEND_V(c), send->types, RECEIVE_V(c), receive->types, comm);           \
  FORMS(call, c, MPI_Reduce, MPI_Ireduce, REDUCE(step->count), root, comm);                                            \
  FORMS(call, c, MPI_Allreduce, MPI_Iallreduce, REDUCE(step->count), comm);                                            \
  FORMS(call, c, MPI_Reduce_scatter, MPI_Ireduce_scatter, REDUCE(send->counts##c), comm);                              \
  FORMS(call, c, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, REDUCE(step->count), comm);                      \
  FORMS(call, c, MPI_Scan, MPI_Iscan, REDUCE(step->count), comm);                                                      \
  FORMS(call, c, MPI_Exscan, MPI_Iexscan, REDUCE(step->count), comm);                                                  \
  FORMS(call, c, MPI_Neighbor_allgather, MPI_Ineighbor_allgather, SEND, RECEIVE, comm);                                \
  FORMS(call, c, MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, SEND, RECEIVE_V(c), MPI_BYTE, comm);               \
  FORMS(call, c, MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, SEND, RECEIVE, comm);                                  \
  FORMS(call, c, MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, SEND_V(c), MPI_BYTE, RECEIVE_V(c), MPI_BYTE, comm);  \
  FORMS(call, c, MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, own->send, send->counts##c, send->starts_c,          \
        send->types, own->receive, receive->counts##c, receive->starts_c, receive->types, comm)

bool collective(const struct Step* step, struct Slot* on, struct Slot* own) {
  own->layouts = malloc(sizeof *own->layouts);
  struct Layout *send = &own->layouts->send, *receive = &own->layouts->receive;
  lay_out(send, &step->data, step->count);
  lay_out(receive, &step->expect, step->count);
  const int root = rank_or_constant(step->peer);
  MPI_Comm comm = on->comm;

  FORMS(CALL, , MPI_Barrier, MPI_Ibarrier, comm);
  COLLECTIVES(CALL, );
  COLLECTIVES(CALL_SINCE_4, _c);
  return false;
}
