"""In which steps, and how often in each, a habit acts."""

from dataclasses import dataclass

from draft import Draft, Lines, only_if, repeat

PERIODS = {2: 3, 3: 2, 4: 2, 5: 5, 7: 1, 8: 1, 10: 6, 12: 1, 15: 1, 20: 1}
"""By weight. The longest comes round three times in the short run."""


@dataclass(frozen=True)
class Schedule:
    period: int = 1
    times: int = 1
    after: int = 0

    def __str__(self) -> str:
        return " ".join([*([f"{self.times} times"] if self.times > 1 else []),
                         "every step" if self.period == 1 else f"every {self.period} steps",
                         *([f"after step {self.after}"] if self.after else [])])

    @property
    def rate(self) -> float:
        return self.times / self.period

    def around(self, body: Lines) -> Lines:
        conditions = [*([f"step > {self.after}"] if self.after else []),
                      *([f"step % {self.period} == 0"] if self.period > 1 else [])]
        return only_if(" && ".join(conditions), repeat(self.times, body, "stage") if self.times > 1 else body)


def some_schedule(draft: Draft) -> Schedule:
    period = draft.pick(PERIODS) if draft.maybe(0.33) else 1
    times = draft.pick({2: 4, 3: 4, 4: 2, 6: 1}) if draft.maybe(0.22) else 1
    after = draft.chance.randint(1, 15) if period <= 10 and draft.maybe(0.15) else 0
    return Schedule(period, times, after)


def now_and_then(draft: Draft) -> Schedule:
    return Schedule(draft.pick(PERIODS))
