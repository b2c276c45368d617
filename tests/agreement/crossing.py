"""Builds an episode: an activity that makes a wanted call, and a second one that crosses that call."""

import dataclasses
import enum

from activities import FAMILIES, Family, messages
from choices import Choices
from script import Activity, Episode


class Risk(enum.Enum):
    NONE = "ends under the program's profile"
    EAGER = "ends wherever every message is buffered"
    ANY = "may deadlock on any library"


def crossed_rounds(choices: Choices, activity: Activity) -> range:
    """The last round with the wanted call, widened to two ranks at least, and sometimes further."""
    body = activity.body
    wanted = [index for index, each in enumerate(body)
              if any(one.call == choices.wanted for steps in each.values() for one in steps)]
    start = wanted[-1] if wanted else choices.random.randrange(len(body))
    stop = start + 1
    if stop < len(body) and choices.chance(0.6 if len(body) <= 2 else 0.15):
        stop += 1
    while len({rank for each in body[start:stop] for rank in each}) < 2 and (start, stop) != (0, len(body)):
        start, stop = (start - 1, stop) if start > 0 else (start, stop + 1)
    return range(start, stop)


def crossing_pair(choices: Choices, activity: Activity, rounds: range) -> tuple[int, int]:
    """A rank of the first round, and one of the last, which is likely to wait for it."""
    first, last = list(activity.body[rounds[0]]), list(activity.body[rounds[-1]])
    pairs = [(early, late) for early in first for late in last if early != late]
    one_way = [pair for pair in pairs if len(first) == 2 and pair == tuple(first)]
    return choices.random.choice(pairs + one_way * 3) if pairs else choices.pair


def episode(choices: Choices, family: Family, risk: Risk) -> Episode:
    first, second = choices.random.sample(range(choices.ranks), 2)
    choices = dataclasses.replace(choices, pair=(first, second), may_hang=risk is Risk.ANY, attached=[])
    activity = family.build(choices)
    rounds = crossed_rounds(choices, activity)
    early, late = crossing_pair(choices, activity, rounds)
    other = dataclasses.replace(choices, wanted="", pair=(early, late), world_is_taken=True)
    title = f"{choices.wanted or family.build.__name__} is crossed; this {risk.value}"

    if risk is not Risk.ANY:
        other.large_share = 0 if risk is Risk.NONE else 0.8
        return Episode(title, activity, rounds, messages.eager_message(other), range(1), frozenset([early]))
    crossing = choices.random.choices(FAMILIES, [each.weight for each in FAMILIES])[0].build(other)
    goes_first = {choices.random.choice([early, late])}
    goes_first |= {rank for rank in range(choices.ranks) if rank not in (early, late) and choices.chance(0.5)}
    return Episode(title, activity, rounds, crossing, crossed_rounds(other, crossing), frozenset(goes_first))
