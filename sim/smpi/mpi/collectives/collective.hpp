// One rank's part in a collective call: what it gives, and what it gets from whom.
#pragma once

#include "operations.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "traces/capture/arguments.hpp"

namespace headroom::smpi {

/// One direction of the data: a block for each peer, or the same for all.
struct Blocks {
  struct Place {
    std::int64_t first; ///< In elements of `row`.
    std::int64_t count;
  };

  [[nodiscard]] Buffer operator[](std::size_t peer) const;
  /// All of them, where they are of one size and in a row.
  [[nodiscard]] Buffer whole() const { return row.slice(0, row.count() * static_cast<std::int64_t>(size)); }
  /// The same data, independent of the program's buffer.
  [[nodiscard]] Blocks packed() const;

  std::size_t size = 0;
  Buffer row{}; ///< The first block.
  std::vector<Place> places{};
  std::vector<Buffer> separate{};
};

/// Ranks here are members: they count over both sides of an intercommunicator, as a CollectiveOp's entries do.
struct CollectivePlan {
  /// A block that this rank receives: the sender's `block`th, or where it has `destinations`, its
  /// `block`th for this rank.
  struct IncomingBlock {
    int member;
    int block;
    int into;
  };
  struct Members {
    int first = 0;
    int count = 0;
  };

  /// Reads the arguments of the present call. Returns an error class.
  int read(const capture::Arguments& given);
  /// Calls `visit` with each Inflow of a call that reduces nothing.
  void for_each_inflow(const std::function<void(IncomingBlock)>& visit) const;
  [[nodiscard]] bool reduces() const;

  Form form = Form::Barrier;
  bool is_exclusive = false; ///< MPI_Exscan
  bool in_place = false;
  int rank = 0;
  int member = 0;
  int root = MPI_PROC_NULL;
  Members own;
  Members peers;
  Blocks sends;
  Blocks receives;
  Operation operation;
  std::int64_t first_of_result = 0; ///< Where its share of a reduction starts.
  std::vector<int> sources;         ///< The neighbors.
  std::vector<int> destinations;
  bool is_grid = false;
  bool sends_one_block = false; ///< To all its neighbors.
};

struct Exchange;

/// A collective that this layer carries out, for as long as it may use one rank's buffers.
class Participation {
 public:
  Participation(std::shared_ptr<const CollectivePlan> plan, const CollectiveMember& participant);
  Participation(const Participation&) = delete;
  Participation& operator=(const Participation&) = delete;
  ~Participation();

  /// Once the core lets the member leave: lets the time of its transfers pass, and returns their error.
  int leave();

 private:
  std::shared_ptr<Exchange> exchange_;
  std::size_t member_;
  bool has_left_ = false;
};

} // namespace headroom::smpi
