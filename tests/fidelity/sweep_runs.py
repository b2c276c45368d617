"""Runs lines of sweep.c's script, many in one launch, and starts again behind each one that ends the job."""

import functools
import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from jobs import HERE, HarnessError, Job, folder_for, output_in, run_tool, watch
from real import RealLibrary, can_isolate, isolation
from simulated import PATIENCE as SIMULATED_PATIENCE
from simulated import Simulator
from sweep_arguments import c_source
from sweep_scenarios import all_rows_used

PATIENCE = 90  # For ranks that hang without spinning. sweep.c sees to the others.
# The libraries' own copies of 2 GiB then lie in huge pages, and are not given back between calls.
FAST_HEAP = f"glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={5 << 30}"
SIGNAL = re.compile(r"(?:signal:? |SIGNAL: |Signal: [\w ]+\()(\d+)")
ASSERTION = re.compile(r"^.*(?:Assertion .*failed|Fatal error).*$", re.MULTILINE)


@dataclass
class Try:
    """What came of one line. `outcome` is `works`, `lacks`, `wrong ...`, or a reaction as `--set` takes it."""

    outcome: str = "works"
    text: str = ""
    stage: int = 0
    holds: tuple[int, ...] = ()
    ended: bool = False


Launch = Callable[[Path, str], Try]
"""Runs the script in a folder at a scale, and says how the job ended."""


def read_results(folder: Path, lines: int) -> list[Try]:
    tries = [Try() for _ in range(lines)]
    for line in (folder / "results").read_text().splitlines():
        number, what, *words = line.split()
        entry = tries[int(number)]
        if what == "failed" and entry.outcome == "works":
            entry.outcome = " ".join(words)
        elif what == "lacks":
            entry.outcome, entry.text = "lacks", words[0]
        elif what == "waits":
            entry.stage = int(words[0])
        elif what == "holds":
            entry.holds = tuple(map(int, words))
        elif what == "ended":
            entry.ended = True
    return tries


def launch_once(launch: Launch, scale: str, lines: Sequence[str]) -> list[Try]:
    """The tries up to the one that ended the job."""
    with folder_for(Job("sweep", 2, script="".join(f"{line}\n" for line in lines))) as folder:
        ending = launch(folder, scale)
        if not (folder / "results").exists():
            raise HarnessError(f"sweep.c did not start:\n{output_in(folder)}")
        tries = read_results(folder, len(lines))
    # A rank that has ended a line has met the other at its end.
    last = next((i for i, entry in enumerate(tries) if not entry.ended), None)
    if last is None:
        return tries
    if tries[last].outcome == "works" or ending.outcome.startswith("limit"):
        tries[last].outcome = ending.outcome
    tries[last].text = ending.text
    return tries[:last + 1]


def run_lines(launch: Launch, scale: str, lines: Sequence[str]) -> list[Try]:
    """A real library's failure counts only in the first line of a launch, as an earlier line may have done the harm."""
    tries: list[Try] = []
    while len(tries) < len(lines):
        new = launch_once(launch, scale, lines[len(tries):])
        is_doubtful = isinstance(launch, RealRuns) and len(new) > 1 and not new[-1].ended
        tries += new[:-1] if is_doubtful else new
    return tries


def build(compiler: Sequence[object], folder: Path) -> Path:
    (folder / "sweep_calls.h").write_text(c_source(all_rows_used()))
    run_tool(*compiler, "-O0", f"-I{folder}", HERE / "sweep.c", "-o", folder / "sweep")
    return folder / "sweep"


def real_ending(status: int | None, output: str) -> Try:
    if returned := re.search(r"^returned: .*(?:\n\S+\(\d+\)\.*: .*)*", output, re.MULTILINE):
        lines = returned[0].removeprefix("returned: ").splitlines()
        return Try("abort", lines[-1])
    if assertion := ASSERTION.search(output):
        return Try("abort", assertion[0])
    if status is None:
        return Try("hang")
    if signal := SIGNAL.search(output):
        return Try(f"kill {signal[1]}")
    # A launcher may not name the signal, but passes it on as its status.
    return Try(f"kill {status % 128}" if status % 128 in (7, 9, 11) else "abort")


class RealRuns:
    def __init__(self, library: RealLibrary) -> None:
        self.library = library
        self.program = build(library.compiler, library.folder)

    def __call__(self, folder: Path, scale: str) -> Try:
        library = self.library
        data = Path("/dev/shm") / folder.name
        # Some collectives take over 20 GiB. If memory runs out, the ranks are the ones to go.
        rank = ["sh", "-c", 'ulimit -c 0; echo 1000 >/proc/self/oom_score_adj; exec "$@" >>output 2>&1', "-",
                "env", f"GLIBC_TUNABLES={FAST_HEAP}",
                f"LD_PRELOAD={library.folder / 'doze.so'}", self.program, "real", scale, data]
        try:
            status = watch([*(isolation() if can_isolate() else []), *library.launcher, "-n", 2, *rank], folder,
                           library.env, PATIENCE)
        finally:
            data.unlink(missing_ok=True)
        return real_ending(status, output_in(folder))


class SimulatedRuns:
    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self.program = build([simulator.headroom.with_name("headroom-cc")], simulator.folder)
        self.plugin = simulator.folder / "sweep_ledger.so"
        run_tool("g++", "-std=c++20", "-shared", "-fPIC", f"-I{HERE.parents[1]}", HERE / "sweep_ledger.cpp", "-o",
                 self.plugin)

    def under(self, profile: str, unjudged: dict[str, str]) -> Launch:
        """`unjudged` collects the reasons that the reports give, by resource."""
        def launch(folder: Path, scale: str) -> Try:
            (folder / "ledger").touch()
            command = [self.simulator.headroom, "run", "-n", 2, "--profile", profile, *self.simulator.options,
                       "--plugin", self.plugin, "--json", "report.json", "--", self.program, "simulated", scale,
                       "/dev/null" if scale == "large" else "data"]
            if watch(command, folder, {**os.environ, "HEADROOM_REAL_MEMORY": "64MiB"}, SIMULATED_PATIENCE) in (2, None):
                raise HarnessError(f"headroom cannot run the sweep:\n{output_in(folder)}")
            verdict = json.loads((folder / "report.json").read_text())["verdicts"][0]
            unjudged.update({reason["resource"]: reason["why"] for reason in verdict["unjudged_reasons"]})
            failure = next((each for each in verdict["findings"] if each["severity"] == "failure"), None)
            if failure is None and "returned:" in output_in(folder):
                raise HarnessError(f"the sweep makes a call that headroom takes for wrong:\n{output_in(folder)}")
            if failure is None:
                return Try(verdict["ending"]["type"], verdict["ending"]["message"])
            return Try(f"limit {failure['resource']} {failure['effect']}", failure["summary"])
        return launch


@functools.cache
def simulated_runs(simulator: Simulator) -> SimulatedRuns:
    return SimulatedRuns(simulator)
