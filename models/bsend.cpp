// The attached buffer is a first-fit heap, and a buffered send holds a block of it until its data has left.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

#include <algorithm>
#include <map>

namespace headroom {
namespace {

constexpr std::int64_t kAlignment = 8;
constexpr std::int64_t kMostOverhead = 65536;

struct Block {
  std::int64_t start = 0;
  std::int64_t size = 0;
  std::uint32_t generation = 0; ///< Of the buffer that it is in.
};

class Heap {
 public:
  void reset(std::int64_t size) {
    ++generation_;
    size_ = size;
    free_.clear();
    if (size > 0) free_[0] = size;
  }

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// An empty block if none is large enough. A rest that is too small to be useful goes with the block.
  Block take(std::int64_t bytes, std::int64_t header) {
    const auto found = std::ranges::find_if(free_, [&](const auto& gap) { return gap.second - header >= bytes; });
    if (found == free_.end()) return {};
    const auto [start, size] = *found;
    free_.erase(found);
    const std::int64_t used = std::max(header + round_up(bytes, kAlignment), kAlignment);
    if (size - used < header + kAlignment) return {start, size, generation_};
    free_[start + used] = size - used;
    return {start, used, generation_};
  }

  void give_back(const Block& block) {
    if (block.generation != generation_) return;
    const auto gap = free_.emplace(block.start, block.size).first;
    join_with_next(gap);
    if (gap != free_.begin()) join_with_next(std::prev(gap));
  }

 private:
  using Gaps = std::map<std::int64_t, std::int64_t>;

  void join_with_next(Gaps::iterator gap) {
    const auto next = std::next(gap);
    if (next == free_.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    free_.erase(next);
  }

  Gaps free_; ///< Sizes by start.
  std::int64_t size_ = 0;
  std::uint32_t generation_ = 0;
};

Limit attached(std::int64_t size) {
  return {.value = size, .known = true, .evidence = "the buffer that the program attached"};
}

class Bsend final : public Model {
 public:
  Bsend(const Settings& settings, Context& context)
      : context_(context), pool_(context, {.resource = {"bsend-buffer", "bytes", Scope::Rank, attached(0)},
                                           .summary = "finds no room in the attached buffer",
                                           .reactions = settings.reactions("exhausted"),
                                           .notes = fitted_notes(settings, {"slack"})}),
        overhead_(settings.get<std::int64_t>("overhead")),
        header_(std::max<std::int64_t>(0, overhead_.value_or(0) - cost(settings, "slack"))),
        bypass_(threshold(settings, "bypass", -1)), heaps_(static_cast<std::size_t>(context.machine().ranks())) {}

  [[nodiscard]] Interests interests() const override {
    return {.complete = {Action::AttachBuffer, Action::DetachBuffer}, .hooks = {Hook::Send, Hook::SendDone}};
  }

  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const override {
    return name == "MPI_BSEND_OVERHEAD" ? overhead_ : std::nullopt;
  }

  void on_complete(const Event& event) override {
    if (event.failed) return;
    const bool attaches = event.call->action == Action::AttachBuffer;
    heap_of(event.rank).reset(attaches ? event.size : 0);
    // The limit outlives the buffer, so that a report shows the peak against it.
    if (attaches) pool_.account().set_limit(event.rank, attached(event.size));
  }

  void on_send(const Message& message) override {
    if (message.origin.call->form != Form::Buffered || (message.bytes <= bypass_ && !message.rendezvous)) return;
    if (!overhead_) context_.cannot_judge("bsend-buffer", "MPI_BSEND_OVERHEAD is unknown");
    const Block block = heap_of(message.source).take(message.bytes, header_);
    if (block.size == 0) return refuse(message);
    blocks_[message.id] = block;
    pool_.account().charge(message.source, block.size, {message.origin, Role::InFlight});
  }

  void on_send_done(const Message& message) override {
    if (message.origin.call->form != Form::Buffered) return;
    const Block block = blocks_.take(message.id);
    if (block.size == 0) return;
    heap_of(message.source).give_back(block);
    pool_.account().release(message.source, block.size, {message.origin, Role::InFlight});
  }

 private:
  Heap& heap_of(Rank rank) { return heaps_[static_cast<std::size_t>(rank)]; }

  void refuse(const Message& message) {
    const std::int64_t size = heap_of(message.source).size();
    const std::int64_t needed = message.bytes + header_;
    const std::int64_t in_use = pool_.account().in_use(message.source);
    pool_.account().set_limit(message.source, attached(size));
    Decision decision = pool_.refusal(message.source, needed);
    decision.ranks = {message.source};
    decision.fields = {{"bytes", std::to_string(message.bytes)}};
    if (decision.breach) {
      Breach& breach = *decision.breach;
      breach.remedy = "attach at least " + std::to_string(in_use + message.bytes + overhead_.value_or(0)) +
                      " bytes: each message in flight needs its packed size plus MPI_BSEND_OVERHEAD";
      if (size == 0)
        breach.cause = Reason{Cause::ProgramError, "no buffer is attached"};
      else if (in_use == 0)
        breach.cause = Reason{Cause::ProgramError, "the buffer is too small for this one message and its overhead"};
      else if (in_use + needed <= size) {
        breach.kind = FindingKind::Fragmented;
        breach.cause = Reason{Cause::Fragmentation, "enough is free, but not in one piece"};
      }
    }
    context_.decide(std::move(decision));
  }

  Context& context_;
  Pool pool_;
  std::optional<std::int64_t> overhead_;
  std::int64_t header_;
  std::int64_t bypass_;
  std::vector<Heap> heaps_;
  ById<Block> blocks_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "bsend",
      .summary = "A buffered send holds a block of the attached buffer, a first-fit heap, until its data has left.",
      .order = 310,
      .parameters = {size("overhead", "MPI_BSEND_OVERHEAD.", kMostOverhead),
                     size("slack", "How much less than that a block really takes beyond its data.", kMostOverhead),
                     size("bypass", "The largest eager message that needs no block; if unknown, all need one."),
                     reaction("exhausted", "No free block is large enough.", {"bytes"})},
      .make = make_model<Bsend>,
  }};
}
