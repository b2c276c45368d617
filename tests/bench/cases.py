"""Each case yields rows: one piece of work, what it cost, and whether that meets its target."""

import dataclasses
import json
import os
import re
from collections.abc import Callable, Iterator

from commands import HERE, ROOT, Bench, Command, Cost

WORK, COSTS = HERE / "work.c", HERE / "costs.c"
PROFILE: Command = ["--profile", "mpich-4.0.2"]
OPEN_MPI: Command = ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe"]
LOOP_RANKS = 64
LINEAR_LOOPS = {"ring": (16, 3000), "workers": (16, 3000), "sparse": (16, 1000), "waitany": (2, 30_000),
                "split": (16, 3000), "fence": (16, 3000), "iallreduce": (16, 3000), "to-nobody": (2, 30_000),
                "broadcast": (16, 5000), "reduce": (16, 5000)}  # Ranks, and the usual count.


@dataclasses.dataclass(frozen=True)
class Row:
    work: str
    ours: Cost
    peer: Cost
    most: float
    remark: str = ""
    meets_the_rest: bool = True

    @property
    def ratio(self) -> float:
        return self.ours.seconds / self.peer.seconds

    @property
    def holds(self) -> bool:
        return self.ratio <= self.most and self.meets_the_rest


def messages(bench: Bench) -> Iterator[Row]:
    for kind, calls in (("sendrecv", "`MPI_Sendrecv`"), ("waitall", "`MPI_Irecv`, `MPI_Isend`, `MPI_Waitall`")):
        job = [bench.program("mpicc.mpich", WORK), kind, 1_000_000]
        real, run, survey = bench.in_turns(["mpiexec.mpich", "-n", 2, *job], bench.headroom("run", PROFILE, 2, job),
                                           bench.headroom("survey", [], 2, job))
        yield Row(f"`run`, 2 ranks, {calls}, against MPICH", run, real, 5)
        yield Row("`survey` of the same", survey, real, 8)
    job = [bench.program("mpicc.mpich", COSTS), "waitany", 30_000]
    yield Row("`MPI_Waitany` over 30,000 requests, against MPICH", bench.best(bench.headroom("run", PROFILE, 2, job)),
              bench.best(["mpiexec.mpich", "-n", 2, *job]), 2)


def applications(bench: Bench) -> Iterator[Row]:
    lammps = ("LAMMPS", OPEN_MPI, ["lmp", "-log", "none", "-var", "steps", 100, "-in", HERE / "liquid.lammps"])
    for name, launcher, job in [lammps, *bench.applications]:
        yield Row(f"{name} on 64 ranks, against its own library", bench.best(bench.headroom("run", PROFILE, 64, job)),
                  bench.best([*launcher, "-n", 64, *job]), 2)


def platform(bench: Bench) -> Iterator[Row]:
    """SMPI starts an eager message only once its receive is posted, so the halo's times are not compared."""
    report = bench.folder / "report.json"
    options = [*PROFILE, "--platform", "flat", "--hostfile", bench.hosts(LOOP_RANKS), "--json", report]
    for kind, steps in {"ring": 1000, "halo": 300, "collectives": 600}.items():
        ours = bench.best(bench.headroom("run", options, LOOP_RANKS, [bench.own_program(WORK), kind, steps]))
        peer = bench.best(bench.smpirun(LOOP_RANKS, "--cfg=smpi/display-timing:yes", "--log=smpi_utils.thresh:info",
                                        bench.program("smpicc", WORK), kind, steps))
        theirs = float(re.findall(r"Simulated time: (\S+)", peer.output)[0])
        apart = json.loads(report.read_text())["simulated_seconds"] / theirs - 1
        yield Row(f"`run --platform`, {kind}, against stock SMPI", ours, peer, 1, f"simulated time {apart:+.1%}",
                  kind == "halo" or abs(apart) <= 0.05)


