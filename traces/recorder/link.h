/* Between the preloaded library, which knows no MPI, and the recorder that it loads for the MPI it finds. */
#pragma once

#include <stddef.h> /* NOLINT(modernize-deprecated-headers): C reads this too. */

#define HEADROOM_LARGE_BLOCK (64 << 10)

/* Where the program made a call. */
struct HeadroomCaller {
  const void* address;
  const void* frame;
};

struct HeadroomEntry {
  const char* name; /* "PMPI_Send"; null after the last. */
  void* own;        /* The preloaded library's function. */
  void* library;    /* The MPI library's function. */
  void* wrapper;    /* The recorder's, which takes a HeadroomCaller first. Null if nothing is recorded. */
};

struct HeadroomLink {
  struct HeadroomEntry* entries;
  const char* library_file;
  /* The recorder sets these two. They hear of large blocks only. */
  void (*allocated)(struct HeadroomCaller caller, void* block, size_t bytes);
  void (*freeing)(void* block);
};
