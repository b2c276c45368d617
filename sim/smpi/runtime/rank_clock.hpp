// MPI_Wtime. It gives simulated time, in which computation takes none, so that a run is repeatable. Once a program is
// seen to bound a loop of MPI calls by it, the ranks' real time counts too.
#pragma once

#include "traces/capture/arguments.hpp"

#include <chrono>
#include <map>
#include <vector>

namespace headroom::smpi {

class Process;

class RankClock {
 public:
  /// Whether real time counts, so that the run is not repeatable.
  static bool counts_real_time() { return counts_real_time_; }

  double read(Process& process);

  /// Around the times in which other ranks run.
  void pause() {
    if (counts_real_time_) count_real_time();
  }
  void resume() {
    if (counts_real_time_) running_since_ = std::chrono::steady_clock::now();
  }

  void note_call() { ++calls_; }
  [[nodiscard]] std::int64_t calls() const { return calls_; }
  /// Ranks may agree on the elapsed time before they compare it.
  void note_collective(const capture::Arguments& given) {
    if (is_followed_) follow_through(given);
  }
  void after_call() {
    if (agreed_time_ != nullptr) watch_agreed_time();
  }

  /// The program is about to compare these two numbers, in the instruction at `code`.
  void note_comparison(const void* code, double left, double right);

 private:
  void count_real_time();
  void follow_through(const capture::Arguments& given);
  void watch_agreed_time();
  [[nodiscard]] bool is_time(double value) const;

  static inline bool counts_real_time_ = false;

  double last_ = -1; ///< What it last gave,
  double step_ = 0;  ///< and what it lets pass if nothing else has moved the clock since.
  std::int64_t readings_ = 0;
  std::int64_t calls_ = 0; ///< Polls are not counted.
  std::chrono::steady_clock::time_point running_since_{};
  std::chrono::duration<double> real_time_{};
  bool is_followed_ = false; ///< What the program does with the last reading.
  std::vector<double> earlier_;
  const void* agreed_time_ = nullptr;
  double agreed_ = -1;
  /// By instruction: the calls made when it last compared the time. Negative if it is in a mere delay.
  std::map<const void*, std::int64_t> comparisons_;
};

} // namespace headroom::smpi
