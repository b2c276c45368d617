// Runs one program on SMPI, once or several times, each time in a child process.
#pragma once

#include "cluster.hpp"
#include "repeatable_input.hpp"
#include "sim/smpi/job.hpp"

namespace headroom::cli {

class Launcher {
 public:
  struct Settings {
    std::optional<Supervisor::Seconds> timeout{};
    std::filesystem::path trace{}; ///< Where to record the first run.
    bool verbose = false;
    bool repeats = false; ///< There may be more than one run.
    bool progress = true;
    std::vector<RunObserver*> observers{}; ///< Of the first run.
  };
  enum class Mode : std::uint8_t { Enact, Observe };

  /// `command` is the program and its arguments. Throws UserError if it cannot be run.
  Launcher(Words command, const Settings& settings);

  /// Only the first run shows the program's output. Throws UserError.
  Report launch(const Layout& layout, const std::vector<Profile>& profiles, Mode mode);

  /// The user wants no more runs.
  [[nodiscard]] bool interrupted() const { return supervisor_.interrupted(); }

 private:
  ChildEnd simulate(smpi::Job job, Streams streams);

  Words command_;
  bool verbose_;
  bool progress_;
  Supervisor supervisor_;
  smpi::Job job_;
  std::optional<RepeatableInput> input_;
  int runs_ = 0;
};

} // namespace headroom::cli
