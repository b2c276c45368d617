"""Fails if a row of the call table that can wait was not executed by the generated programs."""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lister", type=Path, help="the program built from waiting_calls.cpp")
    parser.add_argument("executed", type=Path, help="the file from agreement.py --executed")
    options = parser.parse_args()

    waiting = subprocess.run([options.lister], stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    executed = set(options.executed.read_text().split())
    missing = [call for call in waiting if call not in executed]
    for call in missing:
        print(f"{call} can wait, and no program executed it: add it to activities/ and interpreter/, or run more seeds")
    print(f"{len(waiting) - len(missing)} of {len(waiting)} waiting calls were executed")
    return 0 if waiting and not missing else 1


if __name__ == "__main__":
    sys.exit(main())
