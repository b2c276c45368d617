// The state of a live run that all ranks share: the judges, who can go on, and how it ends.
#pragma once

#include "late_rank.hpp"
#include "memory.hpp"
#include "network.hpp"
#include "scheduler.hpp"
#include "shared_segments.hpp"
#include "sim/core/judging/judge.hpp"
#include "sim/smpi/job.hpp"
#include "sim/smpi/mpi/point_to_point/transport.hpp"
#include "traces/symbols.hpp"

#include <unistd.h>

#include <csignal>

namespace headroom::smpi {

class BatchedSurvey;
class BinaryInterface;
class Process;
class Recording;

class Run {
 public:
  Run(const Job& job, Machine machine, std::unique_ptr<Scheduler> scheduler, std::unique_ptr<Network> network);
  ~Run();

  /// Null before the ranks start, and in a process that simulates nothing.
  static Run* started;

  /// Gives an event to the judges. It never lets another rank run; `settle` does.
  void raise(const Event& event);
  /// Moves the data of new matches, and wakes the ranks whose calls may be able to return now.
  void settle();
  void wake(Rank rank);
  void release_late_rank();

  /// A rank starts or stops being able to go on by itself.
  void count_running(int change) { running_ += change; }
  [[nodiscard]] int running() const { return running_; }
  /// If no rank can go on: sets some free, or ends the run.
  void check_standstill();
  /// A poll has found nothing. Ranks that only ever poll stand still too.
  void note_fruitless_poll();

  /// The program has failed. The other ranks get a few more calls, so that their own messages appear.
  void note_failure(Ending ending);
  [[noreturn]] void end(Ending ending);
  [[nodiscard]] bool is_ending() const { return ending_; }
  [[noreturn]] void refuse(const std::string& cause) const;
  [[noreturn]] void refuse_to_load(const std::string& cause) const;
  /// Ends the run if a signal has asked for that.
  void check_interrupt();

  /// What MPI_TAG_UB is for the program: in a survey, the lowest bound of all.
  [[nodiscard]] std::int64_t tag_bound();
  /// Whether an error of a call without an object goes to the handler of MPI_COMM_SELF, as MPI 4 has it.
  [[nodiscard]] bool raises_errors_on_self();
  /// From any thread.
  [[nodiscard]] Site resolve(SiteId site);
  /// The bytes of shared windows that a node can touch before some judge objects.
  [[nodiscard]] std::optional<std::int64_t> touch_allowance(int node);

  const Job& job;
  const Machine machine;
  const BinaryInterface& interface;
  const std::unique_ptr<Scheduler> scheduler;
  const std::unique_ptr<Network> network;
  capture::CallStacks stacks;
  Memory memory;
  SharedSegments segments;
  Transport transport;
  LateRank late{job.late};
  std::vector<std::unique_ptr<Process>> processes;
  const pid_t process_id = getpid();
  bool initialized = false;
  int in_finalize_callbacks = 0; ///< Ranks that have entered MPI_Finalize, and may still receive.
  volatile std::sig_atomic_t interrupt = 0;

 private:
  const Profile no_limits_; ///< With these two, a survey's own judge sees what the whole run needs.
  const Machine no_caps_;
  std::recursive_mutex resolving_;
  Symbols symbols_;
  std::map<SiteId, Site> sites_;

 public:
  /// Decides when a rank may go on: under the enacted profile, or under none.
  Judge judge;

 private:
  template <class Work> auto guarded(Work work) const;
  void report_progress();
  bool look_past_deadlock(bool polling);
  void wake_all();

  std::unique_ptr<BatchedSurvey> survey_;
  std::unique_ptr<Recording> recording_;
  std::optional<Ending> failure_;
  std::optional<std::int64_t> tag_bound_;
  std::int64_t events_ = 0;
  std::int64_t events_after_failure_ = 0;
  std::int64_t fruitless_polls_ = 0;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
  int running_;
  bool ending_ = false;
  std::optional<std::array<int, 2>> muted_; ///< The real standard output and error.
};

inline Run& run() { return *Run::started; }

} // namespace headroom::smpi
