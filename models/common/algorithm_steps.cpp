#include "models/common/algorithm_steps.hpp"

#include "models/common/collective_steps.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace headroom {
namespace {

int highest_bit_of(int number) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(number))); }

bool names_a_root(Form form) {
  return form == Form::Broadcast || form == Form::Scatter || form == Form::Gather || form == Form::Reduce;
}

/// A member's neighbors in a tree, by their distance from the top.
struct TreeLinks {
  int parent = -1;
  std::vector<int> children{}; ///< Ascending.

  /// Adds up to `count` children, `stride` apart.
  void add(std::int64_t first, std::int64_t stride, int count, int size) {
    for (std::int64_t child = first; child < size && count-- > 0; child += stride)
      children.push_back(static_cast<int>(child));
  }
};

TreeLinks nomial_links(int place, int size, int radix) {
  TreeLinks links;
  std::int64_t digit = 1;
  for (; digit < size && place % (digit * radix) == 0; digit *= radix) links.add(place + digit, digit, radix - 1, size);
  if (place != 0) links.parent = static_cast<int>(place - place % (digit * radix));
  return links;
}

TreeLinks tree_links(const NamedAlgorithm& named, int place, int size) {
  if (named.shape == AlgorithmShape::Nomial) return nomial_links(place, size, named.radix);
  TreeLinks links;
  if (named.shape == AlgorithmShape::AscendingBinomial) {
    links.parent = place - highest_bit_of(place);
    for (int bit = std::max(1, 2 * highest_bit_of(place)); bit < size; bit *= 2) links.add(place + bit, 1, 1, size);
  } else if (named.shape == AlgorithmShape::StridedBinary) {
    const int width = highest_bit_of(place + 1);
    links.parent = place - (place + 1 - width < width / 2 ? width / 2 : width);
    links.add(place + width, width, 2, size);
  } else {
    const int radix = named.shape == AlgorithmShape::Linear ? size : named.radix;
    links.parent = (place - 1) / radix;
    links.add(std::int64_t{place} * radix + 1, 1, radix, size);
  }
  if (place == 0) links.parent = -1;
  return links;
}

/// Appends one member's steps.
class AlgorithmWriter {
 public:
  AlgorithmWriter(const NamedAlgorithm& named, const Event& event, RankAndSize caller, Algorithm& algorithm)
      : named_(named), event_(event), form_(event.call->form), rank_(caller.rank), size_(caller.size),
        root_(names_a_root(form_) ? event.send.peer : 0), top_(named.relayed ? 0 : root_),
        bytes_(algorithm_bytes(event, rank_)), algorithm_(algorithm) {}

  [[nodiscard]] bool has_what_it_needs() const {
    if (root_ < 0 || root_ >= size_) return false;
    if (!event_.call->has(Call::Trait::CountPerPeer)) return true;
    const auto is_whole = [&](const Transfer& side) {
      return event_.has_all_blocks() && side.blocks == static_cast<std::uint32_t>(size_);
    };
    // An all-to-all in place has no counts to send, and libraries give it an algorithm of its own.
    if (form_ == Form::Alltoall) return is_whole(event_.send) && is_whole(event_.receive);
    return rank_ != root_ || is_whole(form_ == Form::Scatter ? event_.send : event_.receive);
  }

  void write() {
    if (named_.shape == AlgorithmShape::RecursiveDoubling) return recursive_doubling();
    if (named_.shape == AlgorithmShape::RecursiveHalving) return recursive_halving();
    if (form_ == Form::Alltoall) return all_to_all();
    find_neighbors();
    return flows_down() ? pass_down() : pass_up();
  }

 private:
  using Type = AlgorithmStep::Type;

  [[nodiscard]] bool flows_down() const {
    return form_ == Form::Broadcast || form_ == Form::Scatter || form_ == Form::Scan;
  }
  [[nodiscard]] int swap_with_top(int rank) const { return rank == 0 ? top_ : rank == top_ ? 0 : rank; }
  [[nodiscard]] int place_of(int rank) const {
    return named_.swapped ? swap_with_top(rank) : (rank - top_ + size_) % size_;
  }
  [[nodiscard]] int member_at(int place) const {
    return named_.swapped ? swap_with_top(place) : (place + top_) % size_;
  }
  [[nodiscard]] std::int64_t block_of(const Transfer& side, int peer) const {
    return event_.counts(side)[static_cast<std::size_t>(peer)] * side.element_size;
  }

  /// The data between `lower` and its parent.
  [[nodiscard]] std::int64_t bytes_above(int lower) const {
    if (form_ != Form::Scatter && form_ != Form::Gather) return bytes_;
    if (event_.call->has(Call::Trait::CountPerPeer) && lower != rank_)
      return block_of(form_ == Form::Scatter ? event_.send : event_.receive, lower);
    return named_.shape == AlgorithmShape::Linear ? bytes_ : bytes_ * subtree_size(place_of(lower), size_);
  }

