#!/usr/bin/env python3
"""Runs headroom and its peers side by side, and prints one table.

Exit status: 0 if every target is met, 1 if not, 2 if something could not be run.
"""

import argparse
import shutil
import sys
from pathlib import Path

from cases import CASES
from commands import ROOT, Bench, BenchError, Cost


def cell(cost: Cost | None) -> str:
    return f"{cost.seconds:.3f} s, {cost.mebibytes:,.0f} MiB" if cost else ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--case", nargs="+", choices=CASES, default=CASES, metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=7, metavar="N", help="runs of each short command")
    parser.add_argument("--cpu-time", action="store_true", help="compare CPU time, on a machine that is busy")
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="DIR", help="headroom's build folder")
    options = parser.parse_args()
    bench = Bench(options.build.resolve(), options.repeats, options.cpu_time)
    all_hold = True
    print("| work | headroom | peer | result | at most | met |\n| --- | --- | --- | --- | --- | --- |")
    try:
        for name in options.case:
            for row in CASES[name](bench):
                all_hold = all_hold and row.holds
                print(f"| {row.work} | {cell(row.ours)} | {cell(row.peer)} | {row.figure} | {row.target} "
                      f"| {'yes' if row.holds else '**no**'} |", flush=True)
    finally:
        shutil.rmtree(bench.folder)
    return 0 if all_hold else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
