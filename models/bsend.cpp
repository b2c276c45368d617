// The attached buffer is a first-fit heap, and a buffered send holds a block of it until its data has left.
//
// A program that was built with a smaller MPI_BSEND_OVERHEAD than the library's might attach a larger buffer when built
// for that library, and no event says whether it would. So a send that finds no block in such a buffer fails only if it
// would not fit with the program's own constant either. Otherwise it goes on, and the resource is unjudged.
#include "models/api/plugin.hpp"
#include "models/common/common_keys.hpp"
#include "models/common/first_fit_heap.hpp"
#include "models/common/invariant.hpp"
#include "models/common/resource_pool.hpp"

#include <algorithm>
#include <utility>

namespace headroom {
namespace {

constexpr param::KeyRange kOverheadRange{.most = 65536};

struct BsendKeys : param::KeyTable {
  const param::SizeKey overhead{this, "overhead", "MPI_BSEND_OVERHEAD.", kOverheadRange};
  const param::SizeKey slack{this, "slack", "How much less than that a block really takes beyond its data.",
                             kOverheadRange};
  const param::SizeKey alignment{this, "alignment", "A block's data is rounded up to a multiple of this.",
                                 kOverheadRange};
  const param::BooleanKey always_pads{this, "always_pads",
                                      "A block and the buffer's start are padded even if they are aligned already."};
  const param::SizeKey bypass{this, "bypass",
                              "The largest eager message that needs no block; if unknown, all need one."};
  const param::CountKey queued_bypass{
      this, "queued_bypass", "messages",
      "If a number: of the nonblocking ones that find their queue full, only so many need none until the next wait."};
  const param::BooleanKey fixed_size{this, "fixed_size",
                                     "For `--set`: the program's buffer does not grow with MPI_BSEND_OVERHEAD."};
  const param::ReactionKey exhausted{this, "exhausted", "No free block is large enough.", {"bytes"}};
};

/// One rank's attached buffer. Its size is 0 while none is attached.
struct BsendBuffer {
  std::uint32_t generation = 0; ///< Counts attaches and detaches: a trace may end a send after its buffer's detach.
  std::int64_t size = 0;
  std::optional<std::int64_t> program_overhead{}; ///< The MPI_BSEND_OVERHEAD that the program was built with.
  FirstFitHeap heap{};
  std::int64_t messages = 0;       ///< In the buffer at present,
  std::int64_t data_bytes = 0;     ///< with this much data in all.
  std::vector<MessageId> queued{}; ///< Nonblocking, and behind a full queue since the last wait.
  std::int64_t without_block = 0;  ///< Those of the messages that went on unjudged.

  /// The standard's test: whether one more message fits if each costs its data and `overhead`.
  [[nodiscard]] bool fits_with_overhead(std::int64_t bytes, std::int64_t overhead) const {
    return data_bytes + bytes + (messages + 1) * overhead <= size;
  }
};

/// A buffered send whose data has not left yet.
struct BufferedSend {
  std::uint32_t generation = 0;
  std::int64_t charged = 0;
  std::optional<HeapBlock> block{};
  Message message{};
};

Limit attached(std::int64_t size) {
  return {.value = size, .known = true, .evidence = "the buffer that the program attached"};
}

class BsendModel final : public Model {
 public:
  BsendModel(const BsendKeys& keys, Context& context)
      : context_(context), pool_(context, {.resource = {"bsend-buffer", "bytes", Scope::Rank, attached(0)},
                                           .summary = "finds no room in the attached buffer",
                                           .reactions = keys.exhausted.reactions(),
                                           .notes = fitted_notes({keys.slack})}),
        overhead_(keys.overhead.number()), format_{.header = std::max<std::int64_t>(0, overhead_.value_or(0) -
                                                                                           keys.slack.number_or(0)),
                                                   .alignment = std::max<std::int64_t>(1, keys.alignment.number_or(1)),
                                                   .always_pads = keys.always_pads.is_true()},
        bypass_(keys.bypass.threshold_or(-1)), queued_bypass_(keys.queued_bypass.number()),
        has_fixed_size_(keys.fixed_size.is_true()), buffers_(static_cast<std::size_t>(context.machine().ranks())) {}

