"""What must happen around a call for it to be legal, chosen by the traits of its row.

A scenario is made of steps: calls of the table by their names, and the lower-case steps of sweep.c.
"""

import re
from dataclasses import dataclass, replace

from call_table import Row, table_rows
from jobs import HarnessError

# Rows that can hold, wait or carry a size, and why they are not tried.
LEFT_OUT = {
    r"Init|Init_thread|Finalize": "every launch makes it once, and what it takes is each profile's `reserved`",
    r"Abort": "it ends the job",
    r"Get_count|Get_elements|Status_set_elements(_x)?|Type_size|Type_get_(true_)?extent|Type_get_envelope_c"
    r"|Pack(_external)?_size|Win_shared_query|File_get_type_extent": "it only reports a size, and raises no event",
    r"P(send|recv)_init|Pready\w*|Session_\w+|Group_from_session_pset|Comm_create_from_group|Get_hw_resource_info"
    r"|Request_get_status_\w+": "it has no scenario; it is charged as the older call that does the same",
    r"(Pack|Unpack)_external": "it raises no event, so no profile can judge it",
}
LIFETIMES = {
    "Communicator": ("Comm_dup", "Comm_free"), "Window": ("Win_create", "Win_free"),
    "File": ("File_open", "File_close"), "Datatype": ("Type_contiguous", "Type_free"),
    "Group": ("Group_incl", "Group_free"), "Operation": ("Op_create", "Op_free"), "Info": ("Info_create", "Info_free"),
    "ErrorHandler": ("Comm_create_errhandler", "Errhandler_free"), "Request": ("Recv_init", "Request_free"),
}
KEYVALS = {"OfCommunicator": "Comm", "OfWindow": "Win", "OfDatatype": "Type"}
SAME = "the same call"


@dataclass(frozen=True)
class Scenario:
    """Rank 0 makes the call and then `finish`, while rank 1 does `peer`. A step such as `1:Irecv` is for one rank.

    `Send+` is MPI_Send_c where the call itself is a large-count form.
    """

    before: str = ""
    finish: str = ""
    peer: str = ""
    after: str = ""

    def inside(self, before: str, after: str) -> "Scenario":
        return replace(self, before=f"{before} {self.before}", after=f"{self.after} {after}")


# Calls whose traits say too little.
BY_NAME = {
    "Start": Scenario("0:Recv_init", "Wait", "Send", "0:Request_free"),
    "Startall": Scenario("0:Recv_init", "Wait", "Send", "0:Request_free"),
    "Cancel": Scenario("0:Irecv", "Wait"),
    "Buffer_attach": Scenario(after="0:Buffer_detach+"),
    "Buffer_detach": Scenario("0:Buffer_attach 0:Bsend", peer="Recv"),
    "Type_get_contents": Scenario("Type_contiguous", after="Type_free"),
    "Type_get_contents_c": Scenario("Type_contiguous", after="Type_free"),
    "File_get_view": Scenario(),
    # MPICH 4.0.2 crashes if the group does not come from the communicator itself.
    "Comm_create_group": Scenario("Comm_group", peer=SAME, after="Comm_free Group_free"),
    "Cart_sub": Scenario("Cart_create adopt", peer=SAME, after="Comm_free"),
    "Intercomm_merge": Scenario("Intercomm_create adopt", peer=SAME, after="Comm_free"),
    "Comm_remote_group": Scenario("Intercomm_create adopt", peer=SAME, after="Group_free"),
    "Win_attach": Scenario("Win_create_dynamic", after="0:Win_detach Win_free"),
    "Win_detach": Scenario("Win_create_dynamic 0:Win_attach", after="Win_free"),
    "Win_post": Scenario(finish="Win_wait", peer="Win_start Win_complete"),
    "Win_start": Scenario(finish="Win_complete", peer="Win_post Win_wait"),
    "Win_complete": Scenario("1:Win_post 0:Win_start", peer="Win_wait"),
    "Win_wait": Scenario("0:Win_post", peer="Win_start Win_complete"),
    "Win_test": Scenario("0:Win_post", peer="Win_start Win_complete", after="0:Win_wait"),
    "Win_lock": Scenario(finish="Win_unlock"),
    "Win_lock_all": Scenario(finish="Win_unlock_all"),
    "Win_unlock": Scenario("0:Win_lock"),
    "Win_unlock_all": Scenario("0:Win_lock_all"),
    "Fetch_and_op": Scenario("0:Win_lock", "Win_unlock"),
    "Compare_and_swap": Scenario("0:Win_lock", "Win_unlock"),
    "Grequest_start": Scenario(finish="Grequest_complete"),
    "Grequest_complete": Scenario("0:Grequest_start", "Wait"),
    "Pack": Scenario(after="0:expect=own,1"),
    "Unpack": Scenario(after="0:expect=own,1"),
    "Reduce_local": Scenario(after="0:expect=own,1"),
}
# Which block of the receive buffer must hold the marks of which ranks, as bits.
RESULTS = {
    "Barrier": "", "Fence": "", "Broadcast": "1:expect=own,1", "Reduce": "0:expect=own,3", "Allreduce": "expect=own,3",
    "ReduceScatter": "expect=own,3", "Exclusive": "1:expect=own,1", "Scan": "0:expect=own,1 1:expect=own,3",
    "Neighbor": "0:expect=peer,2 1:expect=peer,1", "Allgather": "expect=0,1 expect=1,2",
    "Alltoall": "expect=0,1 expect=1,2",
}


