"""manual.py BUILD PAGE: runs the page's `sh` blocks in one shell, as a reader would.

A command may end with a verdict (3 or 4), and with no other failure. The lines of a `text` block
that comes right after the commands must be in their output. Of a `yaml` block, which is a workflow for GitHub or
GitLab, the commands run too, and must leave the files that it uploads.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SKIPPED = 77
JUDGE = r"""
judge() {
  case "$1 $2" in
    [34]\ headroom\ * | [34]\ smpirun\ * | 1\ headroom\ learn\ check*) ;;
    *) echo "exit code $1: $2" && exit 1 ;;
  esac
}
trap 'judge $? "$BASH_COMMAND"' ERR
"""


def furnish(folder: Path, page: Path) -> str:
    """Puts there what the page takes for granted, and gives the commands that come before its own."""
    if page.parent.parent.name == "lessons":
        return f"headroom learn start {page.parent.name} . >/dev/null"
    is_case = page.parent.parent.name == "cases"
    shutil.copytree(page.parent if is_case else HERE / "reader", folder, dirs_exist_ok=True)
    return "" if is_case else "./prepare.sh"


def commands_of_workflow(text: str) -> str:
    workflow = yaml.safe_load(text)
    commands: list[str] = []
    uploads: list[str] = []
    for job in workflow.get("jobs", workflow).values():
        commands += job.get("script", []) + [step["run"] for step in job.get("steps", []) if "run" in step]
        uploads += [step["with"]["sarif_file"] for step in job.get("steps", []) if "sarif_file" in step.get("with", {})]
        uploads += job.get("artifacts", {}).get("reports", {}).values()
    return "\n".join([*commands, *(f"grep -q HR0001 {upload}" for upload in uploads), ""])


def main(build: Path, page: Path) -> int:
    text = page.read_text()
    blocks = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text, re.MULTILINE | re.DOTALL)
    commands = "".join(commands for commands, _ in blocks)
    commands += "".join(map(commands_of_workflow, re.findall(r"^```yaml\n(.*?)^```", text, re.MULTILINE | re.DOTALL)))
    for package in re.findall(r"pkg-config --cflags --libs ([\w-]+)", commands):
        if subprocess.run(["pkg-config", "--exists", package], check=False).returncode != 0:
            print(f"{package} is not installed")
            return SKIPPED

    with tempfile.TemporaryDirectory(prefix="headroom-manual-") as folder:
        script = JUDGE + furnish(Path(folder), page) + "\n" + commands + "exit 0\n"
        env = os.environ | {"PATH": f"{build}/bin:{HERE}/reader/bin:{os.environ['PATH']}", "HOME": folder,
                            "CHECKOUT": str(ROOT), "BUILD": str(build), "CMAKE_GENERATOR": "Ninja",
                            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        run = subprocess.run(["bash", "-c", script], cwd=folder, env=env, stdin=subprocess.DEVNULL, check=False,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    output = " ".join(run.stdout.replace(f"{folder}/", "").split())
    shown = (" ".join(part.split()) for _, lines in blocks for part in re.split(r"\n|\.\.\.", lines))
    missing = [f"not in the output: {line}" for line in shown if line not in output]
    print(run.stdout[-20_000:], *missing, sep="\n")
    return 1 if run.returncode != 0 or missing else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
