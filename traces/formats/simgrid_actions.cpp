#include "simgrid_actions.hpp"

#include "traces/capture/calls.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace headroom::trace {
namespace {

// SimGrid writes MPI_ANY_SOURCE as the first, and reads it as the second.
constexpr std::int64_t kWrittenAnySource = -333;
constexpr std::int64_t kReadAnySource = -555;
constexpr std::int64_t kWrittenAnyTag = -444;
constexpr std::int64_t kWrittenNobody = -666;

/// The bytes of SimGrid's datatypes, by their numbers.
constexpr std::array<std::int64_t, 60> kTypeSizes{
    8, 4,  1,  2, 8, 4, 1,  8,  1, 1, 2, 4,  8, 8,  16, 4, 1, 1, 2, 4,  8,  1, 2, 4,  8,  8, 16, 32, 8, 8,
    8, 16, 16, 8, 8, 8, 16, 16, 4, 4, 8, 16, 8, 16, 32, 1, 2, 4, 8, 16, 32, 1, 8, 16, 32, 0, 0,  1,  8, 8};

} // namespace

std::optional<std::int64_t> whole_number(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc{} || end != word.end() || !(std::abs(value) <= 1e13) || value != std::floor(value))
    return std::nullopt;
  return static_cast<std::int64_t>(value);
}

std::int64_t Actions::number() {
  if (arguments_.empty()) throw Error("the action has too few arguments");
  const std::optional<std::int64_t> value = whole_number(arguments_.front());
  if (!value) throw Error(fmt::format("'{:.40}' is not a whole number up to 1e13", arguments_.front()));
  arguments_ = arguments_.subspan(1);
  return *value;
}

double Actions::amount() {
  if (arguments_.empty()) throw Error("the action has too few arguments");
  const std::string_view word = arguments_.front();
  double value = 0;
  if (std::from_chars(word.begin(), word.end(), value).ptr != word.end() || !std::isfinite(value) || value < 0)
    throw Error(fmt::format("'{:.40}' is not an amount of work", word));
  arguments_ = arguments_.subspan(1);
  return value;
}

Rank Actions::peer(bool may_be_any) {
  const std::int64_t value = number();
  if (may_be_any && (value == kWrittenAnySource || value == kReadAnySource)) return kAnySource;
  if (value == kWrittenNobody || value == kWrittenAnySource) return kNoPeer;
  if (value < 0 || value >= contents_->machine.ranks())
    throw Error(fmt::format("rank {} is missing: the trace has ranks 0 to {}", value, contents_->machine.ranks() - 1));
  return static_cast<Rank>(value);
}

std::int64_t Actions::type_size() {
  if (arguments_.empty()) return default_size_;
  const std::int64_t type = number();
  if (type < -1 || type >= std::ssize(kTypeSizes)) throw Error(fmt::format("there is no datatype {}", type));
  if (type >= 0) return kTypeSizes.at(static_cast<std::size_t>(type));
  contents_->add_gap({"eager-buffers", "SimGrid's traces lack the size of a derived datatype; each counts as a byte"});
  return 1;
}

std::optional<Event> Actions::enter(std::string_view action, ActionFields arguments) {
  arguments_ = arguments;
  list_.clear();
  std::optional<Event> event = translate(action);
  if (!event) return event;
  event->rank = rank_;
  event->site = site;
  event->list = list_;
  return event;
}

void Actions::complete(Event& event) {
  event.phase = Phase::Complete;
  handles_.give_back(event.handle);
  event.failed = event.call->timing == Timing::Polling;
  if (event.failed) event.list = {};
  if (event.failed || event.call->action != Action::Complete) return;
  for (const std::int64_t handle : std::exchange(list_, {})) {
    view::EndedRequest{static_cast<Handle>(handle)}.append_to(list_);
    handles_.give_back(static_cast<Handle>(handle));
  }
  event.list = list_;
}

