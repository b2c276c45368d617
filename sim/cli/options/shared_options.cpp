#include "shared_options.hpp"

#include "sim/core/support/counts.hpp"
#include "sim/core/support/installation.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/forecast/growth_notes.hpp"
#include "sim/forecast/late_commands.hpp"
#include "sim/platform/cluster.hpp"
#include "sim/report/terminal/terminal.hpp"

#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <unistd.h>

namespace headroom::cli {
namespace {

OptionValue named_file(OptionValue text) {
  if (text.empty()) throw UserError("the name is empty");
  return text;
}

Limit size_option(OptionValue text, const char* option) {
  return {.value = parse_size(text), .known = true, .evidence = option};
}

/// The options that gave these.
Words words_of(const ModelOptions& models, const platform::MachineSpec& machine) {
  Words words;
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  add("--machine", models.overrides.machine);
  for (const std::string& setting : models.overrides.settings) add("--set", setting);
  for (const std::string& knob : models.overrides.knobs) add("--env", knob);
  for (const std::filesystem::path& plugin : models.plugins) add("--plugin", plugin);
  add("--platform", machine.platform);
  add("--hostfile", machine.hostfile);
  if (machine.node.ranks) add("--ranks-per-node", std::to_string(*machine.node.ranks));
  if (machine.node.nics) add("--nics-per-node", std::to_string(*machine.node.nics));
  if (machine.node.memory) add("--node-memory", std::to_string(machine.node.memory->value.value_or(0)));
  if (machine.node.shared_memory) add("--shm-size", std::to_string(machine.node.shared_memory->value.value_or(0)));
  return words;
}

} // namespace

Words profile_names() { return ModelOptions().catalogue().names(); }
Words machine_names() { return ModelOptions().catalogue().machine_names(); }

Option profiles_option(Words& profiles) {
  return {
      "--profile",
      "NAME|FILE",
      "an MPI library, a family or 'current'; may be repeated, or a list with commas (default: all, or the machine's)",
      [&profiles](OptionValue text) {
        Words names{text};
        if (std::error_code absent; !std::filesystem::exists(text, absent))
          boost::split(names, text, [](char letter) { return letter == ','; });
        profiles.insert(profiles.end(), names.begin(), names.end());
      },
      Option::Occurrence::Repeatable,
      profile_names};
}

void ModelOptions::add_to(OptionList& options) {
  options.push_back({"--machine", "NAME|FILE",
                     "a real machine: its library, network, nodes and settings; other options override it",
                     [this](OptionValue text) { overrides.machine = named_file(text); }, Option::Occurrence::Optional,
                     machine_names});
  options.push_back({"--set", "MODEL.KEY=VALUE", "override one parameter of the profile",
                     [this](OptionValue text) { overrides.settings.push_back(text); }, Option::Occurrence::Repeatable});
  options.push_back({"--env", "NAME=VALUE", "set a knob of the library, such as MPI_TYPE_MAX",
                     [this](OptionValue text) { overrides.knobs.push_back(text); }, Option::Occurrence::Repeatable});
  add_plugin_to(options);
}

void ModelOptions::add_plugin_to(OptionList& options) {
  options.push_back({"--plugin", "FILE", "load a model from a shared library",
                     [this](OptionValue text) { plugins.emplace_back(named_file(text)); },
                     Option::Occurrence::Repeatable});
}

profiles::Catalogue ModelOptions::catalogue() const { return profiles::Catalogue(data_folder("profiles"), plugins); }

Selection::Selection(const Words& words, const ModelOptions& models, platform::MachineSpec typed)
    : machine(std::move(typed)) {
  const profiles::Catalogue catalogue = models.catalogue();
  profiles = catalogue.select(words, models.overrides);
  if (models.overrides.machine.empty()) {
    has_all_profiles = words.empty();
    if (profiles.size() > 1) machines_by_profile = catalogue.machines_by_profile();
    return;
  }
  profiles::SiteMachine site = catalogue.machine(models.overrides.machine);
  if (!machine.hostfile.empty()) site.node.ranks.reset(); // A host file places the ranks itself.
  machine.node = machine.node.over(site.node);
  machine_name = site.name;
}

void Selection::describe_in(Report& report) const {
  report.machine = machine_name;
  report.is_of_all_profiles = has_all_profiles;
  for (Verdict& verdict : report.verdicts)
    if (const auto found = machines_by_profile.find(verdict.profile); found != machines_by_profile.end())
      verdict.machines = found->second;
  for (const Profile& profile : profiles)
    report.notes.insert(report.notes.end(), profile.notes.begin(), profile.notes.end());
}

void add_cluster_options(OptionList& options, platform::MachineSpec& machine) {
  options.push_back({"--platform", "NAME|FILE", "a shipped cluster or a SimGrid platform (default: one that fits)",
                     [&machine](OptionValue text) { machine.platform = named_file(text); },
                     Option::Occurrence::Optional, platform::cluster_names});
  options.push_back({"--hostfile", "FILE", "the hosts of the ranks, one HOST or HOST:COUNT a line",
                     [&machine](OptionValue text) { machine.hostfile = named_file(text); }});
}

void add_node_options(OptionList& options, platform::MachineSpec& machine) {
  options.push_back({"--ranks-per-node", "K",
                     fmt::format("ranks on each node (default: {})", platform::kDefaultRanksPerNode),
                     [&machine](OptionValue text) { machine.node.ranks = parse_count(text, platform::kMostRanks); }});
  options.push_back({"--nics-per-node", "K", "network cards of each node (default: 1)",
                     [&machine](OptionValue text) { machine.node.nics = parse_count(text, kMostNics); }});
  options.push_back({"--node-memory", "SIZE", "a node's memory, as 64GiB (default: the platform's, else no cap)",
                     [&machine](OptionValue text) { machine.node.memory = size_option(text, "--node-memory"); }});
  options.push_back({"--shm-size", "SIZE", "a node's /dev/shm, as 64MiB (default: the platform's, else no cap)",
                     [&machine](OptionValue text) { machine.node.shared_memory = size_option(text, "--shm-size"); }});
}

void ReportOptions::add_to(OptionList& options) {
  for (const Format& format : formats())
    options.push_back({fmt::format("--{}", format.name), "FILE", std::string(format.help),
                       [this, &format](OptionValue text) { add_file(format, text); }});
  options.push_back({"--all", "", "print every profile's row, every table and every finding in full",
                     [this](OptionValue) { shows_all_ = true; }});
  options.push_back({"--fail-on", "LIST",
                     "exit 4 on any of: leak, risk, unjudged, a resource fuller than a share such as 80%",
                     [this](OptionValue text) { fail_on_.add(text); }, Option::Occurrence::Repeatable,
                     [] {
                       return Words{"leak", "risk", "unjudged"};
                     }});
  options.push_back({"--suppressions", "FILE", "known findings to leave out",
                     [this](OptionValue text) {
                       for (Suppression& rule : read_suppressions(text)) suppressions_.push_back(std::move(rule));
                       suppression_files_.emplace_back(text);
                     },
                     Option::Occurrence::Repeatable});
}

void ReportOptions::add_file(const Format& format, OptionValue path) { files_.push_back({&format, named_file(path)}); }

void ReportOptions::check(Paths in_use) const {
  in_use.insert(in_use.end(), suppression_files_.begin(), suppression_files_.end());
  check_report_files(files_, in_use);
}

Paths files_named(const Words& profiles, const ModelOptions& models, const platform::MachineSpec& machine) {
  Paths paths = models.plugins;
  paths.insert(paths.end(), profiles.begin(), profiles.end());
  paths.insert(paths.end(), {machine.platform, machine.hostfile, models.overrides.machine});
  std::error_code absent;
  std::erase_if(paths, [&](const std::filesystem::path& path) { return !std::filesystem::exists(path, absent); });
  return paths;
}

void add_next_commands(Report& report, bool can_run_live, const Words& profiles, const ModelOptions& models,
                       const platform::MachineSpec& machine) {
  const Words shared = words_of(models, machine);
  const auto command = [&](Words words, const Words& named) {
    for (const std::string& profile : named) words.insert(words.end(), {"--profile", profile});
    words.insert(words.end(), shared.begin(), shared.end());
    return words;
  };
  const std::string ranks = std::to_string(report.ranks);
  forecast::add_settling_command(
      report, command(can_run_live ? Words{"headroom", "survey", "-n", ranks} : Words{"headroom", "replay"}, profiles));
  forecast::add_late_commands(report, [&](const Verdict& verdict) {
    const auto is_its_file = [&](const std::filesystem::path& file) { return file.stem() == verdict.profile; };
    const auto file = std::ranges::find_if(profiles, is_its_file);
    if (profiles.empty() && !models.overrides.machine.empty()) return command({"headroom", "run", "-n", ranks}, {});
    return command({"headroom", "run", "-n", ranks}, {file != profiles.end() ? *file : verdict.profile});
  });
  forecast::name_libraries_hurt(report, [&] { return models.catalogue().select({}, {}); });
}

int ReportOptions::deliver(Report report, const std::function<void(Report&)>& annotate) const {
  if (!suppressions_.empty()) suppress(report, suppressions_);
  annotate(report);
  std::signal(SIGPIPE, SIG_IGN); // A closed pipe must cost neither the files nor the exit code.
  Report shown = report;
  for (std::string& reason : gate_reasons(report, fail_on_)) shown.notes.push_back(std::move(reason));
  std::cerr << render_terminal(shown, Terminal::of(STDERR_FILENO), shows_all_ ? Detail::All : Detail::Brief);
  write_report_files(files_, report, fail_on_);
  return exit_code(report, fail_on_);
}

} // namespace headroom::cli
