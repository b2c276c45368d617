"""Broadcasts more than 2^31 bytes, whose pages are never touched."""

import mmap

from mpi4py import MPI

MPI.COMM_WORLD.Bcast([mmap.mmap(-1, 2_400_000_000), MPI.BYTE])  # overflows