std::optional<Event> Actions::translate(std::string_view action) {
  static const std::map<std::string_view, const Call*> known{{"send", &calls::Send},
                                                             {"isend", &calls::Isend},
                                                             {"ssend", &calls::Ssend},
                                                             {"issend", &calls::Issend},
                                                             {"bsend", &calls::Bsend},
                                                             {"ibsend", &calls::Ibsend},
                                                             {"start", &calls::Start},
                                                             {"startall", &calls::Startall},
                                                             {"testall", &calls::Testall},
                                                             {"testany", &calls::Testany},
                                                             {"testsome", &calls::Testsome},
                                                             {"waitany", &calls::Waitany},
                                                             {"waitsome", &calls::Waitsome},
                                                             {"recv", &calls::Recv},
                                                             {"irecv", &calls::Irecv},
                                                             {"sendrecv", &calls::Sendrecv},
                                                             {"wait", &calls::Wait},
                                                             {"test", &calls::Test},
                                                             {"waitall", &calls::Waitall},
                                                             {"init", &calls::Init},
                                                             {"finalize", &calls::Finalize},
                                                             {"barrier", &calls::Barrier},
                                                             {"bcast", &calls::Bcast},
                                                             {"reduce", &calls::Reduce},
                                                             {"allreduce", &calls::Allreduce},
                                                             {"scan", &calls::Scan},
                                                             {"exscan", &calls::Exscan},
                                                             {"gather", &calls::Gather},
                                                             {"scatter", &calls::Scatter},
                                                             {"allgather", &calls::Allgather},
                                                             {"alltoall", &calls::Alltoall},
                                                             {"gatherv", &calls::Gatherv},
                                                             {"scatterv", &calls::Scatterv},
                                                             {"allgatherv", &calls::Allgatherv},
                                                             {"alltoallv", &calls::Alltoallv},
                                                             {"reducescatter", &calls::Reduce_scatter},
                                                             {"compute", nullptr},
                                                             {"sleep", nullptr},
                                                             {"comm_size", nullptr},
                                                             {"comm_split", nullptr},
                                                             {"comm_dup", nullptr}};
  const auto found = known.find(action);
  if (found == known.end()) throw Error(fmt::format("'{:.40}' is not an action that can be replayed", action));
  if (action == "compute") work.flops += amount();
  if (action == "sleep") work.seconds += amount();
  if (found->second == nullptr) return std::nullopt;
  const Call& call = *found->second;
  if (!tested_.empty() &&
      (call.timing == Timing::Nonblocking || call.action == Action::Start || call.action == Action::Finalize))
    return free_tested();
  if (call.form == Form::Buffered && !has_buffer_) return attach_buffer();
  if (call.action == Action::Start) return start(call);
  if (call.form == Form::Any || &call == &calls::Testall) return test_all();
  if (call.action == Action::Init && !arguments_.empty()) default_size_ = sizeof(double);
  if (call.action == Action::Init || call.action == Action::Finalize) return Event{.call = &call};
  if (call.action == Action::SendReceive) return exchange();
  if (call.action == Action::Send || call.action == Action::Receive) return message(call);
  if (call.action != Action::Collective) return &call == &calls::Waitall ? wait_for_all() : wait(call);
  return collective(call);
}

Event Actions::collective(const Call& call) {
  if (call.name.ends_with('v') || call.form == Form::ReduceScatter) return varying(call);
  switch (call.form) {
    case Form::Barrier: return Event{.call = &call, .on = kWorld};
    case Form::Broadcast: return uniform(call, false, true);
    case Form::Reduce: return uniform(call, true, true);
    case Form::Allreduce:
    case Form::Scan: return uniform(call, true, false);
    default: return two_sided(call, call.form == Form::Gather || call.form == Form::Scatter);
  }
}

Event Actions::message(const Call& call) {
  const bool sends = call.action == Action::Send;
  Event event{.call = &call, .on = kWorld};
  Transfer& side = sends ? event.send : event.receive;
  side.peer = peer(!sends);
  const std::int64_t tag = number();
  side.tag = !sends && tag == kWrittenAnyTag ? kAnyTag : static_cast<std::int32_t>(tag);
  side.count = number();
  if (!sends) side.count = std::max<std::int64_t>(side.count, 0); // A negative one asks SimGrid to probe.
  if (side.count < 0 || (side.tag != kAnyTag && (tag < 0 || tag > INT32_MAX)))
    throw Error("the tag or the count is out of range");
  side.element_size = type_size();
  view::note_wildcard(event);
  if (call.timing == Timing::Nonblocking) {
    event.request = handles_.reserve();
    const Rank other = std::max(side.peer, kNoPeer);
    pending_.emplace(sends ? Envelope{rank_, other, tag} : Envelope{other, rank_, tag}, event.request);
  }
  return event;
}

Event Actions::exchange() {
  contents_->add_gap({"tags", "SimGrid's traces lack the tags of MPI_Sendrecv"});
  Event event{.call = &calls::Sendrecv, .on = kWorld};
  event.send.count = number();
  event.send.peer = peer(false);
  event.receive.count = number();
  event.receive.peer = peer(true);
  event.receive.tag = kAnyTag;
  event.send.element_size = type_size();
  event.receive.element_size = type_size();
  return event;
}

