#include "tests/support/script.hpp"

#include "sim/core/judging/judge.hpp"
#include "sim/profiles/catalogue.hpp"

#include <numeric>

namespace headroom::test {
namespace {

Machine machine_of(const Options& options) {
  Machine machine;
  for (Rank rank = 0; rank < options.ranks; ++rank) {
    if (rank % options.per_node == 0)
      machine.nodes.push_back(
          {"node", {.value = options.memory, .known = true}, {.value = options.shm, .known = true}});
    machine.node_of.push_back(rank / options.per_node);
  }
  return machine;
}

Profile profile_of(const std::string& name, const Options& options) {
  const profiles::Catalogue catalogue(profiles_folder(), {options.plugins.begin(), options.plugins.end()});
  return catalogue.select({name}, {options.set, options.env}).at(0);
}

Event prepared(Event event, Rank rank, const Call& call) {
  event.call = &call;
  event.rank = rank;
  event.handled = true;
  if (event.on == kNoHandle) event.on = kWorld;
  if (event.site == 0) event.site = SiteId{call.index} + 1;
  return event;
}

bool complete(Judge& judge, Event event) {
  event.phase = Phase::Complete;
  event.failed = judge.take_error(event.rank).has_value();
  judge.process(event);
  judge.state().notifications = {};
  return !event.failed;
}

} // namespace

const std::string& profiles_folder() {
  static const std::string folder = HEADROOM_SOURCE_DIR "/platforms/profiles";
  return folder;
}

Script::Script(const std::string& profile, const Options& options)
    : profile_(profile_of(profile, options)), machine_(machine_of(options)),
      judge_(std::make_unique<Judge>(
          profile_, machine_, [](SiteId site) { return Site{{.file = "script", .line = static_cast<int>(site)}}; },
          true)) {}

Script::~Script() = default;

bool Script::call(Rank rank, const Call& call, Event event) {
  event = prepared(event, rank, call);
  judge_->process(event);
  return complete(*judge_, event);
}

bool Script::all(const Call& call, Event event, const Tweak& tweak, const Ranks& ranks) {
  std::vector<Event> events;
  for (const Rank rank : or_everyone(ranks)) {
    events.push_back(prepared(event, rank, call));
    if (tweak) tweak(events.back());
    judge_->process(events.back());
  }
  bool passed = true;
  for (const Event& entered : events) passed = complete(*judge_, entered) && passed;
  return passed;
}

Handle Script::construct(const Call& call, Event event, const Tweak& tweak, const Ranks& ranks) {
  event.handle = new_handle();
  return all(call, event, tweak, ranks) ? event.handle : kNoHandle;
}

Handle Script::group_of(const Ranks& ranks) {
  const std::vector<std::int64_t> group(ranks.begin(), ranks.end());
  return construct(calls::Comm_create_group, {.list = group}, {}, ranks);
}

Handle Script::make(Rank rank, const Call& call, Event event) {
  const Handle handle = new_handle();
  (call.timing == Timing::Blocking ? event.handle : event.request) = handle;
  return this->call(rank, call, event) ? handle : kNoHandle;
}

void Script::free(const Call& call, Handle handle, const Ranks& ranks) {
  all(call, {.handle = handle}, {}, ranks);
  unused_.push_back(handle);
}

Handle Script::isend(Rank from, Rank to, std::int64_t size, std::int32_t tag, Handle on) {
  return make(from, calls::Isend, {.on = on, .send = bytes(to, size, tag)});
}

Handle Script::irecv(Rank rank, Rank from, Handle on) {
  return make(rank, calls::Irecv, {.on = on, .receive = bytes(from, 1)});
}

bool Script::send(Rank from, Rank to, std::int64_t size, std::int32_t tag) {
  return call(from, calls::Send, {.send = bytes(to, size, tag)});
}

bool Script::receive(Rank rank, Rank from, std::int32_t tag, Handle on) {
  return call(rank, calls::Recv, {.on = on, .receive = bytes(from, 1, tag)});
}

void Script::wait(Rank rank, Handle request) {
  const std::array<std::int64_t, 3> ended{request, 0, 0};
  Event event = prepared({.list = std::span(ended).first(1)}, rank, calls::Wait);
  judge_->process(event);
  event.list = ended;
  complete(*judge_, event);
  unused_.push_back(request);
}

bool Script::is_done(Rank rank, Handle request) const { return !judge_->state().objects.find(rank, request)->pending; }

std::int64_t Script::successes(std::int64_t most, const std::function<bool()>& step) {
  std::int64_t count = 0;
  while (count < most && step()) ++count;
  return count;
}

std::int64_t Script::in_use(std::string_view resource, int owner) const {
  const ResourceAccount* book = judge_->accounts().find(resource);
  if (book == nullptr) throw std::logic_error("no account " + std::string(resource));
  return book->in_use(owner);
}

std::optional<std::int64_t> Script::constant(std::string_view name) const { return judge_->models().constant(name); }

const Verdict& Script::verdict() {
  if (!verdict_) verdict_ = judge_->conclude({});
  return *verdict_;
}

const Finding& Script::failure() {
  if (verdict().outcome != Outcome::Limit) throw std::logic_error("no limit was hit");
  return verdict().findings.at(0);
}

std::vector<std::string> Script::unjudged() {
  std::vector<std::string> names;
  for (const Unjudged& entry : verdict().unjudged) names.push_back(entry.resource);
  return names;
}

Handle Script::new_handle() {
  if (unused_.empty()) return next_handle_++;
  const Handle handle = unused_.back();
  unused_.pop_back();
  return handle;
}

Script::Ranks Script::or_everyone(const Ranks& ranks) const {
  if (!ranks.empty()) return ranks;
  Ranks everyone(machine_.node_of.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  return everyone;
}

} // namespace headroom::test
