"""A C program while its habits are added, and an account of what they take of each resource."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
Lines = list[str]

SHORT_STEPS = 60
LONG_STEPS = 2000
SETTLED_BY = SHORT_STEPS // 2
"""The step by which whatever fills up is full."""

# Each resource goes by the profile key of its limit.
IDS = "context-ids.slots"
REQUESTS = "requests.cap"
DATATYPES = "datatypes.cap"
GROUPS = "groups.cap"
OPERATIONS = "handles.operations"
INFOS = "handles.info_objects"
KEYVALS = "handles.keyvals"
REGIONS = "window-attach.regions"
EARLY_MESSAGES = "eager.queue"
TAGS = "tags.bound"

OBJECT_TAG = 0
"""Objects exchange messages in one order on all ranks, so one tag serves them all."""


def block(head: str, body: Iterable[str]) -> Lines:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in body), "}"]


def only_if(condition: str, body: Lines) -> Lines:
    return block(f"if ({condition})", body) if condition and body else body


def repeat(count: object, body: Lines, index: str = "i") -> Lines:
    return block(f"for (int {index} = 0; {index} < {count}; {index}++)", body)


@dataclass
class Demand:
    """Bounds on one rank's use of a resource."""

    lasting: int = 0
    """Held by every rank throughout the loop."""
    at_most: int = 0
    """Never passed, growth apart."""
    rates: list[float] = field(default_factory=list)
    """What each growing habit adds in a step."""


class Draft:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.ranks = self.pick({2: 6, 3: 2, 4: 2})
        self.first_step = chance.choice([0, 1])
        self.definitions: Lines = []
        self.set_up: list[Lines] = []
        self.loop: list[Lines] = []
        self.ending: list[Lines] = []
        self.clean_up: list[Lines] = []
        self.habits: list[str] = []
        self.kind_names: set[str] = set()
        self.demands: defaultdict[str, Demand] = defaultdict(Demand)
        self._names = 0
        self._next_tag = OBJECT_TAG + 1
        self._defined: set[str] = set()

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.chance.choices(list(weights), list(weights.values()))[0]

    def maybe(self, probability: float) -> bool:
        return self.chance.random() < probability

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}_{self._names}"

    def variable(self, c_type: str, stem: str, suffix: str = "") -> str:
        name = self.name(stem)
        self.definitions.append(f"static {c_type} {name}{suffix};")
        return name

    def define_once(self, name: str, lines: Lines) -> None:
        if name not in self._defined:
            self._defined.add(name)
            self.definitions += lines

    def function(self, stem: str, body: Lines) -> Lines:
        """Defines a function, and returns its call."""
        name = self.name(stem)
        self.definitions += block(f"static void {name}(void)", body)
        return [f"{name}();"]

    def routine(self, stem: str, body: Lines) -> Lines:
        """The body as a statement: in place, or behind a call."""
        return self.function(stem, body) if self.maybe(0.6) else block("", body)

    def tags(self, count: int = 1) -> int:
        """The first of some tags that no other habit uses."""
        self.holds(TAGS, count)
        self._next_tag += count
        return self._next_tag - count

    def holds(self, resource: str, count: int, lasting: bool = False) -> None:
        self.demands[resource].at_most += count
        self.demands[resource].lasting += count if lasting else 0

    def grows(self, resource: str, rate: float, burst: int = 1) -> None:
        self.demands[resource].rates.append(rate)
        self.holds(resource, burst)

    def note(self, *words: object) -> None:
        self.habits.append(", ".join(str(word) for word in words if word))
