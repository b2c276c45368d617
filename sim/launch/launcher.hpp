// Runs one program on SMPI, once or several times, each time in a child process.
#pragma once

#include "repeatable_input.hpp"
#include "sim/platform/cluster.hpp"
#include "sim/smpi/job.hpp"

namespace headroom::launch {

struct LaunchSettings {
  std::optional<process::Seconds> timeout{};
  std::filesystem::path trace{}; ///< Where to record the first run.
  std::optional<Rank> late{};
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

class SimulationLauncher {
 public:
  /// `command` is the program and its arguments. Throws UserError if it cannot be run.
  SimulationLauncher(Words command, const LaunchSettings& settings);

  /// Only the first run shows the program's output. Throws UserError.
  Report launch(const platform::JobLayout& layout, const std::vector<Profile>& profiles, LaunchMode mode,
                const std::optional<ShortRun>& short_run = {});

  /// The user wants no more runs.
  [[nodiscard]] bool interrupted() const { return supervisor_.interrupted(); }
  [[nodiscard]] const std::filesystem::path& scratch() const { return supervisor_.scratch(); }

 private:
  process::ChildResult simulate(smpi::Job job, process::OutputMode output_mode);

  Words command_;
  bool verbose_;
  bool progress_;
  process::Supervisor supervisor_;
  smpi::Job job_;
  std::optional<RepeatableInput> input_;
  int runs_ = 0;
};

} // namespace headroom::launch
