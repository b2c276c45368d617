// The steps of a library's algorithm in one collective call, carried out as far as the members that have entered allow.
#pragma once

#include "models/api/algorithm.hpp"
#include "sim/core/order/knowledge.hpp"

#include <boost/container/small_vector.hpp>

#include <functional>

namespace headroom {

struct CommContext;

class AlgorithmRun {
 public:
  struct Step : AlgorithmStep {
    bool waits = false;   ///< For its counterpart to begin.
    int counterpart = -1; ///< Among the steps of its peer, once both have entered.
  };
  struct Member {
    bool present = false;
    boost::container::small_vector<Step, 3> steps;
    std::size_t begun = 0;
    std::size_t done = 0;
    std::size_t paired = 0; ///< So many of its first steps have their counterparts.
    /// Where the library bounds a member's lead: the earlier call that all must have entered, and its communicator.
    const CommContext* series = nullptr;
    std::uint64_t earlier_number = 0;
    ArrivalsPtr earlier_call;
  };
  struct Observer {
    std::function<void(int member)> on_done = [](int /*member*/) {}; ///< It has no step left.
    std::function<void(int member, const Step& send)> on_early{};    ///< Its peer has not entered.
  };

  explicit AlgorithmRun(std::size_t members) : members_(members) {}

  Member& operator[](int member) { return members_[static_cast<std::size_t>(member)]; }
  const Member& operator[](int member) const { return members_[static_cast<std::size_t>(member)]; }

  /// The member's steps are in place.
  void enter(int member, const Observer& observer);
  /// From now on no send waits because of an eager limit.
  void release_held();
  /// The step that the member is waiting in, or null.
  [[nodiscard]] const Step* waiting_step(int member) const;

 private:
  void pair_up(int member, std::size_t index);
  [[nodiscard]] bool is_done(const Step& step) const;
  void advance(int first, const Observer& observer);

  std::vector<Member> members_;
  bool released_ = false;
};

} // namespace headroom
