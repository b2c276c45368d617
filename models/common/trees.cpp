#include "models/common/trees.hpp"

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

int power_below(int size) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(size))); }

/// How far a rank's binomial subtree reaches.
int span_of(int distance, int size) {
  return distance == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))) : distance & -distance;
}

class Walk {
 public:
  Walk(const Event& event, Seat seat, std::vector<Step>& steps)
      : event_(event), me_(seat.index), size_(seat.size), root_(std::clamp(event.send.peer, 0, seat.size - 1)),
        distance_((me_ - root_ + size_) % size_), bytes_(block_bytes(event, me_ == root_)), steps_(steps) {}

  void run() {
    const Form form = event_.call->form;
    if (form == Form::Barrier || form == Form::Fence) return disseminate();
    if (has_varying_counts(*event_.call) && form != Form::Allgather) return point_to_point(form);
    if (bytes_ <= 0 && event_.receive.blocks == 0) return;
    switch (form) {
      case Form::Broadcast: return broadcast();
      case Form::Scatter: return down([&](int child) { return subtree_size(child, size_) * bytes_; });
      case Form::Gather: return up(subtree_size(distance_, size_) * bytes_);
      case Form::Reduce: return reduce();
      case Form::Allreduce:
      case Form::ReduceScatter: return allreduce();
      case Form::Allgather: return allgather(event_.receive.bytes() * (event_.receive.blocks == 0 ? size_ : 1));
      case Form::Alltoall: return bytes_ <= kShortAlltoall && size_ >= kFewRanks ? disseminate() : with_everyone();
      case Form::Scan: return double_up();
      default: return;
    }
  }

 private:
  void send(int peer, std::int64_t bytes) { steps_.push_back({Step::Type::Send, peer, bytes}); }
  void receive(int peer) { steps_.push_back({Step::Type::Receive, peer}); }
  void exchange(int peer) { steps_.push_back({Step::Type::Exchange, peer}); }
  [[nodiscard]] int at(int distance) const { return (distance + root_) % size_; }

  template <class BytesFor> void down(BytesFor bytes_for) {
    const int span = span_of(distance_, size_);
    if (distance_ != 0) receive(at(distance_ - span));
    for (int step = span / 2; step > 0; step /= 2)
      if (const int child = distance_ + step; child < size_ && bytes_for(child) > 0) send(at(child), bytes_for(child));
  }

  void up(std::int64_t bytes) {
    const int span = span_of(distance_, size_);
    for (int step = 1; step < span && distance_ + step < size_; step *= 2) receive(at(distance_ + step));
    if (distance_ != 0) send(at(distance_ - span), bytes);
  }

  void around(int step) {
    exchange((me_ + step) % size_);
    exchange((me_ - step + size_) % size_);
  }

  void disseminate() {
    for (int step = 1; step < size_; step *= 2) around(step);
  }

  void double_up() {
    for (int mask = 1; mask < size_; mask *= 2)
      if ((me_ ^ mask) < size_) exchange(me_ ^ mask);
  }

  void with_everyone() {
    for (int step = 1; step < size_; ++step) exchange((me_ + step) % size_);
  }

  void broadcast() {
    if (bytes_ < kShortBroadcast || size_ < kFewRanks) return down([&](int /*child*/) { return bytes_; });
    const std::int64_t piece = (bytes_ + size_ - 1) / size_;
    down([&](int child) { return std::min(subtree_size(child, size_) * piece, bytes_ - child * piece); });
    if (bytes_ >= kLongMessage || power_below(size_) != size_) return around(1);
    for (int mask = 1; mask < size_; mask *= 2) exchange(at(distance_ ^ mask));
  }

  void allgather(std::int64_t total) {
    if (total < kLongMessage && power_below(size_) == size_) return double_up();
    return total < kShortAllgather ? disseminate() : around(1);
  }

  /// The first ranks pair up, so that a power of two go on; the odd one of each pair does.
  void allreduce() {
    const int power = power_below(size_);
    const int pairs = size_ - power;
    const bool paired = me_ < 2 * pairs;
    const bool scatters = event_.call->form == Form::ReduceScatter;
    const std::int64_t whole = scatters && event_.receive.blocks == 0 ? bytes_ * size_ : bytes_;
    if (paired && me_ % 2 == 0) {
      send(me_ + 1, whole);
      return receive(me_ + 1);
    }
    if (paired) receive(me_ - 1);
    const int seat = paired ? me_ / 2 : me_ - pairs;
    for (int mask = 1; mask < power; mask *= 2) {
      const int other = seat ^ mask;
      exchange(other < pairs ? other * 2 + 1 : other + pairs);
    }
    if (paired) send(me_ - 1, scatters ? whole / size_ : whole);
  }

