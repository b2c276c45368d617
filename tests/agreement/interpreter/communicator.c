/* Makes and frees communicators and topologies. */
#include "step.h"

#include <stdio.h>

static bool from_group(const struct Step* step, MPI_Comm comm, MPI_Comm* made) {
  if (!IS(MPI_Comm_create) && !IS(MPI_Comm_create_group) && !IS(MPI_Comm_create_from_group)) return false;
  MPI_Group group;
  MPI_Comm_group(comm, &group);
  group = group_of(group, &step->list);
  if (IS(MPI_Comm_create)) MPI_Comm_create(comm, group, made);
  if (IS(MPI_Comm_create_group)) MPI_Comm_create_group(comm, group, step->tag, made);
#if MPI_VERSION >= 4
  char tag[16];
  snprintf(tag, sizeof tag, "%d", step->tag);
  if (IS(MPI_Comm_create_from_group)) MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, made);
#endif
  return succeeded(MPI_Group_free(&group));
}

static bool topology(const struct Step* step, MPI_Comm comm, MPI_Comm* made) {
  const struct List *list = &step->list, *second = &step->second;
  /* Through a variable, since the compiler takes MPI_UNWEIGHTED for an array that is too short. */
  int* volatile unweighted = MPI_UNWEIGHTED;
  CALL(MPI_Cart_create, comm, list->size, list->at, second->at, 0, made);
  CALL(MPI_Cart_sub, comm, list->at, made);
  CALL(MPI_Graph_create, comm, list->size, list->at, second->at, 0, made);
  CALL(MPI_Dist_graph_create, comm, 1, &step->source, &second->size, second->at, unweighted, MPI_INFO_NULL, 0, made);
  CALL(MPI_Dist_graph_create_adjacent, comm, list->size, list->at, unweighted, second->size, second->at, unweighted,
       MPI_INFO_NULL, 0, made);
  return false;
}

static bool construct(const struct Step* step, MPI_Comm comm, struct Slot* own) {
  MPI_Comm* made = &own->comm;
  CALL(MPI_Comm_dup, comm, made);
  CALL(MPI_Comm_dup_with_info, comm, MPI_INFO_NULL, made);
  CALL(MPI_Comm_idup, comm, made, &own->request);
  CALL_SINCE_4(MPI_Comm_idup_with_info, comm, MPI_INFO_NULL, made, &own->request);
  CALL(MPI_Comm_split, comm, step->color < 0 ? MPI_UNDEFINED : step->color, step->key, made);
  CALL(MPI_Comm_split_type, comm, MPI_COMM_TYPE_SHARED, step->key, MPI_INFO_NULL, made);
  CALL(MPI_Intercomm_create, comm, 0, MPI_COMM_WORLD, step->peer, step->tag, made);
  CALL(MPI_Intercomm_merge, comm, step->key, made);
  return from_group(step, comm, made) || topology(step, comm, made);
}

bool communicator(const struct Step* step, struct Slot* on, struct Slot* own) {
  CALL(MPI_Comm_free, &on->comm);
  CALL(MPI_Comm_disconnect, &on->comm);
  if (!construct(step, on->comm, own)) return false;
  if (step->place.size == 0) return true;
  int size, rank;
  MPI_Comm_size(own->comm, &size);
  MPI_Comm_rank(own->comm, &rank);
  if (size != step->place.at[0] || rank != step->place.at[1]) fail("wrong value of a communicator's size or rank");
  return true;
}
