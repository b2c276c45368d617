"""Each case yields rows: one piece of work, what it cost, and whether that meets its target."""

import dataclasses
import functools
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from commands import HERE, RANKS_PER_NODE, ROOT, Bench, Command, Cost

WORK = HERE / "work.c"
PROFILE: Command = ["--profile", "mpich-4.0.2"]
LOOPS = {"ring": 1000, "halo": 300, "collectives": 800}  # Steps: a quarter of a million calls on 64 ranks.
LOOP_RANKS = 64
MOST_MEBIBYTES = 2048
MOST_GROWTH = 15  # For ten times the work.


@dataclasses.dataclass(frozen=True)
class Row:
    work: str
    ours: Cost | None
    peer: Cost | None
    figure: str
    target: str
    holds: bool


def against(work: str, ours: Cost, peer: Cost, most: float, most_memory: float | None = None, more: str = "") -> Row:
    ratio, memory = ours.seconds / peer.seconds, ours.mebibytes / peer.mebibytes
    if most_memory is None:
        return Row(work, ours, peer, f"{ratio:.3f}×{more}", f"{most}×", ratio <= most)
    return Row(work, ours, peer, f"{ratio:.3f}×, memory {memory:.2f}×", f"{most}×, {most_memory}×",
               ratio <= most and memory <= most_memory)


def loops() -> Iterator[tuple[str, int]]:
    return ((kind, steps * scale) for kind, steps in LOOPS.items() for scale in (1, 10))


@functools.cache
def stock_loop(bench: Bench, kind: str, steps: int) -> Cost:
    return bench.best(bench.stock(LOOP_RANKS, WORK, kind, steps))


def live(bench: Bench) -> Iterator[Row]:
    for kind, steps in loops():
        ours = bench.best(bench.headroom("run", PROFILE, LOOP_RANKS, WORK, kind, steps))
        yield against(f"run: {kind}, {steps:,} steps", ours, stock_loop(bench, kind, steps), 1.1, 1.25)


def survey(bench: Bench) -> Iterator[Row]:
    for kind, steps in loops():
        ours = bench.best(bench.headroom("survey", [], LOOP_RANKS, WORK, kind, steps))
        yield against(f"survey: {kind}, {steps:,} steps", ours, stock_loop(bench, kind, steps), 1.5)


def hoards(bench: Bench) -> Iterator[Row]:
    for kind, count in (("unexpected", 40_000), ("communicators", 33_000), ("windows", 16_000)):
        ours, tenfold = (bench.best(bench.headroom("run", ["--profile", "unlimited"], 2, WORK, kind, size))
                         for size in (count, 10 * count))
        yield against(f"{count:,} {kind}", ours, bench.best(bench.stock(2, WORK, kind, count)), 0.1)
        growth = tenfold.seconds / ours.seconds
        yield Row(f"{10 * count:,} {kind}, against {count:,}", tenfold, ours, f"{growth:.1f}×",
                  f"linear ({MOST_GROWTH}×)", growth <= MOST_GROWTH)


@functools.cache
def traced(bench: Bench, kind: str, steps: int) -> tuple[Path, int]:
    trace = bench.folder / f"{kind}-{steps}.hrt"
    bench.once(bench.headroom("run", ["--profile", "unlimited", "--record", trace], LOOP_RANKS, WORK, kind, steps))
    info = subprocess.check_output([bench.bin / "headroom", "trace", "info", trace], text=True)
    return trace, int(re.findall(r"^events\s+([\d,]+)", info, re.MULTILINE)[0].replace(",", ""))


def replay(bench: Bench) -> Iterator[Row]:
    for kind, steps in loops():
        trace, events = traced(bench, kind, steps)
        text = bench.folder / f"{kind}-{steps}.txt"
        bench.once(bench.stock(LOOP_RANKS, WORK, kind, steps, options=("-trace-ti", "-trace-file", str(text))))
        peer = bench.best(bench.smpirun(LOOP_RANKS, "-replay", text))
        one = bench.best([bench.bin / "headroom", "replay", trace, *PROFILE])
        every = bench.best([bench.bin / "headroom", "replay", trace])
        yield against(f"replay: {kind}, {steps:,} steps", one, peer, 0.05,
                      more=f", {events / one.seconds / 1e6:.1f} M events/s")
        yield against("the same under every profile, against one", every, one, 4)


