// Carries point-to-point data once the core has matched it. SMPI's own queues are searched linearly and
// have one eager limit, so they could hold neither a million unexpected messages nor a library's protocol.
#pragma once

#include "message_pool.hpp"
#include "sim/core/mpi/notifications.hpp"
#include "sim/smpi/mpi/datatypes/datatypes.hpp"
#include "sim/smpi/runtime/network.hpp"
#include "spare_blocks.hpp"

#include <boost/container/small_vector.hpp>

#include <unordered_map>

namespace headroom::smpi {

/// The sender's side of a message.
struct Transmission {
  Buffer data; ///< The sender's, or a copy.
  std::unique_ptr<std::byte[]> copy;
  std::int64_t bytes = 0;
  Rank from = 0;
  Rank to = 0;
  Rank sender = 0; ///< As a rank of the communicator.
  int tag = 0;
  bool synchronous = false;
  bool buffered = false;
  bool rendezvous = false;
  bool lost = false; ///< Its data is meaningless, or there was no room for a copy.
  bool done = false; ///< The sender has its buffer back.
  NetworkTransferPtr transfer;
};

/// The receiver's side.
struct Reception {
  Buffer data;
  std::uint64_t sequence = 0;
  MPI_Status status{MPI_PROC_NULL, MPI_ANY_TAG, MPI_SUCCESS, 0, 0};
  bool done = false;
  NetworkTransferPtr transfer;
};

class Transport {
 public:
  using Ranks = boost::container::small_vector<Rank, 8>;

  /// Beyond this many bytes of copies, an eager sender waits for its receive to spare the copy. It does so only for as
  /// long as other ranks can go on, so that wait changes no verdict.
  static constexpr std::int64_t kMostBuffered = std::int64_t{512} << 20;

  /// Each takes the next of the sends or receives that the present call has begun in the core.
  std::shared_ptr<Transmission> send(Buffer data, Form mode, std::size_t& position);
  std::shared_ptr<Reception> receive(Buffer data, bool from_nobody, std::size_t& position);

  void cancel(Reception& reception);
  /// Makes it independent of the sender's buffer, without ending the sender's wait.
  void copy(Transmission& transmission);

  void copy_sends_of(Rank rank);
  [[nodiscard]] bool is_idle() const { return begun_.empty(); }
  /// Acts on the core's notifications and clears them. Returns the ranks that may be able to go on.
  Ranks carry(Notifications& notifications);

  /// Copies the messages whose senders wait only to save memory, or all but the synchronous ones.
  bool buffer_all(bool rendezvous_too);

 private:
  /// Returns whether the sender was still waiting.
  bool deliver(Transmission& transmission, Reception* reception);
  void buffer_if_eager(Transmission& transmission);
  void buffer(Transmission& transmission);

  template <class Side>
  using BySequence = std::unordered_map<std::uint64_t, std::shared_ptr<Side>, std::hash<std::uint64_t>, std::equal_to<>,
                                        PoolAllocator<std::pair<const std::uint64_t, std::shared_ptr<Side>>>>;

  BySequence<Transmission> sent_; ///< Both unmatched.
  BySequence<Reception> posted_;
  boost::container::small_vector<std::shared_ptr<Transmission>, 1> begun_; ///< By the present call.
  std::int64_t buffered_ = 0;
  bool has_spared_a_copy_ = false;
  SpareBlocks spare_copies_;
};

} // namespace headroom::smpi
