"""Point-to-point messages in every mode and form."""

from choices import TIMING_DEPENDENT, Choices, with_large_counts
from script import ANY_SOURCE, PROC_NULL, Activity, Block, Round, Step, step

from .communicators import Builder, Communicator
from .requests import COMPLETIONS, Operation, complete, operation, returns_request, rounds_of


def forms_of(call: str) -> list[str]:
    return with_large_counts([f"MPI_{call}", f"MPI_I{call.lower()}", f"MPI_{call}_init"])


STANDARD, BUFFERED, SYNCHRONOUS, READY = (forms_of(mode) for mode in ("Send", "Bsend", "Ssend", "Rsend"))
SENDS = STANDARD + BUFFERED + SYNCHRONOUS + READY
RECEIVES = forms_of("Recv")
MATCHED_RECEIVES = with_large_counts(["MPI_Mrecv", "MPI_Imrecv"])
PROBES = ["MPI_Probe", "MPI_Iprobe"]
MATCHING_PROBES = ["MPI_Mprobe", "MPI_Improbe"]
DETACHES = with_large_counts(["MPI_Buffer_detach"])
SEND_RECEIVES = with_large_counts(["MPI_Sendrecv", "MPI_Sendrecv_replace", "MPI_Isendrecv", "MPI_Isendrecv_replace"])
BUFFER_OVERHEAD = 1024


def signal(choices: Choices, sender: int, receiver: int) -> Round:
    """An empty message that orders two ranks."""
    tag = choices.number()
    return {sender: [step("MPI_Send", peer=receiver, tag=tag)], receiver: [step("MPI_Recv", source=sender, tag=tag)]}


class Message:
    """One message from the first rank of the pair to the second, or to itself."""

    def __init__(self, choices: Choices, to_self: bool = False) -> None:
        self.choices = choices
        self.activity = Activity()
        builder = Builder(choices, self.activity)
        self.on: Communicator = builder.world if to_self or choices.chance(0.6) else builder.parent_or_inter()
        self.sender, self.receiver = choices.pair[0], choices.pair[0 if to_self else 1]
        self.block: Block = choices.block(self.sender, self.receiver)
        self.tag = choices.number()

    def sends(self, calls: list[str]) -> list[str]:
        return [call for call in calls if call not in BUFFERED or self.sender not in self.choices.attached]

    def send(self, call: str) -> Operation:
        choices = self.choices
        made = operation(choices, call, choices.number(), on=self.on.slot, peer=self.on.number_of(self.receiver),
                         tag=self.tag, data=[self.block])
        if call in BUFFERED:
            choices.attached.append(self.sender)
            attach = step(choices.call(with_large_counts(["MPI_Buffer_attach"])), slot=choices.number(),
                          count=self.block[0] + BUFFER_OVERHEAD)
            left_to_finalize = choices.ends_program and choices.wanted not in DETACHES and choices.chance(0.2)
            return Operation([attach, *made.begin, *made.finish],
                             [] if left_to_finalize else [step(choices.call(DETACHES))])
        return made

    def receive(self, call: str) -> Operation:
        return operation(self.choices, call, self.choices.number(), on=self.on.slot,
                         source=self.on.number_of(self.sender), tag=self.tag, expect=[self.block])

    def probe(self, call: str, slot: int = 0) -> Step:
        return step(call, on=self.on.slot, slot=slot, source=self.on.number_of(self.sender), tag=self.tag,
                    count=self.block[0])

    def any_receive(self) -> Operation:
        choices = self.choices
        if choices.wanted in COMPLETIONS:
            return self.receive(choices.call(with_requests(RECEIVES)))
        way = choices.call(RECEIVES * 2 + PROBES + MATCHING_PROBES + MATCHED_RECEIVES)
        if way in RECEIVES:
            return self.receive(way)
        if way in PROBES:
            probe, then = self.probe(way), self.receive(choices.call(RECEIVES))
        else:
            handle = choices.number()
            probe = self.probe(choices.call(MATCHING_PROBES), handle)
            then = operation(choices, choices.call(MATCHED_RECEIVES), choices.number(), on=handle, expect=[self.block])
        return Operation([], [probe, *then.begin, *then.finish])


