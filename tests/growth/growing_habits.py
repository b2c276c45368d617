"""Ways for a loop to grow. Each has a fixed period, or no short run could give the fatal step."""

from bounded_habits import swept_objects
from draft import (DATATYPES, EARLY_MESSAGES, GROUPS, IDS, INFOS, LONG_STEPS, REGIONS, REQUESTS, TAGS, Draft, block,
                   only_if, repeat)
from objects import Objects
from schedule import Schedule, now_and_then, some_schedule
from work_habits import accumulate, dynamic_window, locked_window, posted_halo, shift

FIRST_GROWING_TAG = 1000
"""Above the tags of all other habits."""


def grows(draft: Draft, resource: str, schedule: Schedule, each: int = 1) -> None:
    draft.grows(resource, each * schedule.rate, each * schedule.times)


def lost(draft: Draft) -> None:
    objects, schedule = Objects(draft), some_schedule(draft)
    draft.loop.append(schedule.around(objects.routine("transfer", objects.local_one())))
    grows(draft, objects.resource, schedule)
    draft.note("GROWS: lost in a local variable", objects, schedule)


def overwritten(draft: Draft) -> None:
    objects, schedule = Objects(draft), some_schedule(draft)
    current = draft.variable(objects.c_type, "current")
    rebuild = only_if(objects.ranks, draft.function("rebuild", [*objects.make(current), *objects.use(current)]))
    draft.set_up.append(rebuild)
    draft.loop.append(schedule.around(rebuild))
    objects.holds(1)
    grows(draft, objects.resource, schedule)
    draft.note("GROWS: overwritten", objects, schedule, f"the last {objects.free_at_end(objects.free(current))}")


def kept_in_array(draft: Draft) -> None:
    objects, schedule = Objects(draft), some_schedule(draft)
    array, count = draft.variable(f"{objects.c_type} *", "history"), draft.variable("int", "kept")
    body = [*objects.make(f"{array}[{count}]"), *objects.use(f"{array}[{count}]"), f"{count}++;"]
    if draft.maybe(0.5):
        draft.set_up.append([f"{array} = calloc({schedule.times} * (steps + 1), sizeof *{array});"])
    else:
        body.insert(0, f"{array} = realloc({array}, ({count} + 1) * sizeof *{array});")
    draft.loop.append(schedule.around(objects.routine("snapshot", body)))
    grows(draft, objects.resource, schedule)
    draft.note("GROWS: kept in an array", objects, schedule,
               objects.free_at_end(repeat(count, objects.free(f"{array}[i]"))))


def kept_in_list(draft: Draft) -> None:
    objects, schedule, node = Objects(draft), some_schedule(draft), f"struct {draft.name('node')}"
    draft.definitions.append(f"{node} {{ {objects.c_type} handle; {node} *next; }};")
    head = draft.variable(f"{node} *", "registry")
    draft.loop.append(schedule.around(objects.routine("enrol", [
        f"{node} *node = malloc(sizeof *node);", *objects.make("node->handle"), *objects.use("node->handle"),
        f"node->next = {head};", f"{head} = node;"])))
    grows(draft, objects.resource, schedule)
    release = block(f"while ({head})", [f"{node} *node = {head};", f"{head} = node->next;",
                                        *objects.free("node->handle"), "free(node);"])
    draft.note("GROWS: kept in a list", objects, schedule, objects.free_at_end(release, 0.75))


def lost_on_one_path(draft: Draft) -> None:
    objects, schedule = Objects(draft), now_and_then(draft)
    body = [*objects.local_one(), *schedule.around(["return;"]), *objects.free("object")]
    draft.loop.append(only_if(objects.ranks, draft.function("attempt", body)))
    objects.holds(1)
    grows(draft, objects.resource, schedule)
    draft.note("GROWS: a return skips the free", objects, schedule)


def missed_by_sweep(draft: Draft) -> None:
    objects, period, fate = swept_objects(draft, forgotten=1)
    grows(draft, objects.resource, Schedule(period))
    draft.note(f"GROWS: a sweep every {period} steps misses one", objects, f"the last pile {fate}")


