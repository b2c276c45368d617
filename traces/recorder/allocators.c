/* Tells the recorder of large blocks. The allocator stays the program's own, whichever that is. */
#include "preload.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

/* dlsym may itself allocate or free, although it is declared a leaf. It copes with getting nothing. */
static void* look_up(void** function, const char* name) {
  static __thread volatile int looking __attribute__((tls_model("initial-exec")));
  if (*function != NULL || looking) return *function;
  looking = 1;
  *function = dlsym(RTLD_NEXT, name);
  looking = 0;
  return *function;
}

#define FIND_NEXT(name)                                                                                                \
  static void* found;                                                                                                  \
  __typeof__(name)* next = look_up(&found, #name)

static void* allocated(struct HeadroomCaller caller, void* block, size_t bytes) {
  if (bytes >= HEADROOM_LARGE_BLOCK && block != NULL && headroom_link.allocated != NULL)
    headroom_link.allocated(caller, block, bytes);
  return block;
}

static void freeing(void* block) {
  if (block != NULL && headroom_link.freeing != NULL && malloc_usable_size(block) >= HEADROOM_LARGE_BLOCK)
    headroom_link.freeing(block);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved. */
HEADROOM_EXPORT void* malloc(size_t bytes) {
  FIND_NEXT(malloc);
  return next != NULL ? allocated(HEADROOM_CALLER, next(bytes), bytes) : NULL;
}

HEADROOM_EXPORT void* calloc(size_t count, size_t size) {
  FIND_NEXT(calloc);
  return next != NULL ? allocated(HEADROOM_CALLER, next(count, size), count * size) : NULL;
}

HEADROOM_EXPORT void* realloc(void* block, size_t bytes) {
  FIND_NEXT(realloc);
  freeing(block);
  return next != NULL ? allocated(HEADROOM_CALLER, next(block, bytes), bytes) : NULL;
}

HEADROOM_EXPORT void* aligned_alloc(size_t alignment, size_t bytes) {
  FIND_NEXT(aligned_alloc);
  return allocated(HEADROOM_CALLER, next(alignment, bytes), bytes);
}

HEADROOM_EXPORT void* memalign(size_t alignment, size_t bytes) {
  FIND_NEXT(memalign);
  return allocated(HEADROOM_CALLER, next(alignment, bytes), bytes);
}

HEADROOM_EXPORT int posix_memalign(void** block, size_t alignment, size_t bytes) {
  FIND_NEXT(posix_memalign);
  const int error = next(block, alignment, bytes);
  if (error == 0) allocated(HEADROOM_CALLER, *block, bytes);
  return error;
}

HEADROOM_EXPORT void free(void* block) {
  FIND_NEXT(free);
  freeing(block);
  if (next != NULL) next(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
