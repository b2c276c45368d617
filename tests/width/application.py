"""Forecasts one program's peaks from recordings of a few ranks, and holds them against a direct run on many.

Prints a row for each profile and resource. Exits with 1 if a peak is neither near its forecast nor in its range.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

TOLERANCE_PERCENT = 10


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build", metavar="DIR")
    add("--counts", default="4,8,9,12,16,27,32,36,64", metavar="LIST", help="the small runs (default: %(default)s)")
    add("--target", type=int, default=512, metavar="RANKS", help="the direct run (default: %(default)s)")
    add("--options", type=shlex.split, default="--profile mpich-5.0.2 --profile openmpi-5.0.11 --profile cray-ex",
        metavar="WORDS", help="for the forecast and the direct run (default: %(default)s)")
    add("--folder", default=".", help="where to run, with {ranks} for a program whose input file has the count")
    add("--work", type=Path, metavar="DIR", help="keep the recordings and the direct run's report here, for reuse")
    add("command", nargs="+", help="after --, the program and its arguments")
    return parser.parse_args()


def headroom(options: argparse.Namespace, words: list[Any], ranks: int) -> None:
    done = subprocess.run([options.build.resolve() / "bin/headroom", *map(str, words)], capture_output=True, text=True,
                          cwd=options.folder.format(ranks=ranks), env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                          stdin=subprocess.DEVNULL, errors="replace", check=False)
    if done.returncode not in (0, 3):
        sys.exit(f"exit {done.returncode} on {ranks} ranks: {done.stderr.strip()[-2000:]}")


def reports(options: argparse.Namespace, work: Path) -> list[list[dict[str, Any]]]:
    """The verdicts of the forecast, and those of the direct run."""
    traces = {int(count): work / f"{count}.hrt" for count in options.counts.split(",")}
    for ranks, trace in traces.items():
        if not trace.exists():
            headroom(options, ["survey", "-n", ranks, *options.options, "--record", trace, "--", *options.command],
                     ranks)
    forecast, direct = work / "forecast.json", work / f"direct-{options.target}.json"
    headroom(options, ["replay", *traces.values(), "--target-ranks", options.target, *options.options, "--json",
                       forecast], options.target)
    if not direct.exists():
        headroom(options, ["survey", "-n", options.target, *options.options, "--json", direct, "--", *options.command],
                 options.target)
    return [json.loads(report.read_text())["verdicts"] for report in (forecast, direct)]


def grade(peak: int, row: dict[str, Any]) -> str:
    if 100 * abs(row["predicted"] - peak) <= TOLERANCE_PERCENT * peak:
        return "near"
    return "in range" if row["range"][0] <= peak <= row["range"][1] else "MISSED"


def compare(options: argparse.Namespace, work: Path) -> int:
    grades = []
    for forecast, direct in zip(*reports(options, work)):
        rows = {row["resource"]: row for row in forecast.get("scaling", {}).get("resources", [])}
        peaks = {use["resource"]: use["peak"] for use in direct["resources"]}
        for resource in sorted({*rows, *peaks}):
            peak, row = peaks.get(resource, 0), rows.get(resource, {"predicted": 0, "range": [0, 0]})
            grades.append(grade(peak, row))
            print(f"{direct['profile']:16}{resource:20}direct {peak:<12}forecast {row['predicted']:<12}"
                  f"{'{} to {}'.format(*row['range']):28}{grades[-1]}")
        print(f"{direct['profile']:16}outcome {direct['outcome']}, forecast {forecast['outcome']}; not judged: "
              f"{direct['unjudged']}, forecast {forecast['unjudged']}")
        if direct["outcome"] != forecast["outcome"]:
            grades.append("MISSED")
    print(", ".join(f"{grades.count(each)} {each}" for each in ("near", "in range", "MISSED")))
    return int("MISSED" in grades)


def main() -> int:
    options = parse_options()
    if options.work:
        options.work.mkdir(parents=True, exist_ok=True)
        return compare(options, options.work.resolve())
    with tempfile.TemporaryDirectory(prefix="width-") as work:
        return compare(options, Path(work))


if __name__ == "__main__":
    sys.exit(main())
