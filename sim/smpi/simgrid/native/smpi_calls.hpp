// All that SMPI itself carries out. Handles are the layer's numbers of predefined ones; results are MPI error classes.
// Those from `initialize` to `run_collective` may let other ranks run, so call them through Process::suspend.
#pragma once

#include "models/api/event.hpp"

#include <string>
#include <vector>

namespace headroom::smpi::native {

/// A communicator of SMPI's own.
struct SmpiCommunicator {
  void* handle = nullptr;
};

/// A blocking collective with blocks of one size, between two separate arrays.
struct BlockCollective {
  Form form = Form::Barrier;
  bool is_exclusive = false;
  void* in = nullptr;
  void* out = nullptr;
  int sent = 0; ///< Bytes of one block; in a reduction, elements of `datatype`.
  int received = 0;
  int root = 0;
  int datatype = 0;
  int operation = 0;
};

/// Starts the engine, and in it one actor for each rank, which runs `user_main_` of the shared library `program`.
void run_main(const char* program, int argc, char** argv);

int initialize(int* argc, char*** argv);
int finalize();

/// A collective call over these ranks of MPI_COMM_WORLD alone.
SmpiCommunicator create_communicator(const std::vector<Rank>& ranks);
void free_communicator(SmpiCommunicator communicator);
int run_collective(SmpiCommunicator communicator, const BlockCollective& collective);

int reduce_local(const void* in, void* inout, int count, int datatype, int operation);
std::string library_version();
double clock_resolution();

} // namespace headroom::smpi::native
