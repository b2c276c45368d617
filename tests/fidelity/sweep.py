#!/usr/bin/env python3
"""Tries every call of the call table under a library's profile, and compares that with the real library's records.

Exit status: 0 if they agree, 1 if not, 2 if they could not be compared.
"""

import argparse
import dataclasses
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from call_table import table_rows
from jobs import HERE, HarnessError
from real import LIBRARIES, RealLibrary, why_missing
from simulated import Simulator
from sweep_known import why_known
from sweep_measure import measure_all, measure_large, measure_small, sizes_to_try
from sweep_profiles import base_of, effect_of, profile_text
from sweep_records import SIZES, UNMEASURED, Record, Records, read_records, write_records
from sweep_runs import RealRuns, simulated_runs
from sweep_scenarios import swept_rows


@dataclass(frozen=True)
class Answer:
    """One question about one call. `other` is headroom's answer, or with `long` that of a new measurement."""

    call: str
    question: str
    real: str
    other: str
    source: str = "headroom"

    def __str__(self) -> str:
        return f"MPI_{self.call}, {self.question}: recorded {self.real or '-'}, {self.source} {self.other or '-'}"


@dataclass(frozen=True)
class SweepResult:
    library: str
    answers: list[Answer]

    @property
    def total(self) -> int:
        return len(self.answers)

    @property
    def agreeing(self) -> int:
        return sum(answer.real == answer.other for answer in self.answers)

    def is_known(self, answer: Answer) -> bool:
        return answer.source == "headroom" and bool(why_known(self.library, answer.call, answer.question))

    @property
    def differences(self) -> list[str]:
        return [f"{answer}{' (known)' if self.is_known(answer) else ''}"
                for answer in self.answers if answer.real != answer.other]

    @property
    def holds(self) -> bool:
        return all(answer.real == answer.other or self.is_known(answer) for answer in self.answers)

    def cells(self) -> dict[str, str]:
        return {"sweep: answers that agree": f"{self.agreeing} of {self.total}"}

    def disagreements(self) -> Iterator[str]:
        return (f"{self.library}, {answer}" for answer in self.answers
                if answer.real != answer.other and not self.is_known(answer))


def complete_records(library: str) -> Records:
    records = read_records(library)
    for row in swept_rows():
        record = records.get(row.name)
        if record is None or not all(getattr(record, size) for size in sizes_to_try(record)):
            raise HarnessError(f"sweep.tsv lacks MPI_{row.name} on {library}; measure it with sweep.py --record")
    if base_of(library).read_text() != profile_text(library, records):
        raise HarnessError(f"{base_of(library).name} does not follow from sweep.tsv; run sweep.py --write-profiles")
    return records


def amounts_in(holds: str) -> dict[str, str]:
    return dict(re.findall(r"(\S+)=(\S+)", holds))


def small_answers(real: Record, other: Record, source: str) -> Iterator[Answer]:
    """Open MPI's requests are left out: it has no limit on them, and the gauge sees only some."""
    yield Answer(real.call, "waits", real.waits, other.waits, source)
    held = amounts_in(real.holds), amounts_in(other.holds)
    gauges = [name for name in held[0] | held[1] if name != "requests" or not real.library.startswith("openmpi")]
    differing = [name for name in gauges if held[0].get(name) != held[1].get(name)]
    for name in differing:
        yield Answer(real.call, f"holds {name}", held[0].get(name, "0"), held[1].get(name, "0"), source)
    if not differing:
        yield Answer(real.call, "holds", "", "", source)


def simulate_small(profile: str, simulator: Simulator, records: Records) -> Iterator[Answer]:
    unjudged: dict[str, str] = {}
    launch = simulated_runs(simulator).under(profile, unjudged)
    simulated = measure_small(profile, launch, swept_rows(), rounds=1)
    for call, other in simulated.items():
        real = records[call]
        if real.small == "works" or table_rows()[call].raises_events:
            yield Answer(call, "small", "works" if real.small == "works" else "unjudged",
                         "unjudged" if f"MPI_{call}" in unjudged else other.small)
        if real.small == "works":
            yield from small_answers(real, other, "headroom")


def verdict_for(outcome: str) -> str:
    return {"works": "works", UNMEASURED: "unjudged"}.get(outcome) or f"limit int32 {effect_of(outcome)}"


