"""Collectives on intra- and intercommunicators and on topologies, with the data that each rank must receive."""

import functools
import operator
from collections.abc import Iterable, Sequence

from choices import Choices, with_large_counts
from script import PROC_NULL, ROOT, Activity, Block, Value

from .communicators import Builder, Communicator
from .requests import operation, rounds_of

FROM_ROOT = ["Bcast", "Scatter", "Scatterv"]
TO_ROOT = ["Gather", "Gatherv", "Reduce"]
ONLY_INTRA = ["Scan", "Exscan", "Reduce_scatter", "Reduce_scatter_block"]
AMONG_ALL = ["Barrier", "Allgather", "Allgatherv", "Alltoall", "Alltoallv", "Alltoallw", "Allreduce"]
NEIGHBORHOOD = [f"Neighbor_{name}" for name in ("allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw")]


def forms_of(name: str) -> list[str]:
    forms = [f"MPI_{name}", f"MPI_I{name.lower()}", f"MPI_{name}_init"]
    return forms if name == "Barrier" else with_large_counts(forms)


NAME_OF = {call: name for name in FROM_ROOT + TO_ROOT + ONLY_INTRA + AMONG_ALL + NEIGHBORHOOD
           for call in forms_of(name)}
COLLECTIVES = [call for call, name in NAME_OF.items() if name not in NEIGHBORHOOD]
NEIGHBORHOOD_COLLECTIVES = [call for call, name in NAME_OF.items() if name in NEIGHBORHOOD]


class Traffic:
    """Which block each rank sends to each other in one collective."""

    def __init__(self, choices: Choices, name: str, on: Communicator) -> None:
        self.choices, self.name, self.on = choices, name, on
        self.root = choices.random.choice(choices.pair)
        self.count = choices.size(*choices.pair)
        self.sizes_vary = name.endswith(("v", "w")) or name == "Reduce_scatter"
        self.same_for_all = not any(word in name.lower() for word in ("scatter", "alltoall"))
        self.reduces = any(word in name.lower() for word in ("reduce", "scan"))
        self.sizes: dict[tuple[int | None, int | None], int] = {}
        self.keys: dict[tuple[int, int | None], int] = {}

    def block(self, sender: int | None, receiver: int | None) -> Block:
        if self.same_for_all:
            receiver = None
        size = self.count
        if self.sizes_vary:
            fresh = 0 if self.choices.chance(0.15) else self.choices.size(*self.choices.pair)
            size = self.sizes.setdefault((None if self.reduces else sender, receiver), fresh)
        # Nothing comes from MPI_PROC_NULL, and key 0 describes the zeros that the buffer starts with.
        return size, 0 if sender is None else self.keys.setdefault((sender, receiver), self.choices.key())

    def receivers_of(self, rank: int) -> Sequence[int | None]:
        peers = self.on.peers_of(rank)
        if self.name in FROM_ROOT:
            return peers if rank == self.root else []
        if self.name in TO_ROOT:
            return [self.root] if self.root in peers else []
        return self.on.destinations[rank] if self.name in NEIGHBORHOOD else peers

    def senders_to(self, rank: int) -> Sequence[int | None]:
        peers = self.on.peers_of(rank)
        if self.name in FROM_ROOT:
            return [self.root] if self.root in peers and (self.name, rank) != ("Bcast", self.root) else []
        if self.name in TO_ROOT:
            return peers if rank == self.root else []
        if self.name in ("Scan", "Exscan"):
            return peers[:peers.index(rank) + (self.name == "Scan")]
        return self.on.sources[rank] if self.name in NEIGHBORHOOD else peers

    def root_argument(self, rank: int) -> int:
        if self.root in self.on.peers_of(rank):
            return self.on.number_of(self.root)
        return ROOT if rank == self.root else PROC_NULL

    def fields_of(self, rank: int) -> dict[str, Value]:
        if self.name == "Barrier":
            return {}
        data = [self.block(rank, receiver) for receiver in self.receivers_of(rank)]
        if self.same_for_all:
            data = [self.block(rank, None)] if data or self.name in NEIGHBORHOOD else []
        expect = [self.block(sender, rank) for sender in self.senders_to(rank)]
        return {"peer": self.root_argument(rank) if self.name in FROM_ROOT + TO_ROOT else 0,
                "count": 0 if self.sizes_vary else self.count, "data": data,
                "expect": [(expect[0][0], xor(key for _, key in expect))] if self.reduces and expect else expect}


def xor(keys: Iterable[int]) -> int:
    return functools.reduce(operator.xor, keys)


def call_on(choices: Choices, activity: Activity, call: str, on: Communicator) -> Activity:
    traffic, slot, times = Traffic(choices, NAME_OF[call], on), choices.number(), choices.random.randint(1, 2)
    if not choices.library.restarts_collectives:
        times = 1
    activity.body = rounds_of(choices, {
        rank: operation(choices, call, slot, times, on=on.slot, **traffic.fields_of(rank)) for rank in on.members})
    return activity


def collective(choices: Choices) -> Activity:
    activity, call = Activity(), choices.call(COLLECTIVES)
    builder = Builder(choices, activity)
    on = builder.parent() if NAME_OF[call] in ONLY_INTRA else builder.parent_or_inter()
    return call_on(choices, activity, call, on)


def neighborhood_collective(choices: Choices) -> Activity:
    activity = Activity()
    return call_on(choices, activity, choices.call(NEIGHBORHOOD_COLLECTIVES), Builder(choices, activity).topology())
