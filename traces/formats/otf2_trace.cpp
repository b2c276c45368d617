// The events of an OTF2 archive: its calls, with dense handles for the archive's numbers.
#include "otf2_calls.hpp"
#include "readers.hpp"
#include "traces/capture/handles.hpp"

#include <fmt/core.h>

namespace headroom::trace {
namespace {

using otf2::Step;

class Otf2Trace final : public Streams {
 public:
  explicit Otf2Trace(const std::filesystem::path& anchor) : archive_(anchor) {
    contents_.origin = "an OTF2 archive" + (archive_.creator.empty() ? "" : " from " + archive_.creator);
    contents_.command = {anchor};
    if (std::ranges::any_of(archive_.communicators, [](const auto& entry) {
          return !entry.second.is_world && !entry.second.is_self && !entry.second.has_lifetime;
        }))
      contents_.add_gap({"context-ids", "the archive does not say when communicators are made and freed", true});
    contents_.add_gap({"int32", "the archive has sizes in bytes, without counts and displacements", true});
    contents_.add_gap({"node-memory", "the archive's allocations, if it has any, are not read"});
    for (const otf2::ArchivedProcess& process : archive_.processes) {
      ranks_.push_back({otf2::Calls(archive_, contents_.machine.ranks(), contents_, tally_)});
      contents_.add_rank(process.node);
    }
  }

  [[nodiscard]] std::vector<Fact> facts() const override {
    std::uint64_t locations = 0;
    for (const otf2::ArchivedProcess& process : archive_.processes) locations += process.threads.size();
    return {{"OTF2 locations", locations},
            {"OTF2 events", archive_.events},
            {"OTF2 collectives", tally_.collectives},
            {"OTF2 communicators", archive_.communicators.size()},
            {"OTF2 creations", tally_.creations},
            {"OTF2 destructions", tally_.destructions}};
  }

  const TimedEvent* next(Rank rank) override {
    RankState& state = ranks_[static_cast<std::size_t>(rank)];
    std::deque<Step>* steps = state.calls.earliest();
    if (steps == nullptr) {
      if (!state.finalized && contents_.end.type == End::kFinished)
        contents_.end = {End::kCut, fmt::format("the archive ends before rank {} calls MPI_Finalize", rank), rank};
      return nullptr;
    }
    Step& step = steps->front();
    const bool enters = step.event.phase == Phase::Enter;
    step.event.rank = rank;
    if (enters) enter(state, step);
    if (!enters) complete(state, step);
    state.list = step.list;
    state.timed = {step.event, archive_.millisecond_of(step.time)};
    state.timed.event.list = state.list;
    step.event.phase = Phase::Complete;
    step.time = step.left;
    if (!enters) steps->pop_front();
    return &state.timed;
  }

 private:
  struct RankState {
    otf2::Calls calls;
    capture::Handles handles{};
    TimedEvent timed{};
    std::vector<std::int64_t> list{};
    bool finalized = false;
  };

  Handle communicator(RankState& state, std::uint32_t id) {
    const auto known = archive_.communicators.find(id);
    if (known != archive_.communicators.end() && known->second.is_world) return kWorld;
    if (known != archive_.communicators.end() && known->second.is_self) return kSelf;
    const Handle handle = state.handles.find(Kind::Communicator, id);
    if (handle == kNoHandle)
      contents_.add_gap(
          {"all", "the archive has calls on intercommunicators, or on communicators that it never makes"});
    return handle;
  }

  void enter(RankState& state, Step& step) {
    Event& event = step.event;
    const Call& call = *event.call;
    if (step.on)
      event.on = communicator(state, *step.on);
    else if (call.action == Action::Construct || call.action == Action::Receive)
      event.on = kWorld;
    if (call.action == Action::Construct) event.handle = state.handles.reserve();
    if (call.timing == Timing::Nonblocking) event.request = state.handles.reserve();
    if (call.action == Action::Free)
      event.handle = state.handles.take(call.kind, step.communicator ? *step.communicator : step.requests.at(0));
    if (call.action == Action::Complete)
      for (const std::uint64_t request : step.requests)
        if (const Handle handle = state.handles.take(Kind::Request, request); handle != kNoHandle)
          step.list.push_back(handle);
  }

  static void complete(RankState& state, Step& step) {
    const Event& event = step.event;
    const Action action = event.call->action;
    state.finalized = state.finalized || action == Action::Finalize;
    if (event.request != kNoHandle) state.handles.assign(Kind::Request, step.requests.at(0), event.request);
    if (action == Action::Construct && step.communicator)
      state.handles.assign(Kind::Communicator, *step.communicator, event.handle);
    else
      state.handles.give_back(event.handle);
    if (action != Action::Complete) return;
    for (const std::int64_t handle : std::exchange(step.list, {})) {
      view::EndedRequest{static_cast<Handle>(handle)}.append_to(step.list);
      state.handles.give_back(static_cast<Handle>(handle));
    }
  }

  otf2::Archive archive_;
  otf2::CallCounts tally_;
  std::deque<RankState> ranks_;
};

} // namespace

std::unique_ptr<Streams> read_otf2(const std::filesystem::path& anchor) { return std::make_unique<Otf2Trace>(anchor); }

} // namespace headroom::trace
