#include "cluster.hpp"

#include "hostfile.hpp"
#include "loaded_platform.hpp"
#include "platform_size.hpp"
#include "sim/core/support/installation.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>

namespace headroom::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestPlatform = std::size_t{64} << 20;

constexpr const char* kGeneratedPlatform = R"(<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="generated" prefix="node-" suffix="" radical="0-{}" core="{}" speed="10Gf"
           bw="100Gbps" lat="1us" loopback_bw="20GBps" loopback_lat="100ns"/>
</platform>
)";

void write_file(const fs::path& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text).flush())
    throw UserError(fmt::format("cannot write '{}': {}", path.string(), std::strerror(errno)));
}

void write_hostfile(const fs::path& path, const Words& hosts) {
  write_file(path, fmt::format("{}\n", fmt::join(hosts, "\n")));
}

/// Writes a flat cluster that fits the job. A host file only groups the ranks: its hosts become node-0, node-1 and so
/// on.
void generate(const JobLayout& layout, Cluster& cluster, const fs::path& hostfile) {
  const MachineSpec& machine = layout.machine;
  const Words named = machine.hostfile.empty()
                          ? Words{}
                          : place_ranks(read_hostfile(machine.hostfile), machine.node.ranks.value_or(1), layout.ranks);
  std::map<std::string, int> numbers;
  std::map<int, int> ranks_on;
  Words hosts;
  int cores = 1;
  for (int rank = 0; rank < layout.ranks; ++rank) {
    const int node = named.empty() ? rank / machine.node.ranks.value_or(kDefaultRanksPerNode)
                                   : numbers.try_emplace(named[rank], numbers.size()).first->second;
    cores = std::max(cores, ++ranks_on[node]);
    cluster.node_of.push_back(node);
    hosts.push_back(fmt::format("node-{}", node));
  }
  write_file(cluster.platform, fmt::format(kGeneratedPlatform, ranks_on.size() - 1, cores));
  write_hostfile(hostfile, hosts);
}

fs::path find_platform(const std::string& word) {
  std::error_code error;
  if (fs::exists(word, error) && !fs::is_directory(word, error)) return word;
  const Words names = cluster_names();
  if (std::ranges::count(names, lowered(word)) > 0) return data_folder("clusters") / (lowered(word) + ".xml");
  throw UserError(fmt::format("the platform '{}' is neither a file nor a shipped cluster ({}){}", word,
                              fmt::join(names, ", "), did_you_mean(word, names)));
}

/// SimGrid's parser takes no byte-order mark, so it gets a clean copy, and the folder of the original
/// for the files that a platform names.
void adopt_platform(const fs::path& original, Cluster& cluster) {
  const fs::path path = fs::absolute(original);
  if (path.extension() == ".so") {
    cluster.platform = path;
    return;
  }
  const std::string text = read_text_file(original, "platform", kLargestPlatform);
  check_platform_size(text, original);
  write_file(cluster.platform, text);
  const fs::path folder = cluster.platform.parent_path() / "platform-folder";
  if (!fs::is_symlink(folder)) fs::create_directory_symlink(path.parent_path(), folder);
  cluster.smpi_options.push_back("--cfg=path:" + folder.string());
}

std::vector<HostEntry> checked_entries(const fs::path& hostfile, Words hosts) {
  std::sort(hosts.begin(), hosts.end());
  std::vector<HostEntry> entries = read_hostfile(hostfile);
  for (HostEntry& entry : entries) {
    if (std::binary_search(hosts.begin(), hosts.end(), entry.host)) continue;
    const std::optional<std::string> close = nearest(entry.host, hosts);
    if (!close || lowered(*close) != lowered(entry.host))
      throw UserError(fmt::format("{}: the platform has no host '{}'{}", entry.origin, entry.host,
                                  close ? did_you_mean(entry.host, {*close}) : "; one of its hosts is " + hosts[0]));
    entry.host = *close;
  }
  return entries;
}

Words place_on(Words hosts, const JobLayout& layout) {
  const MachineSpec& machine = layout.machine;
  if (!machine.hostfile.empty())
    return place_ranks(checked_entries(machine.hostfile, hosts), machine.node.ranks.value_or(1), layout.ranks);

  const bool as_smpirun = layout.smpirun_options && !machine.node.ranks;
  const int per_node = as_smpirun ? 1 : machine.node.ranks.value_or(kDefaultRanksPerNode);
  const auto nodes = static_cast<std::int64_t>(hosts.size());
  if (as_smpirun) std::sort(hosts.begin(), hosts.end());
  if (!as_smpirun && layout.ranks > nodes * per_node)
    throw UserError(fmt::format("{} ranks do not fit on the {} host{} of '{}' at {} a node; use --ranks-per-node {}",
                                layout.ranks, nodes, nodes == 1 ? "" : "s", machine.platform, per_node,
                                (layout.ranks + nodes - 1) / nodes));
  std::vector<HostEntry> entries;
  for (std::string& host : hosts) entries.push_back({std::move(host)});
  return place_ranks(entries, per_node, layout.ranks);
}

/// Loads the platform in a child, checks it and writes the host file. Gives the number of ranks.
int place_on_platform(const JobLayout& layout, const Cluster& cluster, const fs::path& hostfile,
                      process::Supervisor& supervisor) {
  const process::ChildResult end = supervisor.run([&](const process::Reply& reply) {
    const LoadedPlatform platform(cluster.platform, layout.machine.platform, cluster.smpi_options);
    const Words hosts = place_on(platform.hosts(), layout);
    platform.check(hosts);
    write_hostfile(hostfile, hosts);
    reply.answer(std::to_string(hosts.size()));
  });
  if (end.answer) return std::stoi(*end.answer);
  const std::string output = boost::trim_copy(end.output.substr(0, end.output.find("Backtrace")));
  throw UserError(fmt::format("SimGrid cannot use the platform '{}'{}: {}", layout.machine.platform,
                              layout.smpirun_options ? " with these options" : "",
                              end.stopped_by != 0 ? "it was stopped while loading"
                              : output.empty()    ? strsignal(end.signal)
                                                  : output));
}

} // namespace

Words cluster_names() {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(data_folder("clusters")))
    names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

Cluster prepare_cluster(const JobLayout& layout, process::Supervisor& supervisor) {
  static int prepared = 0;
  const fs::path hostfile = supervisor.scratch() / fmt::format("hosts-{}", ++prepared);
  Cluster cluster{.platform = supervisor.scratch() / fmt::format("platform-{}.xml", prepared),
                  .hostfile = hostfile,
                  .ranks = layout.ranks,
                  .smpi_options = layout.smpirun_options.value_or(Words{})};
  if (layout.machine.platform.empty()) {
    generate(layout, cluster, hostfile);
  } else {
    adopt_platform(find_platform(layout.machine.platform), cluster);
    cluster.ranks = place_on_platform(layout, cluster, hostfile, supervisor);
  }
  cluster.smpi_options.push_back(fmt::format("--cfg=smpi/np:{}", cluster.ranks));
  cluster.smpi_options.push_back("--cfg=smpi/hostfile:" + hostfile.string());
  return cluster;
}

} // namespace headroom::platform
