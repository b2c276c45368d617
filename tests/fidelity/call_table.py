"""Reads traces/capture/calls.table, with the forms that its rows imply. The table's header describes the format."""

import functools
import re
from dataclasses import dataclass, replace

from jobs import HERE

TABLE = HERE.parents[1] / "traces/capture/calls.table"
TYPE = re.compile(r"(\w+)(?:\+(\w+))?(?:/\w+)?(\[\w*\])?([>&]?)(?:=(\S+))?")
TRAITS_OF_LOCAL_CALLS = {"AnyTime", "Deprecated", "OnlyInC", "LargeCount"}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    large_type: str
    is_array: bool
    intent: str  # "", ">" or "&".
    role: str


@dataclass(frozen=True)
class Row:
    name: str  # Without MPI_.
    base: str  # The name in the table, without _init and _c.
    is_simulated: bool
    traits: frozenset[str]
    parameters: tuple[Parameter, ...]
    has_large_form: bool
    version: int  # 4, or 3 for all older calls.

    def has(self, *traits: str) -> bool:
        """Whether it has any of them."""
        return not self.traits.isdisjoint(traits)

    @property
    def raises_events(self) -> bool:
        return any(trait not in TRAITS_OF_LOCAL_CALLS and not trait.startswith("Of") for trait in self.traits)

    def takes(self, type_: str) -> bool:
        return any(parameter.type == type_ and parameter.intent != ">" for parameter in self.parameters)


def read_parameter(name: str, text: str) -> Parameter:
    match = TYPE.fullmatch(text)
    assert match, f"calls.table: cannot read the type {text}"
    return Parameter(name, match[1], match[2] or match[1], bool(match[3]), match[4], match[5] or "")


def forms_of(row: Row, dictionary: dict[str, Parameter]) -> list[Row]:
    forms = [row]
    if row.has("Collective") and not row.has("Nonblocking", "Fence"):
        forms.append(replace(row, name=f"{row.name}_init", version=4, traits=row.traits | {"Persistent"},
                             parameters=(*row.parameters, dictionary["info"], dictionary["request"])))
    large = [replace(form, name=f"{form.name}_c", version=4, traits=form.traits | {"LargeCount"},
                     parameters=tuple(replace(each, type=each.large_type) for each in form.parameters))
             for form in forms if row.has_large_form]
    return forms + large


@functools.cache
def table_rows() -> dict[str, Row]:
    dictionary: dict[str, Parameter] = {}
    rows: list[Row] = []
    version = 3
    for line in TABLE.read_text().splitlines():
        words = line.partition("#")[0].partition("->")[0].split()
        if words[:1] == ["@"]:
            dictionary |= {name: read_parameter(name, words[-1]) for name in words[1:-1]}
        elif words[:1] == ["%"]:
            version = int(words[1])
        elif words:
            colon = words.index(":")
            parameters = tuple(read_parameter(*word.split(":")) if ":" in word else dictionary[word]
                               for word in words[colon + 1:])
            name = words[0].rstrip("+")
            rows += forms_of(Row(name, name, words[1] != "none", frozenset(words[2:colon]), parameters,
                                 words[0].endswith("+"), version), dictionary)
    return {row.name: row for row in rows}
