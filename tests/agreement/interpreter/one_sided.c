/* Windows, their epochs and their accesses. Two steps are not MPI calls: `expose` and `read_window`. */
#include "step.h"

#define TARGET step->peer, on->window_starts[step->peer] + step->offset, step->count, MPI_BYTE

static bool construct(const struct Step* step, struct Slot* on, struct Slot* own) {
  if (strncmp(step->call, "MPI_Win_create", strlen("MPI_Win_create")) == 0) own->window = own->send;
  CALL_BOTH(MPI_Win_create, own->window, step->count, 1, MPI_INFO_NULL, on->comm, &own->win);
  CALL_BOTH(MPI_Win_allocate, step->count, 1, MPI_INFO_NULL, on->comm, &own->window, &own->win);
  CALL_BOTH(MPI_Win_allocate_shared, step->count, 1, MPI_INFO_NULL, on->comm, &own->window, &own->win);
  CALL(MPI_Win_create_dynamic, MPI_INFO_NULL, on->comm, &own->win);
  CALL(MPI_Win_attach, on->win, on->window, step->count);
  CALL(MPI_Win_free, &on->win);
  return false;
}

/* Fills the window, and tells the members of the communicator in `source` where it starts. */
static bool expose(const struct Step* step, struct Slot* on) {
  int *flavor, found;
  MPI_Aint start = 0;
  fill(on->window, &step->data);
  MPI_Win_get_attr(on->win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
  if (found && *flavor == MPI_WIN_FLAVOR_DYNAMIC) MPI_Get_address(on->window, &start);
  return succeeded(MPI_Allgather(&start, 1, MPI_AINT, on->window_starts, 1, MPI_AINT, slots[step->source].comm));
}

static bool access_window(const struct Step* step, struct Slot* on, struct Slot* own) {
  CALL_BOTH(MPI_Put, SENT, TARGET, on->win);
  CALL_BOTH(MPI_Rput, SENT, TARGET, on->win, &own->request);
  CALL_BOTH(MPI_Get, RECEIVED, TARGET, on->win);
  CALL_BOTH(MPI_Rget, RECEIVED, TARGET, on->win, &own->request);
  CALL_BOTH(MPI_Accumulate, SENT, TARGET, MPI_BXOR, on->win);
  CALL_BOTH(MPI_Raccumulate, SENT, TARGET, MPI_BXOR, on->win, &own->request);
  CALL_BOTH(MPI_Get_accumulate, SENT, RECEIVED, TARGET, MPI_BXOR, on->win);
  CALL_BOTH(MPI_Rget_accumulate, SENT, RECEIVED, TARGET, MPI_BXOR, on->win, &own->request);
  return false;
}

static bool active_target(const struct Step* step, MPI_Win win) {
  CALL(MPI_Win_fence, 0, win);
  CALL(MPI_Win_complete, win);
  CALL(MPI_Win_wait, win);
  if (IS(MPI_Win_test)) {
    for (int ended = 0; !ended;) MPI_Win_test(win, &ended);
    return true;
  }
  if (!IS(MPI_Win_post) && !IS(MPI_Win_start)) return false;
  MPI_Group group;
  MPI_Win_get_group(win, &group);
  group = group_of(group, &step->list);
  IS(MPI_Win_post) ? MPI_Win_post(group, 0, win) : MPI_Win_start(group, 0, win);
  return succeeded(MPI_Group_free(&group));
}

static bool passive_target(const struct Step* step, MPI_Win win) {
  CALL(MPI_Win_lock, step->exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, step->peer, 0, win);
  CALL(MPI_Win_lock_all, 0, win);
  CALL(MPI_Win_unlock, step->peer, win);
  CALL(MPI_Win_unlock_all, win);
  CALL(MPI_Win_flush, step->peer, win);
  CALL(MPI_Win_flush_all, win);
  CALL(MPI_Win_flush_local, step->peer, win);
  CALL(MPI_Win_flush_local_all, win);
  return false;
}

bool one_sided(const struct Step* step, struct Slot* on, struct Slot* own) {
  if (IS(expose)) return expose(step, on);
  if (IS(read_window)) return memcpy(own->receive, on->window, total_bytes(&step->expect)), true;
  if (IS(MPI_Win_set_info)) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Win_set_info(on->win, info);
    return succeeded(MPI_Info_free(&info));
  }
  return construct(step, on, own) || access_window(step, on, own) || active_target(step, on->win) ||
         passive_target(step, on->win);
}
