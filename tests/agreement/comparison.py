"""Compares each command's verdict on a program with that of `run`, and sums the comparisons up."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from choices import TIMING_DEPENDENT
from commands import Verdict
from script import ANY_SOURCE, Program


@dataclass
class Comparison:
    program: Program
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    error: str = ""
    executed: set[str] = field(default_factory=set)
    real_ending: str = ""
    strict: bool = False
    """Whether "could differ" excuses only a program that depends on timing."""

    def depends_on_timing(self) -> bool:
        return any(one.call in TIMING_DEPENDENT or one.fields.get("source") == ANY_SOURCE
                   for one in self.program.steps())

    def differing(self) -> list[str]:
        facts = {name: (each.outcome, each.ending, each.failures) for name, each in self.verdicts.items()}
        return [name for name in facts if facts[name] != facts["run"]]

    def disagreeing(self) -> list[str]:
        """The commands that differ from `run` without having said that they could."""
        if self.strict and not self.depends_on_timing():
            return self.differing()
        return [name for name in self.differing() if not self.verdicts[name].could_differ]

    def failed(self) -> bool:
        return bool(self.error or self.disagreeing())

    def is_flagged(self) -> bool:
        return any(each.could_differ for each in self.verdicts.values())

    def doubts(self) -> set[str]:
        """The kinds of "could differ", without the call and line that each names."""
        return {re.sub(r"^MPI_\w+ at .*?(?= would)", "a call", doubt)
                for each in self.verdicts.values() for doubt in each.could_differ}

    def ending(self) -> str:
        if self.error:
            return "error"
        run = self.verdicts["run"]
        if run.outcome == "limit":
            return "hangs through an eager limit" if run.failures[0].kind == "deadlock" else "hits another limit"
        return "ends" if run.outcome == "ok" else "deadlocks with any buffering"

    def describe(self, names: Sequence[str]) -> str:
        program = self.program
        lines = [f"{name}: {self.verdicts[name]}" for name in names if name in self.verdicts]
        return "\n  ".join([f"seed {program.seed}: {program.profile}, {program.ranks} ranks, "
                            f"{program.ranks_per_node} a node", *lines, *([self.error] if self.error else [])])


def seeds_of(comparisons: Sequence[Comparison]) -> str:
    return f" (seeds {' '.join(str(each.program.seed) for each in comparisons)})" if comparisons else ""


def summary(comparisons: Sequence[Comparison]) -> Iterator[str]:
    yield f"{len(comparisons)} programs, by what `run` says:"
    for ending, count in Counter(each.ending() for each in comparisons).most_common():
        yield f"  {count:5} {count / len(comparisons):4.0%}  {ending}"
    flagged = [each for each in comparisons if each.is_flagged()]
    excused = [each for each in flagged if each.differing() and not each.failed()]
    disagreeing = [each for each in comparisons if each.disagreeing()]
    errors = [each for each in comparisons if each.error]
    yield f"agree: {sum(not each.error and not each.differing() for each in comparisons)}"
    yield f'say "could differ": {len(flagged)}, of which {len(excused)} do differ{seeds_of(excused)}'
    yield f"  with no wildcard, poll, Waitany or Waitsome: {sum(not each.depends_on_timing() for each in flagged)}"
    doubts = Counter(doubt for each in flagged for doubt in each.doubts())
    yield from (f"  {count:5}  {doubt}" for doubt, count in doubts.most_common())
    yield f"disagree: {len(disagreeing)}{seeds_of(disagreeing)}"
    yield f"errors: {len(errors)}{seeds_of(errors)}"


def real_summary(comparisons: Sequence[Comparison], library: str) -> Iterator[str]:
    judged = [each for each in comparisons if not each.error]
    differing = [each for each in judged if each.real_ending != ("ends" if each.ending() == "ends" else "hangs")]
    yield f"the real {library} ends or hangs as `run` says: {len(judged) - len(differing)} of {len(judged)}"
    for each in differing:
        yield f"  seed {each.program.seed}: `run` says that it {each.ending()}, and it {each.real_ending}"
