#include "algorithm_run.hpp"

#include <utility>

namespace headroom {
namespace {

bool is_receive(const AlgorithmStep& step) { return step.type == AlgorithmStep::Type::Receive; }

} // namespace

void AlgorithmRun::enter(int member, const Observer& observer) {
  Member& own = (*this)[member];
  own.present = true;
  for (std::size_t index = 0; index < own.steps.size(); ++index) pair_up(member, index);
  advance(member, observer);
}

void AlgorithmRun::pair_up(int member, std::size_t index) {
  Step& step = (*this)[member].steps[index];
  Member& peer = (*this)[step.peer];
  if (!peer.present || step.counterpart >= 0) return;
  while (peer.paired < peer.steps.size() && peer.steps[peer.paired].counterpart >= 0) ++peer.paired;
  for (std::size_t other = peer.paired; other < peer.steps.size(); ++other) {
    Step& theirs = peer.steps[other];
    if (theirs.counterpart >= 0 || theirs.peer != member || is_receive(theirs) == is_receive(step)) continue;
    theirs.counterpart = static_cast<int>(index);
    step.counterpart = static_cast<int>(other);
    return;
  }
}

/// Members that disagree on the algorithm, as they do on wrong sizes, leave a step unpaired. It then waits for all.
bool AlgorithmRun::is_done(const Step& step) const {
  return !step.waits ||
         (step.counterpart >= 0 && static_cast<std::size_t>(step.counterpart) < (*this)[step.peer].begun);
}

void AlgorithmRun::advance(int first, const Observer& observer) {
  for (boost::container::small_vector<int, 16> ready{first}; !ready.empty();) {
    const int member = ready.back();
    ready.pop_back();
    Member& own = (*this)[member];
    while (own.done < own.steps.size()) {
      for (bool begins = own.done == own.begun; begins; ++own.begun) {
        const Step& step = own.steps[own.begun];
        if (step.counterpart >= 0) ready.push_back(step.peer);
        if (observer.on_early && !is_receive(step) && !(*this)[step.peer].present) observer.on_early(member, step);
        begins = step.with_next && own.begun + 1 < own.steps.size();
      }
      if (!is_done(own.steps[own.done])) break;
      if (++own.done == own.steps.size()) observer.on_done(member);
    }
  }
}

void AlgorithmRun::release_held() {
  if (std::exchange(released_, true)) return;
  for (Member& member : members_)
    for (Step& step : member.steps) step.waits = step.waits && step.type != AlgorithmStep::Type::Send;
  for (int member = 0; member < std::ssize(members_); ++member) advance(member, Observer());
}

const AlgorithmRun::Step* AlgorithmRun::waiting_step(int member) const {
  const Member& own = (*this)[member];
  return own.done < own.steps.size() ? &own.steps[own.done] : nullptr;
}

} // namespace headroom
