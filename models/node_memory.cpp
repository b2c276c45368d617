// A node's memory holds its ranks' large blocks, windows, handles and early messages, and what an allocator hook fails
// to unmap.
#include "models/api/plugin.hpp"
#include "models/common/common_keys.hpp"
#include "models/common/resource_pool.hpp"
#include "models/common/sizes.hpp"

#include <algorithm>
#include <csignal>
#include <map>

namespace headroom {
namespace {

constexpr std::int64_t kAllocatorHeader = 16;
constexpr std::int64_t kMostSwap = std::int64_t{1} << 50;

struct HandleBytesKey : param::SizeKey {
  HandleBytesKey(param::KeyTable* table, std::string_view name, std::string_view help)
      : SizeKey(table, name, help, {.most = std::int64_t{1} << 30}) {}
};

struct NodeMemoryKeys : param::KeyTable {
  const param::SizeKey swap{
      this, "swap", "Swap space on top of --node-memory or the platform's memory.", {.most = kMostSwap}};
  const param::BooleanKey unmap_32_bit{this, "unmap_32_bit",
                                       "A defect: the library's hook on munmap cuts the length to 32 bits."};
  const HandleBytesKey communicator_bytes{this, "communicator_bytes",
                                          "What a communicator takes. Handles count only where memory has a cap."};
  const HandleBytesKey request_bytes{this, "request_bytes", "What a request of the program's takes."};
  const HandleBytesKey datatype_bytes{this, "datatype_bytes", "What a small derived datatype takes."};
  const HandleBytesKey group_bytes{this, "group_bytes", "What a small group takes."};
  const HandleBytesKey operation_bytes{this, "operation_bytes", "What a reduction operation takes."};
  const HandleBytesKey info_bytes{this, "info_bytes", "What an info object with one key takes."};
  const HandleBytesKey error_handler_bytes{this, "error_handler_bytes", "What an error handler takes."};
  const HandleBytesKey keyval_bytes{this, "keyval_bytes", "What an attribute key takes."};
  const param::ReactionKey killed{this, "killed", "Memory and swap are full; signal 9 without a text if unknown."};
};

class NodeMemoryModel final : public Model {
 public:
  NodeMemoryModel(const NodeMemoryKeys& keys, Context& context)
      : context_(context), machine_(context.machine()),
        pool_(context, {.resource = {"node-memory", "bytes", Scope::Node, {.known = true}},
                        .summary = "runs the node out of memory",
                        .reactions = keys.killed.reactions_or({Reaction{.effect = Effect::Kill, .signal = SIGKILL}})}),
        unmap_32_bit_(keys.unmap_32_bit) {
    for (std::size_t node = 0; node < machine_.nodes.size(); ++node) {
      Limit limit = machine_.nodes[node].memory;
      if (limit.value) *limit.value += std::min(keys.swap.number_or(0), INT64_MAX - *limit.value);
      is_capped_ = is_capped_ || limit.value;
      pool_.account().set_limit(static_cast<int>(node), limit);
    }
    if (Account* early = context.ledger().find("eager-buffers")) early->count_towards(pool_.account());
    if (is_capped_) count_handles(keys);
  }

  [[nodiscard]] Interests interests() const override {
    Interests interests{
        .enter = {Action::Touch}, .hooks = {Hook::Create, Hook::Destroy}, .kinds = {Kind::Memory, Kind::Window}};
    if (is_capped_) interests.hooks.push_back(Hook::Unexpected);
    for (const auto& [kind, bytes] : handle_bytes_) interests.kinds.push_back(kind);
    return interests;
  }

  void on_create(const Object& object) override {
    if (object.kind == Kind::Memory || (object.kind == Kind::Window && object.origin.call->form == Form::Allocated))
      hold(object, object.size, true);
    else if (object.kind == Kind::Communicator && handle_bytes_.contains(object.kind))
      hold(object, handle_bytes_[object.kind], false);
    else if (has_filled_memory(object))
      kill(object.rank, 0, false);
  }

  void on_enter(const Event& touch) override {
    if (const Object* window = context_.object(touch.rank, touch.on)) hold(*window, touch.size, false);
  }

  void on_unexpected(const Message& message) override {
    // The eager model has charged the message already, and its account counts towards this one.
    if (pool_.has_room(machine_.node(message.destination), 0)) return;
    kill(message.destination, 0, false);
  }

