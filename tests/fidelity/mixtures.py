"""Compares random programs: where each fails, of what, and that it passes if it ends one call earlier."""

from dataclasses import dataclass, replace

from generator import Generator
from jobs import Ending
from probes import recorded_rows
from programs import Program, Step, shrink
from real import RealLibrary
from simulated import Simulator

SMALL_ID_POOL = 4096
PROBE_OF = {"context-ids": "dup", "requests": "irecv", "collective-segments": "dup-used", "window-attach": "attach"}

# Besides ids: what else a library has little of, and the seeds that aim at it (the multiples of this number).
OTHER_RESOURCE = {"mpich-4.0.2": ("requests", 10), "intel-2021.17": ("collective-segments", 2),
                  "openmpi-4.1.4": ("window-attach", 2), "openmpi-5.0.11": ("window-attach", 2)}


@dataclass(frozen=True)
class MixtureResult:
    seed: int
    program: Program
    real: Ending
    simulated: Ending
    real_under: Ending | None
    simulated_under: Ending

    @property
    def same_resource(self) -> bool:
        return self.real.resource == self.simulated.resource != ""

    @property
    def same_call(self) -> bool:
        return not self.real.passed and is_same_call(self.real, self.simulated)

    @property
    def no_false_alarm(self) -> bool:
        return self.simulated_under.passed and (self.real_under is None or self.real_under.passed)


def is_same_call(one: Ending, other: Ending) -> bool:
    return (one.passed, one.step, one.round) == (other.passed, other.step, other.round)


def recorded_limit(library: str, resource: str) -> int:
    return next(row.count for row in recorded_rows() if (row.library, row.probe) == (library, PROBE_OF[resource]))


def has_few_ids(library: str) -> bool:
    return recorded_limit(library, "context-ids") < SMALL_ID_POOL


def intercommunicator_history(step: Step) -> list[str]:
    """The calls that led to the intercommunicator that the step works on; none if it works on an ordinary one."""
    if not step.needs or step.needs[0].call == "MPI_Intercomm_merge":
        return []
    maker = step.needs[0]
    if maker.call == "MPI_Intercomm_create":
        return [maker.call]
    earlier = intercommunicator_history(maker)
    return earlier and [*earlier, maker.call]


def is_broken(library: str, step: Step) -> bool:
    """Valid calls that hang or fail on a library even when nothing is short."""
    match library, step.call:
        case "mvapich-4.1", "MPI_Dist_graph_create":
            return True
        case "mpich-3.2.1" | "mpich-4.0.2" | "intel-2021.17", "MPI_Comm_split":
            return bool(intercommunicator_history(step))
        case "mpich-5.0.2", "MPI_Comm_split":
            return "MPI_Comm_split" in intercommunicator_history(step)
        case "openmpi-4.1.4", "MPI_Win_create" | "MPI_Win_create_dynamic":
            return len(step.lines) == 1
    return False


def program_for(library: str, seed: int) -> Program:
    other, period = OTHER_RESOURCE.get(library, ("context-ids", 1))
    resource = other if seed % period == 0 else "context-ids"
    ranks = 3 if resource == "context-ids" and not has_few_ids(library) else (4, 2, 3)[seed % 3]
    program = Generator(seed, ranks, resource, recorded_limit(library, resource)).program()
    return program.without(step for step in program.steps if is_broken(library, step))


def run_real(library: RealLibrary, program: Program) -> Ending:
    """Where the library names no resource, it is the ballast's if the failing call passes with half the ballast."""
    ending = library.run(program.job())
    if ending.passed or ending.resource or ending.step == 0:
        return ending
    control = program.lightened().up_to(ending.step, ending.round + 1)
    return replace(ending, resource=program.resource) if library.run(control.job()).passed else ending


def compare_mixture(seed: int, library: RealLibrary, simulator: Simulator, long: bool) -> MixtureResult:
    program = program_for(library.name, seed)
    real = run_real(library, program)
    under = program.up_to(max(real.step, 1), real.round).job()
    return MixtureResult(seed, program, real, simulator.run(library.name, program.job()),
                         library.run(under) if long else None, simulator.run(library.name, under))


def shrunk(program: Program, library: RealLibrary, simulator: Simulator) -> str:
    """The script of a smaller program that still fails elsewhere under the profile, with both endings."""

    def endings(candidate: Program) -> tuple[Ending, Ending]:
        return library.run(candidate.job()), simulator.run(library.name, candidate.job())

    small = shrink(program, lambda candidate: not is_same_call(*endings(candidate)))
    real, simulated = endings(small)
    calls = "".join(line for line in small.script_lines() if line.split()[1] != "0")
    return f"{calls}real: {small.place_of(real)}\nheadroom: {small.place_of(simulated)}"
