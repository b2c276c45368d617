"""The random choices that an activity is built from: calls, sizes, keys, slots and ranks."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from script import Block

INSPECTIONS = tuple(f"MPI_Request_get_status{suffix}" for suffix in ("", "_all", "_any", "_some"))
POLLS = ("MPI_Test", "MPI_Testall", "MPI_Testany", "MPI_Testsome", *INSPECTIONS, "MPI_Iprobe", "MPI_Improbe",
         "MPI_Win_test")
TIMING_DEPENDENT = (*POLLS, "MPI_Waitany", "MPI_Waitsome")
"""The calls whose result may depend on timing, so that a verdict may say "could differ"."""


def with_large_counts(calls: Iterable[str]) -> list[str]:
    return [call + suffix for call in calls for suffix in ("", "_c")]


def needs_mpi_4(call: str) -> bool:
    persistent_collective = call.endswith("_init") and not call.lower().endswith(("send_init", "recv_init"))
    return persistent_collective or call.endswith("_c") or call.startswith((
        "MPI_Isendrecv", "MPI_Comm_idup_with", "MPI_Psend", "MPI_Comm_create_from", "MPI_Request_get_status_"))


@dataclass(frozen=True)
class Library:
    """What a program may ask of the MPI library that runs it."""

    has_mpi_4: bool = True
    restarts_collectives: bool = True


@dataclass
class Choices:
    random: random.Random
    ranks: int
    ranks_per_node: int
    largest_eager: Mapping[str, int]
    """In bytes, for "self", "local" and "remote"."""
    numbers: Iterator[int]
    """The program's unused slots and tags."""
    library: Library
    excluded: frozenset[str]
    wanted: str = ""
    """The call that the activity must make."""
    pair: tuple[int, int] = (0, 1)
    """Two ranks that must take part."""
    large_share: float = 0.5
    """How often a size is above the eager limit."""
    may_hang: bool = False
    ends_program: bool = False
    world_is_taken: bool = False
    """The other activity may have collectives on MPI_COMM_WORLD, and all ranks must call those in one order."""
    attached: list[int] = field(default_factory=list)
    """The ranks that attach a buffer in this episode. A rank can have only one."""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def allows(self, call: str) -> bool:
        return call not in self.excluded and (self.library.has_mpi_4 or not needs_mpi_4(call))

    def call(self, calls: Sequence[str]) -> str:
        if self.wanted in calls:
            return self.wanted
        return self.random.choice([call for call in calls if self.allows(call)])

    def number(self) -> int:
        return next(self.numbers)

    def node_of(self, rank: int) -> int:
        return rank // self.ranks_per_node

    def members(self) -> list[int]:
        """The pair and some other ranks, in any order."""
        ranks = [rank for rank in range(self.ranks) if rank in self.pair or self.chance(0.7)]
        self.random.shuffle(ranks)
        return ranks

    def size(self, sender: int, receiver: int) -> int:
        route = "local" if self.node_of(sender) == self.node_of(receiver) else "remote"
        edge = self.largest_eager["self" if sender == receiver else route]
        if self.chance(self.large_share):
            return self.random.choice([edge + 1, edge + 1, edge + self.random.randint(2, 200), 2 * edge + 8])
        return min(edge, self.random.choice([edge, edge, self.random.randint(0, edge), 1, 8, 200]))

    def key(self) -> int:
        return self.random.randint(1, (1 << 31) - 1)

    def block(self, sender: int, receiver: int) -> Block:
        return self.size(sender, receiver), self.key()
