"""A program as the generator builds it, and its text for the interpreter (interpreter/step.h has the fields)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

ANY_SOURCE, PROC_NULL, ROOT = -1, -2, -3

Block = tuple[int, int]
"""A number of bytes, and the key that their values follow from."""

Value = int | Sequence[int] | Sequence[Block]


@dataclass(frozen=True)
class Step:
    call: str
    fields: Mapping[str, Value]

    def text(self) -> str:
        return " ".join([self.call, *(f"{name}={spelled(value)}" for name, value in self.fields.items() if value)])


def step(call: str, **fields: Value) -> Step:
    return Step(call, fields)


def spelled(value: Value) -> str:
    if isinstance(value, int):
        return str(int(value))
    return ",".join(str(item) if isinstance(item, int) else f"{item[0]}:{item[1]}" for item in value)


Round = dict[int, list[Step]]
"""Steps by world rank. Once the earlier rounds are over, they end on any library, even one that buffers nothing."""


@dataclass
class Activity:
    """One use of MPI that is correct alone, such as a message, a collective or an epoch."""

    setup: list[Round] = field(default_factory=list)
    body: list[Round] = field(default_factory=list)
    teardown: list[Round] = field(default_factory=list)


@dataclass(frozen=True)
class Episode:
    """Two activities, some of whose rounds cross: the `early` ranks take those of `second` first, the others last."""

    title: str
    first: Activity
    first_crossed: range
    second: Activity
    second_crossed: range
    early: frozenset[int]

    def steps_of(self, rank: int) -> list[Step]:
        before, crossed, after = cut(self.first.body, self.first_crossed)
        second_before, second_crossed, second_after = cut(self.second.body, self.second_crossed)
        middle = second_crossed + crossed if rank in self.early else crossed + second_crossed
        rounds = [*self.first.setup, *self.second.setup, *before, *second_before, *middle, *second_after, *after,
                  *self.second.teardown, *self.first.teardown]
        return [one for each in rounds for one in each.get(rank, [])]


def cut(rounds: list[Round], part: range) -> tuple[list[Round], list[Round], list[Round]]:
    return rounds[:part.start], rounds[part.start:part.stop], rounds[part.stop:]


@dataclass(frozen=True)
class Program:
    seed: int
    profile: str
    surveyed: tuple[str, ...]
    """The survey's profiles, or none for all."""
    ranks: int
    ranks_per_node: int
    episodes: tuple[Episode, ...]

    def script(self) -> str:
        lines = []
        for episode in self.episodes:
            lines.append(f"# {episode.title}")
            lines += [f"{rank} {one.text()}" for rank in range(self.ranks) for one in episode.steps_of(rank)]
        return "".join(f"{line}\n" for line in lines)

    def steps(self) -> list[Step]:
        return [one for episode in self.episodes for rank in range(self.ranks) for one in episode.steps_of(rank)]
