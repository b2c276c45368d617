/* LD_PRELOAD reaches launchers and shells too, so this library does nothing until a process calls MPI.
 * By then the MPI library is loaded, even if Python has loaded it late and locally. */
#include "preload.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct HeadroomLink headroom_link = {.entries = headroom_entries};

struct Search {
  int skip;
  char name[PATH_MAX];
};

static int name_object(struct dl_phdr_info* object, size_t size, void* data) {
  (void)size;
  struct Search* search = data;
  if (search->skip-- > 0) return 0;
  snprintf(search->name, sizeof search->name, "%s", object->dlpi_name);
  return 1;
}

/* The recorder's references to the library resolve only once that is global. */
static void* find_library(const char* symbol) {
  for (int i = 0;; ++i) {
    struct Search search = {i, ""};
    if (dl_iterate_phdr(name_object, &search) == 0) return NULL;
    void* object = dlopen(search.name[0] != '\0' ? search.name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    void* function = object != NULL ? dlsym(object, symbol) : NULL;
    if (object != NULL) dlclose(object);
    Dl_info place;
    if (function == NULL || dladdr(function, &place) == 0) continue;
    headroom_link.library_file = place.dli_fname;
    return dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  }
}

static const char* interface_of(void* library) {
  /* The drafts of the standard's ABI, with the number 0, had other constants. */
  if (strstr(headroom_link.library_file, "mpi_abi.") != NULL)
    return strstr(headroom_link.library_file, "mpi_abi.so.0") == NULL ? "standard" : NULL;
  if (dlsym(library, "ompi_mpi_comm_world") != NULL) return "openmpi";
  return dlsym(library, "MPIR_Dup_fn") != NULL || dlsym(library, "MPIR_Err_create_code") != NULL ? "mpich" : NULL;
}

static void load_recorder(const char* interface) {
  Dl_info self;
  dladdr(&headroom_link, &self);
  const char* slash = strrchr(self.dli_fname, '/');
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*slibheadroom-record-%s.so", slash != NULL ? (int)(slash + 1 - self.dli_fname) : 0,
           self.dli_fname, interface);
  void* recorder = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  void (*attach)(struct HeadroomLink*) = recorder != NULL ? dlsym(recorder, "headroom_attach") : NULL;
  if (attach != NULL)
    attach(&headroom_link);
  else
    fprintf(stderr, "headroom: not recording, as the recorder cannot be loaded: %s\n", dlerror());
}

static void start(void) {
  void* library = find_library("PMPI_Comm_rank");
  /* A serial program may bring stubs in place of MPI, without the P. */
  const int has_stubs = library == NULL;
  if (has_stubs) library = find_library("MPI_Comm_rank");
  if (library == NULL) return;
  for (struct HeadroomEntry* entry = headroom_entries; entry->name != NULL; ++entry)
    entry->library = dlsym(library, entry->name + has_stubs);
  headroom_hide_absent();
  const char* interface = interface_of(library);
  if (interface != NULL)
    load_recorder(interface);
  else
    fprintf(stderr, "headroom: not recording, as %s has the interface of neither MPICH, Open MPI nor the standard\n",
            headroom_link.library_file);
  dlerror();
}

const struct HeadroomEntry* headroom_entry(int index) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  const struct HeadroomEntry* entry = &headroom_entries[index];
  if (entry->library != NULL) return entry;
  fprintf(stderr, "headroom: the program calls %s, which no shared library of this process has\n", entry->name + 1);
  abort();
}
