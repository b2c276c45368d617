#include "models/common/collective_steps.hpp"

#include <algorithm>
#include <bit>

namespace headroom {
namespace {

// Where the algorithms change over: Thakur, Rabenseifner and Gropp, "Optimization of collective
// communication operations in MPICH", 2005.
constexpr std::int64_t kShortBroadcast = 12288;
constexpr std::int64_t kShortReduce = 2048;
constexpr std::int64_t kShortAllgather = 81920;
constexpr std::int64_t kShortAlltoall = 256;
constexpr std::int64_t kLongMessage = 524288;
constexpr int kFewRanks = 8;

int power_of_two_within(int size) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(size))); }

/// The size that a rank's binomial subtree would have in a communicator whose size is a power of two.
int span_of(int distance, int size) {
  return distance == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))) : distance & -distance;
}

/// Picks the algorithm for one call, and appends the calling rank's steps in it.
class StepListBuilder {
 public:
  StepListBuilder(const Event& event, RankAndSize caller, std::vector<CollectiveStep>& steps)
      : event_(event), rank_(caller.rank), size_(caller.size), root_(std::clamp(event.send.peer, 0, caller.size - 1)),
        distance_((rank_ - root_ + size_) % size_), bytes_(block_bytes(event, rank_ == root_)), steps_(steps) {}

  void append_all() {
    const Form form = event_.call->form;
    if (form == Form::Barrier || form == Form::Fence) return dissemination();
    if (form == Form::Neighbor) return;
    if (event_.call->has(Call::Trait::CountPerPeer) && form != Form::Allgather) return point_to_point(form);
    if (bytes_ <= 0 && event_.receive.blocks == 0) return;
    switch (form) {
      case Form::Broadcast: return broadcast();
      case Form::Scatter: return binomial_from_root([&](int child) { return subtree_size(child, size_) * bytes_; });
      case Form::Gather: return binomial_to_root(subtree_size(distance_, size_) * bytes_);
      case Form::Reduce: return reduce();
      case Form::Allreduce:
      case Form::ReduceScatter: return allreduce();
      case Form::Allgather: return allgather(event_.receive.bytes() * (event_.receive.blocks == 0 ? size_ : 1));
      case Form::Alltoall:
        return bytes_ <= kShortAlltoall && size_ >= kFewRanks ? dissemination() : pairwise_exchange();
      case Form::Scan: return recursive_doubling();
      default: return;
    }
  }

 private:
  void send(int peer, std::int64_t bytes) { steps_.push_back({StepType::Send, peer, bytes}); }
  void receive(int peer) { steps_.push_back({StepType::Receive, peer}); }
  void exchange(int peer) { steps_.push_back({StepType::Exchange, peer}); }
  [[nodiscard]] int rank_at(int distance) const { return (distance + root_) % size_; }

  template <class BytesFor> void binomial_from_root(BytesFor bytes_for) {
    const int span = span_of(distance_, size_);
    if (distance_ != 0) receive(rank_at(distance_ - span));
    for (int step = span / 2; step > 0; step /= 2)
      if (const int child = distance_ + step; child < size_ && bytes_for(child) > 0)
        send(rank_at(child), bytes_for(child));
  }

  void binomial_to_root(std::int64_t bytes) {
    const int span = span_of(distance_, size_);
    for (int step = 1; step < span && distance_ + step < size_; step *= 2) receive(rank_at(distance_ + step));
    if (distance_ != 0) send(rank_at(distance_ - span), bytes);
  }

  void ring_exchange(int step) {
    exchange((rank_ + step) % size_);
    exchange((rank_ - step + size_) % size_);
  }

  void dissemination() {
    for (int step = 1; step < size_; step *= 2) ring_exchange(step);
  }

  void recursive_doubling() {
    for (int mask = 1; mask < size_; mask *= 2)
      if ((rank_ ^ mask) < size_) exchange(rank_ ^ mask);
  }

  void pairwise_exchange() {
    for (int step = 1; step < size_; ++step) exchange((rank_ + step) % size_);
  }

  void broadcast() {
    if (bytes_ < kShortBroadcast || size_ < kFewRanks) return binomial_from_root([&](int /*child*/) { return bytes_; });
    const std::int64_t piece = (bytes_ + size_ - 1) / size_;
    binomial_from_root([&](int child) { return std::min(subtree_size(child, size_) * piece, bytes_ - child * piece); });
    if (bytes_ >= kLongMessage || power_of_two_within(size_) != size_) return ring_exchange(1);
    for (int mask = 1; mask < size_; mask *= 2) exchange(rank_at(distance_ ^ mask));
  }

  void allgather(std::int64_t total) {
    if (total < kLongMessage && power_of_two_within(size_) == size_) return recursive_doubling();
    return total < kShortAllgather ? dissemination() : ring_exchange(1);
  }