  void add(Type type, int peer, std::int64_t bytes, bool with_next = false) {
    algorithm_.steps.push_back({type, peer, bytes, with_next});
  }
  void add_data(Type type, int peer, std::int64_t bytes, bool with_next = false) {
    if (bytes > 0 || !named_.sparse) add(type, peer, bytes, with_next);
  }
  void finish_group() {
    if (!algorithm_.steps.empty()) algorithm_.steps.back().with_next = false;
  }
  void swap_data(int peer, std::int64_t bytes) {
    add(Type::Receive, peer, bytes, true);
    add(Type::Send, peer, bytes);
  }
  [[nodiscard]] Type empty_send() const { return named_.shared ? Type::SharedCopy : Type::Send; }
  [[nodiscard]] Type data_send() const { return named_.synchronous ? Type::SynchronousSend : empty_send(); }

  void find_neighbors() {
    links_ = tree_links(named_, place_of(rank_), size_);
    if (links_.parent >= 0) links_.parent = member_at(links_.parent);
    for (int& child : links_.children) child = member_at(child);
    if (named_.shape == AlgorithmShape::Linear) std::ranges::sort(links_.children);
    // The largest subtree gets its data first, and delivers it last.
    const bool largest_first = named_.shape == AlgorithmShape::Nomial && flows_down();
    if (largest_first != named_.reversed) std::ranges::reverse(links_.children);
  }

  void relay(int from, int to) {
    if (from == to) return;
    if (rank_ == from) add(Type::Send, to, bytes_);
    if (rank_ == to) add(Type::Receive, from, bytes_);
  }

  void pass_down() {
    relay(root_, top_);
    if (links_.parent >= 0) add_data(Type::Receive, links_.parent, bytes_above(rank_));
    for (const int child : links_.children) add_data(data_send(), child, bytes_above(child), !named_.serial);
    finish_group();
    if (rank_ == top_ || named_.together) algorithm_.most_open_calls = named_.ahead;
    if (!named_.confirmed) return;
    for (const int child : links_.children) add(Type::Receive, child, 0);
    if (links_.parent >= 0) add(empty_send(), links_.parent, 0);
  }

  void pass_up() {
    if (named_.confirmed && links_.parent >= 0) add(Type::Receive, links_.parent, 0);
    if (named_.confirmed && !named_.serial)
      for (const int child : links_.children) add(empty_send(), child, 0);
    for (const int child : links_.children) {
      if (named_.confirmed && named_.serial) add(empty_send(), child, 0);
      add_data(Type::Receive, child, bytes_above(child), !named_.serial);
    }
    finish_group();
    if (links_.parent >= 0) add_data(data_send(), links_.parent, bytes_above(rank_));
    relay(top_, root_);
    algorithm_.most_open_calls = named_.ahead;
  }

  void all_to_all() {
    for (int round = 1; round < size_; ++round) {
      const int from = (rank_ - round + size_) % size_;
      const int to = (rank_ + round) % size_;
      add_data(Type::Receive, from, block_of(event_.receive, from), true);
      add_data(data_send(), to, block_of(event_.send, to), true);
      if (named_.shape == AlgorithmShape::Pairwise) finish_group();
    }
    finish_group();
  }

  void recursive_doubling() {
    for (int bit = 1; bit < size_; bit *= 2)
      if ((rank_ ^ bit) < size_) swap_data(rank_ ^ bit, bytes_);
  }

  /// The gather that follows is left out but for the root's message: by then every member has entered.
  void recursive_halving() {
    const int power = highest_bit_of(size_);
    const int pairs = size_ - power;
    const bool paired = rank_ < 2 * pairs;
    const bool idle = paired && rank_ % 2 == 1;
    if (paired && named_.confirmed) swap_data(rank_ ^ 1, bytes_ / 2);
    if (paired) add(idle ? Type::Send : Type::Receive, rank_ ^ 1, named_.confirmed ? bytes_ / 2 : bytes_);
    const int place = paired ? rank_ / 2 : rank_ - pairs;
    for (int bit = 1; bit < power && !idle; bit *= 2) {
      const int other = place ^ bit;
      swap_data(other < pairs ? 2 * other : other + pairs, bytes_ / bit / 2);
    }
    if (root_ < 2 * pairs && root_ % 2 == 1) relay(0, root_);
  }

  const NamedAlgorithm& named_;
  const Event& event_;
  Form form_;
  int rank_;
  int size_;
  int root_;
  int top_;
  std::int64_t bytes_;
  Algorithm& algorithm_;
  TreeLinks links_; ///< As ranks of the communicator.
};

} // namespace

std::int64_t algorithm_bytes(const Event& event, int member) {
  const Form form = event.call->form;
  if (form == Form::Allgather || form == Form::ReduceScatter) return event.receive.bytes();
  return block_bytes(event, member == event.send.peer);
}

void describe_algorithm(const NamedAlgorithm& named, const Event& event, RankAndSize caller, Algorithm& algorithm) {
  const bool is_recursive =
      named.shape == AlgorithmShape::RecursiveDoubling || named.shape == AlgorithmShape::RecursiveHalving;
  if (named.shape == AlgorithmShape::All || (is_recursive && highest_bit_of(caller.size) == caller.size)) {
    algorithm.waits = Algorithm::Waits::ForAll;
  } else if (named.shape == AlgorithmShape::Nothing) {
    algorithm.waits = Algorithm::Waits::ForSteps;
  } else if (AlgorithmWriter writer(named, event, caller, algorithm); writer.has_what_it_needs()) {
    algorithm.waits = Algorithm::Waits::ForSteps;
    writer.write();
  }
}

} // namespace headroom
