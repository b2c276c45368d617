#include "shared_schedule.hpp"

#include <algorithm>

namespace headroom {

SharedSchedule::SharedSchedule(const Members& members, const Machine& machine, SiteResolver resolve)
    : schedule_(no_models_, machine, std::move(resolve)) {
  for (const ProfilePartition* dissection : members) {
    Member& member = members_.emplace_back(Member{dissection});
    for (const ModelGroup& part : dissection->parts) member.copies.push_back(&copy_of(part));
  }
  schedule_.judge().models().defer_to(*this);
  let_go();
}

SharedSchedule::Copy& SharedSchedule::copy_of(const ModelGroup& part) {
  for (Copy& copy : copies_)
    if (act_alike(copy.part, part)) return copy;
  Copy& copy = copies_.emplace_back(part, schedule_.judge(), doubts_);
  copy.booth.on_dissent = [this, &copy] { has_dissent_ = copy.dissents = true; };
  for (const Profile::Choice* choice : part)
    copy.models.push_back(&schedule_.judge().models().add(choice->type->make(choice->settings, copy.booth)));
  copy.booth.is_set_up = true;
  return copy;
}

SharedSchedule::Poll SharedSchedule::poll_on(Hook hook) {
  Poll poll;
  for (Copy& copy : copies_)
    for (const Model* model : copy.models)
      if (std::ranges::count(schedule_.judge().models().listening_to(hook), model) > 0)
        poll.voters.emplace_back(model, &copy);
  for (Member& member : members_) {
    std::vector<const Copy*>& ballot = poll.ballots.emplace_back(&member, 0).second;
    for (const auto& [model, copy] : poll.voters)
      if (std::ranges::count(member.copies, copy) > 0) ballot.push_back(copy);
  }
  return poll;
}

/// Whether a model of the first member objects. The members that answer otherwise have to leave.
template <class Objects> bool SharedSchedule::vote(const Poll& poll, Objects objects) {
  bool any = false;
  for (const auto& [model, copy] : poll.voters)
    if (objects(*model)) any = copy->objects = true;
  if (!any) return false;
  std::optional<bool> answer;
  for (const auto& [member, ballot] : poll.ballots) {
    const bool own = std::ranges::any_of(ballot, &Copy::objects);
    if (!answer) answer = own;
    if (own != answer) has_dissent_ = member->differs = true;
  }
  for (const auto& [model, copy] : poll.voters) copy->objects = false;
  return answer.value_or(false);
}

bool SharedSchedule::needs_rendezvous(Rank source, Rank destination, std::int64_t bytes) {
  return vote(on_rendezvous_, [&](const Model& model) {
    const Limit* limit = model.eager_limit(source, destination);
    return limit != nullptr && limit->exceeded_by(bytes);
  });
}

bool SharedSchedule::pins(const Object& holder, const Object& held) {
  return !vote(on_pins_, [&](const Model& model) { return !model.pins(holder, held); });
}

void SharedSchedule::let_go() {
  has_dissent_ = false;
  const bool has_ended = schedule_.is_over() || schedule_.judge().has_met_deadlock();
  std::erase_if(members_, [&](const Member& member) {
    const bool leaves = member.differs || has_ended || std::ranges::any_of(member.copies, &Copy::dissents);
    if (leaves) (member.differs ? differing : alone).push_back(member.dissection);
    return leaves;
  });
  for (Copy& copy : copies_)
    if (std::ranges::none_of(members_, [&](const Member& member) { return std::ranges::count(member.copies, &copy); }))
      for (const Model* model : std::exchange(copy.models, {})) schedule_.judge().models().remove(*model);
  on_rendezvous_ = poll_on(Hook::EagerLimit);
  on_pins_ = poll_on(Hook::Pins);
}

void SharedSchedule::disband() {
  for (Copy& copy : copies_) copy.dissents = true;
  let_go();
}

Ending SharedSchedule::wind_up(Ending ending) {
  ending = schedule_.wind_up(std::move(ending));
  let_go();
  if (ending.type == Ending::Type::Deadlock) disband();
  return ending;
}

void SharedSchedule::for_each_member(const std::function<void(const ProfileState&)>& visit) {
  for (const Member& member : members_) {
    ProfileState standing{member.dissection->profile};
    for (const auto& [label, part, place] : member.dissection->labels) {
      ResourceAccount& book = *member.copies[part]->booth.books[place];
      book.take_limits_of(*label);
      standing.books.emplace_back(book);
    }
    std::map<std::uint64_t, Unjudged> in_order;
    for (const Copy* copy : member.copies) in_order.insert(copy->booth.unjudged.begin(), copy->booth.unjudged.end());
    for (const auto& [when, doubt] : in_order)
      if (std::ranges::count(standing.unjudged, doubt.resource, &Unjudged::resource) == 0)
        standing.unjudged.push_back(doubt);
    visit(standing);
  }
}

} // namespace headroom
