/* Runs this rank's lines of the script that the argument names, and aborts if wrong data arrives. */
#include "step.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct Slot slots[kSlots];
static int world_rank, line_number;

void fail(const char* why) {
  fprintf(stderr, "interpreter: %s on rank %d, at line %d of the script\n", why, world_rank, line_number);
  MPI_Abort(MPI_COMM_WORLD, 9);
  abort();
}

bool succeeded(int error) {
  if (error != MPI_SUCCESS) fail("a call returned an error");
  return true;
}

/* The script's negative ranks are those of script.py. */
int rank_or_constant(int rank) {
  const int constants[] = {MPI_ANY_SOURCE, MPI_PROC_NULL, MPI_ROOT};
  return rank < 0 ? constants[-rank - 1] : rank;
}

/* Frees `whole`. */
MPI_Group group_of(MPI_Group whole, const struct List* ranks) {
  MPI_Group group;
  MPI_Group_incl(whole, ranks->size, ranks->at, &group);
  MPI_Group_free(&whole);
  return group;
}

/* Clears the buffer too, so that a persistent request must fill it again. */
static void verify(struct Slot* slot) {
  compare(slot->receive, &slot->expect);
  memset(slot->receive, 0, total_bytes(&slot->expect));
}

static void carry_out(const struct Step* step) {
  struct Slot temporary = {0}, *own = step->slot != 0 ? &slots[step->slot] : &temporary, *on = &slots[step->on];
  own->send = malloc(total_bytes(&step->data) + step->count + 1);
  own->receive = calloc(total_bytes(&step->expect) + step->count + 1, 1);
  own->expect = step->expect;
  fill(own->send, &step->data);

  if (!point_to_point(step, on, own) && !completion(step, on, own) && !collective(step, on, own) &&
      !communicator(step, on, own) && !one_sided(step, on, own) && !file_access(step, on, own))
    fail("the call is unknown");

  for (int i = 0; i < step->verify.size; ++i) verify(&slots[step->verify.at[i]]);
  if (own != &temporary) return;
  verify(own);
  free(own->send);
  free(own->receive);
  free(own->layouts);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  slots[0].comm = MPI_COMM_WORLD;
  FILE* script = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (script == NULL) fail("the script cannot be read");

  /* On a real library, a job counts as hung once this file stops changing. */
  const int progress = open("progress", O_WRONLY);
  char line[1024];
  struct Step step;
  for (line_number = 1; fgets(line, sizeof line, script) != NULL; ++line_number) {
    if (!parse_step(line, world_rank, &step)) continue;
    if (progress >= 0 && pwrite(progress, &line_number, sizeof(int), world_rank * sizeof(int)) < 0)
      fail("the progress cannot be written");
    carry_out(&step);
  }
  fclose(script);
  return MPI_Finalize();
}
