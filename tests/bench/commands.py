"""Builds the benchmark's programs, and times commands."""

import dataclasses
import functools
import os
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RANKS_PER_NODE = 64

Command = list[object]


class BenchError(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


class Bench:
    def __init__(self, build: Path, repeats: int, cpu_time: bool) -> None:
        self.bin = build / "bin"
        self.folder = Path(tempfile.mkdtemp(prefix="headroom-bench-"))
        self.repeats = repeats
        self.cpu_time = cpu_time

    def once(self, command: Command, status: int = 0) -> Cost:
        """The memory is that of the largest process."""
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            process = subprocess.Popen([str(word) for word in command], cwd=self.folder, stdin=subprocess.DEVNULL,
                                       stdout=output, stderr=output)
            _, ending, usage = os.wait4(process.pid, 0)
            seconds = usage.ru_utime + usage.ru_stime if self.cpu_time else time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(ending)
            if process.returncode != status:
                output.seek(0)
                said = output.read().decode(errors="replace")[-2000:]
                raise BenchError(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{said}")
        return Cost(seconds, usage.ru_maxrss / 1024)

    def best(self, command: Command, status: int = 0) -> Cost:
        """Other work on the machine only ever adds time, so the fastest run counts. Long ones are not repeated."""
        costs = [self.once(command, status)]
        while len(costs) < self.repeats and sum(cost.seconds for cost in costs) < 3:
            costs.append(self.once(command, status))
        return min(costs, key=lambda cost: cost.seconds)

    def in_turns(self, *commands: Command) -> list[Cost]:
        """For a ratio near 1, which the machine's drift between two single runs would hide."""
        rounds = [[self.once(command) for command in commands] for _ in range(min(self.repeats, 3))]
        return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds)]

    @functools.cache
    def program(self, compiler: object, source: Path) -> Path:
        target = self.folder / f"{source.stem}-{Path(str(compiler)).name}"
        self.once([compiler, "-O2", "-g", source, "-o", target])
        return target

    def headroom(self, verb: str, options: Command, ranks: int, source: Path, *arguments: object) -> Command:
        compiler = self.bin / ("headroom-fort" if source.suffix == ".f90" else "headroom-cc")
        return [self.bin / "headroom", verb, "-n", ranks, *options, "--", self.program(compiler, source), *arguments]

    def smpirun(self, ranks: int, *words: object) -> Command:
        """On the same nodes as headroom's, and like it without simulated computation."""
        hosts = self.folder / f"hosts-{ranks}"
        hosts.write_text("".join(f"node-{rank // RANKS_PER_NODE}\n" for rank in range(ranks)))
        return ["smpirun", "-np", ranks, "-platform", ROOT / "platforms/clusters/flat.xml", "-hostfile", hosts,
                "--cfg=smpi/simulate-computation:no", "--log=root.thresh:error", *words]

    def stock(self, ranks: int, source: Path, *arguments: object, options: tuple[str, ...] = ()) -> Command:
        program = self.program("smpif90" if source.suffix == ".f90" else "smpicc", source)
        return self.smpirun(ranks, *options, program, *arguments)
