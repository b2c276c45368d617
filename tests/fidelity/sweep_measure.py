"""Asks the sweep's questions of a real library or of a profile."""

import re
from collections.abc import Sequence

from call_table import Row, table_rows
from sweep_records import UNMEASURED, Record, Records
from sweep_runs import Launch, Try, run_lines
from sweep_scenarios import SAME, carries_size, scenario_of, script_line

GAUGES = ("context-ids", "requests", "file-descriptors", "memory-mappings")
STAGES = {1: "call", 2: "completion", 3: "no"}


def late_ranks(row: Row) -> tuple[int, ...]:
    is_together = scenario_of(row).peer == SAME and row.has("Collective", "Construct", "AllMembers", "SendReceive")
    return (1, 0) if is_together else (1,)


def tidy(text: str) -> str:
    """Without the process, the padding, and the place in the source that differs from call to call."""
    return " ".join(re.sub(r"^\[[^]]*\]|^\S*\s*mpi-io/\S+ \w+:|(?<=\))\.+(?=:)", "", text).split())


def small_record(library: str, row: Row, tries: dict[int, list[Try]]) -> Record:
    """Of several rounds, the one that got furthest counts, and the least that was held: a first use may take more."""
    if failed := next((each for rounds in tries.values() for each in rounds if each.outcome != "works"), None):
        return Record(library, row.name, failed.outcome, text="" if failed.outcome == "lacks" else tidy(failed.text))
    waits = "/".join(STAGES[max(each.stage for each in rounds)] for rounds in tries.values())
    amounts = map(min, zip(*(each.holds for each in tries[1])))
    holds = " ".join(f"{gauge}={amount}" for gauge, amount in zip(GAUGES, amounts)
                     if amount > 0 or (amount < 0 and gauge != "requests"))
    return Record(library, row.name, "works", waits, holds)


def measure_small(library: str, launch: Launch, rows: Sequence[Row], rounds: int) -> Records:
    tries: dict[str, dict[int, list[Try]]] = {row.name: {late: [] for late in late_ranks(row)} for row in rows}
    cases = [(row, late) for _ in range(rounds) for row in rows for late in late_ranks(row)]
    lines = [script_line(row, "small", late) for row, late in cases]
    for (row, late), result in zip(cases, run_lines(launch, "small", lines)):
        tries[row.name][late].append(result)
    return {row.name: small_record(library, row, tries[row.name]) for row in rows}


def sizes_to_try(record: Record) -> list[str]:
    """A large-count form that works with 2^31 elements has moved as many bytes."""
    row = table_rows()[record.call]
    if record.small != "works" or not carries_size(row):
        return []
    if not row.has("LargeCount"):
        return ["bytes"]
    counts = any(each.role.endswith(("count", "counts")) for each in row.parameters) or "ack" in row.base
    if not counts:
        return ["bytes"]
    return ["elements"] if record.elements in ("", "works", UNMEASURED) else ["elements", "bytes"]


def measure_large(launch: Launch, size: str, records: Sequence[Record]) -> None:
    """Fills in one size. Writes come last, so that reads find a file of holes."""
    ordered = sorted(records, key=lambda record: "write" in record.call)
    lines = [script_line(table_rows()[record.call], size) for record in ordered]
    for record, result in zip(ordered, run_lines(launch, "large", lines)):
        # A buffered send of this size needs MPI_Buffer_attach_c, and signal 9 says that the machine is out of memory.
        outcome = UNMEASURED if result.outcome in ("lacks", "kill 9") else result.outcome
        setattr(record, size, outcome)
        if outcome not in ("works", UNMEASURED):
            record.text = tidy(result.text) or record.text


def measure_all(library: str, launch: Launch, rows: Sequence[Row]) -> Records:
    records = measure_small(library, launch, rows, rounds=3)
    for size in ("elements", "bytes"):
        measure_large(launch, size, [record for record in records.values() if size in sizes_to_try(record)])
    return records
