// Groups of options that several commands share. Each adds options that store into the group itself.
#pragma once

#include "sim/cli/parsing/command.hpp"
#include "sim/core/support/words.hpp"
#include "sim/platform/machine_spec.hpp"
#include "sim/profiles/catalogue.hpp"
#include "sim/report/formats.hpp"
#include "sim/report/suppressions/suppressions.hpp"

#include <cstdint>
#include <optional>

namespace headroom::cli {

Words profile_names();
Words machine_names();

/// --profile, for a command that takes any number of them.
Option profiles_option(Words& profiles);

/// --machine, --set, --env and --plugin.
struct ModelOptions {
  profiles::Overrides overrides{};
  Paths plugins{};

  void add_to(OptionList& options);
  void add_plugin_to(OptionList& options);
  [[nodiscard]] profiles::Catalogue catalogue() const;
};

/// The profiles and the machine that the options choose.
struct Selection {
  std::vector<Profile> profiles;
  platform::MachineSpec machine; ///< With the values of --machine where the options have none.
  std::optional<std::string> machine_name{};
  bool has_all_profiles = false;
  std::map<std::string, Words> machines_by_profile{};

  Selection(const Words& words, const ModelOptions& models, platform::MachineSpec typed);
  /// Names the machines, and adds the profiles' notes.
  void describe_in(Report& report) const;
};

/// --platform and --hostfile.
void add_cluster_options(OptionList& options, platform::MachineSpec& machine);
/// --ranks-per-node, --nics-per-node, --node-memory and --shm-size.
void add_node_options(OptionList& options, platform::MachineSpec& machine);

/// The files that these options read.
Paths files_named(const Words& profiles, const ModelOptions& models, const platform::MachineSpec& machine);

/// The commands in these notes repeat the options. They run the program again if it `can_run_live`.
void add_next_commands(Report& report, bool can_run_live, const Words& profiles, const ModelOptions& models,
                       const platform::MachineSpec& machine);

/// The report files, --all, --fail-on and --suppressions.
class ReportOptions {
 public:
  void add_to(OptionList& options);
  /// `format` must outlive this.
  void add_file(const Format& format, const std::string& path);
  /// Refuses, before any work, report files that could not be written, or would replace a file `in_use`.
  void check(Paths in_use) const;
  /// Writes the report files, prints the report on standard error and gives the exit code. `annotate` is given the
  /// report once the suppressions have been applied.
  [[nodiscard]] int deliver(Report report, const std::function<void(Report&)>& annotate) const;

 private:
  std::vector<ReportFile> files_;
  bool shows_all_ = false;
  FailOn fail_on_;
  std::vector<Suppression> suppressions_;
  Paths suppression_files_;
};

} // namespace headroom::cli