def ranks(bench: Bench) -> Iterator[Row]:
    few, more, most = (bench.best(bench.headroom("run", PROFILE, count, [bench.own_program(WORK), "ring", 2]))
                       for count in (1024, 8192, 65_536))
    yield Row("8,192 ranks against 1,024", more, few, 10)
    yield Row("`survey` of the same", *(bench.best(bench.headroom("survey", [], count, [bench.own_program(WORK), "ring", 2]))
                                        for count in (8192, 1024)), 10)
    yield Row("65,536 ranks against 1,024", most, few, 80, "at most 4,096 MiB", most.mebibytes <= 4096)


def replay(bench: Bench) -> Iterator[Row]:
    for kind, steps in {"ring": 5000, "halo": 1500}.items():
        trace, text = bench.folder / f"{kind}.hrt", bench.folder / f"{kind}.txt"
        bench.once(bench.headroom("run", ["--profile", "unlimited", "--record", trace], LOOP_RANKS,
                                  [bench.own_program(WORK), kind, steps]))
        bench.once(bench.smpirun(LOOP_RANKS, "-trace-ti", "-trace-file", text, bench.program("smpicc", WORK), kind, steps))
        yield Row(f"`replay`, {kind}, against SimGrid's", bench.best([bench.bin / "headroom", "replay", trace, *PROFILE]),
                  bench.best(bench.smpirun(LOOP_RANKS, "-replay", text)), 0.05)


def record(bench: Bench) -> Iterator[Row]:
    recorder: Command = [bench.bin / "headroom", "record", "--overwrite", "-o", bench.folder / "job.hrt", "--"]
    for name, job, most in (
            ("LAMMPS", ["lmp", "-log", "none", "-var", "steps", 1000, "-in", HERE / "liquid.lammps"], 1.05),
            ("a ping-pong", [bench.program("mpicc.openmpi", WORK), "ping-pong", 3_000_000], 3)):
        real = [*OPEN_MPI, "-n", 2, *job]
        yield Row(f"`record` of {name}, with packing, against none", *bench.in_turns(recorder + real, real), most)


def linear(bench: Bench) -> Iterator[Row]:
    def tenfold(kind: str, count: int, size: int) -> Row:
        usual, large = (bench.best(bench.headroom("run", ["--profile", "unlimited"], count,
                                                  [bench.program("mpicc.mpich", COSTS), kind, each]))
                        for each in (size, 10 * size))
        memory = large.mebibytes / usual.mebibytes
        return Row(kind, large, usual, 12, f"memory {memory:.1f}×", memory <= 12)

    yield dataclasses.replace(tenfold("stacks", 2, 1000), work="10,000 call stacks against 1,000")
    rows = [tenfold(kind, *sizes) for kind, sizes in LINEAR_LOOPS.items()]
    worst = max(rows, key=lambda row: (not row.holds, row.ratio))
    yield dataclasses.replace(worst, work=f"ten times the count, the worst of {len(rows)} loops ({worst.work})")


def release(bench: Bench) -> Iterator[Row]:
    """Against the first release, which is built for this."""
    def demo(commit: str) -> Cost:
        bench.once(["git", "clone", "-q", "--no-checkout", ROOT, commit])
        bench.once(["git", "-C", commit, "checkout", "-q", commit])
        return bench.once([f"{commit}/dev", "demo"], cpu_time=True)

    first = "8b74a9d"
    yield Row("`./dev demo` in CPU time, against the first release", demo("HEAD"), demo(first), 0.7)
    twice_the_memory = 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    job = [bench.program("mpicc.mpich", WORK), "touch", twice_the_memory // 16]
    command = bench.headroom("run", ["--profile", "unlimited"], 16, job)
    yield Row("16 ranks that fill twice the memory, against the first release", bench.once(command),
              bench.once([f"{first}/build/bin/headroom", *command[1:]]), 0.25)


CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    case.__name__: case for case in (messages, applications, platform, ranks, replay, record, linear, release)
}