  void on_destroy(const Object& object) override {
    if (object.kind != Kind::Memory && object.kind != Kind::Window && object.kind != Kind::Communicator) return;
    const std::int64_t bytes = held_.take(object.id);
    if (bytes == 0) return;
    const int node = machine_.node(object.rank);
    pool_.account().release(node, bytes, {object.origin});
    if (!unmap_32_bit_.is_true() || object.kind != Kind::Memory) return;
    const std::int64_t unmapped = std::max<std::int64_t>(0, wrap32(round_up(bytes + kAllocatorHeader, kPage)));
    if (unmapped >= bytes) return;
    pool_.account().charge(node, bytes - unmapped, {object.origin, Role::Defect});
    truncated_length_ = round_up(bytes + kAllocatorHeader, kPage);
  }

  [[nodiscard]] std::optional<std::int64_t> touch_allowance(int node) const override { return pool_.room(node); }

 private:
  /// The other models know which handles are real objects: a built-in request, for one, is not.
  void count_handles(const NodeMemoryKeys& keys) {
    if (const std::int64_t bytes = keys.communicator_bytes.number_or(0)) handle_bytes_[Kind::Communicator] = bytes;
    for (const auto& [kind, resource, bytes] :
         {std::tuple(Kind::Request, "requests", keys.request_bytes.number_or(0)),
          {Kind::Datatype, "datatypes", keys.datatype_bytes.number_or(0)},
          {Kind::Group, "groups", keys.group_bytes.number_or(0)},
          {Kind::Operation, "operations", keys.operation_bytes.number_or(0)},
          {Kind::Info, "info-objects", keys.info_bytes.number_or(0)},
          {Kind::ErrorHandler, "error-handlers", keys.error_handler_bytes.number_or(0)},
          {Kind::Keyval, "keyvals", keys.keyval_bytes.number_or(0)}})
      if (Account* table = bytes > 0 ? context_.ledger().find(resource) : nullptr) {
        table->count_handles_towards(pool_.account(), bytes);
        handle_bytes_[kind] = bytes;
      }
  }

  /// The model of its table has charged it already.
  [[nodiscard]] bool has_filled_memory(const Object& handle) const {
    const auto bytes = handle_bytes_.find(handle.kind);
    const int node = machine_.node(handle.rank);
    return bytes != handle_bytes_.end() && !handle.implicit && !pool_.has_room(node, 0) &&
           pool_.has_room(node, -bytes->second);
  }

  void hold(const Object& object, std::int64_t bytes, bool assumed_touched) {
    const int node = machine_.node(object.rank);
    if (bytes <= 0) return;
    if (!pool_.has_room(node, bytes)) return kill(object.rank, bytes, assumed_touched);
    pool_.account().charge(node, bytes, {object.origin});
    held_[object.id] += bytes;
  }

  void kill(Rank rank, std::int64_t bytes, bool assumed_touched) {
    const int node = machine_.node(rank);
    Decision decision = pool_.refusal(node, bytes);
    decision.ranks = {rank};
    if (decision.breach && assumed_touched)
      decision.breach->notes.emplace_back("blocks count when they are allocated, as if the program then filled them; "
                                          "which rank the kernel kills is arbitrary");
    if (decision.breach && truncated_length_ != 0) {
      decision.breach->limit = pool_.account().limit(node);
      decision.breach->limit->fixed_in = unmap_32_bit_.fixed_in();
      decision.breach->notes.push_back(
          "the library's hook on munmap keeps the length in an int: " + std::to_string(truncated_length_) + " became " +
          std::to_string(wrap32(truncated_length_)) + ", so freed memory stayed mapped (" + citation_of(unmap_32_bit_) +
          ")");
    }
    context_.decide(std::move(decision));
  }

  Context& context_;
  const Machine& machine_;
  ResourcePool pool_;
  param::BooleanKey unmap_32_bit_;
  bool is_capped_ = false;
  std::map<Kind, std::int64_t> handle_bytes_; ///< Of the kinds that are counted.
  std::int64_t truncated_length_ = 0; ///< The length of the last block that the library's hook did not unmap in full.
  ById<std::int64_t> held_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<NodeMemoryModel, NodeMemoryKeys>(
      "node-memory", "A node's memory holds its ranks' large blocks, windows, handles and early messages.", 900)};
}
