"""Starts and completes requests, and turns any form of a call into steps."""

from dataclasses import dataclass

from choices import INSPECTIONS, Choices
from script import Activity, Round, Step, Value, step

COMPLETIONS = ["MPI_Wait", "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome", "MPI_Test", "MPI_Testall", "MPI_Testany",
               "MPI_Testsome", *INSPECTIONS]


def is_persistent(call: str) -> bool:
    return call.removesuffix("_c").endswith("_init")


def returns_request(call: str) -> bool:
    return is_persistent(call) or call.startswith(("MPI_I", "MPI_File_i", "MPI_Comm_idup", "MPI_Rput", "MPI_Rget",
                                                   "MPI_Racc"))


def complete(choices: Choices, slots: list[int]) -> list[Step]:
    call = choices.call(COMPLETIONS)
    steps = [step(call, list=slots, verify=slots)]
    return [*steps, step("MPI_Wait", list=slots)] if call in INSPECTIONS else steps


@dataclass
class Operation:
    """`begin` never waits for another rank, and `finish` may."""

    begin: list[Step]
    finish: list[Step]


def operation(choices: Choices, call: str, slot: int, times: int = 1, **fields: Value) -> Operation:
    """A persistent request is started `times` times."""
    if not returns_request(call):
        return Operation([], [step(call, **fields)])
    made = step(call, slot=slot, **fields)
    if not is_persistent(call):
        return Operation([made], complete(choices, [slot]))
    start = step(choices.call(["MPI_Start", "MPI_Startall"]), list=[slot])
    finish = complete(choices, [slot])
    return Operation([made, start], finish + [start, *finish] * (times - 1) + [step("MPI_Request_free", list=[slot])])


def rounds_of(choices: Choices, operations: dict[int, Operation]) -> list[Round]:
    """One round, or two so that another activity can come between a call and its completion."""
    begins = {rank: each.begin for rank, each in operations.items() if each.begin}
    if begins and choices.chance(0.5):
        return [begins, {rank: each.finish for rank, each in operations.items()}]
    return [{rank: each.begin + each.finish for rank, each in operations.items()}]


def generalized_request(choices: Choices) -> Activity:
    """The request is completed together with a receive. If the program never signals it, no library ends."""
    sender, owner = choices.pair
    request, receive, block = choices.number(), choices.number(), choices.block(sender, owner)
    begin = [step("MPI_Grequest_start", slot=request),
             step("MPI_Irecv", slot=receive, source=sender, tag=receive, expect=[block])]
    signal = [] if choices.may_hang and choices.chance(0.15) else [step("MPI_Grequest_complete", list=[request])]
    return Activity(body=[{owner: begin}, {sender: [step("MPI_Send", peer=owner, tag=receive, data=[block])],
                                           owner: signal + complete(choices, [request, receive])}])


def partitioned_message(choices: Choices) -> Activity:
    """If the sender never marks its partition as ready, no library ends."""
    sender, receiver = choices.pair
    send, receive, block = choices.number(), choices.number(), choices.block(sender, receiver)
    begin = {sender: [step("MPI_Psend_init", slot=send, peer=receiver, tag=send, data=[block]),
                      step("MPI_Start", list=[send])],
             receiver: [step("MPI_Precv_init", slot=receive, source=sender, tag=send, expect=[block]),
                        step("MPI_Start", list=[receive])]}
    ready = [] if choices.may_hang and choices.chance(0.15) else [step("MPI_Pready", list=[send])]
    finish = {rank: [*complete(choices, [slot]), step("MPI_Request_free", list=[slot])]
              for rank, slot in ((sender, send), (receiver, receive))}
    return Activity(body=[begin, {sender: ready + finish[sender], receiver: finish[receiver]}])
