/* What the C drivers share: their arguments, and saying how far they have come. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct Run {
  int steps;
  bool leak;
  int rank;
  int ranks;
};

static inline void give_up(const char* why) {
  fprintf(stderr, "%s\n", why);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static inline struct Run run_from(int argc, char** argv) {
  if (argc != 3) give_up("arguments: STEPS LEAK");
  struct Run run = {.steps = atoi(argv[1]), .leak = atoi(argv[2]) != 0};
  MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &run.ranks);
  return run;
}

/* Flushed, so that the last line names the step that the job died in. */
static inline void announce(struct Run run, int step) {
  if (run.rank != 0) return;
  printf("step %d\n", step);
  fflush(stdout);
}
