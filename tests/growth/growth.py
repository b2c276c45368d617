"""Checks on generated MPI programs that short runs tell which ones die in a long run, and in which step.

Exits with 0 if every target is met; with 1 if not; with 2 if some program could not be judged.
"""

import argparse
import os
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from generator import program_from
from runs import RunError, Runs
from score import Result, scores


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build", metavar="DIR")
    add("--programs", type=int, default=500, metavar="N", help="how many of each class (default: %(default)s)")
    add("--seed", type=int, default=1, metavar="N", help="the first seed; odd ones grow (default: %(default)s)")
    add("--jobs", type=int, default=os.cpu_count(), metavar="N", help="programs at a time")
    add("--work", type=Path, metavar="DIR", help="keep sources, binaries and the long runs' results here, for reuse")
    add("--only", type=int, metavar="SEED", help="check one program, print its path and commands, and keep its files")
    add("--found", type=int, default=90, metavar="PERCENT",
        help="how many growers one run must find, not just note (default: %(default)s)")
    add("--single-run", action="store_true", help="leave out --target-steps")
    options = parser.parse_args()
    if options.programs < 1 or options.jobs < 1:
        parser.error("--programs and --jobs must be at least 1")
    return options


def check(options: argparse.Namespace, work: Path, seed: int) -> Result | None:
    runs = Runs(program_from(seed), options.build.resolve(), work)
    if options.only is not None:
        commands = [runs.compile_command, runs.long_command, runs.short_command, runs.target_command]
        print(runs.source, f"cd {shlex.quote(str(runs.folder))}", *map(shlex.join, commands), sep="\n")
    try:
        runs.compile()
        result = Result(runs.program, runs.truth(), runs.report(runs.short_command),
                        None if options.single_run else runs.report(runs.target_command))
    except RunError as error:
        print(f"seed {seed}: {error}\n", end="", flush=True)
        return None
    if result.remarks() or options.only is not None:
        print(f"{result.describe()}\n", end="", flush=True)
    return result


def check_all(options: argparse.Namespace, work: Path) -> int:
    seeds = range(options.seed, options.seed + 2 * options.programs) if options.only is None else [options.only]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = [result for result in pool.map(partial(check, options, work), seeds) if result]
    lines = scores(results, options.found)
    print(*(f"{'ok    ' if met else 'MISSED'} {line}" for line, met in lines), sep="\n")
    if len(results) < len(seeds):
        print(f"{len(seeds) - len(results)} of {len(seeds)} programs could not be judged")
        return 2
    return 0 if all(met for _, met in lines) else 1


def main() -> int:
    options = parse_options()
    try:
        if options.work or options.only is not None:
            return check_all(options, (options.work or Path(tempfile.mkdtemp(prefix="growth-"))).resolve())
        with tempfile.TemporaryDirectory(prefix="growth-") as work:
            return check_all(options, Path(work))
    except OSError as error:
        print(f"growth: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
