"""Seeded random programs that are valid MPI and run until something is exhausted. It knows nothing of the models.

Ballast first takes nearly all of one resource, by cheap calls. Random steps follow, which take more than they give
back. A last step takes that resource without end, in case they were not enough.
"""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from programs import SELF, WORLD, Line, Program, Step

RANDOM_STEPS = 260
MESSAGE_BYTES = [0, 8, 200, 2000, 12_000, 100_000]


@dataclass(eq=False)
class Communicator:
    slot: int
    ranks: list[int]
    maker: Step | None = None
    remote: list[int] | None = None
    grid: tuple[int, int] | None = None

    @property
    def everyone(self) -> list[int]:
        return self.ranks + (self.remote or [])


class Generator:
    def __init__(self, seed: int, ranks: int, resource: str, limit: int) -> None:
        self.random = random.Random(seed)
        self.ranks, self.resource, self.limit = ranks, resource, limit
        self.steps: list[Step] = []
        self.open: list[Step] = []  # Those not yet undone.
        self.next_slot = SELF + 1
        self.next_region = 0
        self.world = Communicator(WORLD, list(range(ranks)))
        self.communicators = [self.world, *(Communicator(SELF, [rank]) for rank in range(ranks))]
        self.table: Step | None = None  # The window that the ballast of regions is attached to.

    def program(self) -> Program:
        ballast, last = {"context-ids": (self.take_ids, self.endless_duplicates),
                         "requests": (self.take_requests, self.endless_receives),
                         "collective-segments": (self.take_segments, self.endless_reductions),
                         "window-attach": (self.take_regions, self.endless_regions)}[self.resource]
        ballast()
        moves: dict[Callable[[], object], int] = {
            self.duplicate: 6, self.split: 6, self.create: 6, self.topology: 6, self.subgrid: 2, self.connect: 3,
            self.merge: 2, self.window: 10, self.attach: 4, self.file: 3, self.shared_pointer: 1, self.datatype: 3,
            self.receive: 5, self.send: 5, self.persistent: 2, self.nonblocking_barrier: 2, self.collective: 8,
            self.free: 18, self.free_communicator: 8}
        for move in self.random.choices(list(moves), list(moves.values()), k=RANDOM_STEPS):
            move()
        last()
        return Program(self.ranks, self.resource, self.steps)

    def slots(self, count: int = 1) -> int:
        self.next_slot += count
        return self.next_slot - count

    def add(self, lines: Iterable[Line], *needs: Step | None, undo: str = "", times: int = 1) -> Step:
        step = Step(list(lines), times, [need for need in needs if need])
        self.steps.append(step)
        if undo:
            step.undo = Step([line._replace(call=undo) for line in step.lines], times, [step])
            self.open.append(step)
        return step

    def pick(self, suits: Callable[[Communicator], object] = lambda each: not each.remote) -> Communicator | None:
        """Wide communicators are likelier, as theirs are the calls in which ranks must agree."""
        suitable = [each for each in self.communicators if suits(each)]
        return self.random.choices(suitable, [len(each.everyone) ** 2 for each in suitable])[0] if suitable else None

    def pick_any(self, inter: bool = False) -> Communicator:
        return self.pick(lambda each: inter or not each.remote) or self.world

    def pick_open(self, call: str) -> Step | None:
        suitable = [step for step in self.open if step.call == call]
        return self.random.choice(suitable) if suitable else None

    def subset(self, ranks: list[int]) -> list[int]:
        chosen = self.random.sample(ranks, self.random.randint(1, len(ranks)))
        return [rank for rank in ranks if rank in chosen]

    # Ballast, and the last step

    def take_ids(self) -> None:
        """Each rank is left with other ids free, so some programs end in fragmentation."""
        count = self.limit - 100
        first = self.slots(count)
        self.add([Line(rank, "Comm_dup", first, SELF) for rank in self.world.ranks], times=count).ballast = True
        for rank in self.world.ranks:
            count = self.random.randint(40, 92)
            first = self.slots(count)
            maker = self.add([Line(rank, "Comm_dup", first, SELF)], times=count)
            holes = self.random.sample(range(first + count - 40, first + count), self.random.randint(0, 20))
            if holes:
                self.add([Line(rank, "Comm_free", hole) for hole in holes], maker)

    def endless_duplicates(self) -> Step:
        first = self.slots(self.limit + 1)
        return self.add([Line(rank, "Comm_dup", first) for rank in self.world.ranks], times=self.limit + 1)

    def take_requests(self) -> None:
        count = self.limit - self.random.randint(200, 2000)
        self.add([Line(0, "Irecv", self.slots(count), a=1, b=1)], times=count, undo="Cancel").ballast = True
        self.open.pop()

    def endless_receives(self) -> None:
        self.add([Line(0, "Irecv", self.slots(20_000), a=1, b=1)], times=20_000, undo="Cancel")

    def take_segments(self) -> None:
        count = self.limit - self.random.randint(4, 30)
        self.reduce_on_duplicates(count).ballast = True

    def endless_reductions(self) -> None:
        self.reduce_on_duplicates(self.limit)

    def reduce_on_duplicates(self, count: int) -> Step:
        first = self.slots(count)
        maker = self.add([Line(rank, "Comm_dup", first) for rank in self.world.ranks], times=count)
        return self.add([Line(rank, "Allreduce", first) for rank in self.world.ranks], maker, times=count)

    def take_regions(self) -> None:
        slot = self.slots()
        self.table = self.add([Line(rank, "Win_create_dynamic", slot) for rank in self.world.ranks], undo="Win_free")
        self.open.pop()
        for rank in self.world.ranks:
            self.attach_to(self.table, rank, self.limit - self.random.randint(2, 10)).ballast = True
            self.open.pop()

    def endless_regions(self) -> None:
        assert self.table
        self.attach_to(self.table, 0, self.limit)

    # Communicators

    def construct(self, call: str, on: Communicator, numbers: dict[int, tuple[int, ...]],
                  groups: Iterable[tuple[list[int], list[int] | None]], grid: tuple[int, int] | None = None) -> None:
        """`numbers` has the callers, with their arguments. `groups` has both sides of each new communicator."""
        slot = self.slots()
        step = self.add([Line(rank, call, slot, on.slot, *numbers[rank]) for rank in numbers], on.maker)
        self.adopt(step, [Communicator(slot, ranks, step, remote, grid) for ranks, remote in groups])

    def adopt(self, step: Step, made: list[Communicator]) -> None:
        if made:
            step.undo = Step([Line(rank, "Comm_free", each.slot) for each in made for rank in each.everyone], 1, [step])
            self.communicators += made
            self.open.append(step)

    def duplicate(self) -> None:
        on = self.pick_any(inter=True)
        call = self.random.choice(["Comm_dup", "Comm_dup", "Comm_idup", "Comm_dup_with_info"])
        self.construct(call, on, dict.fromkeys(on.everyone, ()), [(on.ranks, on.remote)], on.grid)

    def split(self) -> None:
        on = self.pick_any(inter=True)
        by_type = not on.remote and self.random.random() < 0.25
        colors = {rank: self.random.choice([-1, 0, 0, 0] if by_type else [-1, 0, 0, 1, 1]) for rank in on.everyone}
        keys = {rank: self.random.randrange(3) for rank in on.everyone}

        def side(ranks: list[int], color: int) -> list[int]:
            return sorted((rank for rank in ranks if colors[rank] == color), key=keys.__getitem__)

        groups = [(side(on.ranks, color), on.remote and side(on.remote, color)) for color in (0, 1)]
        self.construct("Comm_split_type" if by_type else "Comm_split", on,
                       {rank: (colors[rank], keys[rank]) for rank in on.everyone},
                       [(ranks, remote) for ranks, remote in groups if ranks and remote != []])

    def create(self) -> None:
        on = self.pick_any()
        members = self.subset(on.ranks)
        mask = sum(1 << on.ranks.index(rank) for rank in members)
        call, callers = self.random.choice([("Comm_create", on.ranks), ("Comm_create_group", members)])
        self.construct(call, on, dict.fromkeys(callers, (mask, 7)), [(members, None)])

    def topology(self) -> None:
        on = self.pick_any()
        call = self.random.choice(["Cart_create", "Cart_create", "Graph_create", "Dist_graph_create_adjacent",
                                   "Dist_graph_create"])
        size = len(on.ranks)
        if call.startswith("Dist"):
            ring = {rank: ((i - 1) % size, (i + 1) % size, i) for i, rank in enumerate(on.ranks)}
            return self.construct(call, on, ring, [(on.ranks, None)])
        size = self.random.choice([size, self.random.randint(1, size)])
        grid = (2, 2) if size == 4 and call == "Cart_create" else (size, 1)
        self.construct(call, on, dict.fromkeys(on.ranks, (*grid, self.random.randrange(2))), [(on.ranks[:size], None)],
                       grid if call == "Cart_create" else None)

    def subgrid(self) -> None:
        if (on := self.pick(lambda each: each.grid)) and on.grid:
            rows, columns = on.grid
            keeps, groups = self.random.choice([
                ((0, 1), [on.ranks[row * columns:(row + 1) * columns] for row in range(rows)]),
                ((1, 0), [on.ranks[column::columns] for column in range(columns)])])
            self.construct("Cart_sub", on, dict.fromkeys(on.ranks, keeps), [(group, None) for group in groups])

    def connect(self) -> None:
        one = self.pick(lambda each: not each.remote and len(each.ranks) < self.ranks)
        if one and (other := self.pick(lambda each: not each.remote and set(each.ranks).isdisjoint(one.ranks))):
            slot = self.slots()
            lines = [Line(rank, "Intercomm_create", slot, near.slot, far.ranks[0], 9)
                     for near, far in ((one, other), (other, one)) for rank in near.ranks]
            step = self.add(lines, one.maker, other.maker)
            self.adopt(step, [Communicator(slot, one.ranks, step, other.ranks)])

    def merge(self) -> None:
        if on := self.pick(lambda each: each.remote):
            self.construct("Intercomm_merge", on, {rank: (int(rank not in on.ranks),) for rank in on.everyone},
                           [(on.everyone, None)])

    # Windows, files and datatypes

    def together(self, call: str, undo: str) -> None:
        on, slot = self.pick_any(), self.slots()
        self.add([Line(rank, call, slot, on.slot) for rank in on.ranks], on.maker, undo=undo)

    def window(self) -> None:
        kinds = ["Win_create", "Win_allocate", "Win_allocate_shared", "Win_create_dynamic"]
        self.together(self.random.choice(kinds), "Win_free")

    def attach(self) -> None:
        if window := self.table or self.pick_open("MPI_Win_create_dynamic"):
            self.attach_to(window, self.random.choice(window.lines).rank, self.random.randint(1, 4))

    def attach_to(self, window: Step, rank: int, count: int) -> Step:
        self.next_region += count
        line = Line(rank, "Win_attach", self.next_region - count, a=window.lines[0].slot)
        return self.add([line], window, times=count, undo="Win_detach")

    def file(self) -> None:
        self.together("File_open", "File_close")

    def shared_pointer(self) -> None:
        if file := self.pick_open("MPI_File_open"):
            self.add([self.random.choice(file.lines)._replace(call="File_write_shared")], file)

    def datatype(self) -> None:
        part, slot = self.pick_open("MPI_Type_contiguous"), self.slots()
        of = part.lines[0].slot if part else 0
        self.add([Line(rank, "Type_contiguous", slot, a=of) for rank in self.world.ranks], part, undo="Type_free")

    # Requests

    def message(self, call: str, undo: str, times: int = 1) -> tuple[Step, Line]:
        """Gives the step, and the receive that would match it. No two steps have the same tag."""
        on = self.pick_any(inter=True)
        near, far = self.random.choice([(on.ranks, on.remote or on.ranks), (on.remote or on.ranks, on.ranks)])
        rank, peer = self.random.choice(near), self.random.choice(far)
        datatype = self.pick_open("MPI_Type_contiguous") if self.random.random() < 0.3 else None
        size = -datatype.lines[0].slot if datatype else self.random.choice(MESSAGE_BYTES)
        line = Line(rank, call, self.slots(times), on.slot, far.index(peer), 10 + len(self.steps), size)
        step = self.add([line], on.maker, datatype, undo=undo, times=times)
        return step, line._replace(rank=peer, call="Recv", a=near.index(rank))

    def receive(self) -> None:
        self.message("Irecv", "Cancel", self.random.randint(1, 800 if self.resource == "requests" else 2))

    def send(self) -> None:
        """The message is received, but the sender keeps its request."""
        step, receive = self.message(self.random.choice(["Isend", "Isend", "Issend"]),
                                     self.random.choice(["Wait", "Request_free"]))
        step.lines.append(receive)

    def persistent(self) -> None:
        self.message(self.random.choice(["Recv_init", "Send_init"]), "Request_free")

    def nonblocking_barrier(self) -> None:
        self.together("Ibarrier", "Wait")

    def collective(self) -> None:
        on, call = self.pick_any(), self.random.choice(["Barrier", "Allreduce", "Bcast"])
        self.add([Line(rank, call, on.slot) for rank in on.ranks], on.maker)

    # Frees

    def free(self) -> None:
        if self.open:
            self.undo(self.random.choice(self.open))

    def free_communicator(self) -> None:
        """One that something open was made on, which may then keep its id."""
        makers = {each.maker for each in self.communicators}
        if used := [need for step in self.open for need in step.needs if need in makers and step not in makers]:
            self.undo(self.random.choice(used))

    def undo(self, step: Step) -> None:
        assert step.undo
        for region in [each for each in self.open if each.call == "MPI_Win_attach" and step in each.needs]:
            self.undo(region)
        self.open.remove(step)
        self.steps.append(step.undo)
        self.communicators = [each for each in self.communicators if each.maker is not step]
