// What the transfers of a live run cost in simulated time. When a call may return is not decided here, but in the core.
#pragma once

#include "models/api/event.hpp"

#include <memory>
#include <vector>

namespace headroom::smpi {

/// A message on its way.
class NetworkTransfer {
 public:
  virtual ~NetworkTransfer() = default;

  virtual void wait() = 0;
  [[nodiscard]] virtual bool has_arrived() = 0;
};
using NetworkTransferPtr = std::shared_ptr<NetworkTransfer>; ///< Null for one that takes no time of its own.

/// Data of a collective or one-sided call. It has been copied already, and only its time is still to pass.
struct BlockTransfer {
  Rank from;
  Rank to;
  std::int64_t bytes;
};

/// Whatever is not const may let other ranks run.
class Network {
 public:
  virtual ~Network() = default;

  /// Slows the calling rank down before a send. Without that, a sender would outrun any receiver.
  virtual void before_send(std::int64_t bytes) = 0;
  virtual NetworkTransferPtr start(Rank from, Rank to, std::int64_t bytes) = 0;
  /// Waits for the calling rank's messages to arrive.
  virtual void drain() = 0;

  /// Adds a block to those whose time has yet to pass, or merges it with the last.
  virtual void add_block(std::vector<BlockTransfer>& blocks, BlockTransfer block) const = 0;
  /// Lets the time of these blocks pass, and a latency at least. `sent` are the bytes that others fetch from the
  /// caller.
  virtual void pass_time(const std::vector<BlockTransfer>& blocks, std::int64_t sent) = 0;

  /// Whether a blocking collective should run SMPI's algorithm, where SMPI has a right one.
  [[nodiscard]] virtual bool prefers_smpi() const = 0;
};

/// The generated cluster: a transfer takes a fixed latency plus its size over a fixed bandwidth, and none
/// slows another. A verdict needs the order of events and not their exact times, and this spares SimGrid's solver.
std::unique_ptr<Network> make_uniform_network(int ranks);

} // namespace headroom::smpi
