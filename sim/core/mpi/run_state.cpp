#include "run_state.hpp"

#include "sim/core/order/ordering.hpp"

#include <algorithm>

namespace headroom {
namespace {

bool is_collective(const Call& call) { return call.waits_for == Call::Wait::Members; }

bool concerns_epochs(const Call& call) {
  return call.action == Action::OpenEpoch || call.action == Action::CloseEpoch || call.action == Action::EndExposure ||
         call.form == Form::Fence || call.waits_for == Call::Wait::Targets;
}

bool has_sound_neighbors(const Event& event, const ObjectRecord& on) {
  const auto neighborhood = view::Neighborhood::of(event);
  for (const auto& neighbors : {neighborhood.sources, neighborhood.destinations})
    for (const view::Neighbor neighbor : neighbors)
      if (neighbor.rank < 0 || neighbor.rank >= std::ssize(on.group->ranks)) return false;
  return true;
}

/// A negative value may be an overflow, so the models see the call first. If none objects, it is a plain error.
bool has_negative_values(const Event& event) {
  return event.send.count < 0 || event.receive.count < 0 || event.size < 0 ||
         (event.call->sends() && event.send.tag < 0) || (event.receive.tag < 0 && event.receive.tag != kAnyTag);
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
    case Action::EndExposure:
    case Action::Touch: return Kind::Window;
    case Action::Configure: return call.subject;
    case Action::FileAccess: return Kind::File;
    default: return Kind::None;
  }
}

RunState::RunState(const Machine& machine, const ModelSet& models)
    : activities{std::vector<Activity>(machine.node_of.size())}, objects(models, activities),
      messaging(machine, models, objects, notifications, order),
      collectives(machine, models, objects, messaging, activities, notifications, order),
      epochs(machine, notifications), machine_(machine), models_(models), open_calls_(machine.node_of.size()) {}

RunState::~RunState() = default;

void RunState::follow_order() {
  order = std::make_unique<Ordering>(activities, !models_.listening_to(Hook::UnknownEagerLimit).empty());
}

void RunState::open(const Event& event) {
  activities.caller = event.rank;
  notifications.refused = false;
  if (event.call->action != Action::Touch) activities[event.rank].enter(event);
  OpenCalls& stack = open_calls_[static_cast<std::size_t>(event.rank)];
  if (stack.depth == stack.calls.size()) stack.calls.emplace_back();
  OpenCall& call = stack.calls[stack.depth++];
  call.event = event;
  call.event.list = {};
  call.valid = call.is_out_of_epoch = call.makes_progress = false;
  call.work.library_waits = LibraryWaits::Yes;
  call.requests.clear();
  call.finished = 0;
}

void RunState::begin(const Event& event) {
  OpenCall& call = *innermost(event.rank, event.thread);
  ObjectRecord* on = objects.find(event.rank, event.on);
  if (notifications.refused || !has_sound_arguments(event, on)) return;
  if (event.call->action == Action::Touch) {
    touch(event, *on);
    return;
  }
  for (const Handle used : {event.on, event.send.datatype, event.receive.datatype})
    if (used > kSelf) objects.note_use(event.rank, used);
  models_.enter(event);
  if (notifications.refused || has_negative_values(event)) return;

  const Call& row = *event.call;
  if (row.action == Action::Free && is_collective(row)) on = objects.find(event.rank, event.handle);
  if (on != nullptr && !on->membership.context) on = nullptr;
  const bool is_on_window = on != nullptr && on->kind == Kind::Window;
  call.is_out_of_epoch = is_on_window && concerns_epochs(row) && !Epochs::allows(event, *on);
  call.valid = !call.is_out_of_epoch;
  if (!call.valid) return;

  // Flushing or closing an epoch waits only for the locks that its opening call has asked for, so it does not count.
  if (row.waits_for != Call::Wait::Nothing && (row.waits_for != Call::Wait::Targets || row.action == Action::OpenEpoch))
    epochs.note_waiting_call(event.rank);
  begin_action(event, call);
  begin_work(event, on, call);
  if (is_on_window && concerns_epochs(row)) begin_epoch_call(event, *on, call);
  messaging.flow_control().resume();
  begin_progress(event, call);
}

/// A call that only begins something makes no progress, nor does a send that finds room. A buffered send looks for
/// finished ones first.
void RunState::begin_progress(const Event& event, OpenCall& call) {
  const Call& row = *event.call;
  if (row.action == Action::OneSided || (row.action == Action::Collective && row.returns_request()))
    open_calls_[static_cast<std::size_t>(event.rank)].has_background_work = true;
  const ObjectId send = call.work.transfers[1];
  const bool is_finished_send = row.action == Action::Send && (send == kNoObject || !objects[send].pending);
  call.makes_progress = (row.waits_for != Call::Wait::Nothing && !row.returns_request() && !is_finished_send) ||
                        (row.form == Form::Buffered && row.timing != Timing::Persistent) ||
                        row.action == Action::CloseEpoch ||
                        messaging.flow_control().stall_of_call(event.rank, event.thread);
  if (call.makes_progress) messaging.begin_progress(event.rank);
}

void RunState::end_progress(Rank rank) {
  messaging.end_progress(rank);
  if (open_calls_[static_cast<std::size_t>(rank)].has_background_work) models_.progress(rank);
}

/// What a call does to requests and handles that exist, or makes alone.
void RunState::begin_action(const Event& event, OpenCall& call) {
  switch (event.call->action) {
    case Action::Start: start(event); break;
    case Action::Cancel: cancel(event); break;
    case Action::Signal: signal(event); break;
    case Action::Inspect:
    case Action::Complete: call.requests.assign(view::requests(event).begin(), view::requests(event).end()); break;
    case Action::Allocate:
    case Action::Make: make(event); break;
    case Action::Finalize: enter_finalize(event.rank); break;
    default: break;
  }
}

void RunState::begin_epoch_call(const Event& event, const ObjectRecord& window, OpenCall& call) {
  epochs.enter(event, window, call.work.collective);
  // The program may load and store in its own part of a window, and in a shared one, as soon as the call returns.
  const bool needs_access_now = event.send.peer == window.membership.member || window.origin.call->form == Form::Shared;
  // A fence that may have to complete earlier operations waits in any library.
  const bool may_close_epoch = event.call->form == Form::Fence && !view::EpochMode::of(event).no_precede;
  if (event.call->has(Call::Trait::MayNotWait) && !needs_access_now && !may_close_epoch)
    call.work.library_waits = models_.library_waits(event, window);
}

void RunState::enter_finalize(Rank rank) {
  activities[rank].finalize_call = activities[rank].calls;
  if (std::exchange(activities[rank].finalizing, true) || ++finalizing_ < machine_.ranks()) return;
  for (Rank each = 0; each < machine_.ranks(); ++each) notifications.woken.push_back(each);
}

/// A touch is no call. It is charged to the call that made the window.
void RunState::touch(const Event& event, const ObjectRecord& window) {
  CallRef& latest = activities[event.rank].latest;
  const CallRef present = std::exchange(latest, {window.origin, window.call_index, window.made_at});
  models_.enter(event);
  latest = present;
}

bool RunState::has_sound_arguments(const Event& event, const ObjectRecord* on) const {
  const Call& call = *event.call;
  if (kind_worked_on(call) == Kind::None) return true;
  if (on == nullptr || !on->membership.context) return false;
  const auto is_rank = [&](std::int64_t rank) { return rank >= 0 && rank < machine_.ranks(); };
  if (call.form == Form::Intercommunicator) {
    const auto leaders = view::Leaders::of(event);
    return leaders.local >= 0 && leaders.local < std::ssize(on->group->ranks) &&
           (leaders.local != on->membership.member || is_rank(leaders.remote));
  }
  if (call.form == Form::CreateGroup)
    return std::ranges::all_of(view::group(event), is_rank) && std::ranges::count(view::group(event), event.rank) == 1;
  // Windows and files are over one group.
  if (kind_worked_on(call) != Kind::Communicator && !on->group->remote.empty()) return false;
  if (call.form == Form::Neighbor) return has_sound_neighbors(event, *on);
  if (call.action == Action::Collective && !event.has_all_blocks()) return false;
  const auto peers = static_cast<Rank>(peers_of(*on).size());
  const Rank lowest = call.action == Action::Collective && !on->group->remote.empty() ? kIsRoot : kNoPeer;
  return event.send.peer >= lowest && event.send.peer != kAnySource && event.send.peer < peers &&
         event.receive.peer >= kAnySource && event.receive.peer < peers;
}

/// Begins the transfers or the collective of a call, as the work of its request if it returns one.
void RunState::begin_work(const Event& event, ObjectRecord* on, OpenCall& call) {
  const Call& row = *event.call;
  ObjectRecord* request = nullptr;
  if (event.request != kNoHandle) {
    request = &new_request(event, on, false);
    request->awaits_signal = view::awaits_signal(event);
    objects.bind(event.request, *request);
  }
  PendingWork& work = request != nullptr ? request->work : call.work;
  ObjectRecord* probed = row.action == Action::MatchedReceive ? objects.find(event.rank, event.handle) : nullptr;

  if (request != nullptr && row.timing == Timing::Persistent) {
    request->persistent = std::make_unique<StoredEvent>(with_channel(event, on));
    if (row.action != Action::Collective) request->direction = row.sends() ? Direction::Send : Direction::Receive;
    if (row.action == Action::Collective) collectives.prepare(*request);
    objects.announce(*request);
  } else if (probed != nullptr && probed->message != kNoMessage) {
    ObjectRecord& receive = request != nullptr ? *request : new_request(event, nullptr, true);
    if (request == nullptr) work.transfers[0] = receive.id;
    messaging.receive_probed(receive, *probed);
  } else if (on != nullptr && (row.sends() || row.receives() || is_collective(row))) {
    communicate(event, *on, work, request);
  } else if (request != nullptr) {
    objects.announce(*request);
  }
  if (request != nullptr) pin_operands(*request, event);
}

/// MPI_Isend and MPI_Irecv use their `request`. Every other transfer gets a hidden one.
void RunState::communicate(const Event& event, ObjectRecord& on, PendingWork& work, ObjectRecord* request) {
  const Call& row = *event.call;
  if (request != nullptr && row.action != Action::Send && row.action != Action::Receive)
    objects.announce(*std::exchange(request, nullptr));
  const auto transfer = [&](std::size_t slot) -> ObjectRecord& {
    if (request != nullptr) return *request;
    ObjectRecord& implicit = new_request(event, &on, true);
    work.transfers.at(slot) = implicit.id;
    return implicit;
  };
  if (row.receives() && !notifications.refused) messaging.receive(transfer(0), event);
  if (row.sends() && !notifications.refused) messaging.send(transfer(1), event);
  if (is_collective(row) && !notifications.refused) enter_collective(event, on, work);
}

void RunState::enter_collective(const Event& event, ObjectRecord& on, PendingWork& work) {
  // Where the library does not wait, its call is local, and is not matched with those of the other members.
  if (event.call->has(Call::Trait::MayNotWait) && event.call->form != Form::Fence)
    work.library_waits = models_.library_waits(event, on);
  if (work.library_waits != LibraryWaits::No) work.collective = collectives.enter(event, on);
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
    if (held > kSelf) objects.pin(request, objects.find(event.rank, held));
}

Event RunState::with_channel(Event event, const ObjectRecord* on) {
  if (!event.call->has(Call::Trait::Partitioned) || on == nullptr) return event;
  const Transfer& side = event.call->sends() ? event.send : event.receive;
  std::int32_t& made = channels_[{event.rank, on->serial, side.peer, side.tag, event.call->sends()}];
  view::Partitions{view::Partitions::of(event).count, ++made}.store_in(event);
  return event;
}

void RunState::start(const Event& event) {
  for (const std::int64_t handle : view::requests(event)) {
    ObjectRecord* request = objects.find(event.rank, static_cast<Handle>(handle));
    if (request == nullptr || !request->persistent || notifications.refused) continue;
    objects.note_use(event.rank, static_cast<Handle>(handle));
    end_work(request->work);
    request->is_started = true;
    const Event& repeated = **request->persistent;
    request->unready_partitions = repeated.call->sends() ? view::Partitions::of(repeated).count : 0;
    request->awaits_signal = request->unready_partitions > 0;
    if (!request->awaits_signal) repeat(*request);
  }
}

void RunState::repeat(ObjectRecord& request) {
  const Event& repeated = **request.persistent;
  // The program may have freed the communicator since. The request has the same members.
  ObjectRecord* on = objects.find(request.rank, repeated.on);
  if (on == nullptr || !on->membership.context || on->membership.context->serial != request.membership.context->serial)
    on = &request;
  if (!is_collective(*repeated.call))
    communicate(repeated, *on, request.work, nullptr);
  else if (on != &request)
    request.work.collective = collectives.enter(repeated, *on, request);
}

void RunState::cancel(const Event& event) {
  // A send is left to be received, as MPI 4 allows and most libraries do.
  for (const std::int64_t handle : view::requests(event)) {
    ObjectRecord* request = objects.find(event.rank, static_cast<Handle>(handle));
    if (request != nullptr && request->work.transfers[0] != kNoObject) request = &objects[request->work.transfers[0]];
    if (request != nullptr && request->direction == Direction::Receive) messaging.withdraw(*request);
  }
}

/// A partitioned message leaves as a whole, once its last partition is ready.
void RunState::signal(const Event& event) {
  for (const std::int64_t handle : view::requests(event)) {
    ObjectRecord* request = objects.find(event.rank, static_cast<Handle>(handle));
    if (request == nullptr || !request->awaits_signal) continue;
    request->unready_partitions -= std::clamp(view::Partitions::of(event).count, 0, request->unready_partitions);
    request->awaits_signal = request->unready_partitions > 0;
    if (!request->awaits_signal && request->persistent) repeat(*request);
  }
  notifications.woken.push_back(event.rank);
}

void RunState::make(const Event& event) {
  if (event.handle == kNoHandle) return;
  ObjectRecord& made = objects.make(event.call->kind, event);
  objects.bind(event.handle, made);
  if (const auto [datatype, position] = view::ReturnedComponent::of(event); datatype != kNoHandle)
    objects.pin(made, component_of(objects.find(event.rank, datatype), static_cast<std::size_t>(position)));
  for (const std::int64_t component : view::components(event)) {
    objects.note_use(event.rank, static_cast<Handle>(component));
    if (component != event.handle) objects.pin(made, objects.find(event.rank, static_cast<Handle>(component)));
  }
  objects.announce(made);
}

ObjectRecord* RunState::component_of(const ObjectRecord* datatype, std::size_t position) {
  if (datatype == nullptr || datatype->kind != Kind::Datatype) return nullptr;
  const std::vector<ObjectId> held = objects.held_by(datatype->id);
  if (datatype->origin.call->form == Form::Borrowed)
    return held.empty() ? nullptr : component_of(&objects[held.front()], position);
  return position < held.size() ? &objects[held[position]] : nullptr;
}

void RunState::complete(const Event& event) {
  activities.caller = event.rank;
  OpenCall* call = innermost(event.rank, event.thread);
  if (call == nullptr) return;
  if (event.call->action != Action::Touch) activities[event.rank].complete(event);
  if (call->valid) {
    if (const ObjectRecord* window = concerns_epochs(*event.call) ? objects.find(event.rank, event.on) : nullptr;
        window != nullptr && window->kind == Kind::Window)
      epochs.complete(event, *window);
    if (call->makes_progress) end_progress(event.rank);
    if (order) note_order(event, *call);
    if (event.failed)
      undo(event, *call);
    else
      take_effect(event);
    end_work(call->work);
    models_.complete(event);
    messaging.flow_control().resume();
  }
  OpenCalls& stack = open_calls_[static_cast<std::size_t>(event.rank)];
  std::rotate(call, call + 1, stack.calls.data() + stack.depth--);
}

void RunState::note_order(const Event& completion, const OpenCall& call) {
  order->on_complete(completion, objects);
  if (completion.failed) return;
  note_waited(call.work);
  for (const view::EndedRequest ended : view::EndedRequest::of(completion))
    if (const ObjectRecord* request = objects.find(completion.rank, ended.request)) {
      if (!request->persistent) order->on_finish(*request);
      note_waited(request->work);
    }
  if (const ObjectRecord* on = completion.call->probes() ? objects.find(completion.rank, completion.on) : nullptr)
    if (const QueuedMessage* message = messaging.probe(*on, completion.receive)) order->on_probe(*message);
  if (!order->is_too_large()) return;
  order.reset();
  has_given_up_order_ = true;
}

void RunState::note_waited(const PendingWork& work) {
  for (const ObjectId transfer : work.transfers)
    if (transfer != kNoObject) order->on_finish(objects[transfer]);
  if (work.collective.operation) order->on_leave(work.collective);
}

void RunState::take_effect(const Event& event) {
  switch (event.call->action) {
    case Action::Complete:
      for (const view::EndedRequest ended : view::EndedRequest::of(event)) end_request(event.rank, ended.request);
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
    case Action::Free:
      if (const ObjectRecord* window =
              event.call->kind == Kind::Window ? objects.find(event.rank, event.handle) : nullptr;
          window != nullptr && window->kind == Kind::Window)
        epochs.forget(*window);
      [[fallthrough]];
    case Action::MatchedReceive: objects.unbind(event.rank, event.handle); break;
    default: break;
  }
}

void RunState::undo(const Event& event, const OpenCall& call) {
  for (const ObjectId transfer : call.work.transfers)
    if (transfer != kNoObject) messaging.withdraw(objects[transfer]);
  if (ObjectRecord* request = objects.find(event.rank, event.request)) messaging.withdraw(*request);
  objects.unbind(event.rank, event.request);
  const Action action = event.call->action;
  if (action == Action::Make || action == Action::Allocate || action == Action::Construct)
    objects.unbind(event.rank, event.handle);
}

void RunState::end_request(Rank rank, Handle handle) {
  ObjectRecord* request = objects.find(rank, handle);
  if (request == nullptr || request->kind != Kind::Request) return;
  request->is_started = false;
  if (request->persistent)
    end_work(request->work);
  else
    objects.unbind(rank, handle);
}

void RunState::end_work(PendingWork& work) {
  for (ObjectId& transfer : work.transfers)
    if (transfer != kNoObject) objects.release(std::exchange(transfer, kNoObject));
  work.collective = {};
}

OpenCall* RunState::innermost(Rank rank, std::uint16_t thread) {
  OpenCalls& stack = open_calls_[static_cast<std::size_t>(rank)];
  for (std::size_t i = stack.depth; i-- > 0;)
    if (stack.calls[i].event.thread == thread) return &stack.calls[i];
  return nullptr;
}

const OpenCall* RunState::call_of(Rank rank, std::uint16_t thread) const {
  return const_cast<RunState*>(this)->innermost(rank, thread);
}

std::span<const OpenCall> RunState::calls_of(Rank rank) const {
  const OpenCalls& stack = open_calls_[static_cast<std::size_t>(rank)];
  return {stack.calls.data(), stack.depth};
}

int RunState::threads_in_calls(Rank rank) const {
  return static_cast<int>(std::ranges::count_if(
      calls_of(rank), [&](const OpenCall& call) { return &call == call_of(rank, call.event.thread); }));
}

bool RunState::is_active(Rank rank, Handle request) const {
  const ObjectRecord* record = objects.find(rank, request);
  return record != nullptr && (!record->persistent || record->is_started);
}

} // namespace headroom
