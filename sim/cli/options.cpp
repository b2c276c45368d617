#include "options.hpp"

#include "installation.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/terminal.hpp"

#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <iostream>
#include <unistd.h>

namespace headroom::cli {
namespace {

using Text = const std::string&;

Text named_file(Text text) {
  if (text.empty()) throw UserError("the name is empty");
  return text;
}

} // namespace

int parse_count(const std::string& text, int most) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < 1 || count > most)
    throw UserError(fmt::format("'{}' is not a whole number from 1 to {}", text, most));
  return count;
}

Words profile_names() { return ModelOptions().catalogue().names(); }

Words cluster_names() {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(data_folder("clusters")))
    names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

Option profiles_option(Words& profiles) {
  return {"--profile",
          "NAME|FILE",
          "an MPI library, a family or 'current'; may be repeated, or a list with commas (default: all)",
          [&profiles](Text text) {
            Words names{text};
            if (std::error_code absent; !std::filesystem::exists(text, absent))
              boost::split(names, text, [](char letter) { return letter == ','; });
            profiles.insert(profiles.end(), names.begin(), names.end());
          },
          Option::Use::Repeatable,
          profile_names};
}

void ModelOptions::add_to(Options& options) {
  options.push_back({"--set", "MODEL.KEY=VALUE", "override one parameter of the profile",
                     [this](Text text) { overrides.settings.push_back(text); }, Option::Use::Repeatable});
  options.push_back({"--env", "NAME=VALUE", "set a knob of the library, such as MPI_TYPE_MAX",
                     [this](Text text) { overrides.knobs.push_back(text); }, Option::Use::Repeatable});
  options.push_back({"--plugin", "FILE", "load a model from a shared library",
                     [this](Text text) { plugins.emplace_back(named_file(text)); }, Option::Use::Repeatable});
}

profiles::Catalogue ModelOptions::catalogue() const { return profiles::Catalogue(data_folder("profiles"), plugins); }

void MachineOptions::add_cluster_to(Options& options) {
  options.push_back({"--platform", "NAME|FILE", "a shipped cluster or a SimGrid platform (default: one that fits)",
                     [this](Text text) { platform = named_file(text); }, Option::Use::Optional, cluster_names});
  options.push_back({"--hostfile", "FILE", "the hosts of the ranks, one HOST or HOST:COUNT a line",
                     [this](Text text) { hostfile = named_file(text); }});
}

void MachineOptions::add_node_to(Options& options) {
  options.push_back({"--ranks-per-node", "K", fmt::format("ranks on each node (default: {})", kDefaultRanksPerNode),
                     [this](Text text) { ranks_per_node = parse_count(text, kMostRanks); }});
  options.push_back({"--node-memory", "SIZE", "a node's memory, as 64GiB (default: the platform's, else no cap)",
                     [this](Text text) { node_memory = parse_size(text); }});
  options.push_back({"--shm-size", "SIZE", "a node's /dev/shm, as 64MiB (default: the platform's, else no cap)",
                     [this](Text text) { shm_size = parse_size(text); }});
}

void ReportOptions::add_to(Options& options) {
  for (const Format& format : formats())
    options.push_back({fmt::format("--{}", format.name), "FILE", std::string(format.help),
                       [this, &format](Text text) { add_file(format, text); }});
  options.push_back({"--fail-on", "leak", "turn leak warnings into exit 4",
                     [this](Text text) {
                       if (lowered(text) != "leak") throw UserError(fmt::format("expected 'leak', not '{}'", text));
                       fail_on_.leak = true;
                     },
                     Option::Use::Optional, [] { return Words{"leak"}; }});
  options.push_back({"--suppressions", "FILE", "known findings to leave out",
                     [this](Text text) {
                       for (Suppression& rule : read_suppressions(text)) suppressions_.push_back(std::move(rule));
                       suppression_files_.emplace_back(text);
                     },
                     Option::Use::Repeatable});
}

void ReportOptions::add_file(const Format& format, Text path) { files_.push_back({&format, named_file(path)}); }

void ReportOptions::check(Paths in_use) const {
  in_use.insert(in_use.end(), suppression_files_.begin(), suppression_files_.end());
  check_report_files(files_, in_use);
}

Paths files_named(const Words& profiles, const ModelOptions& models, const MachineOptions& machine) {
  Paths paths = models.plugins;
  paths.insert(paths.end(), profiles.begin(), profiles.end());
  paths.insert(paths.end(), {machine.platform, machine.hostfile});
  std::error_code absent;
  std::erase_if(paths, [&](const std::filesystem::path& path) { return !std::filesystem::exists(path, absent); });
  return paths;
}

int ReportOptions::deliver(Report report) const {
  if (!suppressions_.empty()) suppress(report, suppressions_);
  std::signal(SIGPIPE, SIG_IGN); // A closed pipe must cost neither the files nor the exit code.
  std::cerr << render_terminal(report, Terminal::of(STDERR_FILENO));
  write_report_files(files_, report, fail_on_);
  return exit_code(report, fail_on_);
}

} // namespace headroom::cli
