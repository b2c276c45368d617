#include "otf2_calls.hpp"

#include "traces/capture/calls.hpp"

namespace headroom::trace::otf2 {
namespace {

using Type = Record::Type;

constexpr std::uint32_t kNoRoot = UINT32_MAX;

Transfer transfer_of(const Record& record) {
  return {.peer = static_cast<Rank>(std::min<std::uint32_t>(record.peer, INT32_MAX)),
          .tag = static_cast<std::int32_t>(record.tag),
          .count = static_cast<std::int64_t>(record.bytes),
          .element_size = 1};
}

void match(Step& receive, const Record& record) {
  receive.awaits_match = false;
  if (record.type != Type::Irecv) return;
  receive.on = record.subject;
  receive.event.receive = transfer_of(record);
}

bool is(const Call* call, Action action, Timing timing) {
  return call != nullptr && call->action == action && call->timing == timing;
}

/// Score-P counts what a rank sends to all members and receives from all, itself included.
std::uint64_t bytes_for_each(Form form, const Record& record, std::size_t members) {
  switch (form) {
    case Form::Broadcast:
    case Form::Scatter: return record.received;
    case Form::Gather:
    case Form::Reduce: return record.bytes;
    case Form::Scan: return (record.bytes + record.received) / (members + 1);
    default: return record.bytes / members;
  }
}

} // namespace

Calls::Calls(Archive& archive, Rank rank, Contents& contents, CallCounts& tally)
    : archive_(archive), rank_(rank), contents_(contents), tally_(tally),
      strands_(archive.processes[static_cast<std::size_t>(rank)].threads.size()) {
  add_early_communicators({});
}

/// Without records of their making, all communicators are made before the first call.
void Calls::add_early_communicators(const Step& blank) {
  for (const auto& [id, communicator] : archive_.communicators) {
    if (communicator.is_world || communicator.is_self || communicator.has_lifetime) continue;
    const auto own = std::ranges::find(communicator.ranks, rank_);
    if (own == communicator.ranks.end() && !communicator.ranks.empty()) continue;
    Step& step = add(calls::Comm_create_group, blank);
    step.communicator = id;
    step.list = communicator.ranks.empty() ? std::vector<std::int64_t>{rank_} : communicator.ranks;
    view::Split{.key = static_cast<std::int32_t>(own - communicator.ranks.begin())}.store_in(step.event);
  }
}

std::deque<Step>* Calls::earliest() {
  std::deque<Step>* first = nullptr;
  for (std::size_t thread = 0; thread < strands_.size(); ++thread) {
    std::deque<Step>& steps = strands_[thread].steps;
    while (steps.empty() && read_call(thread)) {
    }
    if (!steps.empty() && (first == nullptr || steps.front().time < first->front().time)) first = &steps;
  }
  for (bool more = true; first != nullptr && first->front().awaits_match && std::exchange(more, false);)
    for (std::size_t thread = 0; thread < strands_.size(); ++thread) more = read_call(thread) || more;
  if (first != nullptr && first->front().awaits_match) unmatched_.erase(first->front().requests.front());
  return first;
}

bool Calls::read_call(std::size_t thread) {
  ArchivedThread& source = archive_.processes[static_cast<std::size_t>(rank_)].threads[thread];
  std::optional<Record> enter;
  std::vector<Record> records;
  while (const std::optional<Record> record = archive_.next(source)) {
    Step blank{.event = {.thread = static_cast<std::uint16_t>(thread)},
               .time = enter.value_or(*record).time,
               .left = record->time};
    if (record->type == Type::Resume) {
      if (record->subject != 0)
        contents_.add_gap({"all", "the archive lacks the calls made while measurement was off"});
    } else if (record->type == Type::Enter) {
      if (!enter && archive_.calls.contains(record->subject)) enter = record;
    } else if (record->type != Type::Leave) {
      records.push_back(*record);
      if (enter) continue;
      add_call(nullptr, records, blank);
      return true;
    } else if (enter && record->subject == enter->subject) {
      add_call(archive_.calls[enter->subject], records, blank);
      return true;
    }
  }
  return false;
}

Step& Calls::add(const Call& call, const Step& blank) {
  ++added_;
  Step& step = strands_[blank.event.thread].steps.emplace_back(blank);
  step.event.call = &call;
  return step;
}

Step* Calls::sibling(const Call* call, const Step& blank) {
  std::deque<Step>& steps = strands_[blank.event.thread].steps;
  return added_ > 0 && steps.back().event.call == call ? &steps.back() : nullptr;
}

void Calls::add_call(const Call* call, const std::vector<Record>& records, const Step& blank) {
  added_ = 0;
  for (const Record& record : records) {
    tally_.collectives += record.type == Type::Collective ? 1 : 0;
    tally_.creations += record.type == Type::Create ? 1 : 0;
    tally_.destructions += record.type == Type::Destroy ? 1 : 0;
  }
  if (call != nullptr) note_gaps(*call);
  if (is(call, Action::Init, Timing::Blocking) || is(call, Action::Finalize, Timing::Blocking))
    add(*call, blank);
  else if (is(call, Action::Construct, Timing::Blocking) && call->kind == Kind::Communicator)
    add_constructor(*call, records, blank);
  else
    for (const Record& record : records) add_record(call, record, blank);
}

void Calls::note_gaps(const Call& call) {
  const auto lacks = [&](const char* why, std::initializer_list<const char*> resources) {
    for (const char* resource : resources) contents_.add_gap({resource, std::string("the archive ") + why});
  };
  if (call.kind == Kind::Datatype) lacks("does not say which datatypes are alive", {"datatypes"});
  if (call.kind == Kind::Group) lacks("does not say which groups are alive", {"groups"});
  if (call.kind == Kind::Window)
    lacks("has windows, which are not read", {"context-ids", "shared-memory", "window-attach", "requests"});
  if (call.kind == Kind::File) lacks("has files, which are not read", {"context-ids", "file-descriptors"});
  if (call.form == Form::Buffered) lacks("lacks the size of the attached buffer", {"bsend-buffer"});
  if (call.timing == Timing::Persistent) lacks("shows persistent requests only while they are active", {"requests"});
  if (call.timing == Timing::Nonblocking && (call.action == Action::Collective || call.action == Action::Construct))
    lacks("has nonblocking collectives, which are not read", {"requests"});
  if (call.action == Action::Construct && call.timing == Timing::Nonblocking)
    lacks("has communicators from nonblocking calls, which are not read", {"context-ids"});
}

void Calls::add_record(const Call* call, const Record& record, const Step& blank) {
  switch (record.type) {
    case Type::Send:
    case Type::Isend: add_send(call, record, blank); break;
    case Type::Receive: {
      const bool exchanges = is(call, Action::SendReceive, Timing::Blocking);
      Step* sent = exchanges ? sibling(call, blank) : nullptr;
      Step& step = sent != nullptr ? *sent : add(exchanges ? *call : calls::Recv, blank);
      step.on = record.subject;
      step.event.receive = transfer_of(record);
      break;
    }
    case Type::IrecvRequest: {
      Step& step = add(calls::Irecv, blank);
      step.requests = {record.request};
      step.awaits_match = true;
      if (const auto early = early_matches_.extract(record.request))
        match(step, early.mapped());
      else if (Step* lost = std::exchange(unmatched_[record.request], &step))
        lost->awaits_match = false;
      break;
    }
    case Type::Irecv:
    case Type::Cancelled:
    case Type::IsendComplete: add_ending(call, record, blank); break;
    case Type::Collective:
      if (is(call, Action::Collective, Timing::Blocking) && call->form != Form::Fence)
        add_collective(*call, record, blank);
      break;
    case Type::Destroy: add(calls::Comm_free, blank).communicator = record.subject; break;
    default: break;
  }
}

/// A buffered send waits for nothing, and the archive lacks its buffer: it is a send that is let go of.
void Calls::add_send(const Call* call, const Record& record, const Step& blank) {
  const bool buffered = call != nullptr && call->form == Form::Buffered;
  const Timing timing = record.type == Type::Isend || buffered ? Timing::Nonblocking : Timing::Blocking;
  const bool fits = !buffered && (is(call, Action::Send, timing) || is(call, Action::SendReceive, timing));
  Step& step = add(fits ? *call : timing == Timing::Blocking ? calls::Send : calls::Isend, blank);
  step.on = record.subject;
  step.event.send = transfer_of(record);
  if (timing == Timing::Blocking) return;
  const std::uint64_t request = record.type == Type::Isend ? record.request : UINT64_MAX - blank.event.thread;
  step.requests = {request};
  if (buffered) add(calls::Request_free, blank).requests = {request};
}

void Calls::add_ending(const Call* call, const Record& record, const Step& blank) {
  if (const auto posted = unmatched_.extract(record.request))
    match(*posted.mapped(), record);
  else if (record.type == Type::Irecv && strands_.size() > 1)
    early_matches_[record.request] = record;
  const bool waits = call == nullptr || call->action != Action::Free;
  if (!waits || record.type == Type::Cancelled) {
    add(calls::Request_free, blank).requests = {record.request};
    return;
  }
  if (call == nullptr || call->action != Action::Complete) call = &calls::Wait;
  Step* earlier = sibling(call, blank);
  (earlier != nullptr ? *earlier : add(*call, blank)).requests.push_back(record.request);
}

void Calls::add_collective(const Call& call, const Record& record, const Step& blank) {
  const auto on = archive_.communicators.find(record.subject);
  const std::size_t members =
      on != archive_.communicators.end() ? std::max<std::size_t>(on->second.ranks.size(), 1) : 1;
  Step& step = add(call, blank);
  step.on = record.subject;
  step.event.send = step.event.receive = {
      .count = static_cast<std::int64_t>(bytes_for_each(call.form, record, members)), .element_size = 1};
  if (record.peer != kNoRoot) step.event.send.peer = transfer_of(record).peer;
}

void Calls::add_constructor(const Call& call, const std::vector<Record>& records, const Step& blank) {
  const auto parent = std::ranges::find(records, Type::Collective, &Record::type);
  const auto creation = std::ranges::find(records, Type::Create, &Record::type);
  const auto made =
      creation != records.end() ? archive_.communicators.find(creation->subject) : archive_.communicators.end();
  const bool gets_one = made != archive_.communicators.end() && made->second.has_lifetime;
  if (call.form == Form::Intercommunicator || call.form == Form::Merge) return;
  if (call.form == Form::CreateGroup ? !gets_one : parent == records.end()) return;
  Step& step = add(call, blank);
  if (call.form != Form::CreateGroup) step.on = parent->subject;
  view::Split{kNoColor}.store_in(step.event);
  if (!gets_one) return;
  const std::vector<std::int64_t> ranks =
      made->second.ranks.empty() ? std::vector<std::int64_t>{rank_} : made->second.ranks;
  step.communicator = made->first;
  const auto position = static_cast<std::int32_t>(std::ranges::find(ranks, rank_) - ranks.begin());
  view::Split{static_cast<std::int32_t>(ranks.front()), position}.store_in(step.event);
  if (call.form == Form::CreateGroup) step.list = ranks;
}

} // namespace headroom::trace::otf2
