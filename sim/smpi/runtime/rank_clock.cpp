#include "rank_clock.hpp"

#include "comparisons.hpp"
#include "process.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace headroom::smpi {
namespace {

// Following a reading takes a trap for each instruction, so it is done for a few ranks and ever more rarely.
constexpr Rank kFollowedRanks = 4;
constexpr std::uint64_t kFollowedInARow = 32;
constexpr std::size_t kFirstReadingsKept = 64;
constexpr std::size_t kLastReadingsKept = 16;

} // namespace

double RankClock::read(Process& process) {
  const InLayer in_layer(process);
  pause();
  double passed = std::exchange(real_time_, {}).count();
  // A loop that only waits for the clock must move it itself.
  step_ = run().scheduler->now() == last_ ? std::clamp(step_ * 1.01, 1e-8, 1e-3) : 0;
  if ((passed = std::max(passed, step_)) > 0) {
    process.sleep_for(passed);
    run().check_interrupt();
  }
  last_ = run().scheduler->now();
  if (process.rank >= kFollowedRanks || counts_real_time_) return last_;

  if (earlier_.size() == kFirstReadingsKept + kLastReadingsKept) earlier_.erase(earlier_.begin() + kFirstReadingsKept);
  earlier_.push_back(last_);
  const auto number = static_cast<std::uint64_t>(++readings_);
  is_followed_ = number - std::bit_floor(number) < kFollowedInARow;
  if (is_followed_) watch_comparisons(process);
  return last_;
}

void RankClock::count_real_time() {
  const auto now = std::chrono::steady_clock::now();
  if (running_since_.time_since_epoch().count() != 0) real_time_ += now - running_since_;
  running_since_ = now;
}

bool RankClock::is_time(double value) const {
  const auto is_near = [&](double seconds) {
    const auto units = {1.0, 1e3, 1e6, 1 / 60.0, 1 / 3600.0};
    return seconds > 0 &&
           std::ranges::any_of(units, [&](double unit) { return std::abs(value - seconds * unit) <= 1e-13 * value; });
  };
  return is_near(last_) || is_near(agreed_) ||
         std::ranges::any_of(earlier_, [&](double start) { return is_near(last_ - start); });
}

void RankClock::follow_through(const capture::Arguments& given) {
  is_followed_ = false;
  const void* sent = given.send.buffer == MPI_IN_PLACE ? given.receive.buffer : given.send.buffer;
  const bool is_one_time =
      given.count == 1 && sent != nullptr && (given.datatype == MPI_DOUBLE || given.datatype == MPI_DOUBLE_PRECISION);
  if (is_one_time && given.request == nullptr && is_time(*static_cast<const double*>(sent)) &&
      (!given.send.peer || !given.op))
    agreed_time_ = given.receive.buffer != nullptr ? given.receive.buffer : sent;
}

void RankClock::watch_agreed_time() {
  std::memcpy(&agreed_, std::exchange(agreed_time_, nullptr), sizeof agreed_);
  watch_comparisons(me());
}

void RankClock::note_comparison(const void* code, double left, double right) {
  if (!is_time(left) && !is_time(right)) return;
  const auto [seen, is_new] = comparisons_.try_emplace(code, calls_);
  if (is_new || seen->second < 0) return;
  counts_real_time_ = counts_real_time_ || seen->second != calls_;
  seen->second = -1;
}

} // namespace headroom::smpi
