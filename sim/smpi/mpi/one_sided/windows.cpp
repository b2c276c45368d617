// Makes and frees windows of all four kinds.
#include "sim/smpi/runtime/collective_state.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

constexpr auto kWindowHints = std::to_array<Hint>({{"no_locks", "false"},
                                                   {"accumulate_ordering", "rar,raw,war,waw"},
                                                   {"accumulate_ops", "same_op_no_op"},
                                                   {"same_size", "false"},
                                                   {"same_disp_unit", "false"},
                                                   {"alloc_shared_noncontig", "false"}});

/// Nobody may leave before all have told where their memory is.
int create(Window window, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  Process& process = me();
  window.group = communicator(comm).group;
  window.rank = communicator(comm).rank;
  window.team = common_to<WindowTeam>(process.open_call().work.collective.operation);
  WindowTeam& team = *window.team;
  team.members.resize(window.group->ranks.size());
  window.member(window.rank) = {static_cast<std::byte*>(window.base), window.size, window.disp_unit};
  if (++team.arrived == team.members.size())
    for (const Rank rank : window.group->ranks) run().wake(rank);
  if (const int error = process.wait_until([&] { return team.arrived == team.members.size(); }); error != MPI_SUCCESS)
    return error;
  *win = reinterpret_cast<MPI_Win>(&window.member(window.rank));
  return add_hints((process.windows[*win] = std::move(window)).info, info);
}

int meet(MPI_Count disp_unit, MPI_Comm comm, MPI_Win* win) {
  *win = MPI_WIN_NULL;
  if (communicator(comm).is_inter()) return MPI_ERR_COMM;
  return disp_unit <= 0 || !std::in_range<int>(disp_unit) ? MPI_ERR_DISP : me().wait_for_call();
}

} // namespace

Window& window_of(MPI_Win win) { return me().windows.at(win); }

int Window::pass_time() {
  Transport::pass_time(std::exchange(legs, {}));
  return MPI_SUCCESS;
}

int Win_create(void* base, MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  if (const int error = meet(disp_unit, comm, win); error != MPI_SUCCESS) return error;
  return create({Buffer(base, 0, MPI_BYTE).origin(), size, static_cast<int>(disp_unit)}, info, comm, win);
}

int Win_allocate(MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
  if (const int error = meet(disp_unit, comm, win); error != MPI_SUCCESS) return error;
  void* base = *static_cast<void**>(baseptr) = run().memory.allocate_uncharged(static_cast<std::size_t>(size));
  return create({base, size, static_cast<int>(disp_unit), MPI_WIN_FLAVOR_ALLOCATE}, info, comm, win);
}

int Win_allocate_shared(MPI_Aint size, MPI_Count disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
  if (const int error = meet(disp_unit, comm, win); error != MPI_SUCCESS) return error;
  const auto segment = run().segments.join(me().rank, *me().open_call().work.collective.operation);
  Segment::Part& mine = segment->parts[static_cast<std::size_t>(communicator(comm).rank)];
  mine.disp_unit = static_cast<int>(disp_unit);
  *static_cast<void**>(baseptr) = mine.base;
  return create({mine.base, size, mine.disp_unit, MPI_WIN_FLAVOR_SHARED, segment}, info, comm, win);
}

int Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  const int error = meet(1, comm, win);
  return error != MPI_SUCCESS ? error : create({MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC}, info, comm, win);
}

int Win_attach(MPI_Win win, void* /*base*/, MPI_Aint /*size*/) { return Win_detach(win, nullptr); }

int Win_detach(MPI_Win win, const void* /*base*/) {
  return me().windows.at(win).flavor == MPI_WIN_FLAVOR_DYNAMIC ? MPI_SUCCESS : MPI_ERR_RMA_FLAVOR;
}

int Win_shared_query(MPI_Win win, int rank, MPI_Aint* size, Integer disp_unit, void* baseptr) {
  const auto& segment = me().windows.at(win).segment;
  if (!segment) return MPI_ERR_RMA_FLAVOR;
  const auto& parts = segment->parts;
  auto part = std::ranges::find_if(parts, [](const Segment::Part& each) { return each.size > 0; });
  if (rank != MPI_PROC_NULL && (rank < 0 || rank >= std::ssize(parts))) return MPI_ERR_RANK;
  if (rank != MPI_PROC_NULL || part == parts.end()) part = parts.begin() + std::max(rank, 0);
  *size = part->size;
  disp_unit.set(part->disp_unit);
  *static_cast<void**>(baseptr) = part->base;
  return MPI_SUCCESS;
}

int Win_free(MPI_Win* win) {
  Process& process = me();
  Window& window = window_of(*win);
  const Window::Epochs& epochs = window.epochs;
  if (epochs.started || epochs.posted || epochs.lock_on_all || !epochs.locks.empty()) return MPI_ERR_RMA_SYNC;
  int error = process.keyvals.clear(window.attributes, *win);
  if (error == MPI_SUCCESS) error = process.wait_for_call();
  if (error != MPI_SUCCESS) return error;
  if (window.segment) run().segments.leave(*window.segment);
  if (window.flavor == MPI_WIN_FLAVOR_ALLOCATE) std::free(window.base);
  if (window.info != MPI_INFO_NULL) PMPI_Info_free(&window.info);
  process.windows.erase(std::exchange(*win, MPI_WIN_NULL));
  return MPI_SUCCESS;
}

int Win_get_group(MPI_Win win, MPI_Group* group) {
  *group = group_of(window_of(win).group->ranks);
  return MPI_SUCCESS;
}

int Win_set_info(MPI_Win win, MPI_Info info) { return add_hints(window_of(win).info, info); }
int Win_get_info(MPI_Win win, MPI_Info* info_used) { return copy_hints(window_of(win).info, kWindowHints, info_used); }
int Win_set_name(MPI_Win win, const char* win_name) { return set_name(window_of(win).name, win_name); }
int Win_get_name(MPI_Win win, char* win_name, int* resultlen) {
  return give_text(window_of(win).name, win_name, resultlen);
}

} // namespace headroom::smpi
