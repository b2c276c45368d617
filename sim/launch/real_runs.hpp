// Runs a program that cannot be simulated on its own MPI library, records it, and judges the recording.
#pragma once

#include "real_mpi.hpp"
#include "sim/platform/cluster.hpp"
#include "sim/replay/launches.hpp"
#include "sim/replay/replay.hpp"

namespace headroom::launch {

class RealRuns {
 public:
  struct Order {
    Words command;
    const platform::JobLayout& layout;
    const std::vector<Profile>& profiles;
    std::filesystem::path trace; ///< Where to keep the recording, if anywhere.
    std::vector<RunObserver*> observers;
    process::OutputMode output;
  };

  /// `why` says why the command cannot be simulated. Throws UserError if `launcher` is empty and none is found.
  RealRuns(const Words& command, Words launcher, std::string why, process::Supervisor& supervisor);

  /// Throws UserError and trace::Error.
  Report run(const Order& order);
  /// The nodes that the last recording was judged on. Its trace has those of this machine.
  [[nodiscard]] const replay::MachineOverrides& nodes() const { return nodes_; }

 private:
  [[nodiscard]] Words launch_words(int ranks) const;
  int record(const Order& order, const std::filesystem::path& logs);
  void check_ranks(const trace::Contents& first, int ranks) const;

  process::Supervisor& supervisor_;
  RealMpi mpi_;
  Words launcher_;
  std::string why_;
  bool is_launcher_found_ = false; ///< The user has not named it.
  int runs_ = 0;
  replay::MachineOverrides nodes_;
};

} // namespace headroom::launch