  // In a long reduction it is the even rank of each pair that goes on, under a new number: its seat.
  [[nodiscard]] int pairs() const { return size_ - power_below(size_); }
  [[nodiscard]] bool sits_out(int rank) const { return rank < 2 * pairs() && rank % 2 == 1; }
  [[nodiscard]] int seat_of(int rank) const { return rank < 2 * pairs() ? rank / 2 : rank - pairs(); }
  [[nodiscard]] int rank_of(int seat) const { return seat < pairs() ? seat * 2 : seat + pairs(); }

  /// The pieces of a long vector are reduced apart, and then gathered.
  void reduce() {
    const int power = power_below(size_);
    if (bytes_ <= kShortReduce || event_.send.count < power) return up(bytes_);
    if (sits_out(me_)) {
      send(me_ - 1, bytes_);
    } else {
      if (me_ < 2 * pairs()) receive(me_ + 1);
      for (int mask = 1; mask < power; mask *= 2) exchange(rank_of(seat_of(me_) ^ mask));
    }
    if (!sits_out(me_) || me_ == root_) gather_pieces(power);
  }

  /// A root that sat out takes over the piece and the seat of rank 0.
  void gather_pieces(int power) {
    const bool stands_in = sits_out(root_);
    if (stands_in && me_ == 0) return send(root_, bytes_ / power);
    if (stands_in && me_ == root_) receive(0);
    const int root_seat = stands_in ? 0 : seat_of(root_);
    const int seat = me_ == root_ ? root_seat : seat_of(me_);
    for (int mask = power / 2; mask > 0; mask /= 2) {
      const int other = (seat ^ mask) == root_seat ? root_ : rank_of(seat ^ mask);
      if (((seat ^ root_seat) & mask) != 0) return send(other, bytes_ / mask / 2);
      receive(other);
    }
  }

  void point_to_point(Form form) {
    const auto count = [&](const Transfer& side, int peer) {
      return static_cast<std::uint32_t>(peer) < side.blocks ? event_.counts(side)[static_cast<std::size_t>(peer)] : 0;
    };
    if (form != Form::Alltoall && me_ != root_) {
      if (bytes_ > 0) form == Form::Gather ? send(root_, bytes_) : receive(root_);
      return;
    }
    for (int peer = 0; peer < size_; ++peer) {
      const std::int64_t out = count(event_.send, peer);
      if (peer == me_ || (out <= 0 && count(event_.receive, peer) <= 0)) continue;
      if (form == Form::Alltoall) exchange(peer);
      if (form == Form::Gather) receive(peer);
      if (form == Form::Scatter) send(peer, out * event_.send.element_size);
    }
  }

  const Event& event_;
  int me_;
  int size_;
  int root_;
  int distance_;
  std::int64_t bytes_;
  std::vector<Step>& steps_;
};

} // namespace

Seat Seats::of(const Object& communicator) {
  const std::vector<Rank>& ranks = communicator.group->ranks;
  const auto size = static_cast<int>(ranks.size());
  int& index = indices_[communicator.id];
  if (index >= size || ranks[static_cast<std::size_t>(index)] != communicator.rank)
    index = static_cast<int>(std::ranges::find(ranks, communicator.rank) - ranks.begin());
  return {index, size};
}

bool has_varying_counts(const Call& call) {
  std::string_view name = call.name;
  if (name.ends_with("_c")) name.remove_suffix(2);
  if (name.ends_with("_init")) name.remove_suffix(5);
  return name.ends_with('v') || name.ends_with('w');
}

std::int64_t block_bytes(const Event& event, bool is_root) {
  if (event.call->form == Form::Scatter) return is_root ? event.send.bytes() : event.receive.bytes();
  if (event.call->form == Form::Gather) return is_root ? event.receive.bytes() : event.send.bytes();
  return std::max(event.send.bytes(), event.receive.bytes());
}

int subtree_size(int distance, int size) { return std::min(span_of(distance, size), size - distance); }

void steps_of(const Event& event, Seat seat, std::vector<Step>& steps) {
  steps.clear();
  if (seat.size > 1 && seat.index < seat.size) Walk(event, seat, steps).run();
}

} // namespace headroom
