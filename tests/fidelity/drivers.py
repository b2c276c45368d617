"""Builds the drivers in libraries/, and runs and records them on a real MPICH."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jobs import HERE, HarnessError, output_in, run_tool, watch
from real import DESCRIPTORS, can_isolate, isolation, why_missing

SOURCES = HERE / "libraries"
RANKS = 2
MOST_STEPS = 20_000
PATIENCE = 120


@dataclass(frozen=True)
class Stack:
    """An MPICH and the libraries built for it. One without conda-forge packages is Debian's."""

    mpich: str
    profile: str
    packages: tuple[str, ...] = ()

    def root(self, envs: Path) -> Path:
        return envs / f"libraries-{self.mpich}"

    def why_missing(self, envs: Path) -> str:
        """Installs the stack if it can, and then gives an empty reason."""
        if not self.packages:
            return why_missing(self.profile, envs)
        root = self.root(envs)
        if not (root / "lib/libmpi.so").exists():
            if not shutil.which("micromamba"):
                return "it comes from conda-forge, and micromamba is not installed"
            print(f"fidelity: installing {' '.join(self.packages)} from conda-forge into {root}", file=sys.stderr)
            run_tool("micromamba", "create", "--yes", "--prefix", root, "--override-channels", "--channel",
                     "conda-forge", f"mpich={self.mpich}", *self.packages)
        return ""


DEBIAN = Stack("4.0.2", "mpich-4.0.2")
CONDA = Stack("5.0.2", "mpich-5.0.2",
              ("hypre=3.2.0", "fftw=3.3.11=mpi_mpich*", "libnetcdf=4.10.0=mpi_mpich*", "mpi4py=4.1.2"))
# This PETSc cannot be installed beside MPICH 5.0.2, and 5.0.1 has no profile of its own.
CONDA_PETSC = Stack("5.0.1", "mpich-5.0.2", ("petsc=3.25.4=real*", "fenics-dolfinx=0.11.0"))


@dataclass(frozen=True)
class Driver:
    """`release` is the call that the leaky run omits, where the library has one."""

    name: str
    title: str
    stack: Stack
    source: str
    release: str = ""
    flags: tuple[str, ...] = ()

    @property
    def is_script(self) -> bool:
        return self.source.endswith(".py")


DRIVERS = {driver.name: driver for driver in (
    Driver("scalapack", "ScaLAPACK", DEBIAN, "scalapack.f90", "blacs_gridexit", ("-lscalapack-mpich",)),
    Driver("hdf5", "HDF5", DEBIAN, "hdf5.c", "H5Fclose", ("-I/usr/include/hdf5/mpich", "-lhdf5_mpich")),
    Driver("armci", "ARMCI-MPI", DEBIAN, "armci.c", "ARMCI_Free", ("-larmci-mpich",)),
    Driver("hypre", "hypre", CONDA, "hypre.c", "HYPRE_BoomerAMGDestroy", ("-lHYPRE",)),
    Driver("fftw", "FFTW", CONDA, "fftw.c", "fftw_destroy_plan", ("-lfftw3_mpi", "-lfftw3")),
    Driver("netcdf", "netCDF", CONDA, "netcdf.c", "nc_close", ("-lnetcdf",)),
    Driver("mpi4py", "mpi4py", CONDA, "mpi4py_teams.py", "Free"),
    Driver("petsc", "PETSc", CONDA_PETSC, "petsc.c", "KSPDestroy", ("-lpetsc",)),
    Driver("dolfinx", "DOLFINx", CONDA_PETSC, "dolfinx_snapshots.py"),
)}


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="fidelity-") as name:
        (Path(name) / "progress").touch()
        yield Path(name)


