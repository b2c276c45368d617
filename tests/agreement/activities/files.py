"""Writes a file with one block for each rank, and reads it back."""

import itertools

from choices import Choices, with_large_counts
from script import Activity, Block, Round, Step, step

from .communicators import Builder, on_all
from .requests import Operation, operation, rounds_of

RESIZES = ["MPI_File_set_size", "MPI_File_preallocate"]
SETTINGS = RESIZES + [f"MPI_File_{name}" for name in ("set_view", "set_info", "set_atomicity", "sync", "seek_shared")]


def forms_of(verb: str) -> list[str]:
    return with_large_counts([
        *(f"MPI_File_{i}{verb}{where}" for i in ("", "i") for where in ("", "_at", "_shared", "_all", "_at_all")),
        *(f"MPI_File_{verb}{where}" for where in ("_ordered", "_ordered_begin", "_all_begin", "_at_all_begin"))])


WRITES, READS = forms_of("write"), forms_of("read")


def access(choices: Choices, call: str, file: int, offset: int, block: Block) -> Operation:
    slot, uses_own_pointer = choices.number(), not any(word in call for word in ("_at", "_shared", "_ordered"))
    data, expect = ([block], []) if call in WRITES else ([], [block])
    seek: list[Step] = [step("MPI_File_seek", on=file, offset=offset)] if uses_own_pointer else []
    if "_begin" in call:
        end = call.removesuffix("_c").replace("_begin", "_end")
        return Operation([], [*seek, step(call, on=file, slot=slot, offset=offset, data=data, expect=expect),
                              step(end, on=file, source=slot, verify=[slot])])
    made = operation(choices, call, slot, on=file, offset=offset, data=data, expect=expect)
    return Operation(seek + made.begin, made.finish)


def write_and_read(choices: Choices) -> Activity:
    activity = Activity()
    comm, file = Builder(choices, activity).parent(), choices.number()
    write, read = choices.call(WRITES), choices.call(READS)
    # Independent accesses at the shared pointer come in any order, so their blocks must be alike.
    alike = "_shared" in write + read
    blocks = [choices.block(*choices.pair) for _ in comm.members]
    blocks = blocks[:1] * len(blocks) if alike else blocks
    offsets = [0, *itertools.accumulate(size for size, _ in blocks)]

    def by_all(call: str, count: int = 0) -> Round:
        return {rank: [step(call, on=file, count=count)] for rank in comm.members}

    def accesses(call: str, rotation: int) -> list[Round]:
        numbers = {rank: (number + rotation) % len(blocks) for number, rank in enumerate(comm.members)}
        return rounds_of(choices, {rank: access(choices, call, file, offsets[number], blocks[number])
                                   for rank, number in numbers.items()})

    # The standard counts a change of size as a write, so it too must be ordered with the other ranks' accesses.
    setting = choices.call(SETTINGS)
    ordering = [by_all("MPI_File_sync"), on_all(comm, "MPI_Barrier"), by_all("MPI_File_sync")]
    activity.body = [
        {rank: [step("MPI_File_open", on=comm.slot, slot=file)] for rank in comm.members},
        by_all(setting, 64), *(ordering if setting in RESIZES else []), *accesses(write, 0), *ordering,
        *([by_all("MPI_File_seek_shared")] if "_ordered" in read or "_shared" in read else []),
        *accesses(read, 0 if "_ordered" in read else 1), by_all("MPI_File_close")]
    return activity
