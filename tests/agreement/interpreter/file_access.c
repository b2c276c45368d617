/* Files. Each is named after its slot, in the working directory. */
#include "step.h"

#include <stdio.h>

#define SPLIT(name, ...)                                                                                               \
  CALL_BOTH(name##_begin, file, __VA_ARGS__);                                                                          \
  CALL(name##_end, file, begun, MPI_STATUS_IGNORE)

#define ACCESSES(verb, ...)                                                                                            \
  CALL_BOTH(MPI_File_##verb, file, __VA_ARGS__, MPI_STATUS_IGNORE);                                                    \
  CALL_BOTH(MPI_File_##verb##_all, file, __VA_ARGS__, MPI_STATUS_IGNORE);                                              \
  CALL_BOTH(MPI_File_##verb##_shared, file, __VA_ARGS__, MPI_STATUS_IGNORE);                                           \
  CALL_BOTH(MPI_File_##verb##_ordered, file, __VA_ARGS__, MPI_STATUS_IGNORE);                                          \
  CALL_BOTH(MPI_File_##verb##_at, file, step->offset, __VA_ARGS__, MPI_STATUS_IGNORE);                                 \
  CALL_BOTH(MPI_File_##verb##_at_all, file, step->offset, __VA_ARGS__, MPI_STATUS_IGNORE);                             \
  CALL_BOTH(MPI_File_i##verb, file, __VA_ARGS__, &own->request);                                                       \
  CALL_BOTH(MPI_File_i##verb##_all, file, __VA_ARGS__, &own->request);                                                 \
  CALL_BOTH(MPI_File_i##verb##_shared, file, __VA_ARGS__, &own->request);                                              \
  CALL_BOTH(MPI_File_i##verb##_at, file, step->offset, __VA_ARGS__, &own->request);                                    \
  CALL_BOTH(MPI_File_i##verb##_at_all, file, step->offset, __VA_ARGS__, &own->request);                                \
  SPLIT(MPI_File_##verb##_all, __VA_ARGS__);                                                                           \
  SPLIT(MPI_File_##verb##_ordered, __VA_ARGS__);                                                                       \
  SPLIT(MPI_File_##verb##_at_all, step->offset, __VA_ARGS__)

/* The _end of a split collective has the slot of its _begin in `source`. */
static bool read_file(const struct Step* step, MPI_File file, struct Slot* own) {
  void* begun = slots[step->source].receive;
  ACCESSES(read, RECEIVED);
  return false;
}

static bool write_file(const struct Step* step, MPI_File file, struct Slot* own) {
  const void* begun = slots[step->source].send;
  ACCESSES(write, SENT);
  return false;
}

static bool configure(const struct Step* step, MPI_File file) {
  CALL(MPI_File_set_size, file, step->count);
  CALL(MPI_File_preallocate, file, step->count);
  CALL(MPI_File_set_view, file, step->count, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  CALL(MPI_File_set_atomicity, file, 1);
  CALL(MPI_File_sync, file);
  CALL(MPI_File_seek, file, step->offset, MPI_SEEK_SET);
  CALL(MPI_File_seek_shared, file, step->offset, MPI_SEEK_SET);
  if (!IS(MPI_File_set_info)) return false;
  MPI_Info info;
  MPI_Info_create(&info);
  succeeded(MPI_File_set_info(file, info));
  return succeeded(MPI_Info_free(&info));
}

bool file_access(const struct Step* step, struct Slot* on, struct Slot* own) {
  char name[32];
  snprintf(name, sizeof name, "%d.data", step->slot);
  CALL(MPI_File_open, on->comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &own->file);
  CALL(MPI_File_close, &on->file);
  return read_file(step, on->file, own) || write_file(step, on->file, own) || configure(step, on->file);
}
