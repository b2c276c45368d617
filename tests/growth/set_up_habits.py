"""What programs do before their loop."""

from draft import EARLY_MESSAGES, Draft, repeat
from objects import Objects


def some_count(draft: Draft) -> int:
    """As of levels, of fields, or now and then of patches."""
    return draft.chance.randint(*draft.pick({(2, 8): 6, (9, 30): 3, (31, 120): 1}))


def one_object(draft: Draft) -> None:
    objects = Objects(draft)
    handle = draft.variable(objects.c_type, "fixture")
    draft.set_up.append(objects.routine("prepare", objects.make(handle)))
    used = draft.maybe(0.4)
    if used:
        draft.loop.append(objects.routine("apply", objects.use(handle)))
    objects.holds(1, lasting=True)
    draft.note("one object", objects, used and "used in the loop", objects.free_at_end(objects.free(handle)))


def object_per_level(draft: Draft) -> None:
    objects, count = Objects(draft), some_count(draft)
    levels = draft.variable(objects.c_type, "levels", f"[{count}]")
    body = objects.make(f"{levels}[i]")
    if draft.maybe(0.4):
        body += objects.use(f"{levels}[i]")
    if not objects.ranks and draft.maybe(0.3):
        body += ["MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_MAX, world);"]
    draft.set_up.append(objects.routine("build_levels", repeat(count, body)))

    use = draft.pick({"unused": 4, "used in turn": 3, "all used in each step": 3 if count <= 5 else 0})
    if use == "used in turn":
        draft.loop.append(objects.routine("visit", objects.use(f"{levels}[step % {count}]")))
    elif use != "unused":
        draft.loop.append(objects.routine("cycle", repeat(count, objects.use(f"{levels}[i]"))))
    objects.holds(count, lasting=True)
    draft.note(f"set-up loop of {count}", objects, use,
               objects.free_at_end(repeat(count, objects.free(f"{levels}[i]"))))


def lost_per_field(draft: Draft) -> None:
    objects, count = Objects(draft), some_count(draft)
    draft.set_up.append(objects.routine("load_fields", repeat(count, objects.local_one())))
    objects.holds(count, lasting=True)
    draft.note(f"set-up loop that loses {count}", objects)


def temporary_per_field(draft: Draft) -> None:
    objects, count = Objects(draft), some_count(draft)
    draft.set_up.append(objects.routine("partition", repeat(count, [*objects.local_one(), *objects.free("object")])))
    objects.holds(1)
    draft.note(f"set-up loop of {count} temporaries", objects)


def read_input(draft: Draft) -> None:
    count = draft.pick({3: 3, 12: 3, 40: 2, 200: 1})
    body = [*repeat(count, ["MPI_Bcast(in, 2, MPI_DOUBLE, 0, world);"]), "MPI_Barrier(world);"]
    draft.set_up.append(draft.routine("read_input", body))
    draft.holds(EARLY_MESSAGES, count)
    draft.note(f"{count} broadcasts of input")


SET_UP_HABITS = {one_object: 8, object_per_level: 7, read_input: 4, temporary_per_field: 2, lost_per_field: 1.5}
