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
RANKS_PER_NODE = 8

Command = list[object]
Application = tuple[str, Command, Command]
"""Its name, its launcher, and its program with the arguments."""


class BenchError(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    output: str


class Bench:
    def __init__(self, build: Path, repeats: int, cpu_time: bool, applications: list[Application]) -> None:
        self.bin = build / "bin"
        self.folder = Path(tempfile.mkdtemp(prefix="headroom-bench-"))
        self.repeats = repeats
        self.cpu_time = cpu_time
        self.applications = applications

    def once(self, command: Command, cpu_time: bool = False) -> Cost:
        """The memory is that of the largest process."""
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            process = subprocess.Popen([str(word) for word in command], cwd=self.folder, stdin=subprocess.DEVNULL,
                                       stdout=output, stderr=output)
            _, ending, usage = os.wait4(process.pid, 0)
            seconds = usage.ru_utime + usage.ru_stime if cpu_time or self.cpu_time else time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(ending)
            output.seek(0)
            said = output.read().decode(errors="replace")[-2000:]
        if process.returncode != 0:
            raise BenchError(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{said}")
        return Cost(seconds, usage.ru_maxrss / 1024, said)

    def best(self, command: Command) -> Cost:
        """Other work on the machine only ever adds time, so the fastest run counts. Long ones are not repeated."""
        costs = [self.once(command)]
        while len(costs) < self.repeats and sum(cost.seconds for cost in costs) < 3:
            costs.append(self.once(command))
        return min(costs, key=lambda cost: cost.seconds)

    def in_turns(self, *commands: Command) -> list[Cost]:
        """For peers whose time depends much on which cores they get."""
        rounds = [[self.once(command) for command in commands] for _ in range(min(self.repeats, 3))]
        return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds)]

    @functools.cache
    def program(self, compiler: object, source: Path) -> Path:
        target = self.folder / f"{source.stem}-{Path(str(compiler)).name}"
        self.once([compiler, "-O0" if source.stem == "costs" else "-O2", "-g", source, "-o", target])
        return target

    def own_program(self, source: Path) -> Path:
        return self.program(self.bin / "headroom-cc", source)

    def headroom(self, verb: str, options: Command, ranks: int, job: Command) -> Command:
        return [self.bin / "headroom", verb, "-n", ranks, *options, "--", *job]

    def hosts(self, ranks: int) -> Path:
        hosts = self.folder / f"hosts-{ranks}"
        hosts.write_text("".join(f"node-{rank // RANKS_PER_NODE}\n" for rank in range(ranks)))
        return hosts

    def smpirun(self, ranks: int, *words: object) -> Command:
        """Like headroom, without simulated computation."""
        return ["smpirun", "-np", ranks, "-platform", ROOT / "platforms/clusters/flat.xml", "-hostfile",
                self.hosts(ranks), "--cfg=smpi/simulate-computation:no", "--log=root.thresh:error", *words]
