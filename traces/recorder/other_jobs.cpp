#include "other_jobs.hpp"

#include "traces/capture/calls.hpp"

namespace headroom::recorder {

void OtherJobs::leave_out(Event& event) {
  const Call& call = *event.call;
  if (shared_.empty() && !call.has(Call::Trait::JoinsOtherJob)) return;
  const bool is_shared = shared_.contains(event.on);
  if (call.action == Action::Construct && (is_shared || call.has(Call::Trait::JoinsOtherJob)))
    shared_.insert(event.handle);
  else if (call.action == Action::Construct || call.action == Action::Free)
    shared_.erase(event.handle);
  if (!is_shared || call.action == Action::Construct || call.form == Form::Fence) return;

  if (call.action == Action::Collective) {
    event.call = call.timing == Timing::Blocking     ? &calls::Barrier
                 : call.timing == Timing::Persistent ? &calls::Barrier_init
                                                     : &calls::Ibarrier;
    event.on = kSelf;
    event.send = event.receive = {};
  }
  event.send.peer = event.receive.peer = kNoPeer;
  event.receive.tag = 0;
  event.list = {};
  event.flag = event.flag && !call.receives() && !call.probes();
}

} // namespace headroom::recorder
