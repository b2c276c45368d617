"""The ordinary communication of a loop. None of it grows."""

from draft import EARLY_MESSAGES, IDS, REGIONS, REQUESTS, Draft, Lines, block, only_if, repeat
from schedule import PERIODS, Schedule, now_and_then

ALLREDUCE = "MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, world);"


def shift(tag: object) -> str:
    return f"MPI_Sendrecv(out, 4, MPI_DOUBLE, right, {tag}, in, 4, MPI_DOUBLE, left, {tag}, world, MPI_STATUS_IGNORE);"


def posted_halo(tag: int, receive: str = "MPI_Irecv", send: str = "MPI_Isend", requests: str = "requests") -> Lines:
    """The two receives come first in `requests`."""
    return [f"{receive}(in, 4, MPI_DOUBLE, left, {tag}, world, &{requests}[0]);",
            f"{receive}(in + 4, 4, MPI_DOUBLE, right, {tag + 1}, world, &{requests}[1]);",
            f"{send}(out, 4, MPI_DOUBLE, right, {tag}, world, &{requests}[2]);",
            f"{send}(out + 4, 4, MPI_DOUBLE, left, {tag + 1}, world, &{requests}[3]);"]


def locked_window(draft: Draft) -> str:
    """A window whose one epoch lasts from the set-up to the ending."""
    window = draft.variable("MPI_Win", "tally")
    draft.set_up.append([f"MPI_Win_create(exposed, sizeof exposed, 8, MPI_INFO_NULL, world, &{window});",
                         f"MPI_Win_lock_all(0, {window});"])
    draft.ending.append([f"MPI_Win_unlock_all({window});", f"MPI_Win_free(&{window});"])
    draft.holds(IDS, 1, lasting=True)
    return window


def accumulate(window: str) -> str:
    return f"MPI_Accumulate(out, 1, MPI_DOUBLE, right, 1, 1, MPI_DOUBLE, MPI_SUM, {window});"


def dynamic_window(draft: Draft) -> str:
    window = draft.variable("MPI_Win", "heap")
    draft.set_up.append([f"MPI_Win_create_dynamic(MPI_INFO_NULL, world, &{window});"])
    draft.clean_up.append([f"MPI_Win_free(&{window});"])
    draft.holds(IDS, 1, lasting=True)
    return window


def halo(draft: Draft) -> None:
    completion = draft.pick({"Waitall": 6, "Wait": 2, "Waitany": 1, "Request_free": 1})
    completions = {"Waitall": ["MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);"],
                   "Wait": repeat(4, ["MPI_Wait(&requests[i], MPI_STATUS_IGNORE);"]),
                   "Waitany": repeat(4, ["MPI_Waitany(4, requests, &(int){0}, MPI_STATUS_IGNORE);"]),
                   "Request_free": ["MPI_Request_free(&requests[2]);", "MPI_Request_free(&requests[3]);",
                                    "MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);"]}
    body = ["MPI_Request requests[4];", *posted_halo(draft.tags(2)), *completions[completion]]
    draft.loop.append(draft.routine("exchange", body))
    draft.note(f"halo with {completion}")


def persistent_halo(draft: Draft) -> None:
    requests = draft.variable("MPI_Request", "halo", "[4]")
    draft.set_up.append(posted_halo(draft.tags(2), "MPI_Recv_init", "MPI_Send_init", requests))
    draft.loop.append([f"MPI_Startall(4, {requests});", f"MPI_Waitall(4, {requests}, MPI_STATUSES_IGNORE);"])
    if draft.maybe(0.7):
        draft.clean_up.append(repeat(4, [f"MPI_Request_free(&{requests}[i]);"]))
    draft.holds(REQUESTS, 4, lasting=True)
    draft.note("persistent halo")


def ring_shift(draft: Draft) -> None:
    cycle = draft.pick({1: 6, 2: 1, 10: 1, 16: 1})
    first = draft.tags(cycle)
    draft.loop.append(draft.routine("shift", [shift(f"{first} + step % {cycle}" if cycle > 1 else first)]))
    draft.note("shift", cycle > 1 and f"tags in a cycle of {cycle}")


def reduction(draft: Draft) -> None:
    draft.loop.append(draft.routine("time_step", [ALLREDUCE]))
    draft.note("allreduce")


def solver(draft: Draft) -> None:
    iterations = draft.chance.choice(["2", "3", "5", "1 + noise(step) % 5", "2 + 12 / (step + 1)"])
    body = [*([shift(draft.tags())] if draft.maybe(0.4) else []), ALLREDUCE]
    draft.loop.append(draft.routine("solve", repeat(iterations, body)))
    draft.note(f"solver of {iterations} iterations")


