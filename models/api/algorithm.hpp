// How a library carries out one member's part of a collective call, as far as that decides whom the member waits for.
// Since version 2 of the interface.
#pragma once

#include <cstdint>
#include <vector>

namespace headroom {

/// One message of one member. The Nth that a member sends to another matches that one's Nth receive from it.
struct AlgorithmStep {
  enum class Type : std::uint8_t {
    Receive,
    Send,            ///< Waits for its receive if it is above the eager limit.
    SynchronousSend, ///< Always waits for its receive.
    SharedCopy,      ///< Goes through memory that the members share: it never waits, and is no early message.
  };

  Type type = Type::Receive;
  int peer = 0; ///< A rank of the communicator.
  std::int64_t bytes = 0;
  bool with_next = false; ///< The next step begins without waiting for this one, as in MPI_Sendrecv.
};

struct Algorithm {
  enum class Waits : std::uint8_t {
    Unknown,
    ForAll,  ///< Until every member has entered.
    ForSteps ///< Until its own steps are done. With none, it does not wait at all.
  };

  Waits waits = Waits::Unknown;
  std::vector<AlgorithmStep> steps{};
  /// If not 0: a member also waits while more than this many of its calls with such a bound lack some other member.
  std::int64_t most_open_calls = 0;
};

} // namespace headroom
