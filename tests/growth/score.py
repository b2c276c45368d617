"""Holds what the short runs say against the truth."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from draft import LONG_STEPS, SHORT_STEPS
from generator import Program
from runs import Death, Report

FALSE_WARNINGS_PERCENT = 1
STEP_TOLERANCE = 1


def alarms(report: Report) -> list[dict[str, Any]]:
    return [each for each in report.findings if each["severity"] != "note"]


def growth_alarms(report: Report) -> list[dict[str, Any]]:
    return [each for each in alarms(report) if each["kind"] == "leak" or each["severity"] == "failure"]


def has_note(report: Report) -> bool:
    return any(each["kind"] == "leak" and each["severity"] == "note" and "--target-steps" in str(each)
               for each in report.findings)


def summaries(report: Report) -> str:
    return "; ".join(each["summary"] for each in alarms(report)) or "no warning"


@dataclass(frozen=True)
class Result:
    program: Program
    death: Death | None
    short: Report
    target: Report | None

    @property
    def generator_fault(self) -> str | None:
        if self.death and not self.program.meant_to_grow:
            return f"it was not meant to grow, but runs out of {self.death.resource} in step {self.death.step}"
        if self.death and not self.death.step:
            return f"it runs out of {self.death.resource} outside the loop"
        if not self.death and self.program.meant_to_grow:
            return f"it was meant to grow, but survives {LONG_STEPS} steps"
        return None

    @property
    def single_run(self) -> str:
        if self.death:
            return "found" if growth_alarms(self.short) else "noted" if has_note(self.short) else "missed"
        return "warned" if alarms(self.short) else "noted" if has_note(self.short) else "quiet"

    @property
    def found_elsewhere(self) -> bool:
        """Found, but with no word of the resource that runs out first: a second leak, or luck."""
        named = {each["resource"] for each in growth_alarms(self.short)}
        return bool(self.death and named and self.death.resource not in named)

    @property
    def target_fault(self) -> str | None:
        if not self.target:
            return None
        if not self.death:
            return summaries(self.target) if self.target.hit_limit or alarms(self.target) else None
        if not self.target.hit_limit:
            return f"exit 0, {summaries(self.target)}"
        steps = [each["forecast"]["step"] for each in self.target.findings if "step" in each.get("forecast", {})]
        if any(abs(step - self.death.step) <= STEP_TOLERANCE for step in steps):
            return None
        return f"forecasts steps {steps}"

    def remarks(self) -> list[str]:
        single_run_is_wrong = self.single_run in ("missed", "warned")
        return [*([f"generator: {self.generator_fault}"] if self.generator_fault else []),
                *([f"one run: {self.single_run} ({summaries(self.short)})"] if single_run_is_wrong else []),
                *(["one run: only noted"] if self.death and self.single_run == "noted" else []),
                *(["one run: found for another resource"] if self.found_elsewhere else []),
                *([f"--target-steps: {self.target_fault}"] if self.target_fault else [])]

    def describe(self) -> str:
        truth = f"runs out of {self.death.resource} in step {self.death.step}" if self.death else "does not grow"
        return "\n".join([f"seed {self.program.seed}, {self.program.ranks} ranks: {truth}",
                          *(f"  {remark}" for remark in self.remarks()),
                          *(f"    - {habit}" for habit in self.program.habits)])


def scores(results: list[Result], found_percent: int) -> list[tuple[str, bool]]:
    """Each line, and whether its target is met."""
    growers, others = [each for each in results if each.death], [each for each in results if not each.death]
    grown, steady = Counter(each.single_run for each in growers), Counter(each.single_run for each in others)
    faults = sum(bool(each.generator_fault) for each in results)
    lines = [
        (f"the long run contradicts the generator in {faults} of {len(results)} programs", not faults),
        (f"one run of {SHORT_STEPS} steps, {len(growers)} that grow: {grown['found']} found "
         f"({sum(each.found_elsewhere for each in growers)} for another resource), {grown['noted']} noted, "
         f"{grown['missed']} missed", 100 * grown["found"] >= found_percent * len(growers) and not grown["missed"]),
        (f"one run of {SHORT_STEPS} steps, {len(others)} that do not: {steady['warned']} warned, "
         f"{steady['noted']} noted", 100 * steady["warned"] <= FALSE_WARNINGS_PERCENT * len(others)),
    ]
    if any(each.target for each in results):
        wrong, alarmed = (sum(bool(each.target_fault) for each in group) for group in (growers, others))
        lines += [(f"--target-steps {LONG_STEPS}, {len(growers)} that grow: {len(growers) - wrong} within "
                   f"{STEP_TOLERANCE} step", not wrong),
                  (f"--target-steps {LONG_STEPS}, {len(others)} that do not: {alarmed} warned or failed", not alarmed)]
    return lines