def output(draft: Draft) -> None:
    call = draft.chance.choice(["MPI_Gather(out, 2, MPI_DOUBLE, in, 2, MPI_DOUBLE, 0, world);",
                                "MPI_Reduce(out, in, 4, MPI_DOUBLE, MPI_SUM, 0, world);"])
    if draft.maybe(0.2):
        draft.loop.append(only_if("step % (steps / 10 + 1) == 0", draft.routine("output", [call])))
        draft.note("output after each tenth of the run")
        return
    schedule = now_and_then(draft)
    draft.loop.append(schedule.around(draft.routine("output", [call])))
    draft.note("output", schedule)


def overlapped_reduction(draft: Draft) -> None:
    request = draft.variable("MPI_Request", "pending", " = MPI_REQUEST_NULL")
    total = draft.variable("double", "total")
    wait = f"MPI_Wait(&{request}, MPI_STATUS_IGNORE);"
    draft.loop.append(draft.routine("monitor", [
        wait, f"MPI_Iallreduce(out, &{total}, 1, MPI_DOUBLE, MPI_SUM, world, &{request});"]))
    draft.ending.append([wait])
    draft.note("reduction that ends in the next step")


def burst(draft: Draft) -> None:
    count, tag = draft.pick({6: 3, 13: 2, 26: 1}), draft.tags()
    schedule = Schedule(draft.pick({period: weight for period, weight in PERIODS.items() if 3 * period >= count}))
    draft.loop.append(schedule.around(draft.routine("migrate", [
        f"MPI_Request requests[{2 * count}];",
        *repeat(count, [f"MPI_Irecv(in + i, 1, MPI_DOUBLE, left, {tag}, world, &requests[i]);"]),
        *repeat(count, [f"MPI_Isend(out + i, 1, MPI_DOUBLE, right, {tag}, world, &requests[{count} + i]);"]),
        f"MPI_Waitall({2 * count}, requests, MPI_STATUSES_IGNORE);"])))
    draft.holds(REQUESTS, 2 * count)
    draft.holds(EARLY_MESSAGES, count)
    draft.note(f"burst of {2 * count} requests", schedule)


def batched_sends(draft: Draft) -> None:
    batch, tag = draft.pick(PERIODS), draft.tags()
    requests, count = draft.variable("MPI_Request", "sends", f"[{batch}]"), draft.variable("int", "sent")
    complete = [f"MPI_Waitall({count}, {requests}, MPI_STATUSES_IGNORE);", f"{count} = 0;"]
    draft.loop.append(draft.routine("forward", [
        f"MPI_Isend(out, 1, MPI_DOUBLE, right, {tag}, world, &{requests}[{count}++]);",
        f"MPI_Recv(in, 1, MPI_DOUBLE, left, {tag}, world, MPI_STATUS_IGNORE);",
        *only_if(f"{count} == {batch}", complete)]))
    draft.ending.append(complete)
    draft.holds(REQUESTS, batch)
    draft.note(f"sends completed in batches of {batch}")


def collected_reports(draft: Draft) -> None:
    batch, tag, count = draft.pick(PERIODS), draft.tags(), draft.variable("int", "unread")
    receive = f"MPI_Recv(in, 1, MPI_DOUBLE, 1 + i % (size - 1), {tag}, world, MPI_STATUS_IGNORE);"
    collect = [*repeat(f"{count} * (size - 1)", [receive]), f"{count} = 0;"]
    draft.loop.append(draft.routine("report", [
        *only_if("rank > 0", [f"MPI_Send(out, 1, MPI_DOUBLE, 0, {tag}, world);"]),
        *only_if(f"rank == 0 && ++{count} == {batch}", collect)]))
    if draft.maybe(0.7):
        draft.ending.append(collect)
    draft.holds(EARLY_MESSAGES, (batch + 2) * (draft.ranks - 1))
    draft.note(f"reports read every {batch} steps")


def flushed_accumulates(draft: Draft) -> None:
    window, schedule = locked_window(draft), now_and_then(draft) if draft.maybe(0.5) else Schedule()
    draft.loop.append(draft.routine("deposit", [accumulate(window),
                                                *schedule.around([f"MPI_Win_flush_all({window});"])]))
    draft.holds(REQUESTS, schedule.period)
    draft.note("accumulates", f"flushed {schedule}")


def attached_buffer(draft: Draft) -> None:
    window = dynamic_window(draft)
    draft.loop.append(block("", ["double *buffer = malloc(64);", f"MPI_Win_attach({window}, buffer, 64);",
                                 "MPI_Barrier(world);", f"MPI_Win_detach({window}, buffer);", "free(buffer);"]))
    draft.holds(REGIONS, 1)
    draft.note("buffer attached and detached")


PACING_HABITS = {halo: 5, reduction: 4, solver: 2, persistent_halo: 1, ring_shift: 2}
"""Each loop has one of these, which keeps the ranks in step."""

WORK_HABITS = {output: 8, reduction: 4, burst: 3, ring_shift: 2, halo: 1, solver: 1, overlapped_reduction: 1,
               batched_sends: 1.5, collected_reports: 1.5, flushed_accumulates: 1, attached_buffer: 0.5}
