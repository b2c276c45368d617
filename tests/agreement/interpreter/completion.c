/* Starts, completes and frees the requests in a step's list. Every form is repeated until all of them are complete. */
#include "step.h"

static int query(void* state, MPI_Status* status) {
  (void)state;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int release(void* state) { return (void)state, MPI_SUCCESS; }
static int cancel(void* state, int complete) { return (void)state, (void)complete, MPI_SUCCESS; }

/* How many more requests the call dealt with, or -1 if it is not of this chapter. */
static int call_once(const struct Step* step, MPI_Request* requests, int done) {
  const int size = step->list.size;
  MPI_Request* next = &requests[done];
  MPI_Status statuses[kMostValues];
  int flag, count, indices[kMostValues];
  if (IS(MPI_Start)) return MPI_Start(next), 1;
  if (IS(MPI_Startall)) return MPI_Startall(size, requests), size;
  if (IS(MPI_Wait)) return MPI_Wait(next, statuses), 1;
  if (IS(MPI_Waitall)) return MPI_Waitall(size, requests, statuses), size;
  if (IS(MPI_Waitany)) return MPI_Waitany(size, requests, indices, statuses), 1;
  if (IS(MPI_Waitsome)) return MPI_Waitsome(size, requests, &count, indices, statuses), count;
  if (IS(MPI_Test)) return MPI_Test(next, &flag, statuses), flag != 0;
  if (IS(MPI_Testall)) return MPI_Testall(size, requests, &flag, statuses), flag ? size : 0;
  if (IS(MPI_Testany)) return MPI_Testany(size, requests, indices, &flag, statuses), flag != 0;
  if (IS(MPI_Testsome)) return MPI_Testsome(size, requests, &count, indices, statuses), count;
#if MPI_VERSION >= 4
  if (IS(MPI_Pready)) return MPI_Pready(0, *next), 1;
#endif
#ifdef HEADROOM_MPI_H /* These are of MPI 4.1. Real libraries get the call on one request. */
  if (IS(MPI_Request_get_status_all))
    return MPI_Request_get_status_all(size, requests, &flag, statuses), flag ? size : 0;
  if (IS(MPI_Request_get_status_any)) return MPI_Request_get_status_any(1, next, indices, &flag, statuses), flag != 0;
  if (IS(MPI_Request_get_status_some)) return MPI_Request_get_status_some(1, next, &count, indices, statuses), count;
#endif
  if (strstr(step->call, "_get_status") != NULL) return MPI_Request_get_status(*next, &flag, statuses), flag != 0;
  if (IS(MPI_Request_free)) return MPI_Request_free(next), 1;
  if (IS(MPI_Grequest_complete)) return MPI_Grequest_complete(*next), 1;
  return -1;
}

bool completion(const struct Step* step, struct Slot* on, struct Slot* own) {
  (void)on;
  CALL(MPI_Grequest_start, query, release, cancel, NULL, &own->request);
  MPI_Request requests[kMostValues];
  for (int i = 0; i < step->list.size; ++i) requests[i] = slots[step->list.at[i]].request;
  int done = 0;
  do {
    const int more = call_once(step, requests, done);
    if (more < 0) return false;
    done += more;
  } while (done < step->list.size);
  for (int i = 0; i < step->list.size; ++i) slots[step->list.at[i]].request = requests[i];
  return true;
}