def simulate_large(profile: str, simulator: Simulator, records: Records, size: str) -> Iterator[Answer]:
    """A report gives one reason for `int32`. So each call that it may name gets a launch of its own."""
    def run(group: list[Record]) -> Iterator[Answer]:
        unjudged: dict[str, str] = {}
        copies = [dataclasses.replace(record) for record in group]
        measure_large(simulated_runs(simulator).under(profile, unjudged), size, copies)
        if "int32" in unjudged and len(group) > 1:
            yield from run(group[:len(group) // 2])
            yield from run(group[len(group) // 2:])
            return
        for real, other in zip(group, copies):
            outcome = getattr(other, size)
            yield Answer(real.call, size, verdict_for(getattr(real, size)),
                         "unjudged" if outcome == "works" and "int32" in unjudged else outcome)

    # Calls without events are out of a profile's reach, but are compared where they were measured.
    tried = [record for record in records.values() if getattr(record, size)]
    yield from run([record for record in tried if getattr(record, size) == "works"])
    for record in tried:
        outcome = getattr(record, size)
        if outcome != "works" and (outcome != UNMEASURED or table_rows()[record.call].raises_events):
            yield from run([record])


def remeasured_answers(records: Records, fresh: Records) -> Iterator[Answer]:
    for call, other in fresh.items():
        real = records[call]
        for question in ("small", *SIZES):
            if getattr(real, question) not in ("", UNMEASURED):
                yield Answer(call, question, getattr(real, question), getattr(other, question), "now")
        yield from small_answers(real, other, "now")


def compare_records(library: str, simulator: Simulator, profile: str) -> list[Answer]:
    records = complete_records(library)
    answers = list(simulate_small(profile, simulator, records))
    for size in SIZES:
        answers += simulate_large(profile, simulator, records, size)
    return answers


def compare_sweep(library: RealLibrary, simulator: Simulator, long: bool) -> SweepResult:
    """With `long`, the library is measured again, and each answer that has changed is a further difference."""
    answers = compare_records(library.name, simulator, library.name)
    if long:
        fresh = measure_all(library.name, RealRuns(library), swept_rows())
        again = remeasured_answers(read_records(library.name), fresh)
        answers += [answer for answer in again if answer.real != answer.other]
    return SweepResult(library.name, answers)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--library", nargs="+", choices=LIBRARIES, default=LIBRARIES, metavar="NAME", help=", ".join(LIBRARIES))
    add("--build", type=Path, default=HERE.parents[1] / "build", metavar="DIR", help="headroom's build folder")
    add("--work", type=Path, metavar="DIR", help="where the programs are built (default: in the build folder)")
    add("--long", action="store_true", help="also measure the real library again")
    add("--record", nargs="?", const=".*", metavar="PATTERN", help="measure these calls, or all, into sweep.tsv")
    add("--write-profiles", action="store_true", help="only write the profiles' bases from sweep.tsv")
    add("--known", action="store_true", help="also list the known differences")
    return parser.parse_args()


def real_library(name: str, work: Path) -> RealLibrary:
    envs = Path(os.environ.get("HEADROOM_MPI_ENVS") or work / "envs").resolve()
    if reason := why_missing(name, envs):
        raise HarnessError(f"{name} cannot be measured: {reason}")
    return RealLibrary(name, envs, work)


def update(name: str, work: Path, pattern: str | None) -> None:
    if pattern is not None:
        rows = [row for row in swept_rows() if re.fullmatch(pattern, row.name)]
        write_records(name, read_records(name) | measure_all(name, RealRuns(real_library(name, work)), rows))
    base_of(name).write_text(profile_text(name, read_records(name)))


def main() -> int:
    options = parse_options()
    work = (options.work or options.build / "fidelity").resolve()
    if options.record is not None or options.write_profiles:
        for name in options.library:
            update(name, work, options.record)
        return 0
    simulator = Simulator(options.build.resolve() / "bin", work)
    holds = True
    for name in options.library:
        result = (compare_sweep(real_library(name, work), simulator, long=True) if options.long
                  else SweepResult(name, compare_records(name, simulator, name)))
        print(f"{name}: {result.agreeing} of {result.total} answers agree", flush=True)
        for difference in result.differences:
            if options.known or not difference.endswith("(known)"):
                print(f"  {difference}")
        holds = holds and result.holds
    return 0 if holds else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except HarnessError as error:
        print(f"sweep: {error}", file=sys.stderr)
        sys.exit(2)
