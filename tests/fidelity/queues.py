#!/usr/bin/env python3
"""Measures the queue between ranks, the calls that move it, and the requests inside one-sided calls and collectives.

Exit status: 0 if they were measured, 2 if they could not be, 77 if none of the libraries can be had.
"""

import argparse
import copy
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from jobs import HERE, NO_LIBRARY, HarnessError, Job, run_main, run_tool
from real import LIBRARIES, RealLibrary, why_missing

PROGRAM = "queues"
MOST = 20_000  # kMost of queues.c.
SIZES = (0, 4, 64, 256, 1000, 4000)
BSEND_BLOCKS = 10
CALLS = ("wtime", "isend", "send", "bsend", "irecv", "recv-early", "recv-queued", "iprobe-early", "iprobe-none",
         "test-finished", "test-unfinished", "wait-finished", "waitall-finished", "wait-queued", "barrier-self", "put")
# Intel MPI gives room back only after 128 messages.
RECEIVER_CALLS = 140
SENDER_CALLS = 8
WINDOWS = ("create", "dynamic", "allocate", "shared")
SHAPES = ("plain", "origin", "target", "self")
ACCESSES = {"put": SHAPES, "get": SHAPES, "accumulate": SHAPES, "get_accumulate": SHAPES,
            "fetch_and_op": ("plain", "self"), "compare_and_swap": ("plain", "self")}
COLLECTIVES = ("ibarrier", "ibcast", "ireduce", "iallreduce", "igather", "iscatter", "iallgather", "ialltoall", "iscan")
# So few fill no queue, whose backlog would take requests too.
OPEN_CALLS = 4

Facts = dict[str, bool | int | str | list[int]]
Found = dict[str, dict[str, list[int]]]
"""For each case of queues.c, the values that it reported under each name."""


def run_cases(library: RealLibrary, ranks: int, cases: Iterable[str]) -> Found:
    ending = library.launch(Job(PROGRAM, ranks, tuple(cases)))
    if not ending.passed:
        raise HarnessError(f"{PROGRAM}.c did not finish on {library.name}:\n{ending.text}")
    found: Found = {}
    for case, name, value in re.findall(r"^found (\S+) (\S+) (\d+)$", ending.text, re.MULTILINE):
        found.setdefault(case, {}).setdefault(name, []).append(int(value))
    return found


def bounded(count: int) -> int | str:
    return count if count < MOST else "unlimited"


def queue_facts(library: RealLibrary) -> Facts:
    """Some libraries give room back in batches, so only the cold figure is the whole room."""
    cold = run_cases(library, 2, ["room:1:4:0"])["room:1:4:0"]
    blocking = {"MPI_Send of 4 bytes": "send:4", "MPI_Send of 1000 bytes": "send:1000",
                f"MPI_Bsend of 4 bytes with {BSEND_BLOCKS} blocks": f"bsend:4:{BSEND_BLOCKS}"}
    # The first burst uses up what the warming left of a batch.
    warm = run_cases(library, 2, ["warm", "deliver:4:600", *(f"deliver:{size}:1000" for size in SIZES),
                                  *blocking.values(), "room:1:4:1000", "room:0:4:0"])
    pairs = run_cases(library, 3, ["warm", "pair:0:2:4", "pair:2:1:4"])
    facts: Facts = {
        "room, cold": bounded(cold["complete"][0]),
        "room belongs to": ("sender" if pairs["pair:0:2:4"]["second"] == [0] else
                            "receiver" if pairs["pair:2:1:4"]["second"] == [0] else "pair"),
        "sends that return the shared handle, cold": cold["shared-handle"][0],
        "room with receives posted": bounded(warm["room:1:4:1000"]["complete"][0]),
        "sends to self that complete": bounded(warm["room:0:4:0"]["complete"][0])}
    facts |= {f"room for {size} bytes, warm": warm[f"deliver:{size}:1000"]["delivered"][0] for size in SIZES}
    for call, case in blocking.items():
        [(outcome, [count])] = warm[case].items()
        facts[call] = f"{outcome.replace('-', ' ')} {count}"
    return facts


