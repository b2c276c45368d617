"""The results as one Markdown table, with a column for each library, and every disagreement below it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from mixtures import MixtureResult
from object_bytes import ObjectBytesResult
from probes import ProbeResult
from probing import ProbingResult
from waits import WaitsResult

SAME_CALL_SHARE = 0.99
COUNTS: dict[str, Callable[[MixtureResult], bool]] = {
    "random programs: same resource": lambda result: result.same_resource,
    "random programs: same failing call": lambda result: result.same_call,
    "just under the limit: no false alarm": lambda result: result.no_false_alarm,
}
LEGEND = """\
A probe's figure is the number of calls that succeed, the tag bound, the largest size that both ranks can send first,
or the largest shared window that can be filled in 64 MiB, with what becomes of a larger one.
One figure: the library and headroom agree exactly. Two: the library's, then headroom's.
≥: nothing failed in so many calls. †: the library's figure is the recorded one. ✗: they disagree."""


class Part(Protocol):
    """A comparison that makes its own rows."""

    @property
    def holds(self) -> bool: ...
    def cells(self) -> dict[str, str]: ...
    def disagreements(self) -> Iterator[str]: ...


@dataclass(frozen=True)
class Column:
    library: str
    probes: list[ProbeResult]
    mixtures: list[MixtureResult]
    probing: ProbingResult | None
    waits: WaitsResult | None
    object_bytes: ObjectBytesResult | None
    parts: list[Part]

    @property
    def holds(self) -> bool:
        return (all(result.agrees for result in self.probes) and (not self.probing or self.probing.holds)
                and (not self.waits or self.waits.holds) and (not self.object_bytes or self.object_bytes.holds)
                and all(part.holds for part in self.parts)
                and all(result.same_resource and result.no_false_alarm for result in self.mixtures)
                and sum(result.same_call for result in self.mixtures) >= SAME_CALL_SHARE * len(self.mixtures))

    def cells(self) -> dict[str, str]:
        cells = {f"`{result.row.probe}`": probe_cell(result) for result in self.probes}
        if total := len(self.mixtures):
            cells |= {title: f"{sum(map(holds, self.mixtures))} of {total}" for title, holds in COUNTS.items()}
        if waits := self.waits:
            cases = len(waits.real | waits.simulated)
            cells["the same ranks wait for a late one"] = f"{cases - len(waits.differences)} of {cases}"
        if sizes := self.object_bytes:
            kinds = len(sizes.shipped)
            cells["bytes of each kind of object"] = f"{kinds - len(sizes.differences)} of {kinds}"
        for part in self.parts:
            cells |= part.cells()
        return cells | (probing_cells(self.probing) if self.probing else {})

    def disagreements(self) -> Iterator[str]:
        if self.object_bytes:
            yield from self.object_bytes.disagreements()
        for part in self.parts:
            yield from part.disagreements()
        for probe in self.probes:
            if not probe.agrees:
                yield (f"{self.library}, {probe.row.probe}: "
                       f"real {probe.real} ({probe.real.resource or 'no resource named'}); "
                       f"headroom {probe.simulated} ({probe.simulated.resource or 'no limit'})")
        if probing := self.probing:
            if not probing.follows_knob:
                yield f"{self.library}, {probing.knob_key}: the probe does not follow the knob"
            for key in probing.differences:
                yield f"{self.library}, {key}: probed {probing.probed[key]}; shipped {probing.shipped.get(key)}"
        if waits := self.waits:
            for case in waits.differences:
                yield (f"{self.library}, {case}: ranks that wait, as bits: "
                       f"real {waits.real.get(case, 0):b}; headroom {waits.simulated.get(case, 0):b}")
        for result in self.mixtures:
            name, place = f"{self.library}, seed {result.seed}", result.program.place_of
            if not (result.same_resource and result.same_call):
                yield (f"{name}: real {place(result.real)} ({result.real.resource or 'no resource found'}); "
                       f"headroom {place(result.simulated)} ({result.simulated.resource or 'no limit'})")
            if not result.no_false_alarm:
                side = "the real library" if result.simulated_under.passed else "headroom"
                yield f"{name}: {side} fails the program that stays under the limit"


def probe_cell(result: ProbeResult) -> str:
    real, simulated = str(result.real), str(result.simulated)
    return (real + ("†" if result.from_record else "") + (f" / {simulated}" if simulated != real else "")
            + ("" if result.agrees else " ✗"))


def probing_cells(result: ProbingResult) -> dict[str, str]:
    key, total = result.knob_key, len(result.probed)
    return {"headroom probe: seconds": f"{result.seconds:.0f}",
            "values that agree": f"{total - len(result.differences)} of {total}",
            "a knob changes": f"{key}: {result.probed.get(key)} to {result.with_knob.get(key)}"}


def render(columns: list[Column]) -> str:
    cells = [column.cells() for column in columns]
    rows = [["", *(column.library for column in columns)], ["---"] * (len(columns) + 1)]
    rows += [[title, *(each.get(title, "") for each in cells)] for title in cells[0]]
    widths = [max(map(len, column)) for column in zip(*rows)]
    table = "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    listed = "\n".join(f"- {line}" for column in columns for line in column.disagreements())
    legend = f"{LEGEND}\n\n" if any(column.probes for column in columns) else ""
    return f"{table}\n\n{legend}{listed or 'No disagreement.'}"
