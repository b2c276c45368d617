"""Constructs communicators: for their own sake, and for the other activities to work on."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from choices import Choices
from script import Activity, Round, Value, step

from .requests import operation, rounds_of

Neighbors = dict[int, list[int | None]]
"""By world rank, in the topology's order. None is MPI_PROC_NULL."""


@dataclass
class Communicator:
    """`groups` has world ranks: one list, the two sides of an intercommunicator, or the several results of a split."""

    slot: int
    groups: list[list[int]]
    is_inter: bool = False
    sources: Neighbors = field(default_factory=dict)
    destinations: Neighbors = field(default_factory=dict)

    @property
    def members(self) -> list[int]:
        return [rank for group in self.groups for rank in group]

    def group_of(self, rank: int) -> list[int]:
        return next(group for group in self.groups if rank in group)

    def peers_of(self, rank: int) -> list[int]:
        return next(group for group in self.groups if (rank in group) != self.is_inter)

    def number_of(self, rank: int) -> int:
        return self.group_of(rank).index(rank)


class Builder:
    """Adds each constructor to an activity's setup, and its MPI_Comm_free to the teardown."""

    def __init__(self, choices: Choices, activity: Activity) -> None:
        self.choices = choices
        self.activity = activity
        self.world = Communicator(0, [list(range(choices.ranks))])

    def construct(self, call: str, parent: Communicator, made: Communicator,
                  fields: Callable[[int], dict[str, Value]] = lambda rank: {},
                  callers: Iterable[int] | None = None) -> Communicator:
        def place(rank: int) -> list[int]:
            return [len(made.group_of(rank)), made.number_of(rank)] if rank in made.members else []

        if "idup" in call:
            self.activity.setup += rounds_of(self.choices, {
                rank: operation(self.choices, call, made.slot, on=parent.slot) for rank in parent.members})
        else:
            self.activity.setup.append({
                rank: [step(call, on=parent.slot, slot=made.slot, **fields(rank), place=place(rank))]
                for rank in callers or parent.members})
        self.activity.teardown.insert(0, on_all(made, "MPI_Comm_free"))
        return made

    def new(self, groups: list[list[int]], is_inter: bool = False) -> Communicator:
        return Communicator(self.choices.number(), groups, is_inter)

    def parent(self) -> Communicator:
        """An intracommunicator with the pair in it, on which this activity alone has collectives."""
        if self.choices.world_is_taken or self.choices.chance(0.5):
            return self.split(self.world, [self.choices.members()])
        return self.world

    def parent_or_inter(self) -> Communicator:
        return self.inter() if self.choices.chance(0.3) else self.parent()

    def split(self, parent: Communicator, groups: list[list[int]]) -> Communicator:
        made = self.new(groups)
        return self.construct("MPI_Comm_split", parent, made, lambda rank: (
            {"color": groups.index(made.group_of(rank)), "key": made.number_of(rank)} if rank in made.members
            else {"color": -1}))

    def some_of(self, parent: Communicator) -> list[int]:
        return self.choices.random.sample(parent.members, self.choices.random.randint(2, len(parent.members)))

    def any_split(self) -> Communicator:
        parent = self.parent()
        ranks = self.some_of(parent)
        return self.split(parent, self.choices.random.choice([[ranks], [ranks[:1], ranks[1:]]]))

    def duplicate(self, call: str) -> Communicator:
        parent = self.parent_or_inter()
        return self.construct(call, parent, self.new(parent.groups, parent.is_inter))

    def from_group(self, call: str) -> Communicator:
        parent = self.parent()
        made = self.new([self.some_of(parent)])
        fields: dict[str, Value] = {"list": [parent.number_of(rank) for rank in made.members], "tag": made.slot}
        return self.construct(call, parent, made, lambda rank: fields, made.members if "group" in call else None)

    def by_node(self) -> Communicator:
        parent = self.parent()
        nodes = itertools.groupby(sorted(parent.members, key=self.choices.node_of), self.choices.node_of)
        return self.construct("MPI_Comm_split_type", parent, self.new([list(ranks) for _, ranks in nodes]))

    def inter(self) -> Communicator:
        """The ranks of the pair are on different sides."""
        first, second = self.choices.pair
        members = self.choices.members()
        left = [rank for rank in members if rank == first or (rank != second and self.choices.chance(0.5))]
        sides = [left, [rank for rank in members if rank not in left]]
        halves, made = self.split(self.world, sides), self.new(sides, is_inter=True)
        return self.construct("MPI_Intercomm_create", halves, made,
                              lambda rank: {"peer": made.peers_of(rank)[0], "tag": made.slot})

    def merged(self) -> Communicator:
        inter = self.inter()
        return self.construct("MPI_Intercomm_merge", inter, self.new([inter.members]),
                              lambda rank: {"key": inter.groups.index(inter.group_of(rank))})

    def grid(self, shape: tuple[int, int] | None = None, parent: Communicator | None = None) -> Communicator:
        parent = parent or self.parent()
        rows, columns = shape or self.shape_for(parent)
        periods = [self.choices.random.randint(0, 1) if length > 1 else 0 for length in (rows, columns)]
        made = self.new([parent.members[:rows * columns]])

        def at(row: int, column: int) -> int | None:
            inside = (periods[0] or 0 <= row < rows) and (periods[1] or 0 <= column < columns)
            return made.members[row % rows * columns + column % columns] if inside else None

        for number, rank in enumerate(made.members):
            row, column = divmod(number, columns)
            made.sources[rank] = [at(row - 1, column), at(row + 1, column), at(row, column - 1), at(row, column + 1)]
        made.destinations = made.sources
        return self.construct("MPI_Cart_create", parent, made,
                              lambda rank: {"list": [rows, columns], "second": periods})

    def shape_for(self, parent: Communicator) -> tuple[int, int]:
        size = len(parent.members)
        return self.choices.random.choice([(1, size), (size, 1), (2, size // 2)])

    def grid_rows(self) -> Communicator:
        parent = self.parent()
        rows, columns = self.shape_for(parent)
        grid = self.grid((rows, columns), parent)
        made = self.new([grid.members[row * columns:(row + 1) * columns] for row in range(rows)])
        return self.construct("MPI_Cart_sub", grid, made, lambda rank: {"list": [0, 1]})

    def graph(self, call: str) -> Communicator:
        parent = self.parent()
        made = self.new(parent.groups)
        edges = self.edges_for(call, made.members)
        for rank in made.members:
            made.sources[rank] = [source for source, destination in edges if destination == rank]
            made.destinations[rank] = [destination for source, destination in edges if source == rank]

        def numbers(ranks: Iterable[int | None]) -> list[int]:
            return [made.number_of(rank) for rank in ranks if rank is not None]

        if call == "MPI_Graph_create":
            lists = [numbers(made.destinations[rank]) for rank in made.members]
            return self.construct(call, parent, made, lambda rank: {
                "list": list(itertools.accumulate(map(len, lists))), "second": sum(lists, [])})
        return self.construct(call, parent, made, lambda rank: {
            "source": made.number_of(rank), "list": numbers(made.sources[rank]),
            "second": numbers(made.destinations[rank])})

    def edges_for(self, call: str, ranks: list[int]) -> list[tuple[int, int]]:
        if call == "MPI_Dist_graph_create":  # The library picks the order of neighbors, so each rank gets only one.
            return list(itertools.pairwise(ranks + ranks[:self.choices.random.randint(0, 1)]))
        edges = {edge for edge in itertools.permutations(ranks, 2) if self.choices.chance(0.3)} | {self.choices.pair}
        if call == "MPI_Graph_create":  # Neighborhood collectives need it to be symmetric.
            edges |= {(destination, source) for source, destination in edges}
        return sorted(edges)

    def topology(self) -> Communicator:
        return self.grid() if self.choices.chance(0.35) else self.graph(self.choices.call(GRAPHS))


def on_all(communicator: Communicator, call: str) -> Round:
    return {rank: [step(call, on=communicator.slot)] for rank in communicator.members}


GRAPHS = ["MPI_Graph_create", "MPI_Dist_graph_create", "MPI_Dist_graph_create_adjacent"]
DUPLICATES = ["MPI_Comm_dup", "MPI_Comm_dup_with_info", "MPI_Comm_idup", "MPI_Comm_idup_with_info"]
CONSTRUCTORS: dict[str, Callable[[Builder, str], Communicator]] = {
    **dict.fromkeys(DUPLICATES, Builder.duplicate),
    **dict.fromkeys(["MPI_Comm_create", "MPI_Comm_create_group", "MPI_Comm_create_from_group"], Builder.from_group),
    **dict.fromkeys(GRAPHS, Builder.graph),
    "MPI_Comm_split": lambda builder, _: builder.any_split(),
    "MPI_Comm_split_type": lambda builder, _: builder.by_node(),
    "MPI_Intercomm_create": lambda builder, _: builder.inter(),
    "MPI_Intercomm_merge": lambda builder, _: builder.merged(),
    "MPI_Cart_create": lambda builder, _: builder.grid(),
    "MPI_Cart_sub": lambda builder, _: builder.grid_rows(),
}


def construction(choices: Choices) -> Activity:
    """Makes a communicator, uses it and frees it."""
    activity = Activity()
    call = choices.call(list(CONSTRUCTORS))
    made = CONSTRUCTORS[call](Builder(choices, activity), call)
    start = next(index for index, each in enumerate(activity.setup)
                 if any(one.fields.get("slot") == made.slot for steps in each.values() for one in steps))
    free = choices.call(["MPI_Comm_free", "MPI_Comm_disconnect"])
    return Activity(activity.setup[:start], [*activity.setup[start:], on_all(made, "MPI_Barrier"), on_all(made, free)],
                    activity.teardown[1:])
