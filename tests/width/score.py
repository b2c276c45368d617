"""Holds a forecast against the truth."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum

from generator import Program
from laws import FEW_RANKS
from runs import Forecast, Runs
from truth import Truth

COUNT_TOLERANCE_PERCENT = 5


class Grade(Enum):
    RIGHT = "right"
    FALSE_PASS = "false pass"
    FALSE_FAILURE = "false failure"
    WRONG_COUNT = "wrong count"
    UNKNOWN = "unknown"
    UNKNOWN_IN_BOTH = "unknown in the direct run too"


@dataclass(frozen=True)
class Result:
    program: Program
    truth: Truth
    grade: Grade | None = None


def is_right_count(runs: Runs, truth: Truth, count: int | None) -> bool:
    if count is None or truth.fails_from is None:
        return False
    if 100 * abs(count - truth.fails_from) <= COUNT_TOLERANCE_PERCENT * truth.fails_from:
        return True
    # The arithmetic may have missed a lower count that fails.
    return not truth.is_monotone and FEW_RANKS < count < truth.fails_from and runs.direct(count).fails


def grade_of(runs: Runs, truth: Truth, forecast: Forecast) -> Grade:
    if forecast.fails:
        if not truth.at_target.fails:
            return Grade.FALSE_FAILURE
        return Grade.RIGHT if is_right_count(runs, truth, forecast.fails_from) else Grade.WRONG_COUNT
    if forecast.unjudged:
        return Grade.UNKNOWN_IN_BOTH if set(forecast.unjudged) <= set(truth.at_target.unjudged) else Grade.UNKNOWN
    return Grade.FALSE_PASS if truth.at_target.fails else Grade.RIGHT


def truth_in_words(program: Program, truth: Truth) -> str:
    load = f"at {program.load(program.target):.0%} of a limit on {program.target} ranks"
    if not truth.at_target.fails:
        return f"passes {load}"
    return f"fails from {truth.fails_from}{'' if truth.is_monotone else ' on some counts'}, {load}"


def forecast_in_words(forecast: Forecast) -> str:
    if forecast.fails:
        return f"fails from {forecast.fails_from}"
    return f"cannot judge {', '.join(forecast.unjudged)}" if forecast.unjudged else "passes"


def census(results: list[Result]) -> list[str]:
    def tally(names: list[str]) -> str:
        return ", ".join(f"{name} {count}" for name, count in Counter(names).most_common())

    return [f"{len(results)} programs: {sum(each.truth.at_target.fails for each in results)} fail on the target's "
            f"ranks, {sum(not each.truth.is_monotone for each in results)} of them on some counts only",
            f"by resource: {tally([each.program.kind for each in results])}",
            f"by law: {tally([each.program.family for each in results])}",
            f"by profile: {tally([each.program.profile for each in results])}"]


def scores(results: list[Result], unknown_percent: int) -> list[tuple[str, bool]]:
    """Each line, and whether its target is met."""
    grades = Counter(each.grade for each in results)
    failing = sum(each.truth.at_target.fails for each in results)
    counted = sum(each.truth.at_target.fails and each.grade in (Grade.RIGHT, Grade.WRONG_COUNT) for each in results)
    return [
        (f"false passes: {grades[Grade.FALSE_PASS]} of {failing} that fail", not grades[Grade.FALSE_PASS]),
        (f"false failures: {grades[Grade.FALSE_FAILURE]} of {len(results) - failing} that pass",
         not grades[Grade.FALSE_FAILURE]),
        (f"unknown: {grades[Grade.UNKNOWN]} of {len(results)}, and {grades[Grade.UNKNOWN_IN_BOTH]} that the direct "
         "run cannot judge either", 100 * grades[Grade.UNKNOWN] <= unknown_percent * len(results)),
        (f"first failing count off by more than {COUNT_TOLERANCE_PERCENT}%: {grades[Grade.WRONG_COUNT]} of {counted}",
         not grades[Grade.WRONG_COUNT]),
    ]
