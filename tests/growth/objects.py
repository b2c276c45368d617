"""The kinds of MPI object, and the C that makes, uses and frees one."""

from dataclasses import dataclass

from draft import (DATATYPES, GROUPS, IDS, INFOS, KEYVALS, OBJECT_TAG, OPERATIONS, REQUESTS, Draft, Lines, block,
                   only_if)


@dataclass(frozen=True)
class Kind:
    """In the C, @ stands for the handle and # for a tag."""

    name: str
    c_type: str
    resource: str
    make: Lines
    use: Lines
    free: Lines
    use_alone: Lines | None = None
    """Given if a rank can have such an object without the others."""
    on_all_ranks: bool = True


def communicator(name: str, *make: str) -> Kind:
    return Kind(name, "MPI_Comm", IDS, list(make), ["MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, @);"],
                ["MPI_Comm_free(&@);"])


def team(name: str, *make: str) -> Kind:
    whole = communicator(name, *make)
    return Kind(name, whole.c_type, IDS, whole.make, only_if("@ != MPI_COMM_NULL", whole.use),
                only_if("@ != MPI_COMM_NULL", whole.free), on_all_ranks=False)


def window(name: str, *make: str) -> Kind:
    use = ["MPI_Win_fence(0, @);", "MPI_Put(out, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, @);", "MPI_Win_fence(0, @);"]
    return Kind(name, "MPI_Win", IDS, list(make), use, ["MPI_Win_free(&@);"])


def datatype(name: str, *make: str) -> Kind:
    return Kind(name, "MPI_Datatype", DATATYPES, [*make, "MPI_Type_commit(&@);"],
                ["MPI_Sendrecv(out, 1, @, right, #, in, 1, @, left, #, world, MPI_STATUS_IGNORE);"],
                ["MPI_Type_free(&@);"], ["MPI_Pack(out, 1, @, in, sizeof in, &(int){0}, world);"])


def local(name: str, c_type: str, resource: str, make: Lines, use: Lines, free: str) -> Kind:
    return Kind(name, c_type, resource, make, use, [f"{free}(&@);"], use)


FILE = Kind("file", "MPI_File", IDS,
            ['MPI_File_open(world, "fields.data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &@);'],
            ["MPI_File_write_at(@, 8 * rank, out, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);"], ["MPI_File_close(&@);"])

KINDS: list[tuple[Kind, int]] = [
    (communicator("dup", "MPI_Comm_dup(world, &@);"), 18),
    (communicator("split", "MPI_Comm_split(world, rank % 2, rank, &@);"), 10),
    (communicator("cart", "MPI_Cart_create(world, 1, &size, (int[]){1}, 0, &@);"), 4),
    (communicator("split_type", "MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &@);"), 3),
    (team("split_of_some", "MPI_Comm_split(world, rank > 0 ? 0 : MPI_UNDEFINED, rank, &@);"), 4),
    (team("create", "MPI_Group all, members;", "MPI_Comm_group(world, &all);",
          "MPI_Group_excl(all, 1, (int[]){size - 1}, &members);", "MPI_Comm_create(world, members, &@);",
          "MPI_Group_free(&members);", "MPI_Group_free(&all);"), 4),
    (window("win_create", "MPI_Win_create(exposed, sizeof exposed, 8, MPI_INFO_NULL, world, &@);"), 7),
    (window("win_allocate", "double *base;", "MPI_Win_allocate(64, 8, MPI_INFO_NULL, world, &base, &@);"), 3),
    (FILE, 7),
    (datatype("vector", "MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &@);"), 9),
    (datatype("contiguous", "MPI_Type_contiguous(3, MPI_DOUBLE, &@);"), 5),
    (datatype("subarray", "MPI_Type_create_subarray(2, (int[]){4, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, "
              "MPI_DOUBLE, &@);"), 6),
    (Kind("persistent_receive", "MPI_Request", REQUESTS, ["MPI_Recv_init(in, 4, MPI_DOUBLE, left, #, world, &@);"],
          ["MPI_Start(&@);", "MPI_Send(out, 4, MPI_DOUBLE, right, #, world);", "MPI_Wait(&@, MPI_STATUS_IGNORE);"],
          ["MPI_Request_free(&@);"]), 5),
    (local("group", "MPI_Group", GROUPS,
           ["MPI_Group all;", "MPI_Comm_group(world, &all);", "MPI_Group_incl(all, 1, &right, &@);",
            "MPI_Group_free(&all);"], ["MPI_Group_size(@, &(int){0});"], "MPI_Group_free"), 4),
    (Kind("operation", "MPI_Op", OPERATIONS, ["MPI_Op_create(add, 1, &@);"],
          ["MPI_Allreduce(out, in, 1, MPI_DOUBLE, @, world);"], ["MPI_Op_free(&@);"],
          ["MPI_Reduce_local(out, in, 1, MPI_DOUBLE, @);"]), 3),
    (local("info", "MPI_Info", INFOS, ["MPI_Info_create(&@);"], ['MPI_Info_set(@, "striping_factor", "4");'],
           "MPI_Info_free"), 3),
    (local("keyval", "int", KEYVALS,
           ["MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &@, NULL);"],
           ["MPI_Comm_get_attr(world, @, &(void *){NULL}, &(int){0});"], "MPI_Comm_free_keyval"), 1),
]