  /// Recursive doubling needs a power of two, so the first ranks form pairs, and only the odd rank of a pair takes
  /// part.
  void allreduce() {
    const int power = power_of_two_within(size_);
    const int pairs = size_ - power;
    const bool paired = rank_ < 2 * pairs;
    const bool scatters = event_.call->form == Form::ReduceScatter;
    const std::int64_t whole = scatters && event_.receive.blocks == 0 ? bytes_ * size_ : bytes_;
    if (paired && rank_ % 2 == 0) {
      send(rank_ + 1, whole);
      return receive(rank_ + 1);
    }
    if (paired) receive(rank_ - 1);
    const int virtual_rank = paired ? rank_ / 2 : rank_ - pairs;
    for (int mask = 1; mask < power; mask *= 2) {
      const int other = virtual_rank ^ mask;
      exchange(other < pairs ? other * 2 + 1 : other + pairs);
    }
    if (paired) send(rank_ - 1, scatters ? whole / size_ : whole);
  }

  // In a long MPI_Reduce the even rank of each pair takes part. Those that do are numbered from 0 by a virtual rank.
  [[nodiscard]] int pairs() const { return size_ - power_of_two_within(size_); }
  [[nodiscard]] bool is_idle(int rank) const { return rank < 2 * pairs() && rank % 2 == 1; }
  [[nodiscard]] int virtual_rank_of(int rank) const { return rank < 2 * pairs() ? rank / 2 : rank - pairs(); }
  [[nodiscard]] int real_rank_of(int virtual_rank) const {
    return virtual_rank < pairs() ? virtual_rank * 2 : virtual_rank + pairs();
  }

  /// A long vector takes Rabenseifner's algorithm: a reduce-scatter, and then a gather of the pieces.
  void reduce() {
    const int power = power_of_two_within(size_);
    if (bytes_ <= kShortReduce || event_.send.count < power) return binomial_to_root(bytes_);
    if (is_idle(rank_)) {
      send(rank_ - 1, bytes_);
    } else {
      if (rank_ < 2 * pairs()) receive(rank_ + 1);
      for (int mask = 1; mask < power; mask *= 2) exchange(real_rank_of(virtual_rank_of(rank_) ^ mask));
    }
    if (!is_idle(rank_) || rank_ == root_) gather_pieces(power);
  }

  /// A root that had no part in the reduce-scatter takes over the piece and the virtual rank of rank 0.
  void gather_pieces(int power) {
    const bool root_was_idle = is_idle(root_);
    if (root_was_idle && rank_ == 0) return send(root_, bytes_ / power);
    if (root_was_idle && rank_ == root_) receive(0);
    const int virtual_root = root_was_idle ? 0 : virtual_rank_of(root_);
    const int virtual_rank = rank_ == root_ ? virtual_root : virtual_rank_of(rank_);
    for (int mask = power / 2; mask > 0; mask /= 2) {
      const int other = (virtual_rank ^ mask) == virtual_root ? root_ : real_rank_of(virtual_rank ^ mask);
      if (((virtual_rank ^ virtual_root) & mask) != 0) return send(other, bytes_ / mask / 2);
      receive(other);
    }
  }

  void point_to_point(Form form) {
    const auto count = [&](const Transfer& side, int peer) {
      return static_cast<std::uint32_t>(peer) < side.blocks ? event_.counts(side)[static_cast<std::size_t>(peer)] : 0;
    };
    if (form != Form::Alltoall && rank_ != root_) {
      if (bytes_ > 0) form == Form::Gather ? send(root_, bytes_) : receive(root_);
      return;
    }
    for (int peer = 0; peer < size_; ++peer) {
      const std::int64_t out = count(event_.send, peer);
      if (peer == rank_ || (out <= 0 && count(event_.receive, peer) <= 0)) continue;
      if (form == Form::Alltoall) exchange(peer);
      if (form == Form::Gather) receive(peer);
      if (form == Form::Scatter) send(peer, out * event_.send.element_size);
    }
  }

  const Event& event_;
  int rank_;
  int size_;
  int root_;
  int distance_; ///< How many ranks the caller comes after the root.
  std::int64_t bytes_;
  std::vector<CollectiveStep>& steps_;
};

} // namespace

std::int64_t block_bytes(const Event& event, bool is_root) {
  if (event.call->form == Form::Scatter) return is_root ? event.send.bytes() : event.receive.bytes();
  if (event.call->form == Form::Gather) return is_root ? event.receive.bytes() : event.send.bytes();
  return std::max(event.send.bytes(), event.receive.bytes());
}

int subtree_size(int distance, int size) { return std::min(span_of(distance, size), size - distance); }

void collective_steps(const Event& event, RankAndSize caller, std::vector<CollectiveStep>& steps) {
  steps.clear();
  if (caller.size > 1 && caller.rank < caller.size) StepListBuilder(event, caller, steps).append_all();
}

} // namespace headroom
