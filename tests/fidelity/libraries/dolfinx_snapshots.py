"""dolfinx_snapshots.py STEPS LEAK: interpolates a decaying field for output in each step.

The mistake is to keep each snapshot in a list, and with it the function space that was made for it.
"""

import gc
import sys

from dolfinx import fem, la, mesh
from mpi4py import MPI


def snapshot_of(field: fem.Function) -> fem.Function:
    space = fem.functionspace(field.function_space.mesh, ("Lagrange", 1))
    snapshot = fem.Function(space)
    snapshot.interpolate(field)
    return snapshot


def main(steps: int, leak: bool) -> None:
    world = MPI.COMM_WORLD
    square = mesh.create_unit_square(world, 6, 6)
    field = fem.Function(fem.functionspace(square, ("Lagrange", 2)))
    field.interpolate(lambda x: x[0] * x[1])
    history: list[fem.Function] = []
    gc.freeze()  # Keeps each step's collection cheap.
    for step in range(1, steps + 1):
        if world.rank == 0:
            print(f"step {step}", flush=True)
        field.x.array[:] *= 0.999
        field.x.scatter_forward()
        snapshot = snapshot_of(field)
        if leak:
            history.append(snapshot)
        gc.collect()  # A space is part of a reference cycle, and holds its communicators until it is collected.
    norm = la.norm(field.x)
    if world.rank == 0:
        print(norm, len(history))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] != "0")
