// Starting and ending MPI, time, and MPI's own allocator.
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <fmt/core.h>
#include <simgrid/engine.h>
#include <simgrid/s4u/Actor.hpp>

#include <algorithm>

namespace headroom::smpi {
namespace {

std::unique_ptr<Communicator> predefined(Handle handle, MPI_Comm native, const char* name) {
  auto made = std::make_unique<Communicator>(run().judge.state().objects.find(me().rank, handle)->membership, native);
  made->name = name;
  return made;
}

int answer(int* place, int value) {
  *place = value;
  return MPI_SUCCESS;
}

} // namespace

int Init(int* argc, char*** argv) {
  Process& process = me();
  if (process.stage != Process::Stage::Fresh)
    process.fail(Ending::Type::MpiError, fmt::format("rank {} called MPI_Init a second time", process.rank));
  run().initialized = true;
  process.stage = Process::Stage::Initialized;
  const int error = PMPI_Init(argc, argv);
  process.self = predefined(kSelf, MPI_COMM_SELF, "MPI_COMM_SELF");
  process.world = predefined(kWorld, MPI_COMM_WORLD, "MPI_COMM_WORLD");
  return error;
}

// The level asked for is granted, since programs give up on less. A call from another thread is refused when it comes.
int Init_thread(int* argc, char*** argv, int required, int* provided) {
  me().thread_level = std::clamp(required, MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE);
  if (provided != nullptr) *provided = me().thread_level;
  return Init(argc, argv);
}

// Every rank waits for all, so that a send which nobody waited for still has its buffer.
int Finalize() {
  Process& process = me();
  int error = process.keyvals.clear(process.self->attributes, MPI_COMM_SELF);
  if (error == MPI_SUCCESS) error = process.keyvals.clear(process.world->attributes, MPI_COMM_WORLD);
  if (error != MPI_SUCCESS) return error;
  process.stage = Process::Stage::Finalizing;
  error = process.wait_until([] { return run().all_finalizing(); });
  for (; !process.outbox.empty(); process.outbox.pop_front()) await(process.outbox.front());
  process.stage = Process::Stage::Finalized;
  return error != MPI_SUCCESS ? error : PMPI_Finalize();
}

int Abort(MPI_Comm /*comm*/, int errorcode) {
  me().fail(Ending::Type::Abort, fmt::format("rank {} called MPI_Abort with code {}", me().rank, errorcode), errorcode);
}

int Get_version(int* version, int* subversion) {
  if (run().job.interface == Interface::Smpi) return PMPI_Get_version(version, subversion);
  *version = MPI_VERSION;
  return answer(subversion, MPI_SUBVERSION);
}

int Initialized(int* flag) { return answer(flag, static_cast<int>(me().stage != Process::Stage::Fresh)); }
int Finalized(int* flag) { return answer(flag, static_cast<int>(me().stage == Process::Stage::Finalized)); }
int Query_thread(int* provided) { return answer(provided, me().thread_level); }
int Is_thread_main(int* flag) { return answer(flag, 1); }
int Pcontrol(int /*level*/) { return MPI_SUCCESS; }

// Computation takes no simulated time, so a loop that waits for the clock must move it itself.
double Wtime() {
  Process* process = Process::current();
  if (process == nullptr) return simgrid_get_clock();
  const bool in_program = std::exchange(process->in_program, false);
  if (simgrid_get_clock() == process->last_clock) {
    process->clock_step = std::clamp(process->clock_step * 1.01, 1e-8, 1e-3);
    simgrid::s4u::this_actor::sleep_for(process->clock_step);
    run().check_interrupt();
  } else {
    process->clock_step = 0;
  }
  process->in_program = in_program;
  return process->last_clock = simgrid_get_clock();
}

int Alloc_mem(MPI_Aint size, MPI_Info /*info*/, void* baseptr) {
  if (size < 0) return MPI_ERR_SIZE;
  void* block = *static_cast<void**>(baseptr) = run().memory.allocate(static_cast<std::size_t>(size), 0, false);
  return block != nullptr ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

int Free_mem(void* base) {
  std::free(base);
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
