"""Checks that short runs of real libraries' drivers show their leaks, and foretell the step in which MPICH dies."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from drivers import DEBIAN, PATIENCE, RANKS, BuiltDriver, Driver, scratch_folder
from jobs import output_in, watch

SINGLE_STEPS = 60
TRIED_STEPS = (20, 40, 80)
TARGET_STEPS = 1_000_000
TOLERANCE = 0.01
LIMIT_HIT = 3
FATAL_RESOURCE = "context-ids"
TITLES = ["library", "MPICH", "profile", "judged by", f"clean, {SINGLE_STEPS} steps", f"leaky, {SINGLE_STEPS} steps",
          "times as long", "the remedy names", "dies in step", "forecast step", f"clean, {TARGET_STEPS:,} steps"]
LEGEND = f"""\
`replay` forecasts from recordings of {", ".join(map(str, TRIED_STEPS))} steps, and `run` from live runs of its choice.
The forecast step must be within {TOLERANCE:.0%} of the one in which the real MPICH dies. ✗: a miss."""

Finding = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """What one headroom command said. Its status is None if it hung."""

    status: int | None
    findings: list[Finding]
    text: str

    @property
    def alarms(self) -> list[Finding]:
        return [finding for finding in self.findings if finding["severity"] != "note"]

    @property
    def leak(self) -> Finding | None:
        """The drivers leak memory too, but that is not what they die of."""
        return next((finding for finding in self.findings
                     if finding["kind"] == "leak" and finding["resource"] == FATAL_RESOURCE), None)

    @property
    def forecast_step(self) -> int | None:
        forecasts = [finding.get("forecast", {}) for finding in self.findings]
        return min((forecast["step"] for forecast in forecasts if "step" in forecast), default=None)

    def __str__(self) -> str:
        said = "; ".join(f"{finding['severity']}: {finding['summary']}" for finding in self.findings)
        return f"exit {self.status}, {said or self.text or 'no finding'}"


@dataclass(frozen=True)
class GrowthResult:
    driver: Driver
    mode: str
    death_step: int
    clean: Answer
    leaky: Answer
    clean_forecast: Answer
    leaky_forecast: Answer

    @property
    def quiet_when_clean(self) -> bool:
        return self.clean.status == 0 and not self.clean.alarms

    @property
    def foretells_death(self) -> bool:
        step = self.leaky_forecast.forecast_step
        return (self.leaky_forecast.status == LIMIT_HIT and step is not None
                and abs(step - self.death_step) <= TOLERANCE * self.death_step)

    @property
    def holds(self) -> bool:
        return not any(self.misses())

    def misses(self) -> Iterator[str]:
        name = f"{self.driver.title}, {self.mode}"
        if not self.quiet_when_clean:
            yield f"{name}: the clean run does not pass quietly: {self.clean}"
        if not self.leaky.leak:
            yield f"{name}: no leak of {FATAL_RESOURCE} is found: {self.leaky}"
        if not self.foretells_death:
            yield f"{name}: step {self.death_step:,} is not foretold: {self.leaky_forecast}"
        if self.clean_forecast.status != 0:
            yield f"{name}: the clean run's forecast does not pass: {self.clean_forecast}"

    def cells(self) -> list[str]:
        stack, step, status = self.driver.stack, self.leaky_forecast.forecast_step, self.clean_forecast.status
        return [self.driver.title, stack.mpich, stack.profile, f"`{self.mode}`",
                "quiet" if self.quiet_when_clean else f"exit {self.clean.status}, alarms: {len(self.clean.alarms)} ✗",
                *self.leak_cells(), f"{self.death_step:,}",
                ("none" if step is None else f"{step:,}") + ("" if self.foretells_death else " ✗"),
                "passes" if status == 0 else f"exit {status} ✗"]

    def leak_cells(self) -> list[str]:
        leak, release = self.leaky.leak, self.driver.release
        if not leak:
            return ["no leak ✗", "", ""]
        times = leak.get("forecast", {}).get("times")
        named = any(release in remedy["text"] for remedy in leak["remedies"])
        return [f"{leak['severity']}: {leak.get('cause', {}).get('cause', 'no cause')}",
                "" if times is None else f"{times:,.1f}", release and f"{'' if named else 'not '}`{release}`"]


def ask(*command: object) -> Answer:
    """Runs a headroom command that writes report.json."""
    with scratch_folder() as folder:
        status = watch(command, folder, os.environ, PATIENCE)
        report = folder / "report.json"
        if not report.exists():
            return Answer(status, [], output_in(folder).strip().partition("\n")[0])
        verdicts = json.loads(report.read_text())["verdicts"]
        return Answer(status, [finding for verdict in verdicts for finding in verdict["findings"]], "")


def compare_growth(built: BuiltDriver, headroom: Path, settings: Sequence[str]) -> list[GrowthResult]:
    driver = built.driver
    print(f"fidelity: {driver.title} on MPICH {driver.stack.mpich}", file=sys.stderr)
    death_step = built.death_step()
    options = ["--profile", driver.stack.profile, "--json", "report.json", *settings]
    target = ["--target-steps", TARGET_STEPS]

    def replay(leak: bool) -> Answer:
        return ask(headroom, "replay", *options, built.record(headroom, SINGLE_STEPS, leak))

    def replay_to_target(leak: bool) -> Answer:
        traces = [built.record(headroom, steps, leak) for steps in TRIED_STEPS]
        return ask(headroom, "replay", *options, *traces, "--try-steps", ",".join(map(str, TRIED_STEPS)), *target)

    def run(leak: bool) -> Answer:
        return ask(headroom, "run", *options, "-n", RANKS, "--", *built.program, SINGLE_STEPS, int(leak))

    def run_to_target(leak: bool) -> Answer:
        return ask(headroom, "run", *options, "-n", RANKS, *target, "--", *built.program, "{steps}", int(leak))

    modes = [("replay", replay, replay_to_target)]
    if driver.stack is DEBIAN:
        modes.append(("run", run, run_to_target))
    return [GrowthResult(driver, mode, death_step, clean=once(leak=False), leaky=once(leak=True),
                         clean_forecast=to_target(leak=False), leaky_forecast=to_target(leak=True))
            for mode, once, to_target in modes]


def render_growth(results: list[GrowthResult]) -> str:
    rows = [TITLES, ["---"] * len(TITLES), *(result.cells() for result in results)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    table = "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    listed = "\n".join(f"- {line}" for result in results for line in result.misses())
    return f"{table}\n\n{LEGEND}\n\n{listed or 'No miss.'}"
