/* How far each rank has come, kept in the file "progress" so that it survives a crash or a hang. */
#pragma once

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct Progress {
  long step;
  long round; /* How often the step has succeeded. */
};

static void give_up(const char* why) {
  fprintf(stderr, "returned: %s\n", why);
  MPI_Abort(MPI_COMM_WORLD, 65);
}

static volatile struct Progress* progress_of(int rank) {
  int file = open("progress", O_RDWR);
  struct Progress* all = mmap(NULL, (rank + 1) * sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (all == MAP_FAILED) give_up("the file \"progress\" cannot be mapped");
  close(file);
  return all + rank;
}

/* Errors of files are returned, not raised. */
static void check(int error) {
  char text[MPI_MAX_ERROR_STRING];
  int length;
  if (error == MPI_SUCCESS) return;
  MPI_Error_string(error, text, &length);
  give_up(text);
}
