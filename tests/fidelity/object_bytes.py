#!/usr/bin/env python3
"""Measures the resident bytes of one live MPI object of each kind, and holds them against the profiles' `node-memory`.

Exit status: 0 if they agree, 1 if not, 2 if they could not be compared, 77 if none of the libraries can be had.
"""

import argparse
import copy
import os
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from jobs import HERE, NO_LIBRARY, HarnessError, Job, run_main, run_tool
from probing import values_of
from real import LIBRARIES, RealLibrary, why_missing

PROGRAM = "object_bytes"
PROFILE_RANKS = 2
PROFILE_KINDS = ("communicator", "group", "datatype", "operation", "info", "error-handler", "keyval", "request")
PROFILE_JOB = Job(PROGRAM, PROFILE_RANKS, PROFILE_KINDS)
# Communicators, windows and files share one limit, and so cannot share a job.
FURTHER_JOBS = (Job(PROGRAM, 2, ("contiguous-datatype", "dropped-send", "persistent-request")),
                Job(PROGRAM, 2, ("communicator", "first-allreduce")),
                Job(PROGRAM, 2, ("window",)),
                Job(PROGRAM, 2, ("file",)),
                Job(PROGRAM, 4, ("communicator", "group")))
# Over 1024 communicators Intel MPI's seem to cost 2372 bytes; over 4096, 8192 or 16384 they cost 4090.
COMPILER_OPTIONS = {"intel-2021.17": ["-DPOOL_BLOCK=4096"]}
# Intel MPI runs collectives on at most 454 communicators, and each open file is one of them.
IMPOSSIBLE_KINDS = {"intel-2021.17": {"file"}}
# Runs differ by up to 2%, and a profile's value is rounded.
TOLERANCE = 0.04
LEGEND = """\
Resident bytes for each object on the rank that pays least: the median of the runs, ± their greatest distance from it.
In parentheses, the rank that pays most, where it differs. After a slash, the profile's value. ✗: they disagree."""

Case = tuple[str, int]
"""A kind and a number of ranks."""


@dataclass(frozen=True)
class Cost:
    """For each run, the bytes on each rank."""

    runs: list[list[float]]

    @property
    def least(self) -> float:
        """What a profile holds. In the MPICH family only a node's first rank pays more."""
        return statistics.median(map(min, self.runs))

    @property
    def most(self) -> float:
        return statistics.median(map(max, self.runs))

    @property
    def spread(self) -> float:
        return max(abs(min(run) - self.least) for run in self.runs)


@dataclass(frozen=True)
class ObjectBytesResult:
    library: str
    real: dict[Case, Cost]
    shipped: dict[Case, int]

    @property
    def differences(self) -> list[Case]:
        return [case for case, value in self.shipped.items() if abs(self.real[case].least - value) > TOLERANCE * value]

    @property
    def holds(self) -> bool:
        return not self.differences

    def disagreements(self) -> Iterator[str]:
        for case in self.differences:
            yield f"{self.library}, {key_of(case[0])}: real {self.real[case].least:.0f}; shipped {self.shipped[case]}"

    def cell(self, case: Case) -> str:
        if (cost := self.real.get(case)) is None:
            return ""
        return (f"{round(cost.least)}" + (f" ±{cost.spread:.0f}" if cost.spread >= 1 else "")
                + (f" ({cost.most:.0f})" if cost.most - cost.least > max(1, TOLERANCE * cost.least) else "")
                + (f" / {self.shipped[case]}" if case in self.shipped else "")
                + (" ✗" if case in self.differences else ""))


def key_of(kind: str) -> str:
    return f"node-memory.{kind.replace('-', '_')}_bytes"


def bytes_on_ranks(library: RealLibrary, job: Job) -> dict[Case, list[float]]:
    ending = library.launch(job)
    lines = re.findall(r"^bytes (\S+) (\S+)$", ending.text, re.MULTILINE)
    found = {(kind, job.ranks): [float(size) for name, size in lines if name == kind] for kind in job.arguments}
    if not ending.passed or any(len(sizes) != job.ranks for sizes in found.values()):
        raise HarnessError(f"{PROGRAM}.c did not finish on {library.name}:\n{ending.text}")
    return found


def measure(library: RealLibrary, jobs: Sequence[Job], runs: int) -> dict[Case, Cost]:
    run_tool(*library.compiler, "-O1", *COMPILER_OPTIONS.get(library.name, []), HERE / f"{PROGRAM}.c",
             "-o", library.folder / PROGRAM)
    # Open MPI 5's UCX component declines each window with an error message, and these would crowd out the figures.
    quiet = copy.copy(library)
    quiet.env = library.env | {"OMPI_MCA_osc": "^ucx"}
    seen: dict[Case, list[list[float]]] = defaultdict(list)
    for job in jobs:
        if IMPOSSIBLE_KINDS.get(library.name, set()).isdisjoint(job.arguments):
            for _ in range(runs):
                for case, sizes in bytes_on_ranks(quiet if "window" in job.arguments else library, job).items():
                    seen[case].append(sizes)
    return {case: Cost(sizes) for case, sizes in seen.items()}


def compare_object_bytes(library: RealLibrary, headroom: Path, jobs: Sequence[Job] = (),
                         runs: int = 1) -> ObjectBytesResult:
    """Measures the kinds that a profile has a key for, and those of `jobs`."""
    values = values_of(headroom, library.name)
    shipped = {(kind, PROFILE_RANKS): int(values[key_of(kind)])
               for kind in PROFILE_KINDS if values.get(key_of(kind), "").isdigit()}
    return ObjectBytesResult(library.name, measure(library, [PROFILE_JOB, *jobs], runs), shipped)


def render(results: list[ObjectBytesResult]) -> str:
    cases = dict.fromkeys(case for result in results for case in result.real)
    rows = [["kind", "ranks", *(result.library for result in results)], ["---"] * (len(results) + 2)]
    rows += [[kind, str(ranks), *(result.cell((kind, ranks)) for result in results)] for kind, ranks in cases]
    widths = [max(map(len, column)) for column in zip(*rows)]
    table = "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    listed = "\n".join(f"- {line}" for result in results for line in result.disagreements())
    compared = sum(len(result.shipped) for result in results)
    return f"{table}\n\n{LEGEND}\n\n{listed or f'No disagreement in {compared} values of the profiles.'}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--library", nargs="+", choices=LIBRARIES, default=LIBRARIES, metavar="NAME", help=", ".join(LIBRARIES))
    add("--runs", type=int, default=3, metavar="N", help="how often each job runs")
    add("--quick", action="store_true", help="only the kinds that a profile has a key for, on 2 ranks")
    add("--build", type=Path, default=HERE.parents[1] / "build", metavar="DIR", help="headroom's build folder")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    build = options.build.resolve()
    envs = Path(os.environ.get("HEADROOM_MPI_ENVS") or build / "fidelity/envs").resolve()
    results = []
    with tempfile.TemporaryDirectory(prefix="fidelity-") as work:
        for name in options.library:
            if reason := why_missing(name, envs):
                print(f"fidelity: {name} is left out: {reason}", file=sys.stderr)
                continue
            print(f"fidelity: {name}: the bytes of its objects", file=sys.stderr)
            results.append(compare_object_bytes(RealLibrary(name, envs, Path(work)), build / "bin/headroom",
                                                () if options.quick else FURTHER_JOBS, options.runs))
    if not results:
        return NO_LIBRARY
    print(render(results))
    return 0 if all(result.holds for result in results) else 1


if __name__ == "__main__":
    run_main("fidelity", main)
