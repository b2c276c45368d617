// Starting and ending MPI, time, and MPI's own allocator.
#include "session.hpp"
#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/simgrid/native/predefined.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::smpi {
namespace {

std::shared_ptr<Communicator> predefined_communicator(Handle handle, MPI_Comm comm, const char* name) {
  auto made =
      std::make_shared<Communicator>(me().record_of(handle)->membership,
                                     native::SmpiCommunicator{native::address_of(Kind::Communicator, number_of(comm))});
  made->name = name;
  return made;
}

} // namespace

int start_library() {
  Process& process = me();
  if (process.objects.world) return MPI_SUCCESS;
  run().initialized = true;
  const int error = run().scheduler->start_library(process);
  process.objects.self = predefined_communicator(kSelf, MPI_COMM_SELF, "MPI_COMM_SELF");
  process.objects.world = predefined_communicator(kWorld, MPI_COMM_WORLD, "MPI_COMM_WORLD");
  return error;
}

int Init(int* /*argc*/, char*** /*argv*/) {
  Process& process = me();
  if (process.stage != Process::Stage::Fresh)
    process.fail(Ending::Type::MpiError, fmt::format("rank {} called MPI_Init a second time", process.rank));
  process.stage = Process::Stage::Initialized;
  return start_library();
}

// The level asked for is granted, since programs give up on less. A call from another thread is refused when it comes.
int Init_thread(int* argc, char*** argv, int required, int* provided) {
  me().thread_level = std::clamp(required, MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE);
  if (provided != nullptr) *provided = me().thread_level;
  return Init(argc, argv);
}

int Finalize() {
  Process& process = me();
  ++run().in_finalize_callbacks;
  int error = process.keyvals.clear(process.objects.self->attributes, number_of(MPI_COMM_SELF));
  if (error == MPI_SUCCESS) error = process.keyvals.clear(process.objects.world->attributes, number_of(MPI_COMM_WORLD));
  --run().in_finalize_callbacks;
  if (error != MPI_SUCCESS) return error;

  process.stage = Process::Stage::Finalizing;
  error = process.wait_for_call();
  // A send that the program never waited for may yet be received, after its buffer has gone.
  if (run().in_finalize_callbacks > 0) run().transport.copy_sends_of(process.rank);
  run().network->drain();
  process.stage = Process::Stage::Finalized;
  return error;
}

int set_name(std::string& name, const char* given) {
  if (given == nullptr) return MPI_ERR_ARG;
  name = std::string_view(given).substr(
      0, static_cast<std::size_t>(run().interface.header_constants().max_object_name) - 1);
  return MPI_SUCCESS;
}

int Abort(MPI_Comm /*comm*/, int errorcode) {
  me().fail(Ending::Type::Abort, fmt::format("rank {} called MPI_Abort with code {}", me().rank, errorcode), errorcode);
}

int Get_version(int* version, int* subversion) {
  const HeaderConstants header = run().interface.header_constants();
  return give(version, header.version) == MPI_SUCCESS ? give(subversion, header.subversion) : MPI_ERR_ARG;
}

int Get_library_version(char* version, int* resultlen) {
  return give_text(native::library_version(), version, resultlen);
}

int Get_processor_name(char* name, int* resultlen) {
  const Machine& machine = run().machine;
  const std::string_view host = machine.nodes[static_cast<std::size_t>(machine.node(me().rank))].name;
  return give_text(host.substr(0, MPI_MAX_PROCESSOR_NAME - 1), name, resultlen);
}

int Get_hw_resource_info(MPI_Info* hw_info) { return give_info({}, hw_info); }

int Initialized(int* flag) { return give(flag, static_cast<int>(me().stage != Process::Stage::Fresh)); }
int Finalized(int* flag) { return give(flag, static_cast<int>(me().stage == Process::Stage::Finalized)); }
int Query_thread(int* provided) { return give(provided, me().thread_level); }
int Is_thread_main(int* flag) { return give(flag, 1); }
int Pcontrol(int /*level*/) { return MPI_SUCCESS; }

double Wtime() {
  Process* process = Process::current();
  return process != nullptr ? process->clock.read(*process) : Run::started != nullptr ? run().scheduler->now() : 0;
}

double Wtick() { return native::clock_resolution(); }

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
