// Makes and frees windows of all four kinds.
#include "sim/smpi/mpi/collectives/shared_state.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/mpi/groups/groups.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "window.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

constexpr auto kWindowHints = std::to_array<KnownHint>({{"no_locks", "false"},
                                                        {"accumulate_ordering", "rar,raw,war,waw"},
                                                        {"accumulate_ops", "same_op_no_op"},
                                                        {"same_size", "false"},
                                                        {"same_disp_unit", "false"},
                                                        {"alloc_shared_noncontig", "false"}});

/// The first rank to leave the constructor allocates for all, since it may access the others at once.
void allocate_for_all(WindowMemory& memory, int flavor, const CollectiveOp& constructor) {
  if (std::exchange(memory.is_allocated, true)) return;
  std::map<int, std::shared_ptr<SharedSegment>> segments; // By node.
  for (std::size_t member = 0; member < memory.of_rank.size(); ++member) {
    WindowMemory::Exposed& exposed = memory.of_rank[member];
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE)
      exposed.base = static_cast<std::byte*>(run().memory.allocate_uncharged(static_cast<std::size_t>(exposed.size)));
    if (flavor != MPI_WIN_FLAVOR_SHARED) continue;
    const int node = run().machine.node(constructor.entries[member].rank);
    if (!segments.contains(node)) segments[node] = run().segments.create(node, constructor);
    exposed.segment = segments[node];
    exposed.base = exposed.segment->parts[member].base;
  }
}

/// `baseptr` is null unless the library allocates the memory.
int create_window(int flavor, void* base, MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm,
                  void* baseptr, MPI_Win* win) {
  Process& process = me();
  *win = MPI_WIN_NULL;
  const Communicator& members = communicator(comm);
  if (members.is_inter()) return MPI_ERR_COMM;
  if (disp_unit <= 0 || !std::in_range<int>(disp_unit)) return MPI_ERR_DISP;

  const CollectiveMember participant = process.open_call().work.collective;
  Window window{base,
                size,
                static_cast<int>(disp_unit),
                flavor,
                process.active_call().event->handle,
                shared_state<WindowMemory>(participant),
                members.group,
                members.rank};
  window.memory->of_rank.resize(members.group->ranks.size());
  window.exposed_by(window.rank) = {static_cast<std::byte*>(base), size, window.disp_unit};
  if (const int error = process.wait_for_call(); error != MPI_SUCCESS) return error;

  allocate_for_all(*window.memory, flavor, *participant.operation);
  window.base = window.exposed_by(window.rank).base;
  if (baseptr != nullptr) *static_cast<void**>(baseptr) = window.base;
  window.hints.add(info);
  return give(win, process.objects.windows.add(std::make_shared<Window>(std::move(window))));
}

} // namespace

Window& window_of(MPI_Win win) { return me().objects.windows[win]; }

int Win_create(void* base, MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return create_window(MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm, nullptr, win);
}

int Win_allocate(MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
  return create_window(MPI_WIN_FLAVOR_ALLOCATE, nullptr, size, disp_unit, info, comm, baseptr, win);
}

int Win_allocate_shared(MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
  return create_window(MPI_WIN_FLAVOR_SHARED, nullptr, size, disp_unit, info, comm, baseptr, win);
}

int Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return create_window(MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, comm, nullptr, win);
}

int Win_attach(MPI_Win win, void* /*base*/, MPI_Aint /*size*/) { return Win_detach(win, nullptr); }

int Win_detach(MPI_Win win, const void* /*base*/) {
  return window_of(win).flavor == MPI_WIN_FLAVOR_DYNAMIC ? MPI_SUCCESS : MPI_ERR_RMA_FLAVOR;
}

int Win_shared_query(MPI_Win win, int rank, MPI_Aint* size, Integer disp_unit, void* baseptr) {
  const Window& window = window_of(win);
  const auto& segment = window.exposed_by(window.rank).segment;
  if (!segment) return MPI_ERR_RMA_FLAVOR;
  const auto& parts = segment->parts;
  auto part = std::ranges::find_if(parts, [](const SharedSegment::RankPart& each) { return each.size > 0; });
  if (rank != MPI_PROC_NULL && (rank < 0 || rank >= std::ssize(parts))) return MPI_ERR_RANK;
  if (rank != MPI_PROC_NULL || part == parts.end()) part = parts.begin() + std::max(rank, 0);
  *size = part->size;
  disp_unit.set(window.exposed_by(static_cast<int>(part - parts.begin())).disp_unit);
  *static_cast<void**>(baseptr) = part->base;
  return MPI_SUCCESS;
}

int Win_free(MPI_Win* win) {
  Process& process = me();
  Window& window = window_of(*win);
  if (Epochs::has_open_epoch(window.record())) return MPI_ERR_RMA_SYNC;
  int error = process.keyvals.clear(window.attributes, number_of(*win));
  if (error == MPI_SUCCESS) error = process.wait_for_call();
  if (error != MPI_SUCCESS) return error;

  window.catch_up();
  if (const auto segment = std::exchange(window.exposed_by(window.rank).segment, {})) run().segments.leave(*segment);
  if (window.flavor == MPI_WIN_FLAVOR_ALLOCATE) std::free(window.base);
  process.objects.windows.remove(*win);
  return MPI_SUCCESS;
}

int Win_get_group(MPI_Win win, MPI_Group* group) {
  *group = new_local_group(window_of(win).group, window_of(win).rank);
  return MPI_SUCCESS;
}

int Win_set_info(MPI_Win win, MPI_Info info) {
  window_of(win).hints.add(info);
  return me().wait_for_call();
}

int Win_get_info(MPI_Win win, MPI_Info* info_used) {
  return give_info(window_of(win).hints.restricted_to(kWindowHints), info_used);
}
int Win_set_name(MPI_Win win, const char* win_name) { return set_name(window_of(win).name, win_name); }
int Win_get_name(MPI_Win win, char* win_name, int* resultlen) {
  return give_text(window_of(win).name, win_name, resultlen);
}

} // namespace headroom::smpi
