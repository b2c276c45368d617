"""Compiles a program and runs it under headroom. Binaries and truths are kept by the hash of what they depend on."""

import hashlib
import json
import shlex
import struct
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from draft import LONG_STEPS, SHORT_STEPS
from generator import PROFILE, Program

LIMIT_WAS_HIT = 3
SECONDS_FOR_A_RUN = 120
# MPICH itself gives them back at any wait, and then the generator's unflushed accumulates would not grow.
KEEPS_ONE_SIDED_REQUESTS = ("--set", "one-sided.until_progress=false")


class RunError(Exception):
    """A program did not compile, or a run ended neither well nor on a limit."""


@dataclass(frozen=True)
class Report:
    hit_limit: bool
    findings: list[dict[str, Any]]


@dataclass(frozen=True)
class Death:
    step: int
    """From 1, on the rank that failed; 0 outside the loop."""
    resource: str


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def execute(command: Sequence[str], folder: Path, statuses: Sequence[int] = (0,)) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace", check=False)
    if done.returncode not in statuses:
        raise RunError(f"exit {done.returncode} from {shlex.join(command)}\n{done.stderr.strip()[:1500]}")
    return done


class Runs:
    def __init__(self, program: Program, build: Path, work: Path) -> None:
        self.program, self.tools = program, build / "bin"
        self.folder = work / f"{program.seed}-{digest(program.source, str(build))}"
        self.source = self.folder / "program.c"
        self.compile_command = [str(self.tools / "headroom-cc"), "-O0", "-g", "-o", "program", self.source.name]
        self.long_command = self.command("long.json", [], str(LONG_STEPS), "progress")
        self.short_command = self.command("short.json", [], str(SHORT_STEPS))
        self.target_command = self.command("target.json", ["--target-steps", str(LONG_STEPS)], "{steps}")

    def command(self, report: str, options: list[str], *arguments: str) -> list[str]:
        settings = [word for key, value in self.program.settings.items() for word in ("--set", f"{key}={value}")]
        return [str(self.tools / "headroom"), "run", "-n", str(self.program.ranks), "--profile", PROFILE, *settings,
                *KEEPS_ONE_SIDED_REQUESTS,
                "--timeout", str(SECONDS_FOR_A_RUN), "--json", report, *options, "--", "./program", *arguments]

    def compile(self) -> None:
        # The mark comes last, so that an interrupted compiler leaves nothing that passes for a binary.
        mark = self.folder / "compiled"
        if not mark.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            self.source.write_text(self.program.source)
            execute(self.compile_command, self.folder)
            mark.touch()

    def report(self, command: list[str]) -> Report:
        path = self.folder / command[command.index("--json") + 1]
        path.unlink(missing_ok=True)
        status = execute(command, self.folder, (0, LIMIT_WAS_HIT)).returncode
        return Report(status == LIMIT_WAS_HIT, json.loads(path.read_text())["verdicts"][0]["findings"])

    def truth(self) -> Death | None:
        kept = self.folder / f"truth-{digest(self.long_command)}.json"
        if not kept.exists():
            death = self.long_run()
            kept.write_text(json.dumps(death and asdict(death)))
        fields = json.loads(kept.read_text())
        return Death(**fields) if fields else None

    def long_run(self) -> Death | None:
        progress = self.folder / "progress"
        steps = struct.Struct(f"{self.program.ranks}i")
        progress.write_bytes(bytes(steps.size))
        report = self.report(self.long_command)
        if not report.hit_limit:
            return None
        failure = report.findings[0]
        return Death(steps.unpack(progress.read_bytes())[failure["rank"]], failure["resource"])