class BuiltDriver:
    def __init__(self, driver: Driver, envs: Path, work: Path) -> None:
        self.driver = driver
        self.folder = work / "libraries" / driver.name
        self.folder.mkdir(parents=True, exist_ok=True)
        root = driver.stack.root(envs)
        self.launcher = ["mpiexec.mpich" if driver.stack is DEBIAN else root / "bin/mpiexec", "-n", RANKS]
        self.program = self.build(root)
        doze = self.folder / "doze.so"
        # Python loads UCX privately, where doze.so would not find it.
        ucx = ["-Wl,--no-as-needed", root / "lib/libucp.so", f"-Wl,-rpath,{root}/lib"] if driver.is_script else []
        run_tool("gcc", "-O1", "-shared", "-fPIC", HERE / "doze.c", "-o", doze, *ucx)
        self.dozing = ["sh", "-c", 'export LD_PRELOAD="$LD_PRELOAD $0"; exec "$@"', doze]
        self.env = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

    def build(self, root: Path) -> list[Path]:
        """The command that starts one rank."""
        source, binary = SOURCES / self.driver.source, self.folder / self.driver.name
        if self.driver.is_script:
            return [root / "bin/python", source]
        if self.driver.stack is DEBIAN:
            compiler, mpi = "mpif90.mpich" if source.suffix == ".f90" else "mpicc.mpich", []
        else:
            compiler, mpi = "gcc", [f"-I{root}/include", f"-L{root}/lib", "-lmpi", f"-Wl,-rpath,{root}/lib",
                                    "-Wl,--allow-shlib-undefined"]
        run_tool(compiler, "-g", "-O1", source, "-o", binary, *self.driver.flags, *mpi)
        return [binary]

    def death_step(self) -> int:
        """The step in which the leaky run dies. It is kept, so that the long runs are made only once."""
        sources = [(SOURCES / name).read_text() for name in (self.driver.source, "driver.h")]
        kept = self.folder / f"death-{hashlib.sha256(repr((sources, self.driver)).encode()).hexdigest()}"
        if not kept.exists():
            draft = kept.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(self.measure_death()))
            draft.replace(kept)
        return int(json.loads(kept.read_text())["step"])

    def measure_death(self) -> dict[str, int | str]:
        name = self.driver.name
        status, step, last_words = self.launch(MOST_STEPS, leak=True)
        if status in (0, None) or step == 0:
            raise HarnessError(f"{name} does not die of its leak, and stops at step {step}:\n{last_words}")
        # Only a clean run that gets further shows that the mistake is the cause.
        status, clean_step, text = self.launch(step + step // 10, leak=False)
        if status != 0:
            raise HarnessError(f"{name} fails without its leak too, at step {clean_step}:\n{text}")
        return {"step": step, "text": last_words}

    def launch(self, steps: int, leak: bool) -> tuple[int | None, int, str]:
        """The exit status, the last step that was begun, and the error output."""
        # Ranks write to the files themselves, as a launcher may drop the last words of a dying job.
        rank = ["sh", "-c", f'ulimit -c 0; ulimit -n {DESCRIPTORS}; exec "$@" >>progress 2>>output', "-",
                *self.dozing, *self.program, steps, int(leak)]
        with scratch_folder() as folder:
            status = watch([*(isolation() if can_isolate() else []), *self.launcher, *rank], folder, self.env, PATIENCE)
            begun = re.findall(r"^step (\d+)", (folder / "progress").read_text(errors="replace"), re.MULTILINE)
            return status, max(map(int, begun), default=0), output_in(folder)

    def record(self, headroom: Path, steps: int, leak: bool) -> Path:
        trace = self.folder / f"{self.driver.name}-{leak:d}-{steps}.hrt"
        command = [headroom, "record", "--overwrite", "-o", trace, "--",
                   *self.launcher, *self.dozing, *self.program, steps, int(leak)]
        with scratch_folder() as folder:
            if watch(command, folder, self.env, PATIENCE) != 0:
                raise HarnessError(f"{trace.name} cannot be recorded:\n{output_in(folder)}")
        return trace
