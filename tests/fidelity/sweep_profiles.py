"""Turns a library's records into its values for the model `coverage`."""

import json
import textwrap
from collections.abc import Iterable
from pathlib import Path

from call_table import table_rows
from jobs import HERE
from sweep_records import SIZES, UNMEASURED, Record, Records

BASES = HERE.parents[1] / "platforms/profiles/bases"
TITLES = {"mpich": "MPICH", "mvapich": "MVAPICH", "intel": "Intel MPI", "openmpi": "Open MPI"}
SIZE_WORDS = {"bytes": "2^31 + 2^20 bytes as MPI_INT64_T", "elements": "2^31 + 2^20 elements of MPI_UINT8_T"}
# Failures that a key of the model `int32` reports already.
LEFT_TO_INT32 = {("mpich-3.2.1", "Bcast"), ("mpich-3.2.1", "Ibcast")}


def base_of(library: str) -> Path:
    return BASES / f"calls-{library}.toml"


def effect_of(outcome: str) -> str:
    word = outcome.split()[0]
    return "truncate" if word == "wrong" else word


def call_list(key: str, calls: Iterable[str], evidence: str) -> str:
    lines = textwrap.wrap(" ".join(calls), 116)
    if not lines:
        return ""
    value = f'"{lines[0]}"' if len(lines) == 1 and len(lines[0]) < 108 else '"""\\\n  ' + " \\\n  ".join(lines) + '"""'
    return f'\n[coverage.{key}]\nevidence = "{evidence}"\nvalue = {value}\n'


def reaction_fields(outcome: str, text: str) -> str:
    effect, _, detail = outcome.partition(" ")
    fields = f'effect = "{effect_of(outcome)}"\n'
    fields += {"fail": f'class = "{detail}"\n', "kill": f"signal = {detail}\n"}.get(effect, "")
    return fields + (f"text = {json.dumps(text.replace('{', '{{').replace('}', '}}'))}\n" if text else "")


def reactions(size: str, failing: list[Record], evidence: str) -> str:
    """The commonest reaction is the rule, and the others are its exceptions."""
    groups: dict[str, list[str]] = {}
    for record in failing:
        outcome = getattr(record, size)
        # `headroom explain` must know each text of a profile, and the others do not point to a size.
        text = record.text if outcome == "abort" and "INT_MAX" in record.text else ""
        groups.setdefault(reaction_fields(outcome, text), []).append(f'"MPI_{record.call}"')
    rule, *others = sorted(groups, key=lambda fields: -len(groups[fields]))
    table = f'\n[coverage.{size}_overflow]\nevidence = "{evidence}"\n{rule}'
    for fields in others:
        calls = "\n".join(textwrap.wrap(f"calls = [{', '.join(groups[fields])}]", 120, subsequent_indent=" " * 9))
        table += f"\n[[coverage.{size}_overflow.except]]\n{calls}\n{fields}"
    return table


def presence(title: str, records: list[Record]) -> tuple[str, str]:
    """The version that leaves the fewest exceptions, and those."""
    rows = table_rows()
    new = [record for record in records if rows[record.call].version == 4]
    has_4 = 2 * sum(record.small == "lacks" for record in new) < len(new)
    symbols = f"{title}: the calls that a program can link"
    lists = call_list("lacks", (each.call for each in records if each.small == "lacks" and (has_4 or each not in new)),
                      symbols)
    lists += call_list("also_has", (each.call for each in new if each.small != "lacks" and not has_4), symbols)
    faulty = [record for record in records if record.small not in ("works", "lacks")]
    lists += call_list("faulty", (record.call for record in faulty),
                       f"{title} on 2 ranks: {', '.join(sorted({record.small for record in faulty}))}")
    return "4.0" if has_4 else "3.1", lists


def profile_text(library: str, records: Records) -> str:
    family, version = library.split("-")
    title = f"{TITLES[family]} {version}"
    seen = [records[name] for name, row in table_rows().items() if name in records and row.raises_events]
    standard, lists = presence(title, seen)
    text = f"""# What the sweep found on {title}. `tests/fidelity/sweep.py --write-profiles` writes this from sweep.tsv.
format = 1

[coverage]
provenance = "measured"
standard = {{ value = "{standard}", evidence = "{title}: each call was tried on 2 ranks" }}
large_calls = {{ value = true, evidence = "{title}: the count and both ends of more than 2^31 bytes arrive" }}
{lists}"""
    for size in SIZES:
        # A call's result with 2^31 elements stands for bytes too, unless it has one of its own.
        unmeasured = (each.call for each in seen if (getattr(each, size) or each.elements) == UNMEASURED)
        text += call_list(f"{size}_unmeasured", unmeasured, f"{title}: the sweep has no result for them")
        failing = [record for record in seen if getattr(record, size) not in ("", "works", UNMEASURED)
                   and (library, record.call) not in LEFT_TO_INT32]
        if failing:
            evidence = f"{title}, {SIZE_WORDS[size]} on 2 ranks"
            text += call_list(f"{size}_fail", (record.call for record in failing), evidence)
            text += reactions(size, failing, evidence)
    return text
