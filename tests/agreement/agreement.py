"""Checks on generated MPI programs that `headroom run`, `survey` and `replay` give the same verdict.

Exits with 0 if they do, except where a verdict says "could differ"; with 1 if not; with 2 if it cannot tell.
"""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from choices import Library
from commands import CommandError, Headroom
from comparison import Comparison, real_summary, summary
from generator import PROFILES, Generator
from real_library import LIBRARIES, RealInterpreter
from script import Program
from shrink import shrink


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build", metavar="DIR")
    add("--programs", type=int, default=200, metavar="N", help="how many (default: %(default)s)")
    add("--first", type=int, default=1, metavar="N", help="the first seed (default: %(default)s)")
    add("--jobs", type=int, default=os.cpu_count(), metavar="N", help="programs at a time")
    add("--seed", type=int, metavar="N", help="run one program, print its script and commands, and keep its files")
    add("--shrink", action="store_true", help="cut each failing program down, and print what is left")
    add("--strict", action="store_true", help='accept "could differ" only with a wildcard, poll, Waitany or Waitsome')
    add("--timeout", type=int, default=60, metavar="SECONDS", help="for each run and survey (default: %(default)s)")
    add("--executed", type=Path, metavar="FILE", help="write the calls that returned in some run, for coverage.py")
    add("--real", choices=LIBRARIES, help="make one-node programs for this library, and run them on it too")
    options = parser.parse_args()
    if options.programs < 1 or options.jobs < 1 or options.timeout < 1:
        parser.error("--programs, --jobs and --timeout must be at least 1")
    return options


class Harness:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.headroom = Headroom(options.build.resolve(), work, options.timeout)
        self.real = RealInterpreter(options.real, work) if options.real else None
        limits = {name: self.headroom.largest_eager(name) for name in ([options.real] if options.real else PROFILES)}
        self.generator = Generator(limits, one_node=bool(options.real), library=LIBRARIES.get(options.real, Library()))

    def compare(self, program: Program, folder: Path) -> Comparison:
        try:
            verdicts = self.headroom.verdicts(program, folder)
            executed = self.headroom.calls_in(folder / "run.trace") if self.options.executed else set()
            return Comparison(program, verdicts, executed=executed, strict=self.options.strict)
        except CommandError as error:
            return Comparison(program, error=str(error))

    def shrunk(self, failed: Comparison, folder: Path) -> Comparison:
        def fails_alike(program: Program) -> bool:
            smaller = self.compare(program, folder)
            return smaller.failed() and bool(smaller.error) == bool(failed.error)

        return self.compare(shrink(failed.program, fails_alike), folder)

    def check(self, seed: int) -> Comparison:
        folder = self.work / f"seed-{seed}"
        folder.mkdir()
        comparison = shown = self.compare(self.generator.program(seed), folder)
        if self.real:
            comparison.real_ending = self.real.ending(comparison.program, folder / "real")
        if comparison.failed() and self.options.shrink:
            shown = self.shrunk(comparison, folder)

        if self.options.seed is not None:
            commands = [shlex.join(map(str, command)) for command in self.headroom.commands(shown.program).values()]
            print(shown.program.script(), f"cd {folder}", *commands, "", shown.describe(list(shown.verdicts)), sep="\n")
            return comparison
        if comparison.failed():
            script = shown.program.script() if self.options.shrink else ""
            print(f"{shown.describe(['run', *shown.disagreeing()])}\n{script}", end="", flush=True)
        shutil.rmtree(folder)
        return comparison


def check_all(options: argparse.Namespace, work: Path) -> bool:
    seeds = range(options.first, options.first + options.programs) if options.seed is None else [options.seed]
    harness = Harness(options, work)
    with ThreadPoolExecutor(options.jobs) as pool:
        comparisons = list(pool.map(harness.check, seeds))
    print(*summary(comparisons), *(real_summary(comparisons, options.real) if options.real else ()), sep="\n")
    if options.executed:
        calls = sorted({call for each in comparisons for call in each.executed})
        options.executed.write_text("".join(f"{call}\n" for call in calls))
    return not any(each.failed() for each in comparisons)


def main() -> int:
    options = parse_options()
    work = Path(tempfile.mkdtemp(prefix="agreement-"))
    try:
        return 0 if check_all(options, work) else 1
    except (CommandError, OSError) as error:
        print(f"agreement: {error}", file=sys.stderr)
        return 2
    finally:
        if options.seed is None:
            shutil.rmtree(work)


if __name__ == "__main__":
    sys.exit(main())
