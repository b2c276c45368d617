#include "smpi_calls.hpp"

#include "predefined.hpp"

#include <mpi.h>

#include <array>

namespace headroom::smpi::native {
namespace {

MPI_Datatype smpi_datatype(int number) { return static_cast<MPI_Datatype>(address_of(Kind::Datatype, number)); }
MPI_Op smpi_operation(int number) { return static_cast<MPI_Op>(address_of(Kind::Operation, number)); }

} // namespace

void run_main(const char* program, int argc, char** argv) {
  smpi_init_options();
  smpi_main(program, argc, argv);
}

int initialize(int* argc, char*** argv) { return PMPI_Init(argc, argv); }
int finalize() { return PMPI_Finalize(); }

SmpiCommunicator create_communicator(const std::vector<Rank>& ranks) {
  static MPI_Group everyone = MPI_GROUP_NULL;
  if (everyone == MPI_GROUP_NULL) PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
  // As ranges, because SMPI's MPI_Group_incl compares every rank with every other.
  std::vector<std::array<int, 3>> ranges;
  for (const Rank rank : ranks)
    if (!ranges.empty() && ranges.back()[1] + 1 == rank)
      ranges.back()[1] = rank;
    else
      ranges.push_back({rank, rank, 1});
  MPI_Group members = MPI_GROUP_NULL;
  PMPI_Group_range_incl(everyone, static_cast<int>(ranges.size()), reinterpret_cast<int(*)[3]>(ranges.data()),
                        &members);
  // SMPI's MPI_Comm_create involves only the new members.
  MPI_Comm made = MPI_COMM_NULL;
  PMPI_Comm_create(MPI_COMM_WORLD, members, &made);
  return {made};
}

void free_communicator(SmpiCommunicator communicator) {
  auto* handle = static_cast<MPI_Comm>(communicator.handle);
  PMPI_Comm_free(&handle);
}

int run_collective(SmpiCommunicator communicator, const BlockCollective& collective) {
  auto* const comm = static_cast<MPI_Comm>(communicator.handle);
  const auto& [form, is_exclusive, in, out, sent, received, root, datatype, operation] = collective;
  switch (form) {
    case Form::Barrier: return PMPI_Barrier(comm);
    case Form::Broadcast: return PMPI_Bcast(sent > 0 ? in : out, sent + received, MPI_BYTE, root, comm);
    case Form::Scatter: return PMPI_Scatter(in, sent, MPI_BYTE, out, received, MPI_BYTE, root, comm);
    case Form::Gather: return PMPI_Gather(in, sent, MPI_BYTE, out, received, MPI_BYTE, root, comm);
    case Form::Allgather: return PMPI_Allgather(in, sent, MPI_BYTE, out, received, MPI_BYTE, comm);
    case Form::Alltoall: return PMPI_Alltoall(in, sent, MPI_BYTE, out, received, MPI_BYTE, comm);
    case Form::Reduce:
      return PMPI_Reduce(in, out, sent, smpi_datatype(datatype), smpi_operation(operation), root, comm);
    default: break;
  }
  const auto reduce = form == Form::Allreduce ? PMPI_Allreduce : is_exclusive ? PMPI_Exscan : PMPI_Scan;
  return reduce(in, out, sent, smpi_datatype(datatype), smpi_operation(operation), comm);
}

int reduce_local(const void* in, void* inout, int count, int datatype, int operation) {
  return PMPI_Reduce_local(in, inout, count, smpi_datatype(datatype), smpi_operation(operation));
}

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + 1> text{};
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  return text.data();
}

double clock_resolution() { return PMPI_Wtick(); }

} // namespace headroom::smpi::native
