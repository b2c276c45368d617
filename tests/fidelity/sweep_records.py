"""What the sweep found for each call on each real library, as sweep.tsv keeps it."""

import csv
import dataclasses
from dataclasses import dataclass

from call_table import table_rows
from jobs import HERE
from real import LIBRARIES

RECORDS = HERE / "sweep.tsv"
SIZES = ("bytes", "elements")
UNMEASURED = "unmeasured"


@dataclass
class Record:
    """A field that does not apply is empty."""

    library: str
    call: str
    small: str = ""  # The outcome with 16 bytes: see `Try`.
    waits: str = ""  # Where rank 0 waits for a late rank 1, and in a call that both make, the reverse.
    holds: str = ""
    bytes: str = ""  # The outcome with more than 2^31 bytes, in elements of 8.
    elements: str = ""  # The outcome with more than 2^31 elements of 1 byte.
    text: str = ""  # The library's words in the last of those that failed.


Records = dict[str, Record]
"""By the call's name."""


def read_all() -> list[Record]:
    with open(RECORDS, newline="") as file:
        return [Record(**row) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")]


def read_records(library: str) -> Records:
    return {record.call: record for record in read_all() if record.library == library}


def write_records(library: str, records: Records) -> None:
    order = {name: index for index, name in enumerate(table_rows())}
    kept = [record for record in read_all() if record.library != library and record.call in order]
    rows = sorted([*kept, *records.values()], key=lambda record: (LIBRARIES.index(record.library), order[record.call]))
    lines = [[field.name for field in dataclasses.fields(Record)], *map(dataclasses.astuple, rows)]
    RECORDS.write_text("".join("\t".join(line).rstrip("\t") + "\n" for line in lines))
