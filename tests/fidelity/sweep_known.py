"""Where headroom is known to differ from the sweep's records, and why. Any other difference fails the sweep."""

import re

MPICH_FAMILY = "(mpich|mvapich|intel).*"
COLLECTIVES = "(barrier|bcast|(neighbor_)?(all)?(gather|scatter|toall)[vw]?|(all)?reduce(_scatter.*?)?|(ex)?scan)"

# Patterns in any letter case for the library, the call without _c and the question, then the reason.
KNOWN_DIFFERENCES: list[tuple[str, str, str, str]] = [
    (MPICH_FAMILY, f"{COLLECTIVES}_init|File_i(read|write)(_at)?_all", "holds requests",
     "the requests inside them are not counted; where that could matter, requests are unjudged"),
    ("mpich-3.2.1", "R?get_accumulate|Rget|Fetch_and_op|Compare_and_swap|Win_(start|fence)", "holds requests",
     "only a plain get is counted"),
    (MPICH_FAMILY, "(ex)?scan_init", "waits", "the algorithm is unknown, so a program that relies on it is unjudged"),
    ("mpich-3.2.1|intel.*", "I?bsend(_init)?", "holds requests", "the send behind a buffered message is not counted"),
    ("mpich-4.0.2", "Imrecv|Rput", "holds requests", "a small one needs none"),
    ("mpich-5.0.2|mvapich.*", "File_(open|close)", "holds memory-mappings",
     "the profile charges a file 5 mappings, and one that is open alone takes 4"),
    ("openmpi.*", "File_preallocate", "waits", "it is taken to wait for all members"),
    ("mpich-3.2.1|openmpi.*", "Type_get_contents", "small", "it raises an event only for a derived component"),
]


def why_known(library: str, call: str, question: str) -> str:
    subject = (library, call.removesuffix("_c"), question)
    for *patterns, why in KNOWN_DIFFERENCES:
        if all(re.fullmatch(pattern, word, re.IGNORECASE) for pattern, word in zip(patterns, subject)):
            return why
    return ""
