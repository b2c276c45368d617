#include "interception.hpp"

namespace headroom::capture {
namespace {

/// The library starts with the first session or MPI_Init, and ends with MPI_Finalize or with the last session.
bool raises_events(const Call& call, const Arguments& given, const Sink& sink) {
  if (call.action == Action::Init) return !sink.has_started;
  if (call.action == Action::Finalize) return call.subject != Kind::Session || sink.open_sessions == 1;
  if (call.action == Action::Construct && !given.comm) return given.group != MPI_GROUP_EMPTY;
  if (given.components != nullptr || given.view_types[0] != nullptr) return false; // See adopt_datatypes.
  return call.action != Action::Local && (call.action != Action::ReadTagBound || given.keyval == MPI_TAG_UB);
}

/// A receive from MPI_PROC_NULL matches nothing, and its status has no tag.
bool is_wild(const Transfer& receive) {
  return receive.peer == kAnySource || (receive.tag == kAnyTag && receive.peer != kNoPeer);
}

} // namespace

Interception::Interception(const Call& call, Arguments& given, const Caller& caller)
    : sink_(current_sink(call)), given_(given), caller_(caller), description_(sink_, call, given),
      refusal_(sink_.admit(call, given)) {
  const void* variable = std::exchange(sink_.variable, nullptr);
  if (!admitted()) return;
  description_.look_up_handles();
  if (description_.unknown != Kind::None) refusal_ = sink_.reject(description_.unknown);
  if (admitted() && raises_events(call, given, sink_)) {
    description_.describe();
    Event& event = description_.event;
    if (variable != nullptr) event.variable = key_of(variable);
    event.site = sink_.site_of(caller);
    prepare_statuses();
    entered_ = true;
    refusal_ = sink_.enter(event);
  }
}

/// Only the status tells what a wildcard matched.
void Interception::prepare_statuses() {
  const Event& event = description_.event;
  if (event.call->timing != Timing::Nonblocking && is_wild(event.receive) && given_.status == MPI_STATUS_IGNORE)
    given_.status = &status_;
  if (event.call->action != Action::Complete || given_.statuses != MPI_STATUSES_IGNORE) return;
  if (const std::size_t count = description_.requests.size(); count > 1) statuses_.resize(count);
  given_.statuses = statuses_.empty() ? &status_ : statuses_.data();
}

int Interception::finish(int code) {
  Event& event = description_.event;
  if (entered_) {
    event.phase = Phase::Complete;
    // A receive whose message was too long has matched it all the same.
    const bool has_matched = code != MPI_SUCCESS && event.call->receives() && sink_.is_truncation(code);
    event.failed = (code != MPI_SUCCESS && !has_matched) ||
                   (event.call->timing == Timing::Polling && given_.flag != nullptr && *given_.flag == 0) ||
                   (event.call->action == Action::Inspect && given_.outcount != nullptr && *given_.outcount == 0);
    note_results(code);
    sink_.complete(event);
    for (const Handle handle : description_.spent) sink_.handles.give_back(handle);
  }
  description_.restore_requests();
  if (code == MPI_SUCCESS) adopt_datatypes();
  if (const Action action = event.call->action;
      code == MPI_SUCCESS && (action == Action::Init || action == Action::Finalize)) {
    sink_.has_started = true;
    sink_.open_sessions += action == Action::Init ? 1 : -1;
  }
  return sink_.leave(code);
}

void Interception::note_results(int code) {
  Event& event = description_.event;
  const Call& call = *event.call;
  if (call.action == Action::Complete) note_ended_requests(code);
  if (!event.failed && is_wild(event.receive) && call.timing != Timing::Nonblocking &&
      call.timing != Timing::Persistent) {
    event.receive.peer = peer_of(given_.status->MPI_SOURCE);
    event.receive.tag = given_.status->MPI_TAG;
  }
  const auto settle = [&](Kind kind, const void* made, Handle handle) {
    if (const auto key = event.failed ? std::nullopt : key_at(kind, made))
      sink_.handles.assign(kind, *key, handle);
    else if (handle != kNoHandle)
      description_.spent.push_back(handle);
  };
  if (given_.request != nullptr) settle(Kind::Request, given_.request, event.request);
  if (given_.made != nullptr) {
    // A constant such as MPI_GROUP_EMPTY is no new object.
    if (call.action == Action::Make && !event.failed && !key_at(call.kind, given_.made)) event.failed = true;
    settle(call.kind, given_.made, event.handle);
  }
  // Only now, since a callback of the call may still have used it.
  if (given_.freed != nullptr && event.handle != kNoHandle && !event.failed)
    description_.spent.push_back(sink_.handles.take(call.kind, description_.freed, event.handle));
}

void Interception::note_ended_requests(int code) {
  Event& event = description_.event;
  const MPI_Status* statuses = given_.statuses;
  description_.list.clear();
  if (code != MPI_SUCCESS || (!event.failed && event.call->form != Form::Any)) {
    for (std::size_t i = 0; i < description_.requests.size(); ++i)
      note_ended(i, code == MPI_SUCCESS ? statuses + i : nullptr, code == MPI_SUCCESS);
  } else if (!event.failed) {
    const int count = given_.outcount != nullptr ? *given_.outcount : 1;
    for (int i = 0; count != MPI_UNDEFINED && i < count; ++i)
      if (given_.index[i] != MPI_UNDEFINED) note_ended(static_cast<std::size_t>(given_.index[i]), statuses + i, true);
  }
  event.list = description_.list;
  event.failed = event.list.empty() && (event.failed || event.call->timing == Timing::Polling);
}

void Interception::note_ended(std::size_t position, const MPI_Status* status, bool succeeded) {
  Handle& handle = description_.requests[position].handle;
  const bool is_gone = given_.requests[position] == MPI_REQUEST_NULL;
  if (handle == kNoHandle || (!is_gone && !succeeded)) return;
  view::EndedRequest{handle, status != nullptr ? peer_of(status->MPI_SOURCE) : kNoPeer,
                     status != nullptr ? status->MPI_TAG : 0}
      .append_to(description_.list);
  if (is_gone) description_.spent.push_back(std::exchange(handle, kNoHandle));
}

/// A query that returns derived datatypes hands out one more handle on each.
void Interception::adopt_datatypes() {
  const Handle queried = given_.datatype ? sink_.handles.find(Kind::Datatype, key_of(*given_.datatype)) : kNoHandle;
  std::int32_t position = 0;
  const auto adopt = [&](MPI_Datatype datatype) {
    if (sink_.is_predefined(datatype)) return;
    Event event{.call = description_.event.call,
                .rank = sink_.rank,
                .site = sink_.site_of(caller_),
                .handle = sink_.handles.reserve()};
    view::ReturnedComponent{queried, position++}.store_in(event);
    sink_.enter(event);
    sink_.handles.assign(Kind::Datatype, key_of(datatype), event.handle);
    event.phase = Phase::Complete;
    sink_.complete(event);
  };
  for (const MPI_Datatype* datatype : given_.view_types)
    if (datatype != nullptr) adopt(*datatype);
  if (given_.components == nullptr || !given_.datatype) return;
  for (int i = 0, count = sink_.components_in(*given_.datatype); i < count; ++i) adopt(given_.components[i]);
}

} // namespace headroom::capture
