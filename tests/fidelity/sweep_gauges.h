/* How many context ids, requests, descriptors and mappings a rank holds, up to a constant each. */
#pragma once

#include "progress.h"

#include <dirent.h>
#include <string.h>

enum { kContextIds, kRequests, kDescriptors, kMappings, kGauges };
enum { kSpareIds = 16, kKnownRequests = 32, kLedgerTag = 32123 };

static long count_descriptors(void) {
  long count = 0;
  DIR* folder = opendir("/proc/self/fd");
  while (readdir(folder) != NULL) ++count;
  closedir(folder);
  return count;
}

static long count_mappings(void) {
  static char text[1 << 16];
  long count = 0;
  const int file = open("/proc/self/maps", O_RDONLY);
  for (long bytes; (bytes = read(file, text, sizeof text)) > 0;)
    for (long i = 0; i < bytes; ++i) count += text[i] == '\n';
  close(file);
  return count;
}

#ifdef OPEN_MPI
/* Open MPI gives out the lowest free id, which is also the Fortran handle. */
static void prepare_gauges(void) {}

static long count_context_ids(void) {
  MPI_Comm made[kSpareIds];
  for (int i = 0; i < kSpareIds; ++i) MPI_Comm_dup(MPI_COMM_SELF, &made[i]);
  const long highest = MPI_Comm_c2f(made[kSpareIds - 1]);
  for (int i = 0; i < kSpareIds; ++i) MPI_Comm_free(&made[i]);
  return highest;
}
#else
/* MPICH's handles do not show the id. With all but a few ids taken, those that are left are quickly counted. */
static void prepare_gauges(void) {
  static MPI_Comm made[1 << 16];
  int count = 0;
  while (count < 1 << 16 && MPI_Comm_dup(MPI_COMM_SELF, &made[count]) == MPI_SUCCESS) ++count;
  for (int i = 0; i < kSpareIds; ++i) MPI_Comm_free(&made[--count]);
}

static long count_context_ids(void) {
  MPI_Comm made[kSpareIds];
  int count = 0;
  while (count < kSpareIds && MPI_Comm_dup(MPI_COMM_SELF, &made[count]) == MPI_SUCCESS) ++count;
  for (int i = count; i-- > 0;) MPI_Comm_free(&made[i]);
  return -count;
}
#endif

/* The last request to be freed is the first to be given out. So those that were free at the first reading and do not
   come up again are held. A release does not show, and of Open MPI's lists only that of receives does. */
static long count_requests(int is_first) {
  static MPI_Request known[kKnownRequests];
  MPI_Request made[2 * kKnownRequests];
  long missing = kKnownRequests;
  for (int i = 0; i < 2 * kKnownRequests; ++i) MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &made[i]);
  if (is_first) memcpy(known, made, sizeof known);
  for (int i = 2 * kKnownRequests; i-- > 0;) {
    for (int j = 0; j < kKnownRequests; ++j) missing -= made[i] == known[j];
    MPI_Request_free(&made[i]);
  }
  return missing;
}

static void read_real_gauges(long* gauges, int is_first) {
  if (!is_first) gauges[kRequests] = count_requests(0);
  gauges[kContextIds] = count_context_ids();
  gauges[kDescriptors] = count_descriptors();
  gauges[kMappings] = count_mappings();
  if (is_first) gauges[kRequests] = count_requests(1);
}

/* At this probe, the plug-in sweep_ledger.cpp writes down what the profile's models have charged. */
static void read_simulated_gauges(long* gauges) {
  int found;
  MPI_Iprobe(0, kLedgerTag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  FILE* file = fopen("ledger", "r");
  for (int i = 0; i < kGauges; ++i)
    if (file == NULL || fscanf(file, "%ld", &gauges[i]) != 1) give_up("the ledger cannot be read");
  fclose(file);
}
