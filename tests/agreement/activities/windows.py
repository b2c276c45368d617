"""Windows under each kind of synchronization, with the contents that each access and each target must see."""

from choices import Choices, with_large_counts
from script import Activity, Round, Step, Value, step

from .communicators import Builder, on_all
from .messages import signal
from .requests import complete

CONSTRUCTORS = [*with_large_counts(["MPI_Win_create", "MPI_Win_allocate", "MPI_Win_allocate_shared"]),
                "MPI_Win_create_dynamic"]
ACCESSES = with_large_counts(["MPI_Put", "MPI_Get", "MPI_Accumulate", "MPI_Get_accumulate"])
REQUEST_ACCESSES = with_large_counts(["MPI_Rput", "MPI_Rget", "MPI_Raccumulate", "MPI_Rget_accumulate"])
FLUSHES = ["MPI_Win_flush", "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all"]
EXPOSURE_ENDS = ["MPI_Win_wait", "MPI_Win_test"]
ONE_TARGET, ALL_TARGETS = ["MPI_Win_lock", "MPI_Win_unlock"], ["MPI_Win_lock_all", "MPI_Win_unlock_all"]
LOCK_CALLS = ONE_TARGET + ALL_TARGETS + FLUSHES + REQUEST_ACCESSES


class Window:
    """Each member exposes one block for each member, so that accesses in one epoch never overlap."""

    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.activity = Activity()
        builder = Builder(choices, self.activity)
        node = choices.node_of(choices.pair[0])
        shareable = node == choices.node_of(choices.pair[1])
        call = choices.call([each for each in CONSTRUCTORS
                             if shareable or "shared" not in each or each == choices.wanted])
        if "shared" in call:
            on_node = [rank for rank in choices.members() if choices.node_of(rank) == node]
            self.comm = builder.split(builder.world, [on_node])
        else:
            self.comm = builder.parent()
        self.members = self.comm.members
        self.slot, self.size = choices.number(), max(1, choices.size(*choices.pair))
        self.keys = {target: [choices.key() for _ in self.members] for target in self.members}

        total = self.size * len(self.members)
        attach = [step("MPI_Win_attach", on=self.slot, count=total)] if "dynamic" in call else []
        self.activity.body = [
            {rank: [step(call, on=self.comm.slot, slot=self.slot, count=total)] for rank in self.members},
            {rank: [*attach, step("expose", on=self.slot, source=self.comm.slot, data=self.contents(rank))]
             for rank in self.members}]
        if choices.wanted == "MPI_Win_set_info" or choices.chance(0.1):
            self.activity.body.append(self.on_all("MPI_Win_set_info"))

    def contents(self, target: int) -> list[tuple[int, int]]:
        return [(self.size, key) for key in self.keys[target]]

    def step(self, call: str, **fields: Value) -> Step:
        return step(call, on=self.slot, **fields)

    def on_all(self, call: str) -> Round:
        return {rank: [self.step(call)] for rank in self.members}

    def numbers(self, ranks: list[int]) -> list[int]:
        return [self.members.index(rank) for rank in ranks]

    def access(self, call: str, slot: int, target: int, block: int) -> Step:
        reads, accumulates, puts = (word in call.lower() for word in ("get", "accumulate", "put"))
        old, key = self.keys[target][block], self.choices.key()
        self.keys[target][block] = key if puts else old ^ key if accumulates else old
        return self.step(call, slot=slot, peer=self.members.index(target), offset=block * self.size, count=self.size,
                         data=[(self.size, key)] if puts or accumulates else [],
                         expect=[(self.size, old)] if reads else [])

    def accesses(self, origin: int, targets: list[int], slots: list[int]) -> list[Step]:
        return [self.access(self.choices.call(ACCESSES), slot, target, self.members.index(origin))
                for slot, target in zip(slots, targets)]

    def read(self, target: int) -> Step:
        return self.step("read_window", expect=self.contents(target))

    def ending_with(self, rounds: list[Round]) -> Activity:
        self.activity.body += [*rounds, self.on_all("MPI_Win_free")]
        return self.activity


def fence(choices: Choices) -> Activity:
    window = Window(choices)
    slot = choices.number()
    accesses = {rank: window.accesses(rank, [choices.random.choice(window.members)], [slot]) for rank in window.members}
    closing = {rank: [window.step("MPI_Win_fence", verify=[slot]), window.read(rank)] for rank in window.members}
    return window.ending_with([window.on_all("MPI_Win_fence"), accesses, closing])


def post_and_start(choices: Choices) -> Activity:
    window = Window(choices)
    origins, targets = ([rank for rank in window.members if rank == surely or choices.chance(0.25)]
                        for surely in choices.pair)
    slots = [choices.number() for _ in targets]
    return window.ending_with([
        {rank: [window.step("MPI_Win_post", list=window.numbers(origins))] for rank in targets},
        {rank: [window.step("MPI_Win_start", list=window.numbers(targets))] for rank in origins},
        {rank: window.accesses(rank, targets, slots) for rank in origins},
        {rank: [window.step("MPI_Win_complete", verify=slots)] for rank in origins},
        {rank: [window.step(choices.call(EXPOSURE_ENDS)), window.read(rank)] for rank in targets}])


def lock_epoch(window: Window, target: int, lock: str, exclusive: bool, flush: str | None) -> list[list[Step]]:
    """The lock, an access to the target's first block, perhaps its completion and a flush, and the unlock."""
    choices = window.choices
    peer, slot, access = window.members.index(target), choices.number(), choices.call(ACCESSES + REQUEST_ACCESSES)
    has_request = access in REQUEST_ACCESSES
    return [[window.step(lock, peer=peer, exclusive=exclusive)],
            [window.access(access, slot, target, 0), *(complete(choices, [slot]) if has_request else [])],
            *([[window.step(flush, peer=peer)]] if flush else []),
            [window.step(lock.replace("lock", "unlock"), peer=peer, verify=[] if has_request else [slot])]]


def locks(choices: Choices) -> Activity:
    """One rank holds a lock that another asks for. A flush and a message order the two, so they do not race."""
    window = Window(choices)
    (holder, waiter), target = choices.pair, choices.random.choice(window.members)
    asked = choices.call(ONE_TARGET * 2 + ALL_TARGETS).replace("unlock", "lock")
    asks_exclusive = asked == "MPI_Win_lock" and choices.chance(0.6)
    holds_exclusive = choices.chance(0.5 if asks_exclusive else 0.85)
    held = "MPI_Win_lock" if holds_exclusive or choices.chance(0.5) else "MPI_Win_lock_all"
    *holding, release = lock_epoch(window, target, held, holds_exclusive, "MPI_Win_flush")
    flush = choices.call(FLUSHES) if choices.wanted in FLUSHES or choices.chance(0.4) else None
    waiting = lock_epoch(window, target, asked, asks_exclusive, flush)
    own = window.members.index(target)
    window.activity.body += [{holder: sum(holding, [])}, signal(choices, holder, waiter), {holder: release},
                             *({waiter: steps} for steps in waiting)]
    window.activity.teardown[:0] = [
        on_all(window.comm, "MPI_Barrier"),
        {target: [window.step("MPI_Win_lock", peer=own), window.read(target), window.step("MPI_Win_unlock", peer=own)]},
        window.on_all("MPI_Win_free")]
    return window.activity