def progress_facts(library: RealLibrary) -> Facts:
    """Whether a call makes room on the receiver, and how much of its backlog it moves on the sender."""
    facts: Facts = {}
    # A few at a time, as a job's output is kept only up to a length.
    for calls in (CALLS[start:start + 4] for start in range(0, len(CALLS), 4)):
        cases = {call: f"progress:1:{call}:4:{RECEIVER_CALLS}" for call in calls}
        found = run_cases(library, 2, ["warm", *cases.values()])
        facts |= {f"receiver's {call} makes room": any(found[case]["moved"]) for call, case in cases.items()}
    # Behind a backlog, Open MPI's MPI_Send does not return while the receiver is outside MPI.
    cases = {call: f"progress:0:{call}:4:{SENDER_CALLS}" for call in CALLS if call != "send"}
    found = run_cases(library, 2, ["warm", *cases.values()])
    return facts | {f"sender's {call} moves, call by call": found[case]["moved"] for call, case in cases.items()}


def one_sided_facts(library: RealLibrary) -> Facts:
    """The requests that each call holds on its origin in a fence epoch, while the target is outside MPI."""
    # Open MPI 5's UCX component declines each window with an error message, and these would crowd out the figures.
    quiet = copy.copy(library)
    quiet.env = library.env | {"OMPI_MCA_osc": "^ucx"}
    cases = {f"{call}, {shape}": f"access:fence:{call}:{shape}:{OPEN_CALLS}"
             for call, shapes in ACCESSES.items() for shape in shapes}
    facts: Facts = {}
    for window in WINDOWS:
        found = run_cases(quiet, 2, ["warm", "receives:100", f"window:{window}", *cases.values(), "free-window"])
        if found["receives:100"]["held"] != [100]:
            raise HarnessError(f"the handles of {library.name} do not tell how many requests are in use")
        facts |= {f"requests of {name}, {window} window": round(found[case]["issued"][0] / OPEN_CALLS)
                  for name, case in cases.items()}
    return facts


def collective_facts(library: RealLibrary) -> Facts:
    """Each rank's requests from the pool of MPI_Irecv for a collective that it starts first. The root is rank 0."""
    cases = {call: f"collective:{call}:{OPEN_CALLS}" for call in COLLECTIVES}
    facts: Facts = {}
    for ranks in (2, 3, 4):
        found = run_cases(library, ranks, ["warm", *cases.values()])
        facts |= {f"requests of {call} on {ranks} ranks": [round(held / OPEN_CALLS) for held in found[case]["first"]]
                  for call, case in cases.items()}
    return facts


PARTS: dict[str, Callable[[RealLibrary], Facts]] = {
    "queue": queue_facts, "progress": progress_facts, "one-sided": one_sided_facts, "collectives": collective_facts}


def measure(library: RealLibrary, parts: Iterable[str] = PARTS) -> Facts:
    run_tool(*library.compiler, "-O1", HERE / f"{PROGRAM}.c", "-o", library.folder / PROGRAM)
    return {key: value for part in parts for key, value in PARTS[part](library).items()}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--library", nargs="+", choices=LIBRARIES, default=LIBRARIES, metavar="NAME", help=", ".join(LIBRARIES))
    add("--part", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    add("--build", type=Path, default=HERE.parents[1] / "build", metavar="DIR", help="headroom's build folder")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    envs = Path(os.environ.get("HEADROOM_MPI_ENVS") or options.build / "fidelity/envs").resolve()
    measured = False
    with tempfile.TemporaryDirectory(prefix="fidelity-") as work:
        for name in options.library:
            if reason := why_missing(name, envs):
                print(f"fidelity: {name} is left out: {reason}", file=sys.stderr)
                continue
            facts = measure(RealLibrary(name, envs, Path(work)), options.part)
            lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in facts.items())
            print(f"{name}: {{\n{lines}\n}}", flush=True)
            measured = True
    return 0 if measured else NO_LIBRARY


if __name__ == "__main__":
    run_main("fidelity", main)
