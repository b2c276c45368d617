"""A program for interpreter.c as a list of steps, and the smaller programs that follow from one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jobs import Ending, Job

WORLD, SELF = 0, 1


class Line(NamedTuple):
    """One rank's call. interpreter.c says what the numbers mean."""

    rank: int
    call: str
    slot: int = 0
    on: int = 0
    a: int = 0
    b: int = 0
    c: int = 0


@dataclass(eq=False)
class Step:
    """Calls that belong together. All ranks meet after each step, so only one step can be the first to fail."""

    lines: list[Line]
    times: int = 1
    needs: list["Step"] = field(default_factory=list)
    undo: "Step | None" = None
    ballast: bool = False  # It only takes up the program's resource, and no other step depends on how much.

    @property
    def call(self) -> str:
        return f"MPI_{self.lines[0].call}"

    def repeated(self, times: int) -> "Step":
        return replace(self, times=times, undo=self.undo and replace(self.undo, times=times))


@dataclass(frozen=True)
class Program:
    ranks: int
    resource: str  # What its ballast takes up.
    steps: list[Step]

    def job(self) -> Job:
        return Job("interpreter", self.ranks, script="".join(self.script_lines()))

    def script_lines(self) -> Iterable[str]:
        for number, step in enumerate(self.steps, 1):
            for rank, call, *numbers in step.lines:
                yield f"{rank} {number} {step.times} MPI_{call} {' '.join(map(str, numbers))}\n"
            for rank in range(self.ranks):
                yield f"{rank} 0 1 MPI_Barrier {WORLD} 0 0 0 0\n"

    def place_of(self, ending: Ending) -> str:
        if ending.passed:
            return "passes"
        if ending.step == 0:
            return "does not start"
        return f"step {ending.step}, {self.steps[ending.step - 1].call} {ending.round + 1}"

    def up_to(self, step: int, rounds: int) -> "Program":
        """Ends in good order after so many rounds of that step."""
        steps = self.steps[:step - 1] + ([self.steps[step - 1].repeated(rounds)] if rounds > 0 else [])
        done = set(steps)
        tidying = [each.undo for each in reversed(steps) if each.undo and each.undo not in done]
        return replace(self, steps=steps + tidying)

    def lightened(self) -> "Program":
        steps = [step.repeated(step.times // 2) if step.ballast else step for step in self.steps]
        return replace(self, steps=steps)

    def without(self, dropped: Iterable[Step]) -> "Program":
        gone = set(dropped)
        for step in self.steps:
            if gone.intersection(step.needs):
                gone.add(step)
        return replace(self, steps=[step for step in self.steps if step not in gone])


def shrink(program: Program, disagrees: Callable[[Program], bool]) -> Program:
    """Drops ever smaller runs of steps. The ballast and the last step stay, so that something still runs out."""

    def loose() -> list[Step]:
        fixed = {program.steps[-1], *program.steps[-1].needs}
        return [step for step in program.steps if not step.ballast and step not in fixed]

    size = len(loose())
    while size > 1:
        size = (size + 1) // 2
        end = len(loose())
        while end > 0:
            smaller = program.without(loose()[max(0, end - size):end])
            if disagrees(smaller):
                program = smaller
            end = min(end - size, len(loose()))
    return program
