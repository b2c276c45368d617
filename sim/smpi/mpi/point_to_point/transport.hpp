// Carries point-to-point data once the core has matched it. SMPI's own queues are searched linearly and
// have one eager limit, so they could hold neither a million unexpected messages nor a library's protocol.
#pragma once

#include "sim/smpi/mpi/datatypes/datatypes.hpp"
#include "sim/core/mpi/messaging.hpp"

#include <boost/container/small_vector.hpp>

#include <unordered_map>

namespace headroom::smpi {

class Process;
struct Flight; ///< Data on its way through the network of a user's platform.

struct Transmission {
  Buffer data; ///< The sender's, or a copy.
  std::unique_ptr<std::byte[]> copy;
  std::int64_t bytes = 0;
  Process* from = nullptr;
  Process* to = nullptr;
  Rank sender = 0; ///< As a rank of the communicator.
  int tag = 0;
  bool synchronous = false;
  bool buffered = false;
  bool rendezvous = false;
  bool lost = false; ///< Its data is meaningless, or there was no room for a copy.
  bool done = false; ///< The sender has its buffer back.
  std::shared_ptr<Flight> flight;
};

struct Reception {
  Buffer data;
  Process* to = nullptr;
  std::uint64_t place = 0;
  MPI_Status status{MPI_PROC_NULL, MPI_ANY_TAG, MPI_SUCCESS, 0, 0};
  bool done = false;
  std::shared_ptr<Flight> flight;
};

/// A rank's transfers on a platform of the user's, oldest first.
using Outbox = boost::container::deque<std::shared_ptr<Flight>>;

class Transport {
 public:
  using Ranks = boost::container::small_vector<Rank, 8>;

  /// Lets the time of a send pass before it begins. Without that a sender would outrun any receiver.
  static void pace(Process& process, const Event& event);

  /// Data of a collective or one-sided call, which has been copied already.
  struct Leg {
    Rank from;
    Rank to;
    std::int64_t bytes;
  };
  static void note_leg(std::vector<Leg>& legs, Leg leg);
  /// Lets the time of such transfers pass, and a latency at least.
  static void pass_time(const std::vector<Leg>& legs);

  /// Each takes the next of the sends or receives that the present call has begun in the core.
  std::shared_ptr<Transmission> send(Process& process, Buffer data, Form mode, std::size_t& position);
  std::shared_ptr<Reception> receive(Process& process, Buffer data, bool from_nobody, std::size_t& position);

  void cancel(Reception& reception);
  /// Makes it independent of the sender's buffer, without ending the sender's wait.
  void copy(Transmission& transmission);

  /// Acts on the core's signals and clears them. Returns the ranks that may be able to go on.
  Ranks carry(Notifications& notifications);

  /// Copies the messages whose senders wait only to save memory, or all but the synchronous ones.
  bool buffer_all(bool rendezvous_too);

 private:
  /// Returns whether the sender was still waiting.
  bool deliver(Transmission& transmission, Reception* reception);
  void buffer(Transmission& transmission);

  std::unordered_map<std::uint64_t, std::shared_ptr<Transmission>> sent_; ///< Both unmatched, by their place.
  std::unordered_map<std::uint64_t, std::shared_ptr<Reception>> posted_;
  boost::container::small_vector<std::shared_ptr<Transmission>, 1> begun_; ///< By the present call.
  std::int64_t buffered_ = 0;
};

/// Waits until the data has crossed the simulated network.
void await(const std::shared_ptr<Flight>& flight);
bool has_landed(const std::shared_ptr<Flight>& flight);

} // namespace headroom::smpi
