"""Runs a program on one of Debian's MPI libraries, launched as tests/fidelity launches them."""

import sys
from pathlib import Path

from choices import Library
from commands import SOURCES, CommandError, output_of
from script import Program

sys.path.append(str(Path(__file__).resolve().parents[1] / "fidelity"))
import jobs  # noqa: E402
import real  # noqa: E402

LIBRARIES = {
    "mpich-4.0.2": Library(restarts_collectives=False),  # Its MPI_Gather_init gives wrong data on a second start.
    "openmpi-4.1.4": Library(has_mpi_4=False),
}
PATIENCE = 3


class RealInterpreter:
    def __init__(self, name: str, work: Path) -> None:
        if why := real.why_missing(name, work):
            raise CommandError(why)
        self.library = real.RealLibrary(name, work, work)
        self.interpreter = self.library.folder / "agreement"
        output_of([*self.library.compiler, "-O1", *SOURCES, "-o", self.interpreter])

    def ending(self, program: Program, folder: Path) -> str:
        """One of "ends", "hangs" and "fails", the last with the job's output."""
        folder.mkdir(exist_ok=True)
        (folder / "script").write_text(program.script())
        (folder / "progress").write_bytes(b"")
        command = [*(real.isolation() if real.can_isolate() else []), *self.library.launcher, "-n", program.ranks,
                   "env", f"LD_PRELOAD={self.library.folder / 'doze.so'}", self.interpreter, "script"]
        status = jobs.watch(command, folder, self.library.env, PATIENCE)
        if status is None:
            return "hangs"
        return "ends" if status == 0 else f"fails: {jobs.output_in(folder).strip()[:600]}"
