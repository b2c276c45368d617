"""The single-resource probes of limits.c: one for each row of measured.tsv."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, replace

from jobs import CONTAINER_BYTES, HERE, Ending, Job
from real import RealLibrary, can_isolate
from simulated import Simulator

SITE_RESOURCES = {"memory-mappings", "file-descriptors", "shared-memory"}
SITE_TOLERANCE = 0.01
MOST_QUICK_CALLS = 1_000_000
MOST_QUICK_WINDOWS = 60_000
LOWER_BOUND_CALLS = 300_000  # Past the smallest pool of any of the libraries.
MOST_SEND_BYTES = 1 << 20
PAGE = 4096
CONTAINER_ENDINGS = {1: "refused", 2: "faults"}  # By the step of limits.c that fails.


@dataclass(frozen=True)
class Row:
    library: str
    probe: str
    count: int
    ending: str

    @property
    def is_lower_bound(self) -> bool:
        return self.ending in ("no failure", "stopped")

    @property
    def is_long(self) -> bool:
        if self.probe in ("tag-bound", "send-first", "container"):
            return False
        most = MOST_QUICK_WINDOWS if self.probe.startswith("win-") else MOST_QUICK_CALLS
        return self.ending == "stopped" or self.count > most


@dataclass(frozen=True)
class Reading:
    count: int
    is_lower_bound: bool
    resource: str = ""
    way: str = ""  # How a larger window fails in the container.

    def __str__(self) -> str:
        return f"{'≥' if self.is_lower_bound else ''}{self.count:,} {self.way}".rstrip()


@dataclass(frozen=True)
class ProbeResult:
    row: Row
    real: Reading
    simulated: Reading
    from_record: bool

    @property
    def agrees(self) -> bool:
        real, simulated = self.real, self.simulated
        if real.is_lower_bound or simulated.is_lower_bound:
            return real.is_lower_bound and simulated.is_lower_bound
        # Every failure has to be one that headroom reports, and of the resource that the library names, if it does.
        if self.row.ending != "read" and (not simulated.resource or real.resource not in ("", simulated.resource)):
            return False
        slack = real.count * SITE_TOLERANCE if simulated.resource in SITE_RESOURCES else 0
        return abs(real.count - simulated.count) <= slack and real.way == simulated.way


def recorded_rows() -> list[Row]:
    with open(HERE / "measured.tsv", newline="") as file:
        return [Row(row["library"], row["what"], int(row["count"]), row["ending"])
                for row in csv.DictReader(file, delimiter="\t")]


def read(row: Row, count: int, run: Callable[[Job], Ending]) -> Reading:
    def attempt(n: int) -> Ending:
        """A probe does not finalise, so its exit status says nothing."""
        ending = run(Job("limits", 2, (row.probe, str(n))))
        return replace(ending, passed=ending.round == n and not ending.resource)

    if row.probe == "tag-bound":
        return Reading(attempt(0).round, False)
    if row.probe == "send-first":
        size, beyond = largest(count, count if row.is_lower_bound else MOST_SEND_BYTES, attempt)
        return Reading(size, beyond is None, beyond.resource if beyond else "")
    if row.probe == "container":
        pages, _ = largest(count // PAGE, CONTAINER_BYTES // PAGE, lambda n: attempt(n * PAGE))
        beyond = attempt(CONTAINER_BYTES + PAGE)
        return Reading(pages * PAGE, beyond.passed, beyond.resource, CONTAINER_ENDINGS.get(beyond.step, ""))
    ending = attempt(count if row.is_lower_bound else count + count // 50 + 10)
    return Reading(ending.round, ending.passed, ending.resource)


def largest(expected: int, most: int, attempt: Callable[[int], Ending]) -> tuple[int, Ending | None]:
    """The largest size that passes, and how the next one ends. It tries the recorded size first, as a hang is slow."""
    passes, fails, beyond = 0, most + 1, None
    guesses = [expected + 1, expected]
    while fails - passes > 1:
        size = guesses.pop() if guesses else (passes + fails) // 2
        if size >= fails:
            continue
        if (ending := attempt(size)).passed:
            passes = size
        else:
            fails, beyond = size, ending
    return passes, beyond


def compare_probe(row: Row, library: RealLibrary, simulator: Simulator, long: bool) -> ProbeResult:
    is_container = row.probe == "container"
    from_record = not can_isolate() if is_container else row.is_long and not long
    recorded = Reading(row.count, row.is_lower_bound, way=row.ending if is_container else "")
    real = recorded if from_record else read(row, row.count, library.run)
    calls = min(row.count, LOWER_BOUND_CALLS) if from_record and row.is_lower_bound else row.count
    return ProbeResult(row, real, read(row, calls, lambda job: simulator.run(row.library, job)), from_record)