INGREDIENTS = {
    "vector of a resized type": (DATATYPES, [
        "MPI_Datatype column, spaced;", "MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &column);",
        "MPI_Type_create_resized(column, 0, 8, &spaced);", "MPI_Type_commit(&spaced);",
        "MPI_Gather(out, 4, MPI_DOUBLE, in, 1, spaced, 0, world);", "MPI_Type_free(&spaced);"]),
    "group of a communicator": (GROUPS, [
        "MPI_Group all, members;", "MPI_Comm team;", "MPI_Comm_group(world, &all);",
        "MPI_Group_incl(all, 1, (int[]){0}, &members);", "MPI_Comm_create(world, members, &team);",
        "if (team != MPI_COMM_NULL) MPI_Comm_free(&team);", "MPI_Group_free(&all);"]),
    "grid of a row": (IDS, [
        "MPI_Comm grid, row;", "MPI_Cart_create(world, 2, (int[]){1, size}, (int[]){0, 0}, 0, &grid);",
        "MPI_Cart_sub(grid, (int[]){0, 1}, &row);", "MPI_Barrier(row);", "MPI_Comm_free(&row);"]),
    "hints of a file": (INFOS, [
        "MPI_Info hints;", "MPI_File file;", "MPI_Info_create(&hints);",
        'MPI_File_open(world, "dump.data", MPI_MODE_CREATE | MPI_MODE_WRONLY, hints, &file);',
        "MPI_File_close(&file);"]),
}


def lost_ingredient(draft: Draft) -> None:
    name, schedule = draft.chance.choice(list(INGREDIENTS)), some_schedule(draft)
    resource, body = INGREDIENTS[name]
    draft.loop.append(schedule.around(draft.routine("redistribute", body)))
    draft.holds(resource, 1)
    grows(draft, resource, schedule)
    draft.note(f"GROWS: the {name} is not freed", schedule)


def dropped_sends(draft: Draft) -> None:
    schedule, tag = some_schedule(draft), draft.tags(2)
    send = f"MPI_Isend(out, 4, MPI_DOUBLE, right, {tag}, world, &request);"
    receive = f"MPI_Recv(in, 4, MPI_DOUBLE, left, {tag}, world, MPI_STATUS_IGNORE);"
    shape = draft.pick({"ring": 4, "halo": 4, "one rank": 2})
    body = {"ring": ["MPI_Request request;", send, receive],
            "halo": ["MPI_Request requests[4];", *posted_halo(tag), "MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);"],
            "one rank": [*only_if("rank == 0", ["MPI_Request request;", send]), *only_if("rank == 1", [receive])]}
    draft.loop.append(schedule.around(draft.routine("send_ghosts", body[shape])))
    grows(draft, REQUESTS, schedule, 2 if shape == "halo" else 1)
    draft.note("GROWS: sends are never waited for", shape, schedule)


def reposted_receive(draft: Draft) -> None:
    schedule = some_schedule(draft)
    draft.loop.append(schedule.around(only_if("rank > 0", draft.routine("listen_for_stop", [
        "MPI_Request request;", f"MPI_Irecv(in, 1, MPI_DOUBLE, 0, {draft.tags()}, world, &request);",
        "MPI_Test(&request, &(int){0}, MPI_STATUS_IGNORE);"]))))
    grows(draft, REQUESTS, schedule)
    draft.note("GROWS: a receive is posted anew and never matched", schedule)


def sends_completed_at_end(draft: Draft) -> None:
    schedule, tag = some_schedule(draft), draft.tags()
    requests, count = draft.variable("MPI_Request *", "sends"), draft.variable("int", "sent")
    draft.set_up.append([f"{requests} = calloc({schedule.times} * (steps + 1), sizeof *{requests});"])
    draft.loop.append(schedule.around(draft.routine("forward", [
        f"MPI_Isend(out, 1, MPI_DOUBLE, right, {tag}, world, &{requests}[{count}++]);",
        f"MPI_Recv(in, 1, MPI_DOUBLE, left, {tag}, world, MPI_STATUS_IGNORE);"])))
    draft.ending.append([f"MPI_Waitall({count}, {requests}, MPI_STATUSES_IGNORE);"])
    grows(draft, REQUESTS, schedule)
    draft.note("GROWS: sends are completed after the loop", schedule)


