"""Every kind of activity, with the calls that it can be asked to make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from choices import Choices
from script import Activity

from . import collectives, communicators, files, messages, requests, windows


@dataclass(frozen=True)
class Family:
    build: Callable[[Choices], Activity]
    calls: Sequence[str]
    weight: int
    """How often it is crossed in a way that may hang. Its number of calls says little about its number of rules."""


FAMILIES = [
    Family(messages.message, messages.SENDS + messages.RECEIVES + messages.MATCHED_RECEIVES, 3),
    Family(messages.message, messages.PROBES + messages.MATCHING_PROBES + requests.COMPLETIONS, 3),
    Family(messages.message, messages.DETACHES, 1),
    Family(messages.shift, messages.SEND_RECEIVES, 1),
    Family(messages.two_senders, [], 1),
    Family(requests.generalized_request, ["MPI_Grequest_start"], 1),
    Family(requests.partitioned_message, ["MPI_Psend_init"], 1),
    Family(collectives.collective, collectives.COLLECTIVES, 5),
    Family(collectives.neighborhood_collective, collectives.NEIGHBORHOOD_COLLECTIVES, 2),
    Family(communicators.construction, [*communicators.CONSTRUCTORS, "MPI_Comm_disconnect"], 3),
    Family(windows.fence, [*windows.CONSTRUCTORS, "MPI_Win_fence", "MPI_Win_set_info", "MPI_Win_free"], 2),
    Family(windows.post_and_start, ["MPI_Win_start", "MPI_Win_complete", *windows.EXPOSURE_ENDS], 2),
    Family(windows.locks, windows.LOCK_CALLS, 3),
    Family(files.write_and_read, files.WRITES + files.READS, 2),
    Family(files.write_and_read, ["MPI_File_open", "MPI_File_close", *files.SETTINGS], 2),
]
