"""Lays a draft out as a C file."""

from draft import Draft, Lines, block

PRELUDE = """\
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static MPI_Comm world;
static int rank, size, left, right, step, steps;
static double in[64], out[64], exposed[8];

/* Given a second argument, each rank keeps its step in that file: from 1 in the loop, and 0 outside it. */
static int progress = -1;
static void record(int value) {
  if (progress >= 0 && pwrite(progress, &value, sizeof value, rank * sizeof value) < 0) abort();
}

static int noise(unsigned value) { return value * value * 2654435761u >> 20; }

static void add(void *from, void *to, int *count, MPI_Datatype *type) { *(double *)to += *(double *)from; }
"""

START = ["MPI_Init(&argc, &argv);", "world = MPI_COMM_WORLD;", "MPI_Comm_rank(world, &rank);",
         "MPI_Comm_size(world, &size);", "left = (rank + size - 1) % size;", "right = (rank + 1) % size;",
         "steps = atoi(argv[1]);", "if (argc > 2) progress = open(argv[2], O_WRONLY);"]

CLEAN_UPS = {"last": 5, "before the other ending": 2, "in a callback on MPI_COMM_SELF": 2, "in atexit": 1}


def phase(draft: Draft, name: str, parts: list[Lines]) -> Lines:
    lines = [line for part in parts for line in part]
    return draft.function(name, lines) if lines and draft.maybe(0.5) else lines


def source_of(draft: Draft) -> str:
    draft.chance.shuffle(draft.loop)
    set_up = phase(draft, "initialise", draft.set_up)
    first = draft.first_step
    loop = block(f"for (step = {first}; step < steps + {first}; step++)",
                 [f"record(step + {1 - first});", *phase(draft, "advance", draft.loop)])
    ending = phase(draft, "conclude", draft.ending)
    clean_up = phase(draft, "clean_up", draft.clean_up[::-1])
    finalize = ["MPI_Finalize();"]

    way = draft.pick(CLEAN_UPS) if clean_up else None
    if way == "last":
        ending += clean_up
    elif way == "before the other ending":
        ending = clean_up + ending
    elif way == "in atexit":
        draft.definitions += block("static void on_exit_of_program(void)", clean_up + finalize)
        set_up, finalize = ["atexit(on_exit_of_program);", *set_up], []
    elif way:
        draft.definitions += block("static int on_finalize(MPI_Comm self, int key, void *value, void *state)",
                                   [*clean_up, "return MPI_SUCCESS;"])
        set_up = ["int hook;", "MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &hook, NULL);",
                  "MPI_Comm_set_attr(MPI_COMM_SELF, hook, NULL);", *set_up]
    if way:
        draft.note(f"clean-up {way}")

    main = block("int main(int argc, char **argv)",
                 [*START, *set_up, *phase(draft, "evolve", [loop]), "record(0);", *ending, *finalize, "return 0;"])
    return "\n".join([*(f"// {habit}" for habit in draft.habits), PRELUDE, *draft.definitions, "", *main, ""])
