"""Writes a C function for each swept call. A parameter's role or name picks a variable of sweep.c."""

from collections.abc import Iterable

from call_table import Parameter, Row
from jobs import HarnessError

HANDLES = ("comm", "datatype", "group", "request", "message", "win", "file", "op", "info", "errhandler")
C_TYPES = {"aint": "MPI_Aint", "offset": "MPI_Offset", "count": "MPI_Count", "int": "int", "logical": "int",
           **{word: f"MPI_{word.capitalize()}" for word in HANDLES}}

BY_ROLE = {
    "comm": "comm", "peer_comm": "MPI_COMM_WORLD", "win": "the_win", "file": "the_file", "info": "MPI_INFO_NULL",
    "group": "everyone", "other_group": "everyone", "op": "MPI_SUM", "keyval": "MPI_TAG_UB",
    "datatype": "element", "send.datatype": "element", "receive.datatype": "element",
    "types": "elements", "send.datatypes": "elements", "receive.datatypes": "elements",
    "count": "count", "send.count": "count", "receive.count": "count", "size": "block[0]",
    "send.peer": "1 - rank", "receive.peer": "1 - rank", "tag": "0", "send.tag": "0", "receive.tag": "0",
    "request": "&the_request", "requests": "&the_request", "one_request": "the_request",
    "status": "&status", "statuses": "&status",
    "color": "0", "key": "rank", "split_type": "MPI_COMM_TYPE_SHARED", "reorder": "0", "nodes": "2",
    "dims": "(int[]){2}", "remain_dims": "(int[]){1}", "assertion": "0", "lock_type": "MPI_LOCK_SHARED",
}
BY_NAME = {
    "root": "root", "target_count": "count", "result_count": "count", "outcount": "count", "blocklength": "count",
    "insize": "block[0]", "outsize": "block[0]", "extent": "block[0]", "size": "block[0]", "offset": "rank * block[0]",
    "disp_unit": "1", "stride": "1", "n": "1", "indegree": "1", "outdegree": "1", "commute": "1", "flag": "1",
    "target_disp": "0", "disp": "0", "lb": "0", "argc": "0", "argv": "NULL", "extra_state": "NULL",
    "max_integers": "1", "max_addresses": "0", "max_large_counts": "0", "max_datatypes": "1",
    "order": "MPI_ORDER_C", "whence": "MPI_SEEK_SET", "amode": "MPI_MODE_RDWR", "filename": "path",
    "datarep": '"native"', "buffer": "attached", "file": "the_file",
    "periods": "(int[]){0}", "index": "(int[]){1, 2}", "edges": "(int[]){1, 0}", "degrees": "(int[]){1}",
    "sources": "(int[]){1 - rank}", "destinations": "(int[]){1 - rank}", "ranks": "(int[]){0}",
    "ranges": "(int[]){0, 0, 1}", "weights": "(int[]){1}", "sourceweights": "(int[]){1}", "destweights": "(int[]){1}",
    "array_of_distribs": "(int[]){MPI_DISTRIBUTE_BLOCK}", "array_of_dargs": "(int[]){MPI_DISTRIBUTE_DFLT_DARG}",
    "array_of_psizes": "(int[]){1}",
}
# Where one call needs another value than its roles and names give.
BY_CALL = {
    ("Type_create_darray", "size"): "1", ("Type_create_darray", "rank"): "0",
    ("Dist_graph_create", "sources"): "(int[]){rank}", ("Intercomm_create", "local_comm"): "MPI_COMM_SELF",
    ("Type_get_contents", "datatype"): "the_datatype", ("Type_get_contents_c", "datatype"): "the_datatype",
    ("Info_dup", "info"): "hints", ("Win_set_info", "info"): "hints", ("File_set_info", "info"): "hints",
    ("Comm_create_group", "group"): "the_group", ("Buffer_attach", "size"): "block[0] + 1024",
    ("File_seek_shared", "offset"): "0", ("Win_detach", "base"): "in",
}
# The entries of arrays with one for each peer or block.
ENTRIES = {
    "receive.counts": "block[0] / unit, block[1] / unit", "receive.displacements": "place[0] / step, place[1] / step",
    "send.counts": "count, count", "send.displacements": "0, 0",
    "array_of_blocklengths": "count", "array_of_sizes": "count", "array_of_subsizes": "count",
    "array_of_gsizes": "count", "array_of_displacements": "0", "array_of_starts": "0",
}


def entries_of(row: Row, parameter: Parameter) -> str | None:
    key = parameter.role or parameter.name
    if row.has("Scatter"):
        key = key.replace("send.", "receive.")
    if row.has("Neighbor") and key == "receive.counts":
        return "block[1 - rank] / unit"
    if row.has("Neighbor") and key == "receive.displacements":
        return "0"
    in_bytes = any(each.role == "receive.datatypes" for each in row.parameters)
    return ENTRIES[key].replace("step", "1" if in_bytes else "unit") if key in ENTRIES else None


def counts_data(row: Row) -> bool:
    """Whether the role `count` is a number of elements, and not of requests, dimensions or blocks."""
    return row.base == "Type_contiguous" or not row.has("Make", "Construct", "Complete", "Start")


def argument(row: Row, parameter: Parameter) -> str:
    if (row.base, parameter.name) in BY_CALL:
        return BY_CALL[row.base, parameter.name]
    if parameter.type.startswith("MPI_"):
        return "(void*)do_nothing"
    if parameter.role in ("made", "freed"):
        return "&the_keyval" if parameter.type == "int" else f"&the_{parameter.type}"
    if parameter.type == "buffer" and not row.has("AttachBuffer"):
        return "in" if parameter.intent else "out"
    if parameter.role == "count" and not counts_data(row):
        return "1"
    if parameter.role == "group" and row.has("OpenEpoch"):
        return "the_other"
    if parameter.is_array and (entries := entries_of(row, parameter)):
        return f"({C_TYPES[parameter.type]}[]){{{entries}}}"
    if parameter.role in BY_ROLE and parameter.name != "root":
        return BY_ROLE[parameter.role]
    if parameter.intent == ">" or parameter.name == "position":
        return "(MPI_Count[32]){0}"
    if parameter.name in BY_NAME:
        return BY_NAME[parameter.name]
    raise HarnessError(f"the sweep has no argument for '{parameter.name}' of MPI_{row.name}")


def c_function(row: Row) -> str:
    """The symbol is weak and has a prototype of its own, as a library or its header may lack the call."""
    types = ["const void*" if each.is_array or each.intent else C_TYPES.get(each.type, "const void*")
             for each in row.parameters]
    arguments = ", ".join(argument(row, each) for each in row.parameters)
    return (f'extern int weak_{row.name}({", ".join(types)}) __asm__("MPI_{row.name}") __attribute__((weak));\n'
            f"static int call_{row.name}(void) {{ return weak_{row.name}({arguments}); }}\n")


def c_entry(row: Row) -> str:
    entry = f'  {{"{row.name}", (void*)weak_{row.name}, call_{row.name}}},\n'
    # Open MPI keeps the symbols of removed calls, but its header makes each a macro that does not compile.
    return f"#if !defined OPEN_MPI || !defined MPI_{row.name}\n{entry}#endif\n" if row.has("Deprecated") else entry


def c_source(rows: Iterable[Row]) -> str:
    listed = list(rows)
    return "".join([*map(c_function, listed), "static const struct Call calls[] = {\n", *map(c_entry, listed), "};\n"])