def why_left_out(row: Row) -> str:
    if not row.is_simulated:
        return "headroom refuses it, so no program that makes it passes"
    return next((why for names, why in LEFT_OUT.items() if re.fullmatch(names, row.base)), "")


def matters(row: Row) -> bool:
    """Whether the call can hold, wait or carry a size."""
    return (row.raises_events or row.has_large_form or row.has("LargeCount")
            or any(each.role == "count" and each.name != "ndims" for each in row.parameters))


def swept_rows() -> list[Row]:
    return [row for row in table_rows().values() if matters(row) and not why_left_out(row)]


def point_to_point(row: Row) -> Scenario:
    received = "0:expect=own,2 0:counted"
    if row.has("Send"):
        sent = Scenario(peer="Recv+", after="1:expect=own,1 1:counted")
        if row.has("Ready"):
            sent = replace(sent, before="1:Irecv+", peer="Wait")
        return sent.inside("0:Buffer_attach+", "0:Buffer_detach+") if row.has("Buffered") else sent
    if row.has("SendReceive"):
        checks = f"0:expect=own,2 1:expect=own,1 {'' if row.has('Nonblocking') else 'counted'}"
        return Scenario("keep" if row.has("Replace") else "", peer=SAME, after=checks)
    if row.has("MatchedReceive"):
        return Scenario("1:Isend+ 0:Mprobe", peer="Wait", after=received)
    if row.has("Receive"):
        return Scenario(peer="Send+", after=received)
    if row.has("Complete", "Inspect"):
        return Scenario("0:Irecv", peer="Send", after="0:Wait")
    if row.has("Polling"):
        return Scenario()
    return Scenario(peer="Send", after="0:Mrecv" if row.has("Message") else "0:Recv")


def collective(row: Row) -> Scenario:
    is_uneven = any(each.role.endswith(".counts") for each in row.parameters)
    root = int(is_uneven)
    results = RESULTS | {"Gather": f"{root}:expect=0,1 {root}:expect=1,2", "Scatter": f"expect=own,{1 << root}"}
    before = ["uneven"] if is_uneven else []
    if row.base.lower().endswith("alltoallw") and not row.has("LargeCount"):
        before.append("swap")  # Its displacements are bytes in an int.
    if row.has("Scatter", "ReduceScatter") or (row.has("Alltoall") and not is_uneven):
        before.append("deal")
    if row.has("Broadcast"):
        before.append("0:keep")
    if row.has("Neighbor"):
        before.append("Dist_graph_create_adjacent adopt")
    checks = next(checks for form, checks in results.items() if row.has(form))
    return Scenario(" ".join(before), peer=SAME, after=checks)


def one_sided(row: Row) -> Scenario:
    fetched = "0:expect=own,2" if any(each.intent == ">" and each.type == "buffer" for each in row.parameters) else ""
    target = 1 if row.has("Put") else 2 if row.has("Get") else 3
    return Scenario("1:keep meet 0:Win_lock", "Win_unlock", after=f"{fetched} 1:expect=own,{target}")


