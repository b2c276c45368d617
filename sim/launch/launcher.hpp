// Runs one program, once or several times, each time in a child process: on SMPI, or else on its own MPI library.
#pragma once

#include "real_runs.hpp"
#include "repeatable_input.hpp"
#include "sim/platform/cluster.hpp"
#include "sim/smpi/job.hpp"

#include <map>

namespace headroom::launch {

inline constexpr std::int64_t kSmallestStack = 256 << 10;
inline constexpr std::int64_t kLargestStack = std::int64_t{3} << 30;

struct LaunchSettings {
  std::optional<process::Seconds> timeout{};
  std::filesystem::path trace{}; ///< Where to record the first run.
  std::optional<Rank> late{};
  std::optional<std::int64_t> stack_bytes{};
  Words launcher{}; ///< For a program that has to be recorded.
  bool may_record = true;
  bool verbose = false;
  bool repeats = false; ///< There may be more than one run.
  bool progress = true;
  std::vector<RunObserver*> observers{}; ///< Of the first run.
};

/// Whether the program meets one profile's decisions, as under `run`, or any number of profiles only observe it.
enum class LaunchMode : std::uint8_t { Enact, Observe };

/// In the program's arguments, these stand for each run's step count and rank count.
inline constexpr std::string_view kStepsPlaceholder = "{steps}";
inline constexpr std::string_view kRanksPlaceholder = "{ranks}";

/// One of the runs of a forecast over steps.
struct ShortRun {
  std::int64_t steps = 0;
  std::filesystem::path trace{};
};

struct RunOrder {
  platform::JobLayout layout;
  std::vector<Profile> profiles;
  LaunchMode mode = LaunchMode::Observe;
  std::optional<ShortRun> short_run{};
};

class Launcher {
 public:
  /// `command` is the program and its arguments. Throws UserError if it cannot be run.
  Launcher(Words command, LaunchSettings settings);

  /// Only the first run shows the program's output. Throws UserError.
  Report launch(const RunOrder& order);
  /// Makes these runs side by side, if they cannot disturb each other. `launch` then has their reports at once.
  void launch_ahead(const std::vector<RunOrder>& orders);
  /// Of the run whose report `launch` gave last.
  /// What a replay of the last run's trace needs in order to judge it on the same nodes.
  [[nodiscard]] replay::MachineOverrides nodes_of_trace() const {
    return real_runs_ ? real_runs_->nodes() : replay::MachineOverrides{};
  }
  [[nodiscard]] process::Seconds last_duration() const { return last_duration_; }

  /// The program runs on its own library. That may show only in the first run.
  [[nodiscard]] bool is_recording() const { return real_runs_.has_value(); }
  /// The user wants no more runs.
  [[nodiscard]] bool interrupted() const { return supervisor_.interrupted(); }
  [[nodiscard]] const std::filesystem::path& scratch() const { return supervisor_.scratch(); }

 private:
  void record_instead(const std::string& why);
  smpi::Job job_for(const RunOrder& order);
  [[nodiscard]] std::size_t runs_that_fit(int ranks) const;
  /// Empty if the program has to be recorded after all.
  std::optional<Report> report_of(const process::ChildResult& end, const smpi::Job& job);
  process::ChildResult run_child(smpi::Job job, process::OutputMode output_mode);

  Words command_;
  LaunchSettings settings_;
  process::Supervisor supervisor_;
  smpi::Job job_;
  std::optional<RepeatableInput> input_;
  std::optional<RealRuns> real_runs_;
  std::map<std::string, process::ChildResult> made_ahead_;
  process::Seconds last_duration_{};
  int first_ranks_ = 0;
  int runs_ = 0;
};

} // namespace headroom::launch
