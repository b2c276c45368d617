"""What programs do after their loop, besides cleaning up."""

from draft import EARLY_MESSAGES, Draft, only_if, repeat
from objects import FILE, Objects
from set_up_habits import some_count
from work_habits import ALLREDUCE, shift


def timings(draft: Draft) -> None:
    draft.ending.append(["MPI_Barrier(world);", "MPI_Reduce(out, in, 3, MPI_DOUBLE, MPI_MAX, 0, world);"])
    draft.note("timings at the end")


def final_checkpoint(draft: Draft) -> None:
    files = Objects(draft, FILE)
    draft.ending.append(files.routine("checkpoint", [*files.local_one(), *files.free("object")]))
    files.holds(1)
    draft.note("final checkpoint")


def post_processing(draft: Draft) -> None:
    rounds = draft.pick({"4": 3, "15": 3, "50": 2, "200": 2, "600": 1, "steps / 5": 1})
    body = [*([shift(draft.tags())] if draft.maybe(0.5) else []), ALLREDUCE]
    draft.ending.append(draft.routine("post_process", repeat(rounds, body)))
    draft.note(f"post-processing of {rounds} rounds")


def export_fields(draft: Draft) -> None:
    objects, count, tidy = Objects(draft), some_count(draft), draft.maybe(0.75)
    body = [*objects.local_one(), *(objects.free("object") if tidy else [])]
    draft.ending.append(objects.routine("export_fields", repeat(count, body)))
    objects.holds(1 if tidy else count)
    draft.note(f"ending loop that {'frees' if tidy else 'loses'} {count}", objects)


def shutdown_messages(draft: Draft) -> None:
    count, tag, read = draft.pick({1: 6, 3: 2, 8: 1}), draft.tags(), draft.maybe(0.6)
    send = repeat("size - 1", [f"MPI_Send(out, 1, MPI_DOUBLE, 1 + i, {tag}, world);"])
    receive = [f"MPI_Recv(in, 1, MPI_DOUBLE, 0, {tag}, world, MPI_STATUS_IGNORE);"] if read else []
    draft.ending.append(draft.routine("shut_down", [
        *repeat(count, [*only_if("rank == 0", send), *only_if("rank > 0", receive)], "round"), "MPI_Barrier(world);"]))
    draft.holds(EARLY_MESSAGES, count)
    draft.note(f"{count} shutdown messages", not read and "never read")


ENDING_HABITS = {timings: 5, post_processing: 5, final_checkpoint: 2, export_fields: 2, shutdown_messages: 2}
