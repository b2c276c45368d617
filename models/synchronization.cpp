// Whether a library waits for other ranks in the calls where the standard leaves that open.
#include "models/api/plugin.hpp"

#include <algorithm>

namespace headroom {
namespace {

struct SynchronizationKeys : param::KeyTable {
  const param::BooleanKey epochs{
      this, "epochs",
      "MPI_Win_start, MPI_Win_lock and a fence with MPI_MODE_NOPRECEDE wait for their targets. If not, the call that "
      "ends the epoch does, except towards the same node in a window from MPI_Win_allocate."};
  const param::BooleanKey window_hints{this, "window_hints", "MPI_Win_set_info waits for all members."};
  const param::BooleanKey disconnect{this, "disconnect", "MPI_Comm_disconnect waits for all members."};
  const param::BooleanKey file_hints{this, "file_hints", "MPI_File_set_info waits for all members."};
  const param::BooleanKey file_sync{this, "file_sync", "MPI_File_sync waits for all members."};
  const param::CountKey file_data_from{
      this, "file_data_from", "ranks",
      "A blocking collective read or write waits for all members if there are this many."};
  const param::BooleanKey file_data_nonblocking{
      this, "file_data_nonblocking", "A split or nonblocking collective read or write waits for all members."};
};

std::optional<bool> known_answer(const param::BooleanKey& key) {
  return key.is_known() ? std::optional(key.is_true()) : std::nullopt;
}

class SynchronizationModel final : public Model {
 public:
  SynchronizationModel(const SynchronizationKeys& keys, Context& context)
      : machine_(context.machine()), epochs_(known_answer(keys.epochs)), window_hints_(known_answer(keys.window_hints)),
        disconnect_(known_answer(keys.disconnect)), file_hints_(known_answer(keys.file_hints)),
        file_sync_(known_answer(keys.file_sync)), file_data_nonblocking_(known_answer(keys.file_data_nonblocking)),
        file_data_from_(keys.file_data_from.limit()) {}

  [[nodiscard]] Interests interests() const override { return {.hooks = {Hook::Synchronizes}}; }

  [[nodiscard]] std::optional<bool> synchronizes(const Event& event, const Object& on) const override {
    const Call& call = *event.call;
    if (on.kind == Kind::Communicator) return disconnect_;
    if (call.action == Action::Configure) return on.kind == Kind::Window ? window_hints_ : file_hints_;
    if (on.kind == Kind::Window) return is_copied_directly(event, on) ? true : epochs_;
    if (call.has(Call::Trait::SyncsFile)) return file_sync_;
    if (call.returns_request() || call.has(Call::Trait::BeginsSplit)) return file_data_nonblocking_;
    if (!file_data_from_.known) return std::nullopt;
    return std::ssize(on.group->ranks) >= file_data_from_.value.value_or(INT64_MAX);
  }

 private:
  /// An access to memory that the library allocated on the same node is a plain copy, so it cannot be put off.
  [[nodiscard]] bool is_copied_directly(const Event& event, const Object& window) const {
    if (window.origin.call->form != Form::Allocated) return false;
    const auto is_near = [&](std::int64_t rank) {
      return rank != event.rank && machine_.same_node(event.rank, static_cast<Rank>(rank));
    };
    if (event.call->epoch == Call::Epoch::Access) return std::ranges::any_of(view::group(event), is_near);
    if (event.call->form == Form::Fence) return std::ranges::any_of(window.group->ranks, is_near);
    return event.send.peer >= 0 && is_near(window.group->ranks[static_cast<std::size_t>(event.send.peer)]);
  }

  const Machine& machine_;
  std::optional<bool> epochs_;
  std::optional<bool> window_hints_;
  std::optional<bool> disconnect_;
  std::optional<bool> file_hints_;
  std::optional<bool> file_sync_;
  std::optional<bool> file_data_nonblocking_;
  Limit file_data_from_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<SynchronizationModel, SynchronizationKeys>(
      "synchronization", "Which calls wait for other ranks, where the standard leaves that to the library.", 320)};
}
