"""Runs `headroom probe` on a real library, and holds what it measured against the shipped profile."""

import re
import shlex
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from jobs import run_tool
from real import RealLibrary, can_isolate, isolation

MOST_SECONDS = 120
SITE_KEYS = {"file-descriptors.cap", "memory-mappings.cap"}
LIMIT_OF = {"context-ids.at_least": "context-ids.slots", "window-attach.at_least": "window-attach.regions",
            "eager.local_at_least": "eager.local_limit", "eager.self_at_least": "eager.self_limit"}

# The library's own variables, and the value that they must change.
KNOBS = {"mpich-3.2.1": ({"MPIR_CVAR_NEMESIS_SHM_EAGER_MAX_SZ": "4096"}, "eager.local_limit"),
         "mpich-4.0.2": ({"UCX_RNDV_THRESH": "4096"}, "eager.local_limit"),
         "mpich-5.0.2": ({"MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE": "4096"}, "eager.local_limit"),
         "mvapich-4.1": ({"MVP_CH4_MVP_SHM_POSIX_CELL_SIZE": "4096"}, "eager.local_limit"),
         "intel-2021.17": ({"I_MPI_FABRICS": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo",
                            "MPIR_CVAR_CH4_OFI_TAG_BITS": "25", "MPIR_CVAR_CH4_OFI_RANK_BITS": "14"}, "tags.bound"),
         "openmpi-4.1.4": ({"OMPI_MCA_osc_rdma_max_attach": "100"}, "window-attach.regions"),
         "openmpi-5.0.11": ({"OMPI_MCA_btl_sm_eager_limit": "8192"}, "eager.local_limit")}

Values = dict[str, str]


@dataclass(frozen=True)
class ProbingResult:
    seconds: float
    probed: Values
    shipped: Values
    knob_key: str
    with_knob: Values

    @property
    def differences(self) -> list[str]:
        return [key for key in self.probed if not self.agrees(key)]

    @property
    def follows_knob(self) -> bool:
        return self.with_knob.get(self.knob_key) not in (None, self.probed.get(self.knob_key))

    @property
    def holds(self) -> bool:
        return self.follows_knob and not self.differences and self.seconds < MOST_SECONDS

    def agrees(self, key: str) -> bool:
        if not key.endswith("at_least"):
            return self.probed[key] == self.shipped.get(key)
        limit = self.shipped.get(LIMIT_OF.get(key, key.replace("at_least", "cap")), "unlimited")
        return limit == "unlimited" or int(limit) >= int(self.probed[key])


def values_of(headroom: Path, profile: object) -> Values:
    """Numbers without their units, and reactions without their texts."""
    listed = re.findall(r"^  (\S+) = (\d+|.*?)(?: .*)?  \[", run_tool(headroom, "profiles", profile), re.MULTILINE)
    return {key: value for key, value in listed if key not in SITE_KEYS}


def probe(headroom: Path, library: RealLibrary, knobs: Mapping[str, str], *options: str) -> Values:
    """What the probe wrote, with nothing inherited."""
    with tempfile.TemporaryDirectory(prefix="fidelity-") as folder:
        profile = Path(folder) / "probed.toml"
        run_tool(*(isolation() if can_isolate() else []), headroom, "probe", "--mpicc", shlex.join(library.compiler),
                 "--mpirun", shlex.join(library.launcher), "-o", profile, *options, env={**library.env, **knobs})
        profile.write_text(re.sub(r"^extends = .*", "", profile.read_text(), flags=re.MULTILINE))
        return values_of(headroom, profile)


def compare_probing(library: RealLibrary, headroom: Path) -> ProbingResult:
    start = time.monotonic()
    probed = probe(headroom, library, {})
    seconds = time.monotonic() - start
    knobs, key = KNOBS[library.name]
    return ProbingResult(seconds, probed, values_of(headroom, library.name), key,
                         probe(headroom, library, knobs, "--memory", "64MiB"))
