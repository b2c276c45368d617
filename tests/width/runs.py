"""Compiles a program and runs it under headroom. Direct runs are kept, and serve every build."""

import hashlib
import json
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from generator import Program

PROGRAM_FAILED, LIMIT_WAS_HIT = 1, 3
SECONDS_FOR_A_RUN = 600


class RunError(Exception):
    """A program did not compile, or a run ended neither well nor on a limit."""


@dataclass(frozen=True)
class Outcome:
    """Of a direct run."""

    fails: bool
    why: str
    unjudged: list[str]


@dataclass(frozen=True)
class Forecast:
    fails: bool
    fails_from: int | None
    unjudged: list[str]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def execute(command: Sequence[str], statuses: Sequence[int] = (0,)) -> int:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                          check=False)
    if done.returncode not in statuses:
        first_line = done.stderr.strip().partition("\n")[0]
        raise RunError(f"exit {done.returncode} ({first_line}): {shlex.join(command)}")
    return done.returncode


def failures(verdict: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for each in verdict["findings"] if each["severity"] == "failure"]


def first_failing_count(verdict: dict[str, Any]) -> int | None:
    named: int | None = next(iter(failures(verdict)), {}).get("forecast", {}).get("ranks")
    counts = [each.get("fails_from") for each in verdict.get("scaling", {}).get("resources", [])]
    return min(filter(None, [named, *counts]), default=None)


class Runs:
    def __init__(self, program: Program, build: Path, work: Path) -> None:
        self.program, self.tools, self.text = program, build / "bin", program.source
        self.folder = work / f"{program.seed}-{digest(self.text, program.profile, program.options)}"
        self.source = self.folder / "program.c"
        self.binary = self.folder / f"program-{digest(str(build))}"

    def command(self, verb: str, ranks: int, *options: str) -> list[str]:
        return [str(self.tools / "headroom"), verb, "-n", str(ranks), "--profile", self.program.profile,
                *self.program.options, *options, "--", str(self.binary)]

    def forecast_command(self, extra: Sequence[str]) -> list[str]:
        return self.command("survey", 4, "--target-ranks", str(self.program.target), *extra)

    def compile(self) -> None:
        if self.binary.exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        self.source.write_text(self.text)
        unfinished = self.binary.with_suffix(".new")
        execute([str(self.tools / "headroom-cc"), "-O0", "-o", str(unfinished), str(self.source), "-lm"])
        unfinished.rename(self.binary)

    def verdict(self, command: list[str], statuses: Sequence[int]) -> tuple[int, dict[str, Any]]:
        self.compile()
        report = self.binary.with_name(f"{self.binary.name}-{command[1]}.json")
        status = execute([*command[:2], "--timeout", str(SECONDS_FOR_A_RUN), "--json", str(report), *command[2:]],
                         statuses)
        return status, json.loads(report.read_text())["verdicts"][0]

    def direct(self, ranks: int) -> Outcome:
        kept = self.folder / f"direct-{ranks}.json"
        if not kept.exists():
            text, unfinished = json.dumps(asdict(self.run_directly(ranks))), kept.with_suffix(".new")
            unfinished.write_text(text)
            unfinished.rename(kept)
        return Outcome(**json.loads(kept.read_text()))

    def run_directly(self, ranks: int) -> Outcome:
        command = self.command("run", ranks)
        status, verdict = self.verdict(command, (0, PROGRAM_FAILED, LIMIT_WAS_HIT))
        ending = verdict["ending"]
        # A tag that has passed its int is negative, which counts as the program's own error.
        if status == PROGRAM_FAILED and not (ending["type"] == "mpi-error" and "tag" in ending["message"].lower()):
            raise RunError(f"exit {status} ({ending['message']}): {shlex.join(command)}")
        why = next((each["resource"] for each in failures(verdict)), ending["message"]) if status else ""
        return Outcome(status != 0, why, verdict["unjudged"])

    def forecast(self, extra: Sequence[str]) -> Forecast:
        status, verdict = self.verdict(self.forecast_command(extra), (0, LIMIT_WAS_HIT))
        return Forecast(status != 0, first_failing_count(verdict) if status else None, verdict["unjudged"])