def unread_reports(draft: Draft) -> None:
    schedule, tag, count = some_schedule(draft), draft.tags(), draft.variable("int", "unread")
    draft.loop.append(schedule.around(draft.routine("report", [
        *only_if("rank > 0", [f"MPI_Send(out, 1, MPI_DOUBLE, 0, {tag}, world);"]), f"{count} += size - 1;"])))
    read_late = draft.maybe(0.4)
    if read_late:
        draft.ending.append(only_if("rank == 0", repeat(count, [
            f"MPI_Recv(in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, {tag}, world, MPI_STATUS_IGNORE);"])))
    grows(draft, EARLY_MESSAGES, schedule, draft.ranks - 1)
    draft.note("GROWS: reports", "read after the loop" if read_late else "never read", schedule)


def rising_tag(draft: Draft) -> None:
    if draft.maybe(0.5):
        schedule, stride = Schedule(), draft.pick({1: 4, 2: 1, 10: 2, 100: 2})
        tag = f"{FIRST_GROWING_TAG} + {stride} * step"
    else:
        schedule, stride = some_schedule(draft), 1
        tag = draft.variable("int", "next_tag", f" = {FIRST_GROWING_TAG}") + "++"
    draft.loop.append(schedule.around(draft.routine("exchange", [f"int tag = {tag};", shift("tag")])))
    draft.holds(TAGS, FIRST_GROWING_TAG, lasting=True)
    grows(draft, TAGS, schedule, stride)
    draft.note(f"GROWS: the tag is {tag}", schedule)


def unflushed_accumulates(draft: Draft) -> None:
    schedule = some_schedule(draft)
    draft.loop.append(schedule.around(draft.routine("deposit", [accumulate(locked_window(draft))])))
    grows(draft, REQUESTS, schedule)
    draft.note("GROWS: accumulates are never flushed", schedule)


def undetached_buffers(draft: Draft) -> None:
    schedule = some_schedule(draft)
    draft.loop.append(schedule.around(draft.routine("expose", [
        f"MPI_Win_attach({dynamic_window(draft)}, malloc(64), 64);"])))
    grows(draft, REGIONS, schedule)
    draft.note("GROWS: buffers are attached and never detached", schedule)


def lengthening_message(draft: Draft) -> None:
    """The program's own buffer is the limit here."""
    room, tag = draft.chance.randint(LONG_STEPS // 10, LONG_STEPS * 9 // 10), draft.tags()
    series = draft.variable("double *", "series")
    size = f"8 * {room} + MPI_BSEND_OVERHEAD"
    draft.set_up.append([f"{series} = calloc(2 * (steps + 1), 8);", f"MPI_Buffer_attach(malloc({size}), {size});"])
    draft.loop.append(draft.routine("share_series", [
        f"MPI_Bsend({series}, step, MPI_DOUBLE, right, {tag}, world);",
        f"MPI_Recv({series} + steps + 1, step, MPI_DOUBLE, left, {tag}, world, MPI_STATUS_IGNORE);",
        "MPI_Barrier(world);"]))
    draft.note(f"GROWS: a buffered message lengthens towards {room} values")


GROWING_HABITS = {lost: 22, overwritten: 12, kept_in_array: 13, kept_in_list: 9, dropped_sends: 12, lost_ingredient: 7,
                  rising_tag: 6, lost_on_one_path: 4, missed_by_sweep: 2, reposted_receive: 3, unread_reports: 3,
                  sends_completed_at_end: 3, unflushed_accumulates: 1.5, undetached_buffers: 1.5,
                  lengthening_message: 1}