  [[nodiscard]] Interests interests() const override {
    Interests interests{.complete = {Action::AttachBuffer, Action::DetachBuffer},
                        .hooks = {Hook::Send, Hook::SendDone}};
    if (queued_bypass_) interests.complete.push_back(Action::Complete);
    return interests;
  }

  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const override {
    return name == "MPI_BSEND_OVERHEAD" ? overhead_ : std::nullopt;
  }

  void on_complete(const Event& event) override {
    if (event.failed) return;
    if (event.call->action == Action::Complete) return finish_queued(event.rank);
    const auto given = view::AttachedBuffer::of(event); // Of size 0 for MPI_Buffer_detach.
    BsendBuffer& buffer = buffer_of(event.rank);
    buffer = {.generation = buffer.generation + 1,
              .size = given.size,
              .program_overhead = given.overhead,
              .heap = FirstFitHeap(given.size, format_)};
    // The limit outlives the buffer, so that a report shows the peak against it.
    if (event.call->action == Action::AttachBuffer) pool_.account().set_limit(event.rank, attached(given.size));
  }

  void on_send(const Message& message) override {
    if (message.origin.call->form != Form::Buffered || bypasses_buffer(message)) return;
    if (!overhead_) context_.cannot_judge("bsend-buffer", "MPI_BSEND_OVERHEAD is unknown");
    BsendBuffer& buffer = buffer_of(message.source);
    // The heap's gaps say nothing while it lacks some of the messages that the buffer holds.
    const std::optional<HeapBlock> block =
        buffer.without_block == 0 ? buffer.heap.allocate(message.bytes) : std::nullopt;
    if (!block) {
      if (!might_fit_when_rebuilt(buffer, message)) return refuse(message);
      if (buffer.without_block++ == 0) report_unjudged(buffer);
    }
    ++buffer.messages;
    buffer.data_bytes += message.bytes;
    const std::int64_t charged = block ? block->size : format_.block_size(message.bytes);
    sends_[message.id] = BufferedSend{buffer.generation, charged, block, message};
    pool_.account().charge(message.source, charged, {message.origin, Role::InFlight});
  }

  void on_send_done(const Message& message) override {
    if (message.origin.call->form != Form::Buffered) return;
    const std::optional<BufferedSend> send = sends_.take(message.id);
    if (!send) return;
    pool_.account().release(message.source, send->charged, {message.origin, Role::InFlight});
    BsendBuffer& buffer = buffer_of(message.source);
    if (send->generation != buffer.generation) return;
    model_invariant(buffer.messages > 0, "a buffer counts the send that leaves it");
    --buffer.messages;
    buffer.data_bytes -= message.bytes;
    if (send->block)
      buffer.heap.release(*send->block);
    else
      --buffer.without_block;
  }

  void add_costs(const Backlog& backlog, std::vector<BacklogCost>& costs) const override {
    if (backlog.place != Backlog::Place::AttachedBuffer) return;
    const std::int64_t each = backlog.bytes / backlog.messages;
    std::int64_t messages = backlog.messages;
    if (each <= bypass_ && !backlog.are_above_eager_limit)
      messages -= backlog.are_unwaited ? queued_bypass_.value_or(messages) : messages;
    if (messages <= 0) return;
    const auto own = backlog.buffer.overhead;
    const bool might_grow = might_grow_when_rebuilt({.program_overhead = own});
    const std::int64_t block = might_grow ? each + own.value_or(0) : format_.block_size(each);
    costs.push_back({"bsend-buffer", messages * block, backlog.buffer.size});
  }

 private:
  BsendBuffer& buffer_of(Rank rank) { return buffers_[static_cast<std::size_t>(rank)]; }

  bool bypasses_buffer(const Message& message) {
    if (message.bytes > bypass_ || message.rendezvous) return false;
    if (!queued_bypass_ || !message.finds_queue_full || message.origin.call->timing == Timing::Blocking) return true;
    std::vector<MessageId>& queued = buffer_of(message.source).queued;
    queued.push_back(message.id);
    return std::ssize(queued) <= *queued_bypass_;
  }

