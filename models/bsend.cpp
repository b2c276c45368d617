// The attached buffer is a first-fit heap, and a buffered send holds a block of it until its data has left.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace headroom {
namespace {

constexpr std::int64_t kSmallestData = 8;
constexpr std::int64_t kMostOverhead = 65536;

/// How a library lays out its blocks.
struct Packing {
  std::int64_t header = 0;
  std::int64_t alignment = 1;
  bool always_pads = false;

  [[nodiscard]] std::int64_t taken_by(std::int64_t bytes) const {
    return std::max<std::int64_t>(header + round_up(bytes + (always_pads ? 1 : 0), alignment), 1);
  }
  /// The least gap that takes a message.
  [[nodiscard]] std::int64_t needed_by(std::int64_t bytes) const {
    return always_pads ? taken_by(bytes) : header + bytes;
  }
};

struct Block {
  std::int64_t start = 0;
  std::int64_t size = 0;
  std::int64_t due = 0;         ///< What the standard has the program set aside for it.
  std::uint32_t generation = 0; ///< Of the buffer that it is in.
};

class Heap {
 public:
  void reset(std::int64_t size, Packing packing) {
    ++generation_;
    size_ = size;
    due_ = 0;
    packing_ = packing;
    free_.clear();
    if (usable() > 0) free_[0] = usable();
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t usable() const { return size_ - (packing_.always_pads ? packing_.alignment : 0); }
  [[nodiscard]] std::int64_t due() const { return due_; }
  [[nodiscard]] const Packing& packing() const { return packing_; }

  /// An empty block if none is large enough. A rest that is too small to be useful goes with the block.
  Block take(std::int64_t bytes, std::int64_t due) {
    const std::int64_t needed = packing_.needed_by(bytes);
    const auto found = std::ranges::find_if(free_, [&](const auto& gap) { return gap.second >= needed; });
    if (found == free_.end()) return {};
    const auto [start, size] = *found;
    free_.erase(found);
    due_ += due;
    const std::int64_t used = packing_.taken_by(bytes);
    if (size - used < packing_.header + kSmallestData) return {start, size, due, generation_};
    free_[start + used] = size - used;
    return {start, used, due, generation_};
  }

  void give_back(const Block& block) {
    if (block.generation != generation_) return;
    due_ -= block.due;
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
  std::int64_t due_ = 0;
  Packing packing_;
  std::uint32_t generation_ = 0;
};

struct Buffer {
  Heap heap;
  std::optional<std::int64_t> built_with; ///< The program's own MPI_BSEND_OVERHEAD.
  bool is_unused = true;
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
        packing_{std::max<std::int64_t>(0, overhead_.value_or(0) - cost(settings, "slack")),
                 std::max<std::int64_t>(1, cost(settings, "alignment")), is_on(settings, "always_pads")},
        bypass_(threshold(settings, "bypass", -1)), buffers_(static_cast<std::size_t>(context.machine().ranks())) {}

  [[nodiscard]] Interests interests() const override {
    return {.complete = {Action::AttachBuffer, Action::DetachBuffer}, .hooks = {Hook::Send, Hook::SendDone}};
  }

  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const override {
    return name == "MPI_BSEND_OVERHEAD" ? overhead_ : std::nullopt;
  }

  void on_complete(const Event& event) override {
    if (event.failed) return;
    const bool attaches = event.call->action == Action::AttachBuffer;
    Buffer& buffer = buffer_of(event.rank);
    buffer.built_with = attaches && event.flag ? std::optional<std::int64_t>(event.key) : std::nullopt;
    buffer.is_unused = true;
    // SMPI's own mpi.h leaves a program no room for the library's share.
    buffer.heap.reset(attaches ? event.size : 0, buffer.built_with == 0 ? Packing{} : packing_);
    // The limit outlives the buffer, so that a report shows the peak against it.
    if (attaches) pool_.account().set_limit(event.rank, attached(event.size));
  }

  void on_send(const Message& message) override {
    if (message.origin.call->form != Form::Buffered || (message.bytes <= bypass_ && !message.rendezvous)) return;
    if (!overhead_) context_.cannot_judge("bsend-buffer", "MPI_BSEND_OVERHEAD is unknown");
    Buffer& buffer = buffer_of(message.source);
    if (std::exchange(buffer.is_unused, false)) size_as_if_rebuilt(buffer, message);
    const Block block = buffer.heap.take(message.bytes, due_for(message));
    if (block.size == 0) return refuse(message);
    blocks_[message.id] = block;
    pool_.account().charge(message.source, block.size, {message.origin, Role::InFlight});
  }

  void on_send_done(const Message& message) override {
    if (message.origin.call->form != Form::Buffered) return;
    const Block block = blocks_.take(message.id);
    if (block.size == 0) return;
    buffer_of(message.source).heap.give_back(block);
    pool_.account().release(message.source, block.size, {message.origin, Role::InFlight});
  }

 private:
  Buffer& buffer_of(Rank rank) { return buffers_[static_cast<std::size_t>(rank)]; }

  [[nodiscard]] std::int64_t due_for(const Message& message) const { return message.bytes + overhead_.value_or(0); }

  [[nodiscard]] bool would_grow(const Buffer& buffer) const {
    return buffer.built_with > 0 && overhead_ && buffer.built_with < overhead_;
  }

  /// A buffer that is a whole number of messages with their overhead was sized with that constant.
  void size_as_if_rebuilt(Buffer& buffer, const Message& first) {
    if (!would_grow(buffer)) return;
    const std::int64_t each = first.bytes + *buffer.built_with;
    if (buffer.heap.size() % each != 0) return;
    buffer.heap.reset(buffer.heap.size() / each * due_for(first), packing_);
    buffer.built_with = overhead_;
    pool_.account().set_limit(first.source, attached(buffer.heap.size()));
  }

  void refuse(const Message& message) {
    const Buffer& buffer = buffer_of(message.source);
    const Heap& heap = buffer.heap;
    const std::int64_t size = heap.size();
    const std::int64_t needed = heap.packing().needed_by(message.bytes);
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
      else if (in_use + needed <= heap.usable()) {
        breach.kind = FindingKind::Fragmented;
        breach.cause = Reason{Cause::Fragmentation, "enough is free, but not in one piece"};
      } else if (heap.due() + due_for(message) <= size) {
        const std::string alignment = std::to_string(packing_.alignment);
        breach.cause = Reason{Cause::LibraryDefect, "the buffer is as large as the standard asks, but the library "
                                                    "rounds each message up to a multiple of " +
                                                        alignment + " bytes"};
        breach.remedy = "attach " + alignment + " bytes more for each message";
      }
      if (would_grow(buffer))
        breach.notes.push_back("the program was built with an MPI_BSEND_OVERHEAD of " +
                               std::to_string(*buffer.built_with) +
                               "; if it sizes its buffer with that, building it for this library enlarges the buffer");
    }
    context_.decide(std::move(decision));
  }

  Context& context_;
  Pool pool_;
  std::optional<std::int64_t> overhead_;
  Packing packing_;
  std::int64_t bypass_;
  std::vector<Buffer> buffers_;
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
                     size("alignment", "A block's data is rounded up to a multiple of this.", kMostOverhead),
                     flag("always_pads", "It is padded even if it is one already, and so is the buffer's start."),
                     size("bypass", "The largest eager message that needs no block; if unknown, all need one."),
                     reaction("exhausted", "No free block is large enough.", {"bytes"})},
      .make = make_model<Bsend>,
  }};
}
