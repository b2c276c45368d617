#include "run_state.hpp"

#include <algorithm>

namespace headroom {
namespace {

bool sends(const Call& call) { return call.action == Action::Send || call.action == Action::SendReceive; }
bool receives(const Call& call) { return call.action == Action::Receive || call.action == Action::SendReceive; }
bool gathers(const Call& call) { return call.action == Action::Collective || call.action == Action::Construct; }
bool probes(const Call& call) { return call.action == Action::Probe || call.action == Action::MatchProbe; }

/// The models judge these first, since they may be an overflow. If none objects, they are plain errors.
bool has_negative_values(const Event& event) {
  return event.send.count < 0 || event.receive.count < 0 || event.size < 0 ||
         (sends(*event.call) && event.send.tag < 0) || (event.receive.tag < 0 && event.receive.tag != kAnyTag);
}

} // namespace

Kind kind_worked_on(const Call& call) {
  switch (call.action) {
    case Action::Collective: return call.form == Form::Fence ? Kind::Window : Kind::Communicator;
    case Action::Send:
    case Action::Receive:
    case Action::SendReceive:
    case Action::Probe:
    case Action::MatchProbe:
    case Action::Construct: return Kind::Communicator;
    case Action::OneSided:
    case Action::AttachRegion:
    case Action::DetachRegion:
    case Action::OpenEpoch:
    case Action::CloseEpoch:
    case Action::Touch: return Kind::Window;
    case Action::FileAccess: return Kind::File;
    default: return Kind::None;
  }
}

RunState::RunState(const Machine& machine, const ModelSet& models)
    : activities{std::vector<Activity>(machine.node_of.size())}, objects(models, activities),
      messaging(models, objects, notifications, machine.ranks()), collectives(machine, models, objects, activities, notifications),
      machine_(machine), models_(models), stacks_(machine.node_of.size()) {}

void RunState::open(const Event& event) {
  activities.caller = event.rank;
  notifications.refused = false;
  if (event.call->action != Action::Touch) activities[event.rank].enter(event);
  Stack& stack = stacks_[static_cast<std::size_t>(event.rank)];
  if (stack.depth == stack.calls.size()) stack.calls.emplace_back();
  OpenCall& call = stack.calls[stack.depth++];
  call.event = event;
  call.event.list = {};
  call.valid = false;
  call.awaited.clear();
  call.finished = 0;
}

void RunState::begin(const Event& event) {
  OpenCall& call = *innermost(event.rank, event.thread);
  ObjectRecord* on = objects.find(event.rank, event.on);
  if (notifications.refused || !is_sound(event, on)) return;
  if (event.call->action == Action::Touch) {
    touch(event, *on);
    return;
  }
  for (const Handle used : {event.on, event.send.datatype, event.receive.datatype}) mark_used(event.rank, used);
  models_.enter(event);
  if (notifications.refused || has_negative_values(event)) return;
  call.valid = true;

  switch (event.call->action) {
    case Action::Start: start(event); break;
    case Action::Cancel: cancel(event); break;
    case Action::Complete: call.awaited.assign(event.list.begin(), event.list.end()); break;
    case Action::Allocate:
    case Action::Make: make(event); break;
    case Action::Free:
      // Freeing a window synchronises its members. Closing a file need not.
      if (ObjectRecord* freed = objects.find(event.rank, event.handle); freed != nullptr && freed->kind == Kind::Window)
        call.work.collective = collectives.enter(event, *freed);
      break;
    default: break;
  }
  begin_request(event, on, call);
}

/// A touch is no call. It is charged to the call that made the window.
void RunState::touch(const Event& event, const ObjectRecord& window) {
  CallRef& latest = activities[event.rank].latest;
  const CallRef present = std::exchange(latest, {window.origin, window.call_index, window.made_at});
  models_.enter(event);
  latest = present;
}

bool RunState::is_sound(const Event& event, const ObjectRecord* on) const {
  const Call& call = *event.call;
  if (kind_worked_on(call) == Kind::None) return true;
  if (on == nullptr || !on->membership.context) return false;
  const auto in_world = [&](std::int64_t rank) { return rank >= 0 && rank < machine_.ranks(); };
  if (call.form == Form::Intercommunicator)
    return event.color >= 0 && std::cmp_less(event.color, on->group->ranks.size()) &&
           (event.color != on->membership.member || in_world(event.send.peer));
  if (call.form == Form::CreateGroup)
    return std::ranges::all_of(event.list, in_world) && std::ranges::count(event.list, event.rank) == 1;
  if (call.action == Action::Collective &&
      event.list.size() != 2 * (std::size_t{event.send.blocks} + event.receive.blocks))
    return false;
  const auto peers = static_cast<Rank>(peers_of(*on).size());
  const Rank lowest = call.action == Action::Collective && !on->group->remote.empty() ? kIsRoot : kNoPeer;
  return event.send.peer >= lowest && event.send.peer != kAnySource && event.send.peer < peers &&
         event.receive.peer >= kAnySource && event.receive.peer < peers;
}

void RunState::begin_request(const Event& event, ObjectRecord* on, OpenCall& call) {
  const Call& row = *event.call;
  ObjectRecord* request = nullptr;
  if (event.request != kNoHandle) {
    request = &new_request(event, on, false);
    objects.bind(event.request, *request);
  }
  PendingWork& work = request != nullptr ? request->work : call.work;
  ObjectRecord* probed = row.action == Action::MatchedReceive ? objects.find(event.rank, event.handle) : nullptr;

  if (request != nullptr && row.timing == Timing::Persistent) {
    request->persistent = std::make_unique<StoredEvent>(event);
    if (row.action != Action::Collective) request->direction = sends(row) ? Direction::Send : Direction::Receive;
    if (row.action == Action::Collective) collectives.prepare(*request);
    objects.announce(*request);
  } else if (probed != nullptr && probed->message != kNoMessage) {
    ObjectRecord& receive = request != nullptr ? *request : new_request(event, nullptr, true);
    if (request == nullptr) work.parts[0] = receive.id;
    messaging.receive_probed(receive, *probed);
  } else if (on != nullptr && (sends(row) || receives(row) || gathers(row))) {
    communicate(event, *on, work, request);
  } else if (request != nullptr) {
    objects.announce(*request);
  }
  if (request != nullptr) pin_operands(*request, event);
}

/// A plain send or receive is its own `request`, if it has one. Everything else gets implicit parts.
void RunState::communicate(const Event& event, ObjectRecord& on, PendingWork& work, ObjectRecord* request) {
  const Call& row = *event.call;
  if (request != nullptr && row.action != Action::Send && row.action != Action::Receive)
    objects.announce(*std::exchange(request, nullptr));
  const auto part = [&](std::size_t slot) -> ObjectRecord& {
    if (request != nullptr) return *request;
    ObjectRecord& implicit = new_request(event, &on, true);
    work.parts.at(slot) = implicit.id;
    return implicit;
  };
  if (receives(row) && !notifications.refused) messaging.receive(part(0), event);
  if (sends(row) && !notifications.refused) messaging.send(part(1), event);
  if (gathers(row) && !notifications.refused) work.collective = collectives.enter(event, on);
}

ObjectRecord& RunState::new_request(const Event& event, const ObjectRecord* on, bool implicit) {
  ObjectRecord& request = objects.make(Kind::Request, event);
  request.implicit = implicit;
  if (on != nullptr) {
    request.membership = on->membership;
    request.group = on->group;
  }
  return request;
}

void RunState::pin_operands(ObjectRecord& request, const Event& event) {
  for (const Handle held : {event.on, event.send.datatype, event.receive.datatype})
    objects.pin(request, objects.find(event.rank, held));
}

void RunState::start(const Event& event) {
  for (const std::int64_t handle : event.list) {
    ObjectRecord* request = objects.find(event.rank, static_cast<Handle>(handle));
    if (request == nullptr || !request->persistent || notifications.refused) continue;
    mark_used(event.rank, static_cast<Handle>(handle));
    end_work(request->work);
    const Event& repeated = **request->persistent;
    // The program may have freed the communicator since. The request has the same membership.
    ObjectRecord* on = objects.find(event.rank, repeated.on);
    if (on == nullptr || !on->membership.context || on->membership.context->serial != request->membership.context->serial) on = request;
    if (!gathers(*repeated.call))
      communicate(repeated, *on, request->work, nullptr);
    else if (on != request)
      request->work.collective = collectives.enter(repeated, *on, *request);
  }
}

void RunState::cancel(const Event& event) {
  // A send is left to be received, as MPI 4 allows and most libraries do.
  for (const std::int64_t handle : event.list)
    if (ObjectRecord* request = objects.find(event.rank, static_cast<Handle>(handle));
        request != nullptr && request->direction == Direction::Receive)
      messaging.withdraw(request->work.parts[0] == kNoObject ? *request : objects[request->work.parts[0]]);
}

void RunState::make(const Event& event) {
  if (event.handle == kNoHandle) return;
  ObjectRecord& made = objects.make(event.call->kind, event);
  objects.bind(event.handle, made);
  if (made.kind == Kind::Datatype && event.call->form == Form::Borrowed)
    objects.pin(made, component_of(objects.find(event.rank, event.on), static_cast<std::size_t>(event.key)));
  else if (made.kind == Kind::Datatype)
    for (const std::int64_t component : event.list) {
      mark_used(event.rank, static_cast<Handle>(component));
      if (component != event.handle) objects.pin(made, objects.find(event.rank, static_cast<Handle>(component)));
    }
  objects.announce(made);
}

ObjectRecord* RunState::component_of(const ObjectRecord* datatype, std::size_t place) {
  if (datatype == nullptr || datatype->kind != Kind::Datatype) return nullptr;
  const std::vector<ObjectId> held = objects.held_by(datatype->id);
  if (datatype->origin.call->form == Form::Borrowed)
    return held.empty() ? nullptr : component_of(&objects[held.front()], place);
  return place < held.size() ? &objects[held[place]] : nullptr;
}

void RunState::complete(const Event& event) {
  activities.caller = event.rank;
  OpenCall* call = innermost(event.rank, event.thread);
  if (call == nullptr) return;
  if (event.call->action != Action::Touch) activities[event.rank].complete(event);
  if (call->valid) {
    if (event.failed)
      undo(event, *call);
    else
      take_effect(event);
    end_work(call->work);
    models_.complete(event);
  }
  Stack& stack = stacks_[static_cast<std::size_t>(event.rank)];
  std::rotate(call, call + 1, stack.calls.data() + stack.depth--);
}

void RunState::take_effect(const Event& event) {
  switch (event.call->action) {
    case Action::Complete:
      for (std::size_t i = 0; i < event.list.size(); i += 3)
        end_request(event.rank, static_cast<Handle>(event.list[i]));
      break;
    case Action::MatchProbe:
      if (const QueuedMessage* message = messaging.probe(*objects.find(event.rank, event.on), event.receive)) {
        ObjectRecord& probed = objects.make(Kind::Message, event);
        probed.message = message->id;
        messaging.reserve(*message);
        objects.bind(event.handle, probed);
        objects.announce(probed);
      }
      break;
    case Action::MatchedReceive:
    case Action::Free: objects.unbind(event.rank, event.handle); break;
    default: break;
  }
}

void RunState::undo(const Event& event, const OpenCall& call) {
  for (const ObjectId part : call.work.parts)
    if (part != kNoObject) messaging.withdraw(objects[part]);
  if (ObjectRecord* request = objects.find(event.rank, event.request)) messaging.withdraw(*request);
  objects.unbind(event.rank, event.request);
  const Action action = event.call->action;
  if (action == Action::Make || action == Action::Allocate || action == Action::Construct)
    objects.unbind(event.rank, event.handle);
}

void RunState::end_request(Rank rank, Handle handle) {
  ObjectRecord* request = objects.find(rank, handle);
  if (request == nullptr || request->kind != Kind::Request) return;
  if (request->persistent)
    end_work(request->work);
  else
    objects.unbind(rank, handle);
}

void RunState::end_work(PendingWork& work) {
  for (ObjectId& part : work.parts)
    if (part != kNoObject) objects.release(std::exchange(part, kNoObject));
  work.collective = {};
}

void RunState::mark_used(Rank rank, Handle handle) {
  if (ObjectRecord* record = objects.find(rank, handle)) record->used_at = activities[rank].calls;
}

OpenCall* RunState::innermost(Rank rank, std::uint16_t thread) {
  Stack& stack = stacks_[static_cast<std::size_t>(rank)];
  for (std::size_t i = stack.depth; i-- > 0;)
    if (stack.calls[i].event.thread == thread) return &stack.calls[i];
  return nullptr;
}

const OpenCall* RunState::call_of(Rank rank, std::uint16_t thread) const {
  return const_cast<RunState*>(this)->innermost(rank, thread);
}

std::span<const OpenCall> RunState::calls_of(Rank rank) const {
  const Stack& stack = stacks_[static_cast<std::size_t>(rank)];
  return {stack.calls.data(), stack.depth};
}

int RunState::threads_in_calls(Rank rank) const {
  return static_cast<int>(std::ranges::count_if(
      calls_of(rank), [&](const OpenCall& call) { return &call == call_of(rank, call.event.thread); }));
}

bool RunState::is_finished(const PendingWork& work) const {
  return std::ranges::none_of(work.parts, [&](ObjectId part) { return part != kNoObject && objects[part].pending; }) &&
         (!work.collective.operation || collectives.may_leave(work.collective));
}

bool RunState::is_finished(Rank rank, Handle request) const {
  const ObjectRecord* record = objects.find(rank, request);
  return record == nullptr || (!record->pending && is_finished(record->work));
}

bool RunState::can_finish(const OpenCall& call) const {
  const Event& event = call.event;
  if (!call.valid || event.call->timing == Timing::Polling) return true;
  if (probes(*event.call))
    return event.receive.peer == kNoPeer ||
           messaging.probe(*objects.find(event.rank, event.on), event.receive) != nullptr;
  if (event.call->action != Action::Complete) return is_finished(call.work);
  const auto finished = [&](Handle request) { return is_finished(event.rank, request); };
  if (event.call->form == Form::Any) return call.awaited.empty() || std::ranges::any_of(call.awaited, finished);
  while (call.finished < call.awaited.size() && finished(call.awaited[call.finished])) ++call.finished;
  return call.finished == call.awaited.size();
}

bool RunState::can_finish(const OpenCall& call, const Event& completion) const {
  if (!call.valid || completion.failed) return true;
  const Call& row = *call.event.call;
  if (probes(row))
    return completion.receive.peer == kNoPeer ||
           messaging.probe(*objects.find(completion.rank, call.event.on), completion.receive) != nullptr;
  if (row.action != Action::Complete || (row.form != Form::Any && row.timing == Timing::Blocking))
    return can_finish(call);
  for (std::size_t i = 0; i < completion.list.size(); i += 3)
    if (!is_finished(completion.rank, static_cast<Handle>(completion.list[i]))) return false;
  return true;
}

const ObjectRecord* RunState::bad_handle_in(const Event& event) const {
  const ObjectRecord* used = objects.find(event.rank, event.call->action == Action::Free ? event.handle : event.on);
  return used != nullptr && used->bad ? used : nullptr;
}

} // namespace headroom