def with_requests(calls: list[str]) -> list[str]:
    return [call for call in calls if returns_request(call)]


def message(choices: Choices) -> Activity:
    to_self = choices.wanted in STANDARD + BUFFERED + SYNCHRONOUS and choices.chance(0.15)
    made = Message(choices, to_self)
    if choices.wanted in DETACHES:
        call = choices.call(BUFFERED)
    elif choices.wanted in COMPLETIONS:
        call = choices.call(with_requests(STANDARD + SYNCHRONOUS))
    else:
        call = choices.call(made.sends(SENDS if choices.wanted in ["", *READY] else STANDARD + BUFFERED + SYNCHRONOUS))
    send = made.send(call)
    if to_self:
        receive = made.receive(choices.call(with_requests(RECEIVES)))
        steps = [receive.begin, send.begin + send.finish]
        if choices.may_hang and choices.chance(0.5):
            steps.reverse()
        made.activity.body = [{made.sender: each} for each in (*steps, receive.finish)]
    elif call in READY:
        receive = made.receive(choices.call(with_requests(RECEIVES)))
        made.activity.body = [{made.receiver: receive.begin}, signal(choices, made.receiver, made.sender),
                              {made.sender: send.begin + send.finish, made.receiver: receive.finish}]
    else:
        made.activity.body = rounds_of(choices, {made.sender: send, made.receiver: made.any_receive()})
    return made.activity


def eager_message(choices: Choices) -> Activity:
    """One round, in which the sender waits for the receiver only if the message is above the eager limit."""
    made = Message(choices)
    send, receive = made.send(choices.call(made.sends(STANDARD * 2 + BUFFERED))), made.any_receive()
    made.activity.body = [{made.sender: send.begin + send.finish, made.receiver: receive.begin + receive.finish}]
    return made.activity


def two_senders(choices: Choices) -> Activity:
    """One completion call for two receives. Where results may depend on timing, they are wildcards."""
    first, receiver = choices.pair
    senders = [first, choices.random.choice([rank for rank in range(choices.ranks) if rank != receiver])]
    tag, block, slots = choices.number(), choices.block(first, receiver), [choices.number(), choices.number()]
    wildcard = not choices.excluded.issuperset(TIMING_DEPENDENT)
    posts = [step("MPI_Irecv", slot=slot, source=ANY_SOURCE if wildcard else sender, tag=tag, expect=[block])
             for slot, sender in zip(slots, senders)]
    sends = {sender: [step("MPI_Send", peer=receiver, tag=tag, data=[block])] * senders.count(sender)
             for sender in senders}
    return Activity(body=[{receiver: posts}, {**sends, receiver: complete(choices, slots)}])


def shift(choices: Choices) -> Activity:
    """Each rank sends to the next, in a ring or in an open chain."""
    activity = Activity()
    on, call, tag = Builder(choices, activity).parent(), choices.call(SEND_RECEIVES), choices.number()
    ranks, is_ring, size = on.members, choices.chance(0.6), choices.size(*choices.pair)
    blocks = [(size if "replace" in call else choices.size(*choices.pair), choices.key()) for _ in ranks]
    operations = {}
    for number, rank in enumerate(ranks):
        has_source, has_destination = is_ring or number > 0, is_ring or number + 1 < len(ranks)
        unchanged = [blocks[number]] if "replace" in call else []
        operations[rank] = operation(
            choices, call, tag, on=on.slot, tag=tag, data=[blocks[number]],
            peer=(number + 1) % len(ranks) if has_destination else PROC_NULL,
            source=(number - 1) % len(ranks) if has_source else PROC_NULL,
            expect=[blocks[number - 1]] if has_source else unchanged)
    activity.body = rounds_of(choices, operations)
    return activity
