"""mpi4py_teams.py STEPS LEAK: averages within teams that change in each step. The mistake is to omit Free."""

import sys

from mpi4py import MPI

TEAM_SIZE = 2


def team_average(world: MPI.Intracomm, value: float, step: int, leak: bool) -> float:
    team = world.Split(color=(world.rank + step) % world.size // TEAM_SIZE)
    average = team.allreduce(value) / team.size
    if not leak:
        team.Free()
    return average


def main(steps: int, leak: bool) -> None:
    world = MPI.COMM_WORLD
    value = world.bcast(1.0) + world.rank
    for step in range(1, steps + 1):
        if world.rank == 0:
            print(f"step {step}", flush=True)
        value = (value + team_average(world, value, step, leak)) / 2
    values = world.gather(value)
    if world.rank == 0:
        print(values)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] != "0")
