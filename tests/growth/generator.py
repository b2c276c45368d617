"""Draws a program's habits from a seed, and the limits to run it under."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bounded_habits import BOUNDED_HABITS
from draft import (DATATYPES, EARLY_MESSAGES, GROUPS, IDS, KEYVALS, LONG_STEPS, REQUESTS, SHORT_STEPS, TAGS, Demand,
                   Draft)
from ending_habits import ENDING_HABITS
from growing_habits import GROWING_HABITS
from set_up_habits import SET_UP_HABITS
from source import source_of
from work_habits import PACING_HABITS, WORK_HABITS

PROFILE = "mpich-4.0.2"
EVERY_SEND_TAKES_A_REQUEST = {"requests.instant_send": 0}
"""Otherwise a dropped request, which is a leak under every profile, would never end the long run."""

UNACCOUNTED = {IDS: 6, REQUESTS: 16, EARLY_MESSAGES: 24, DATATYPES: 2, GROUPS: 3, KEYVALS: 1, TAGS: 1}
"""Covers what the library reserves, and what calls hold for a moment."""

REAL_IDS = 2048
EARLIEST_DEATH, LATEST_DEATH = 3 * SHORT_STEPS, LONG_STEPS - SHORT_STEPS

Habit = Callable[[Draft], None]


@dataclass(frozen=True)
class Program:
    seed: int
    meant_to_grow: bool
    ranks: int
    settings: dict[str, int]
    habits: list[str]
    source: str


def add_some(draft: Draft, habits: Mapping[Habit, float], counts: Mapping[int, float]) -> None:
    for _ in range(draft.pick(counts)):
        draft.pick(habits)(draft)


def drawn(chance: random.Random, grows: bool) -> Draft:
    draft = Draft(chance)
    for resource, count in UNACCOUNTED.items():
        draft.holds(resource, count)
    add_some(draft, SET_UP_HABITS, {0: 1, 1: 3, 2: 3, 3: 2, 4: 1})
    add_some(draft, PACING_HABITS, {1: 1})
    add_some(draft, WORK_HABITS, {0: 3, 1: 5, 2: 2})
    add_some(draft, BOUNDED_HABITS, {0: 3, 1: 5, 2: 2})
    if grows:
        first = draft.pick(GROWING_HABITS)
        first(draft)
        add_some(draft, {habit: weight for habit, weight in GROWING_HABITS.items() if habit != first}, {0: 4, 1: 1})
    add_some(draft, ENDING_HABITS, {0: 3, 1: 5, 2: 2})
    return draft


def limit_for(resource: str, demand: Demand, chance: random.Random) -> int | None:
    """None if the growth is too slow to stand out from the rest within the long run."""
    if not demand.rates:
        # Tight enough for the long run to expose growth that was not meant.
        return demand.at_most + chance.randint(LONG_STEPS // 40, LONG_STEPS // 20)
    lowest = demand.at_most + math.ceil(sum(demand.rates) * EARLIEST_DEATH)
    highest = demand.lasting + math.floor(max(demand.rates) * LATEST_DEATH)
    if resource == IDS:
        highest = min(highest, max(lowest, REAL_IDS))
    return chance.randint(lowest, highest) if lowest <= highest else None


def program_from(seed: int) -> Program:
    """Odd seeds are meant to grow."""
    chance, grows = random.Random(seed), seed % 2 == 1
    while True:
        draft = drawn(chance, grows)
        limits = {resource: limit for resource, demand in draft.demands.items()
                  if (limit := limit_for(resource, demand, chance))}
        if len(limits) == len(draft.demands):
            source = source_of(draft)
            return Program(seed, grows, draft.ranks, limits | EVERY_SEND_TAKES_A_REQUEST, draft.habits, source)
