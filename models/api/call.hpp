// What an MPI function does, as far as resources go. Each row of the call table is one Call.
#pragma once

#include <cstdint>
#include <string_view>

namespace headroom {

enum class Action : std::uint8_t {
  Local, ///< Touches no resource, and raises no event.
  Init,
  Finalize,
  Abort,
  Send,
  Receive,
  SendReceive,
  Probe,
  MatchProbe,     ///< Takes a message out of the queue, as a handle of kind Message.
  MatchedReceive, ///< Receives the message of a MatchProbe.
  Start,          ///< Starts persistent requests.
  Complete,       ///< Every form of Wait and Test.
  Cancel,
  Collective,
  Construct, ///< Makes a communicator, window or file together with other ranks.
  Make,      ///< Makes a handle alone: a datatype, group, operation, info, error handler or key.
  Free,
  AttachBuffer,
  DetachBuffer,
  AttachRegion,
  DetachRegion,
  OneSided,
  OpenEpoch,
  CloseEpoch, ///< Completes one-sided calls: unlock, complete, wait, flush. A fence is a Collective.
  FileAccess,
  ReadTagBound, ///< The program asked for MPI_TAG_UB.
  Allocate,     ///< A large block of memory, from any allocator.
  Touch,        ///< The first loads or stores in pages of a shared window.
};
inline constexpr unsigned kActionCount = static_cast<unsigned>(Action::Touch) + 1;

enum class Kind : std::uint8_t {
  None,
  Communicator,
  Window,
  File,
  Request,
  Message,
  Datatype,
  Group,
  Operation,
  Info,
  ErrorHandler,
  Keyval,
  Memory,
};

/// Which of the calls of one Action this is.
enum class Form : std::uint8_t {
  Plain,
  // Send
  Synchronous,
  Buffered,
  Ready,
  // SendReceive
  Replace,
  // Complete: Plain needs every request, Any at least one.
  Any,
  // Collective
  Barrier,
  Broadcast,
  Scatter,
  Gather,
  Reduce,
  Allgather,
  Alltoall,
  Allreduce,
  ReduceScatter,
  Scan,
  Neighbor,
  Fence,
  // Construct a communicator
  Duplicate,
  Split,
  Create,
  CreateGroup,
  Topology,
  Intercommunicator,
  Merge,
  // Construct a window: Plain is MPI_Win_create.
  Allocated,
  Shared,
  Dynamic,
  // OneSided
  Put,
  Get,
  Accumulate,
  // FileAccess
  SharedPointer,
  // Make: a second handle on something that the library already has, as from MPI_Comm_group.
  Borrowed,
};

enum class Timing : std::uint8_t {
  Blocking,
  Nonblocking, ///< Returns a request.
  Persistent,  ///< Returns a request that MPI_Start sets going.
  Polling,     ///< Returns at once, with or without a result.
};

struct Call {
  std::string_view name;   ///< "MPI_Isend". Memory has "malloc", "free" and "touch".
  std::uint16_t index = 0; ///< Dense, for tables. It differs between releases.
  Action action = Action::Local;
  Form form = Form::Plain;
  Timing timing = Timing::Blocking;
  Kind kind = Kind::None; ///< What the call makes or frees, not counting the request of its timing.
};

constexpr std::string_view name_of(Kind kind) {
  constexpr std::string_view kNames[] = {"handle",        "communicator",  "window",      "file",      "request",
                                         "message",       "datatype",      "group",       "operation", "info object",
                                         "error handler", "attribute key", "memory block"};
  return kNames[static_cast<unsigned>(kind)];
}

} // namespace headroom
