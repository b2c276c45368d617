"""A part of a program uses one resource, under a limit of its own."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from laws import Law, draw_law


@dataclass(frozen=True)
class Library:
    """What the arithmetic needs of a profile."""

    name: str
    reserved_ids: int
    tag_bound: int
    local_eager: int
    remote_eager: int
    """The largest payloads, in bytes."""
    reserved_descriptors: int | None = None
    """If each peer on another node takes a socket."""
    early_messages_take_requests: bool = False
    network_bytes: int = 0
    """For each rank of a job on several nodes."""


MPICH_5 = Library("mpich-5.0.2", 2, 2**29 - 1, 8112, 3177811, early_messages_take_requests=True)
MPICH_4 = Library("mpich-4.0.2", 2, 2**28 - 1, 8255, 20552)
MPICH_3 = Library("mpich-3.2.1", 3, 2**28 - 1, 65424, 131040, 16, early_messages_take_requests=True)
OPEN_MPI = Library("openmpi-5.0.11", 3, 2**31 - 1, 4016, 65456, 16)
CRAY_EX = Library("cray-ex", 2, 2**28 - 1, 8192, 16384, early_messages_take_requests=True, network_bytes=36 << 20)


@dataclass(frozen=True)
class Order:
    """What a part is to be like."""

    rng: random.Random
    library: Library
    target: int
    ranks_per_node: int
    family: str
    """Of the law that matters most."""
    load: float
    """Its use on the target's ranks, over the limit."""

    def law(self, amount: float, family: str | None = None) -> Law:
        return draw_law(self.rng, family or self.family, amount, self.target)


@dataclass(frozen=True)
class Part:
    about: str
    code: list[str]
    load: Callable[[int], float]
    """The use on so many ranks, over the limit. Above 1 it fails."""
    options: list[str] = field(default_factory=list)


def setting(key: str, value: int) -> list[str]:
    return ["--set", f"{key}={value}"]


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{".lstrip(), *indented(lines), "}"]