  /// Where such messages bypass the buffer, a wait for them lasts until they have left.
  void finish_queued(Rank rank) {
    for (const MessageId id : std::exchange(buffer_of(rank).queued, {}))
      if (const std::optional<BufferedSend> send = sends_[id];
          send && send->message.source == rank && send->message.finds_queue_full)
        on_send_done(send->message);
  }

  [[nodiscard]] bool might_grow_when_rebuilt(const BsendBuffer& buffer) const {
    return !has_fixed_size_ && buffer.program_overhead && (!overhead_ || *buffer.program_overhead < *overhead_);
  }

  [[nodiscard]] bool might_fit_when_rebuilt(const BsendBuffer& buffer, const Message& message) const {
    return might_grow_when_rebuilt(buffer) &&
           buffer.fits_with_overhead(message.bytes, buffer.program_overhead.value_or(0));
  }

  void report_unjudged(const BsendBuffer& buffer) {
    if (!overhead_) return; // `on_send` has given that as the reason.
    const std::string library = std::to_string(*overhead_);
    context_.cannot_judge("bsend-buffer",
                          "the attached buffer is enough with the MPI_BSEND_OVERHEAD of " +
                              std::to_string(buffer.program_overhead.value_or(0)) +
                              " that the program was built with, but not with this library's " + library +
                              ", and whether a rebuild would enlarge it is unknown; to settle it, allow " + library +
                              " bytes for each message, or add --set bsend.fixed_size=true if its size is fixed");
  }

  void refuse(const Message& message) {
    const BsendBuffer& buffer = buffer_of(message.source);
    pool_.account().set_limit(message.source, attached(buffer.size));
    Decision decision = pool_.refusal(message.source, format_.smallest_gap(message.bytes));
    decision.ranks = {message.source};
    decision.fields = {{"bytes", std::to_string(message.bytes)}};
    if (decision.breach) explain(*decision.breach, buffer, message);
    context_.decide(std::move(decision));
  }

  void explain(Breach& breach, const BsendBuffer& buffer, const Message& message) const {
    const std::int64_t in_use = pool_.account().in_use(message.source);
    const std::int64_t overhead = overhead_.value_or(0);
    breach.remedy = "attach at least " + std::to_string(in_use + message.bytes + overhead) +
                    " bytes: each message in flight needs its packed size plus MPI_BSEND_OVERHEAD";
    if (buffer.size == 0) {
      breach.cause = Reason{Cause::ProgramError, "no buffer is attached"};
    } else if (in_use == 0) {
      breach.cause = Reason{Cause::ProgramError, "the buffer is too small for this one message and its overhead"};
    } else if (in_use + breach.requested <= buffer.heap.capacity()) {
      breach.kind = FindingKind::Fragmented;
      breach.cause = Reason{Cause::Fragmentation, "enough is free, but not in one piece"};
    } else if (buffer.fits_with_overhead(message.bytes, overhead)) {
      const std::string alignment = std::to_string(format_.alignment);
      breach.cause = Reason{Cause::LibraryDefect, "the buffer is as large as the standard asks, but the library "
                                                  "rounds each message up to a multiple of " +
                                                      alignment + " bytes"};
      breach.remedy = "attach " + alignment + " bytes more for each message";
    }
    if (might_grow_when_rebuilt(buffer))
      breach.notes.push_back("the buffer is too small even with the MPI_BSEND_OVERHEAD of " +
                             std::to_string(buffer.program_overhead.value_or(0)) + " that the program was built with");
  }

  Context& context_;
  ResourcePool pool_;
  std::optional<std::int64_t> overhead_; ///< The library's MPI_BSEND_OVERHEAD.
  BlockFormat format_;
  std::int64_t bypass_;
  std::optional<std::int64_t> queued_bypass_;
  bool has_fixed_size_;
  std::vector<BsendBuffer> buffers_;
  ById<std::optional<BufferedSend>> sends_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<BsendModel, BsendKeys>(
      "bsend", "A buffered send holds a block of the attached buffer, a first-fit heap, until its data has left.",
      310)};
}
