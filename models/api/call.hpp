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
  Inspect,      ///< MPI_Request_get_status: tests a request, and leaves it alive.
  EndExposure,  ///< MPI_Win_wait and MPI_Win_test.
  Configure,    ///< Sets the hints or the mode of a window or file, together with its other members.
  Signal,       ///< MPI_Grequest_complete and MPI_Pready.
};
inline constexpr unsigned kActionCount = static_cast<unsigned>(Action::Signal) + 1;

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
  Session, ///< Only ever a `Call::subject`. Since version 2 of the interface.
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
  /// What the call waits for; for a nonblocking or persistent call, what its request waits for.
  /// sim/core/mpi/wait_rules.cpp has the rule behind each of these.
  enum class Wait : std::uint8_t {
    Nothing,
    Transfers, ///< Its own send to finish, and its own receive to match.
    Message,   ///< A message that it could receive.
    Requests,  ///< The requests that the program passed.
    Members,   ///< Other members of its communicator, window or file.
    Targets,   ///< Access to its targets: their MPI_Win_post, or the release of conflicting locks. Always in the call.
    Origins,   ///< The MPI_Win_complete of each origin.
    BufferedSends, ///< The messages in the attached buffer to leave it.
    Finalize,      ///< Every other rank's MPI_Finalize.
    Program,       ///< The program's own MPI_Grequest_complete.
  };

  /// Which epoch a call of OpenEpoch, CloseEpoch or EndExposure opens or closes. A flush has none.
  enum class Epoch : std::uint8_t { None, Exposure, Access, Lock, LockAll };

  enum class Trait : std::uint16_t {
    LargeCount = 1 << 0,      ///< A `_c` form.
    CountPerPeer = 1 << 1,    ///< A `v` or `w` collective.
    OneBlock = 1 << 2,        ///< A neighborhood collective that sends the same block to all.
    Exclusive = 1 << 3,       ///< A scan that leaves out the rank's own data.
    ByHardware = 1 << 4,      ///< A split whose colors the library picks.
    AnyTime = 1 << 5,         ///< Allowed before MPI_Init and after MPI_Finalize.
    Deprecated = 1 << 6,      ///< From MPI-1: its Fortran form has narrow addresses, and mpi_f08 lacks it.
    OnlyInC = 1 << 7,         ///< It has no Fortran form.
    AllMembers = 1 << 8,      ///< It is collective, although its action is neither Collective nor Construct.
    MayNotWait = 1 << 9,      ///< Libraries differ in whether it waits, so `Model::synchronizes` decides.
    CallbacksFirst = 1 << 10, ///< The program's attribute callbacks run before it waits.
    BeginsSplit = 1 << 11,    ///< The first half of a split collective on a file.
    SyncsFile = 1 << 12,      ///< MPI_File_sync.
    Partitioned = 1 << 13,    ///< It makes a partitioned request, or marks partitions as ready.
    JoinsOtherJob = 1 << 14,  ///< Its new communicator has members outside MPI_COMM_WORLD, which events leave out.
  };

  std::string_view name;   ///< "MPI_Isend". Memory has "malloc", "free" and "touch".
  std::uint16_t index = 0; ///< Dense, for tables. It differs between releases.
  Action action = Action::Local;
  Form form = Form::Plain;
  Timing timing = Timing::Blocking;
  Kind kind = Kind::None; ///< What the call makes or frees, not counting the request of its timing.

  // Since version 2 of the interface.
  Kind subject = Kind::None; ///< The kind of object that its attributes, hints and errors belong to.
  Wait waits_for = Wait::Nothing;
  Epoch epoch = Epoch::None;
  std::uint16_t traits = 0;

  [[nodiscard]] constexpr bool has(Trait trait) const { return (traits & static_cast<std::uint16_t>(trait)) != 0; }
  [[nodiscard]] constexpr bool sends() const { return action == Action::Send || action == Action::SendReceive; }
  [[nodiscard]] constexpr bool receives() const { return action == Action::Receive || action == Action::SendReceive; }
  [[nodiscard]] constexpr bool probes() const { return action == Action::Probe || action == Action::MatchProbe; }
  [[nodiscard]] constexpr bool returns_request() const {
    return timing == Timing::Nonblocking || timing == Timing::Persistent;
  }
};

constexpr std::string_view name_of(Kind kind) {
  constexpr std::string_view kNames[] = {"handle",        "communicator",  "window",       "file",      "request",
                                         "message",       "datatype",      "group",        "operation", "info object",
                                         "error handler", "attribute key", "memory block", "session"};
  return kNames[static_cast<unsigned>(kind)];
}

} // namespace headroom
