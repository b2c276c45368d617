// Several profiles on one schedule, with one copy of each part in which they agree.
#pragma once

#include "model_groups.hpp"
#include "sim/core/judging/schedule.hpp"

namespace headroom {

/// It is exact for as long as a member stays. One leaves as soon as it would change the course of the run.
class SharedSchedule final : private SharedQueries {
 public:
  using Members = std::vector<const ProfilePartition*>;

  SharedSchedule(const Members& members, const Machine& machine, SiteResolver resolve);

  void choose(const Notifications::Choice& choice) { schedule_.choose(choice); }
  void feed(const Event& event) {
    schedule_.feed(event);
    if (has_dissent_ || schedule_.is_over() || schedule_.judge().has_met_deadlock()) let_go();
  }
  [[nodiscard]] bool is_over() const { return members_.empty(); }
  [[nodiscard]] bool is_empty() const { return members_.empty() && differing.empty() && alone.empty(); }
  [[nodiscard]] Schedule& schedule() { return schedule_; }

  /// Makes all members leave, each for a schedule of its own.
  void disband();
  void dismiss() { members_.clear(); }
  /// Deals with what is still held back when the run has ended. Members may leave over that.
  Ending wind_up(Ending ending);
  /// Calls `visit` with the books of each member, which hold only during that call.
  void for_each_member(const std::function<void(const ProfileState&)>& visit);

  Members differing; ///< They have left because they hold other sends back, or pin other objects.
  Members alone;     ///< They have left because a model decided something.

 private:
  struct Copy {
    Copy(const ModelGroup& of, Judge& host, std::uint64_t& doubts) : part(of), booth(host, doubts) {}

    const ModelGroup& part;
    ModelGroupContext booth;
    std::vector<const Model*> models;
    bool dissents = false;
    bool objects = false; ///< To the question in hand.
  };
  struct Member {
    const ProfilePartition* dissection;
    std::vector<Copy*> copies{}; ///< By part.
    bool differs = false;
  };
  /// The models that answer one kind of question, and which of them speak for each member.
  struct Poll {
    std::vector<std::pair<const Model*, Copy*>> voters;
    std::vector<std::pair<Member*, std::vector<const Copy*>>> ballots;
  };

  bool needs_rendezvous(Rank source, Rank destination, std::int64_t bytes) override;
  bool pins(const Object& holder, const Object& held) override;
  template <class Objects> bool vote(const Poll& poll, Objects objects);
  Copy& copy_of(const ModelGroup& part);
  Poll poll_on(Hook hook);
  void let_go();

  const Profile no_models_{};
  std::deque<Copy> copies_;
  Schedule schedule_;
  std::vector<Member> members_;
  Poll on_rendezvous_;
  Poll on_pins_;
  std::uint64_t doubts_ = 0;
  bool has_dissent_ = false;
};

} // namespace headroom