def file_access(row: Row) -> Scenario:
    together = row.has("AllMembers")
    if not row.takes("datatype") or row.base == "File_set_view":
        return Scenario(peer=SAME if together else "")
    ranks = "" if together else "0:"
    has_own_pointer = not row.has("SharedPointer") and "_at" not in row.base
    scenario = Scenario("File_seek" if has_own_pointer else "",
                        row.base.replace("_begin", "_end") if row.has("BeginsSplit") else "", SAME if together else "")
    if "write" in row.base:
        return scenario.inside("uneven store=0", f"{ranks}counted File_sync {ranks}stored")
    checks = f"{ranks}counted_read 0:expect=own,1 {'1:expect=own,2' if together else ''}"
    return scenario.inside("uneven store=1 meet", checks)


def lifetime(row: Row) -> Scenario:
    if row.has("Keyval"):
        prefix = next(word for trait, word in KEYVALS.items() if row.has(trait))
        make, free = f"{prefix}_create_keyval", f"{prefix}_free_keyval"
    else:
        make, free = next(calls for kind, calls in LIFETIMES.items() if row.has(kind))
    if row.has("Free"):
        return Scenario(make, peer=SAME)
    return Scenario(peer=SAME, after=f"described {free}" if row.has("Datatype") and carries_size(row) else free)


def bare_scenario(row: Row) -> Scenario:
    if row.base in BY_NAME:
        return BY_NAME[row.base]
    if row.has("Send", "Receive", "SendReceive", "MatchedReceive", "Probe", "MatchProbe", "Complete", "Inspect"):
        return point_to_point(row)
    for actions, build in ((("Collective",), collective), (("OneSided",), one_sided), (("FileAccess",), file_access),
                           (("Make", "Construct", "Free"), lifetime)):
        if row.has(*actions):
            return build(row)
    if row.has("CloseEpoch"):
        return Scenario("0:Win_lock_all", after="0:Win_unlock_all")
    if row.has("Configure", "ReadTagBound"):
        return Scenario(peer=SAME)
    raise HarnessError(f"MPI_{row.name} can hold, wait or carry a size, but the sweep neither tries it nor says why")


def scenario_of(row: Row) -> Scenario:
    scenario = bare_scenario(row)
    if row.has("Free", "AttachRegion", "DetachRegion"):
        return scenario
    if row.takes("win"):
        return scenario.inside("Win_create", "Win_free")
    return scenario.inside("File_open", "File_close") if row.takes("file") else scenario


def carries_size(row: Row) -> bool:
    """Whether its arguments can come to 2^31 bytes."""
    if row.has("Buffered", "AttachBuffer") or row.base in ("Pack", "Unpack"):
        return row.has("LargeCount", "Buffered")
    if row.has("Datatype"):
        return any(each.role == "count" for each in row.parameters)
    return any(each.role == "size" for each in row.parameters) or (
        any(each.type == "buffer" for each in row.parameters) and row.has_large_form)


def completion_of(row: Row, scenario: Scenario) -> str:
    if not row.has("Nonblocking", "Persistent"):
        return scenario.finish
    return f"{scenario.finish} Wait" if row.has("Make") else f"Wait {scenario.finish}"


def script_line(row: Row, size: str, late: int | None = None) -> str:
    """One try of the call. With a late rank, the other measures what the call holds."""
    scenario = scenario_of(row)
    start = f"{row.name} Start" if row.has("Persistent") else row.name
    finish = completion_of(row, scenario)
    release = "Request_free" if row.has("Persistent") else ""
    steps = [f"{start} {finish} {release}"] * 2
    if scenario.peer != SAME:
        steps[1] = scenario.peer
    if late is not None:
        # A constructor that is under way may keep others, and so the gauge, from getting an id.
        held = f"{finish} gauge" if row.has("Construct") else f"gauge {finish}"
        steps[1 - late] = f"zero stage=1 {start} stage=2 {held} stage=3 {release}"
        steps[late] = f"late {steps[late]} stay"
    own = [f"{rank}:{step}" for rank in (0, 1) for step in steps[rank].split()]
    line = " ".join([f"size={size}", *scenario.before.split(), "meet", *own, "meet", *scenario.after.split()])
    if size != "small" and row.has("Buffered"):
        line = line.replace("ttach+", "ttach_c").replace("etach+", "etach_c")
    return line.replace("+", "_c" if row.has("LargeCount") else "")


def all_rows_used() -> list[Row]:
    """The swept calls, and those that only their scenarios make."""
    steps = {step.rpartition(":")[2] for row in swept_rows() for step in script_line(row, "small").split()}
    return [row for row in table_rows().values() if row.name in steps]