Event Actions::wait(const Call& call) {
  const Envelope envelope{std::max<std::int64_t>(number(), kNoPeer), std::max<std::int64_t>(number(), kNoPeer),
                          number()};
  const auto oldest =
      pending_.lower_bound(pending_.contains(envelope) ? envelope : Envelope{kNoPeer, envelope[1], envelope[2]});
  if (oldest == pending_.end() || oldest->first[1] != envelope[1] || oldest->first[2] != envelope[2] ||
      (oldest->first[0] != envelope[0] && oldest->first[0] != kNoPeer))
    return {.call = &call};
  list_.push_back(oldest->second);
  if (call.timing == Timing::Polling) {
    contents_->add_gap({"requests", "SimGrid's traces do not say which tests succeeded"});
    tested_[oldest->second] = oldest;
  } else {
    tested_.erase(oldest->second);
    pending_.erase(oldest);
  }
  return {.call = &call};
}

/// A test may have ended its request or not. If no wait follows before the next request is made, it did.
Event Actions::free_tested() {
  const auto tested = tested_.extract(tested_.begin());
  pending_.erase(tested.mapped());
  repeat = true;
  return {.call = &calls::Request_free, .handle = tested.key()};
}

Event Actions::attach_buffer() {
  contents_->add_gap({"bsend-buffer", "SimGrid's traces lack the attached buffer"});
  has_buffer_ = repeat = true;
  return {.call = &calls::Buffer_attach, .size = INT32_MAX};
}

/// SimGrid writes the destination, also for a receive, and the size in bytes. For MPI_Startall it writes nothing.
std::optional<Event> Actions::start(const Call& call) {
  if (&call == &calls::Startall) {
    contents_->add_gap({"all", "SimGrid's traces do not say what MPI_Startall starts"});
    return std::nullopt;
  }
  if (arguments_.size() < 3) throw Error("the action has too few arguments");
  const bool receives = whole_number(arguments_[0]) == rank_;
  const std::array<std::string_view, 4> as_message{receives ? "-555" : arguments_[0], arguments_[1], arguments_[2],
                                                   "6"};
  arguments_ = as_message;
  const Event event = message(receives ? calls::Irecv : calls::Isend);
  arguments_ = {};
  return event;
}

/// For the calls that end some requests, and do not say which.
std::optional<Event> Actions::test_all() {
  if (!pending_.empty()) contents_->add_gap({"requests", "SimGrid's traces do not say which tests succeeded"});
  for (auto request = pending_.begin(); request != pending_.end(); ++request) tested_[request->second] = request;
  return std::nullopt;
}

Event Actions::wait_for_all() {
  tested_.clear();
  for (const auto& [envelope, handle] : std::exchange(pending_, {})) list_.push_back(handle);
  return {.call = &calls::Waitall};
}

Event Actions::uniform(const Call& call, bool flops, bool rooted) {
  Event event{.call = &call, .on = kWorld};
  event.receive.count = number();
  if (flops) work.flops += amount();
  const Rank root = !rooted ? kNoPeer : arguments_.empty() ? 0 : peer(false);
  event.receive.element_size = type_size();
  event.send = event.receive;
  event.send.peer = root;
  return event;
}

Event Actions::two_sided(const Call& call, bool rooted) {
  Event event{.call = &call, .on = kWorld};
  // Of a call with both datatypes, SimGrid leaves out a receive count of 0.
  const bool lacks_count = arguments_.size() == (rooted ? 4 : 3);
  event.send.count = number();
  event.receive.count = lacks_count ? 0 : number();
  if (rooted) event.send.peer = arguments_.empty() ? 0 : peer(false);
  event.send.element_size = type_size();
  event.receive.element_size = type_size();
  return event;
}

/// The trace has no displacements, so the blocks are taken to follow each other.
void Actions::read_blocks(Transfer& side) {
  side.blocks = static_cast<std::uint32_t>(contents_->machine.ranks());
  const std::size_t first = list_.size();
  for (std::uint32_t i = 0; i < side.blocks; ++i) list_.push_back(number());
  for (std::uint32_t i = 0; i < side.blocks; ++i) {
    list_.push_back(side.count);
    side.count += list_[first + i];
  }
}

Event Actions::varying(const Call& call) {
  Event event{.call = &call, .on = kWorld};
  if (call.form == Form::ReduceScatter) {
    read_blocks(event.receive);
    work.flops += amount();
    event.send.count = event.receive.count;
    event.send.element_size = event.receive.element_size = type_size();
    return event;
  }
  for (Transfer* side : {&event.send, &event.receive}) {
    if (call.form == Form::Alltoall) number();
    if (call.form == Form::Alltoall || (call.form == Form::Scatter) == (side == &event.send))
      read_blocks(*side);
    else
      side->count = number();
  }
  if (call.form == Form::Gather || call.form == Form::Scatter) event.send.peer = peer(false);
  // What follows the counts of an allgatherv may be displacements alone.
  if (call.form == Form::Allgather && std::ssize(arguments_) == contents_->machine.ranks() && arguments_.size() != 2)
    arguments_ = {};
  event.send.element_size = type_size();
  event.receive.element_size = type_size();
  return event;
}

} // namespace headroom::trace
