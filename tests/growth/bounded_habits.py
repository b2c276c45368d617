"""Ways for a loop to make objects and still hold no more than a fixed number."""

from draft import SETTLED_BY, Draft, only_if, repeat
from objects import Objects
from schedule import PERIODS, Schedule, now_and_then, some_schedule


def temporary(draft: Draft) -> None:
    objects, schedule = Objects(draft), some_schedule(draft)
    draft.loop.append(schedule.around(objects.routine("analyse", [*objects.local_one(), *objects.free("object")])))
    objects.holds(1)
    draft.note("temporary", objects, schedule)


def rebuilt(draft: Draft) -> None:
    objects, schedule = Objects(draft), now_and_then(draft) if draft.maybe(0.7) else Schedule()
    current = draft.variable(objects.c_type, "current")
    draft.set_up.append(objects.routine("first_grid", objects.make(current)))
    if draft.maybe(0.5):
        body = [*objects.free(current), *objects.make(current)]
    else:
        body = [f"{objects.c_type} old = {current};", *objects.make(current), *objects.free("old")]
    draft.loop.append(schedule.around(objects.routine("regrid", [*body, *objects.use(current)])))
    objects.holds(2)
    draft.note("rebuilt", objects, schedule, objects.free_at_end(objects.free(current)))


def made_on_first_use(draft: Draft) -> None:
    objects = Objects(draft)
    schedule = Schedule(draft.pick(PERIODS), after=draft.chance.randint(0, 10))
    handle, ready = draft.variable(objects.c_type, "lazy"), draft.variable("int", "ready")
    draft.loop.append(schedule.around(objects.routine("diagnose", [
        *only_if(f"!{ready}", [*objects.make(handle), f"{ready} = 1;"]), *objects.use(handle)])))
    objects.holds(1, lasting=True)
    draft.note("made on first use", objects, schedule, objects.free_at_end(only_if(ready, objects.free(handle))))


def cache(draft: Draft) -> None:
    objects = Objects(draft)
    size = draft.chance.randint(*draft.pick({(2, 8): 6, (9, 16): 3, (17, SETTLED_BY): 1}))
    pace = draft.chance.randint(1, max(1, SETTLED_BY // size))
    shuffled = draft.chance.sample(range(size), size) + draft.chance.choices(range(size), k=SETTLED_BY - size)
    draft.chance.shuffle(shuffled)
    order = draft.pick({"in turn": 5, "in no order": 3, "in rising order": 2})
    if order == "in no order":
        keys = draft.variable("const int", "keys", f"[] = {{{', '.join(map(str, shuffled))}}}")
        key = f"{keys}[step % {SETTLED_BY}]"
    else:
        key = f"step % {size}" if order == "in turn" else f"step / {pace} < {size} ? step / {pace} : {size - 1}"
    entries, ready = draft.variable(objects.c_type, "cache", f"[{size}]"), draft.variable("int", "ready", f"[{size}]")
    draft.loop.append(objects.routine("look_up", [
        f"int key = {key};", *only_if(f"!{ready}[key]", [*objects.make(f"{entries}[key]"), f"{ready}[key] = 1;"]),
        *objects.use(f"{entries}[key]")]))
    objects.holds(size)
    draft.note(f"cache of {size}", objects, f"keys {order}",
               objects.free_at_end(repeat(size, only_if(f"{ready}[i]", objects.free(f"{entries}[i]")))))


def sliding_window(draft: Draft) -> None:
    objects = Objects(draft)
    schedule = Schedule(draft.pick({1: 7, 2: 1, 3: 1, 5: 1}))
    width = draft.pick({width: 1 / width for width in range(2, SETTLED_BY // schedule.period + 1)})
    ring, count = draft.variable(objects.c_type, "recent", f"[{width}]"), draft.variable("int", "made")
    slot = f"{ring}[{count} % {width}]"
    draft.loop.append(schedule.around(objects.routine("remember", [
        *only_if(f"{count} >= {width}", objects.free(slot)), *objects.make(slot), *objects.use(slot), f"{count}++;"])))
    objects.holds(width)
    draft.note(f"sliding window of {width}", objects, schedule,
               objects.free_at_end(repeat(width, only_if(f"i < {count}", objects.free(f"{ring}[i]")))))


def swept_objects(draft: Draft, forgotten: int) -> tuple[Objects, int, str]:
    """Objects pile up until a sweep frees all but `forgotten`. Returns them, the period, and their fate."""
    objects, period = Objects(draft), draft.pick(PERIODS)
    pile, count = draft.variable(objects.c_type, "garbage", f"[{period}]"), draft.variable("int", "piled")
    free = objects.free(f"{pile}[i]")
    draft.loop.append(objects.routine("defer", [
        *objects.make(f"{pile}[{count}]"), *objects.use(f"{pile}[{count}]"),
        *only_if(f"++{count} == {period}", [*repeat(period - forgotten, free), f"{count} = 0;"])]))
    objects.holds(period)
    return objects, period, objects.free_at_end(repeat(count, free))


def sweep(draft: Draft) -> None:
    objects, period, fate = swept_objects(draft, forgotten=0)
    draft.note(f"sweep every {period} steps", objects, fate)


BOUNDED_HABITS = {temporary: 8, cache: 4, rebuilt: 3, sliding_window: 2.5, sweep: 2.5, made_on_first_use: 2}