def filled(lines: Lines, handle: str) -> Lines:
    return [line.replace("@", handle).replace("#", str(OBJECT_TAG)) for line in lines]


def some_kind(draft: Draft) -> Kind:
    """A program tends to stay with the kinds that it has."""
    known = [each for each in KINDS if each[0].name in draft.kind_names]
    kinds, weights = zip(*(known if known and draft.maybe(0.3) else KINDS))
    kind: Kind = draft.chance.choices(kinds, weights)[0]
    draft.kind_names.add(kind.name)
    return kind


class Objects:
    """One habit's way with one kind: on which ranks, and through which helpers."""

    def __init__(self, draft: Draft, kind: Kind | None = None) -> None:
        self.draft = draft
        self.kind = kind or some_kind(draft)
        self.c_type, self.resource = self.kind.c_type, self.kind.resource
        alone = self.kind.use_alone is not None and draft.maybe(0.2)
        self.ranks = draft.chance.choice(["rank == 0", "rank % 2 == 1", "rank == size - 1"]) if alone else ""
        self.helpers = draft.pick({0: 5, 1: 3, 2: 2})

    def __str__(self) -> str:
        return " ".join([self.kind.name, *([f"where {self.ranks}"] if self.ranks else []),
                         *([f"{self.helpers} helpers deep"] if self.helpers else [])])

    def make(self, handle: str) -> Lines:
        if not self.helpers:
            return block("", filled(self.kind.make, handle))
        # The habits of a program share these helpers, as callers share a library.
        maker = f"new_{self.kind.name}"
        body = [f"{self.c_type} made;", *filled(self.kind.make, "made"), "return made;"]
        self.draft.define_once(maker, block(f"static {self.c_type} {maker}(void)", body))
        if self.helpers == 1:
            return [f"{handle} = {maker}();"]
        outer = f"init_{self.kind.name}"
        self.draft.define_once(outer, block(f"static void {outer}({self.c_type} *result)", [f"*result = {maker}();"]))
        return [f"{outer}(&{handle});"]

    def use(self, handle: str) -> Lines:
        return filled(self.kind.use_alone or [] if self.ranks else self.kind.use, handle)

    def free(self, handle: str) -> Lines:
        if not self.helpers:
            return filled(self.kind.free, handle)
        name = f"destroy_{self.kind.name}"
        body = filled(self.kind.free, "handle")
        self.draft.define_once(name, block(f"static void {name}({self.c_type} handle)", body))
        return [f"{name}({handle});"]

    def local_one(self) -> Lines:
        """Makes and uses an object in the variable `object`."""
        return [f"{self.c_type} object;", *self.make("object"), *self.use("object")]

    def routine(self, stem: str, body: Lines) -> Lines:
        return only_if(self.ranks, self.draft.routine(stem, body))

    def holds(self, count: int, lasting: bool = False) -> None:
        self.draft.holds(self.resource, count, lasting and self.kind.on_all_ranks and not self.ranks)

    def free_at_end(self, body: Lines, probability: float = 0.65) -> str:
        """Perhaps adds the body to the clean-up, and says which."""
        if not self.draft.maybe(probability):
            return "never freed"
        self.draft.clean_up.append(self.routine("release", body))
        return "freed at the end"
