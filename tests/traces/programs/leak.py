from mpi4py import MPI


def step(number: int) -> None:
    comm = MPI.COMM_WORLD.Dup()  # leaks
    comm.bcast(number)


for i in range(40):
    step(i)
