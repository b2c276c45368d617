#include "fit.hpp"

#include "traces/formats/checker.hpp"

namespace headroom::replay {
namespace {

void check_probe(const Event& completion, const ObjectRecord* on, const RunState& state) {
  const OpenCall* call = state.call_of(completion.rank, completion.thread);
  if (call == nullptr || !call->valid || completion.failed) return;
  if (on == nullptr || completion.receive.peer >= std::ssize(peers_of(*on)))
    trace::refuse_event(completion, "finds a message from a rank that its communicator does not have");
}

} // namespace

void check_fit(const Event& event, const RunState& state) {
  const Call& call = *event.call;
  const ObjectRecord* on = state.objects.find(event.rank, event.on);
  const Kind kind = kind_worked_on(call);
  if (on != nullptr && kind != Kind::None && on->kind != kind)
    trace::refuse_event(event, "works on the wrong kind of object");
  if (event.phase == Phase::Complete) {
    if (call.action == Action::Probe || call.action == Action::MatchProbe) check_probe(event, on, state);
    return;
  }
  if (call.action == Action::Free || call.action == Action::MatchedReceive)
    if (const ObjectRecord* freed = state.objects.find(event.rank, event.handle);
        freed != nullptr && freed->kind != call.kind)
      trace::refuse_event(event, "frees the wrong kind of object");
  if (on == nullptr || call.action != Action::Collective || call.form == Form::Neighbor) return;
  const std::size_t members = (call.form == Form::ReduceScatter ? on->group->ranks : peers_of(*on)).size();
  for (const std::uint32_t blocks : {event.send.blocks, event.receive.blocks})
    if (blocks != 0 && blocks != members) trace::refuse_event(event, "has not one count for each rank");
}

} // namespace headroom::replay