def size(bench: Bench) -> Iterator[Row]:
    for kind, steps in loops():
        trace, events = traced(bench, kind, steps)
        each = trace.stat().st_size / events
        yield Row(f"trace: {kind}, {steps:,} steps", None, None, f"{each:.3f} bytes an event", "1", each < 1)


def record(bench: Bench) -> Iterator[Row]:
    mpirun: Command = ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", 2]
    recorder: Command = [bench.bin / "headroom", "record", "--overwrite", "-o", bench.folder / "job.hrt", "--"]
    for steps in (300, 3000):
        job = [*mpirun, "lmp", "-log", "none", "-var", "steps", steps, "-in", HERE / "liquid.lammps"]
        yield against(f"record: LAMMPS, {steps:,} steps", *bench.in_turns(recorder + job, job), 1.05)
    for turns in (1_000_000, 10_000_000):
        job = [*mpirun, bench.program("mpicc.openmpi", WORK), "ping-pong", turns]
        ours, peer = bench.best(recorder + job), bench.best(job)
        yield Row(f"record: ping-pong, {turns:,} messages", ours, peer, f"{ours.seconds / peer.seconds:.2f}×", "none", True)


def ranks(bench: Bench) -> Iterator[Row]:
    def fitting(work: str, cost: Cost) -> Row:
        return Row(work, cost, None, f"{cost.mebibytes:,.0f} MiB", f"{MOST_MEBIBYTES:,} MiB", cost.mebibytes < MOST_MEBIBYTES)

    yield fitting("run: ring on 16,384 ranks", bench.once(bench.headroom("run", PROFILE, 16_384, WORK, "ring", 10)))
    count = 1024 * RANKS_PER_NODE
    text, trace = bench.folder / "wide.txt", bench.folder / "wide.hrt"
    with text.open("w") as file:
        for rank in range(count):
            before, after = (rank - 1) % count, (rank + 1) % count
            step = [f"irecv {before} 0 1", f"send {after} 0 1", f"wait {before} {rank} 0", "allreduce 1 0"]
            file.writelines(f"{rank} {action}\n" for action in ["init", *step * 10, "finalize"])
    bench.once([bench.bin / "headroom", "trace", "pack", text, "-o", trace])
    yield fitting(f"replay: ring on {count:,} ranks", bench.once([bench.bin / "headroom", "replay", trace, *PROFILE]))


def start(bench: Bench) -> Iterator[Row]:
    ours = bench.best(bench.headroom("run", PROFILE, 2, WORK))
    yield against("start-up: 2 ranks, an empty program", ours, bench.best(bench.stock(2, WORK)), 1.0)


def founding(bench: Bench) -> Iterator[Row]:
    """Stock SMPI has no limit to die of, so it gets as many steps as headroom made."""
    def until_death(profile: str, count: int, source: Path) -> tuple[Cost, int]:
        report = bench.folder / "report.json"
        cost = bench.best(bench.headroom("run", ["--profile", profile, "--json", report], count, source), status=3)
        return cost, json.loads(report.read_text())["verdicts"][0]["findings"][0]["call_index"]

    source = ROOT / "docs/cases/scatter-leak/scatter.f90"
    ours, steps = until_death("mpich2-1.0.5", 3, source)
    shorter = bench.folder / "shorter.f90"
    shorter.write_text(re.sub(r"do i = 0, \d+", f"do i = 1, {steps}", source.read_text()))
    yield against(f"scatter-leak, {steps:,} steps", ours, bench.best(bench.stock(3, shorter)), 0.5)

    source = ROOT / "docs/cases/leaked-isends/halo.c"
    ours, sends = until_death("cray-xe-2013", 8, source)
    yield against(f"leaked-isends, {sends // 6:,} steps", ours, bench.best(bench.stock(8, source, sends // 6)), 0.5)


CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    case.__name__: case for case in (live, survey, hoards, replay, record, size, ranks, start, founding)
}
