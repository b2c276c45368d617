// Makes and frees windows of all four kinds. SMPI carries out the one-sided calls.
#include "process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <simgrid/s4u/Actor.hpp>

#include <algorithm>

namespace headroom::smpi {
namespace {

int create(Window window, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  PMPI_Comm_dup(communicator(comm).native(), &window.hidden);
  const int error = window.flavor == MPI_WIN_FLAVOR_DYNAMIC
                        ? PMPI_Win_create_dynamic(info, window.hidden, win)
                        : PMPI_Win_create(window.base, window.size, window.disp_unit, info, window.hidden, win);
  if (error == MPI_SUCCESS) me().windows[*win] = std::move(window);
  return error;
}

int meet(int disp_unit, MPI_Comm comm, MPI_Win* win) {
  *win = MPI_WIN_NULL;
  if (communicator(comm).is_inter()) return MPI_ERR_COMM;
  return disp_unit <= 0 ? MPI_ERR_DISP : me().wait_for_call();
}

} // namespace

int Win_create(void* base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  const int error = meet(disp_unit, comm, win);
  return error != MPI_SUCCESS ? error : create({base, size, disp_unit}, info, comm, win);
}

int Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
  if (const int error = meet(disp_unit, comm, win); error != MPI_SUCCESS) return error;
  void* base = *static_cast<void**>(baseptr) = run().memory.allocate_uncharged(static_cast<std::size_t>(size));
  return create({base, size, disp_unit, MPI_WIN_FLAVOR_ALLOCATE}, info, comm, win);
}

int Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
  if (const int error = meet(disp_unit, comm, win); error != MPI_SUCCESS) return error;
  const auto segment = run().segments.join(me().rank, *me().open_call().work.collective.gathering);
  Segment::Part& mine = segment->parts[static_cast<std::size_t>(communicator(comm).rank)];
  mine.disp_unit = disp_unit;
  *static_cast<void**>(baseptr) = mine.base;
  return create({mine.base, size, disp_unit, MPI_WIN_FLAVOR_SHARED, MPI_COMM_NULL, segment}, info, comm, win);
}

int Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  int error = meet(1, comm, win);
  if (error == MPI_SUCCESS) error = create({MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC}, info, comm, win);
  // SMPI knows one region for each window, and forgets it at any detach. So it gets all of memory, once.
  return error != MPI_SUCCESS ? error : PMPI_Win_attach(*win, win, MPI_Aint{1} << 60);
}

int Win_attach(MPI_Win win, void* /*base*/, MPI_Aint /*size*/) { return Win_detach(win, nullptr); }

int Win_detach(MPI_Win win, const void* /*base*/) {
  return me().windows.at(win).flavor == MPI_WIN_FLAVOR_DYNAMIC ? MPI_SUCCESS : MPI_ERR_RMA_FLAVOR;
}

int Win_shared_query(MPI_Win win, int rank, MPI_Aint* size, int* disp_unit, void* baseptr) {
  const auto& segment = me().windows.at(win).segment;
  if (!segment) return MPI_ERR_RMA_FLAVOR;
  const auto& parts = segment->parts;
  auto part = std::ranges::find_if(parts, [](const Segment::Part& each) { return each.size > 0; });
  if (rank != MPI_PROC_NULL && (rank < 0 || rank >= std::ssize(parts))) return MPI_ERR_RANK;
  if (rank != MPI_PROC_NULL || part == parts.end()) part = parts.begin() + std::max(rank, 0);
  *size = part->size;
  *disp_unit = part->disp_unit;
  *static_cast<void**>(baseptr) = part->base;
  return MPI_SUCCESS;
}

int Win_free(MPI_Win* win) {
  Process& process = me();
  const MPI_Win freed = *win;
  int error = process.keyvals.clear(process.windows.at(freed).attributes, freed);
  if (error == MPI_SUCCESS) error = process.wait_for_call();
  if (error == MPI_SUCCESS && process.windows.at(freed).segment)
    run().segments.leave(*process.windows.at(freed).segment);
  if (error == MPI_SUCCESS) error = PMPI_Win_free(win);
  if (error != MPI_SUCCESS) return error;
  Window window = std::move(process.windows.extract(freed).mapped());
  if (window.flavor == MPI_WIN_FLAVOR_ALLOCATE) std::free(window.base);
  return PMPI_Comm_free(&window.hidden);
}

// A rank that spins on shared memory must let the one that it waits for run.
int Win_sync(MPI_Win /*win*/) { return me().pause_after_poll(); }

} // namespace headroom::smpi
