#include "outputs.hpp"

#include <algorithm>
#include <ostream>

namespace headroom::generator {
namespace {

const char* simulated(const Row& row) { return row.runs == "none" ? "no" : "yes"; }
const char* modelled(const Row& row) { return row.raises_events() ? "yes" : "no"; }

} // namespace

void write_reference(const Rows& rows, std::ostream& out) {
  out << R"(<!-- Generated from traces/capture/calls.table by the build target `calls-reference`. -->
# MPI calls

- **Simulated**: `headroom run` and `headroom survey` carry the call out. Any other call links, and ends the run
  with exit 1, its name and its line.
- **Modelled**: the call raises events, so the models see it and a trace records it. The others take, use and
  free nothing that a library has a limit on, or are not simulated.

`[_c]` marks a call that also has a large-count form. Every call has its `PMPI_` name too.

## What differs from a real library

- Files are real, and their data moves at once. `external32` files work for numbers that have the same size there.
- A one-sided call takes effect as soon as its target is accessible, so a program that leaves out a synchronisation
  may still get right results.
  An access outside a window is an error, except in a dynamic window.
- The predefined reductions of `MPI_REAL16`, `MPI_COMPLEX32` and `MPI_INTEGER16` end the run by name.
- Ranks are never reordered, hints change nothing, and a send cannot be cancelled.
- With `--platform`, [plain blocking collectives](architecture.md#what-smpi-carries-out) take the time of SMPI's
  algorithms. The other collectives and the one-sided calls take that of one direct transfer for each block. Without
  it, times only put the calls [in order](architecture.md#simulated-time).

## The calls

| call | simulated | modelled |
| --- | --- | --- |
)";
  for (const Row& row : rows) {
    if (!row.large_form_of.empty()) continue;
    const bool has_large_form = std::ranges::count(rows, row.name, &Row::large_form_of) > 0;
    out << "| `MPI_" << row.name << (has_large_form ? "[_c]" : "") << "` | " << simulated(row) << " | " << modelled(row)
        << " |\n";
  }
}

} // namespace headroom::generator
