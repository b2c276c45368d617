// Groups of options that several commands share. Each adds options that store into the group itself.
#pragma once

#include "command.hpp"
#include "sim/profiles/catalogue.hpp"
#include "sim/report/formats.hpp"
#include "sim/report/suppressions.hpp"

#include <cstdint>
#include <optional>

namespace headroom::cli {

using Paths = std::vector<std::filesystem::path>;

inline constexpr int kDefaultRanksPerNode = 64;
inline constexpr int kMostRanks = 65536;

/// A whole number from 1 to `most`. Throws UserError.
int parse_count(const std::string& text, int most);

Words profile_names();
Words cluster_names();
/// --profile, for a command that takes any number of them.
Option profiles_option(Words& profiles);

/// --set, --env and --plugin.
struct ModelOptions {
  profiles::Overrides overrides{};
  Paths plugins{};

  void add_to(Options& options);
  [[nodiscard]] profiles::Catalogue catalogue() const;
};

/// The simulated machine.
struct MachineOptions {
  std::string platform{}; ///< A shipped cluster or a file. Empty to generate one.
  std::filesystem::path hostfile{};
  std::optional<int> ranks_per_node{};
  std::optional<std::int64_t> node_memory{};
  std::optional<std::int64_t> shm_size{};

  /// --platform and --hostfile.
  void add_cluster_to(Options& options);
  /// --ranks-per-node, --node-memory and --shm-size.
  void add_node_to(Options& options);
};

/// The files that these options read.
Paths files_named(const Words& profiles, const ModelOptions& models, const MachineOptions& machine);

/// What becomes of a report.
class ReportOptions {
 public:
  void add_to(Options& options);
  /// `format` must outlive this.
  void add_file(const Format& format, const std::string& path);
  /// Refuses, before any work, report files that could not be written, or would replace a file `in_use`.
  void check(Paths in_use) const;
  /// Writes the report files, prints the report on standard error and gives the exit code.
  [[nodiscard]] int deliver(Report report) const;

 private:
  std::vector<ReportFile> files_;
  FailOn fail_on_;
  std::vector<Suppression> suppressions_;
  Paths suppression_files_;
};

} // namespace headroom::cli
