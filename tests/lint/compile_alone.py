#!/usr/bin/env python3
"""Checks that each C++ file compiles on its own. In a unity build, a missing include hides behind another file's.

usage: compile_alone.py BUILD JOBS FILE...
"""

import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Command = list[str]


def flags_of(command: str) -> Command:
    """A compile command without its input and its outputs."""
    words = shlex.split(command)
    for option in ("-o", "-c", "-MT", "-MF"):
        if option in words:
            del words[words.index(option):words.index(option) + 2]
    return [word for word in words if word != "-MD"]


def commands_by_source(build: Path) -> dict[Path, Command]:
    commands: dict[Path, Command] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        sources = re.findall(r'#include "(.*)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
        for source in sources:
            if Path(source).suffix == ".cpp":
                commands.setdefault(Path(source), flags_of(entry["command"]))
    return commands


def command_for(file: Path, commands: dict[Path, Command]) -> Command | None:
    """A header gets the flags of the nearest source, if possible one that includes it.

    Nothing for a program that only the tests compile.
    """
    if file.suffix == ".cpp":
        return [*commands[file], str(file)] if file in commands else None
    for folder in file.parents:
        nearby = [source for source in commands if folder in source.parents]
        if nearby:
            included = f'{file.parent.name}/{file.name}"'
            nearby = [source for source in nearby if included in source.read_text()] or nearby
            return [*commands[min(nearby, key=lambda source: len(source.parts))], "-include", str(file), "-xc++", "/dev/null"]
    return None


def is_first_include_of_its_source(header: Path, files: list[Path]) -> bool:
    source = header.with_suffix(".cpp")
    first = re.search(r"^#include (.*)", source.read_text(), re.MULTILINE) if source in files else None
    return first is not None and first[1].endswith(f'{header.name}"')


def compiles(command: Command) -> bool:
    result = subprocess.run([*command, "-fsyntax-only", "-w"], capture_output=True, text=True, check=False)
    sys.stderr.write(result.stderr)
    return result.returncode == 0


def main() -> int:
    build, jobs, *names = sys.argv[1:]
    commands = commands_by_source(Path(build))
    files = [Path(name).resolve() for name in names]
    files = [file for file in files if file.suffix == ".cpp" or not is_first_include_of_its_source(file, files)]
    checks = {file: command for file in files if (command := command_for(file, commands))}
    with ThreadPoolExecutor(int(jobs)) as pool:
        failed = [file for file, passed in zip(checks, pool.map(compiles, checks.values())) if not passed]
    for file in failed:
        print(f"{file} does not compile on its own", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
