#!/usr/bin/env python3
"""Runs headroom and its peers side by side, and prints one table.

Exit status: 0 if every target is met, 1 if not, 2 if something could not be run.
"""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from cases import CASES
from commands import ROOT, Bench, BenchError, Cost


def cell(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.mebibytes:,.0f} MiB"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--case", nargs="+", choices=CASES, default=CASES, metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=7, metavar="N", help="runs of each short command")
    parser.add_argument("--cpu-time", action="store_true", help="compare CPU time, on a machine that is busy")
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="DIR", help="headroom's build folder")
    parser.add_argument("--application", nargs=3, action="append", default=[], metavar=("NAME", "LAUNCHER", "COMMAND"),
                        help="one more program to run on 64 ranks, by its full path, and its library's mpiexec")
    options = parser.parse_args()
    bench = Bench(options.build.resolve(), options.repeats, options.cpu_time,
                  [(name, [*shlex.split(launcher)], [*shlex.split(job)]) for name, launcher, job in options.application])
    all_hold = True
    print("| work | headroom | peer | ratio | at most | met |\n| --- | --- | --- | --- | --- | --- |")
    try:
        for name in options.case:
            for row in CASES[name](bench):
                all_hold = all_hold and row.holds
                print(f"| {row.work} | {cell(row.ours)} | {cell(row.peer)} | {row.ratio:.3g}×"
                      f"{', ' if row.remark else ''}{row.remark} | {row.most}× | {'yes' if row.holds else '**no**'} |", flush=True)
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
