#include "timed_replay.hpp"

#include "cluster.hpp"
#include "loaded_platform.hpp"
#include "traces/open_files.hpp"

#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/replay/files.hpp"
#include "sim/replay/script.hpp"

#include <fmt/core.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>
#include <smpi/smpi.h>

#include <fstream>

namespace headroom::platform {
namespace {

namespace s4u = simgrid::s4u;

Words hosts_of(const Cluster& cluster) {
  Words hosts;
  std::ifstream file(cluster.hostfile);
  for (std::string host; std::getline(file, host);) hosts.push_back(host);
  return hosts;
}

int fullest_node(const Machine& machine) { return std::ranges::max(machine.ranks_by_node()); }

/// The nodes with their memory limits. Only a child can load the platform, so it sends the limits back encoded.
Machine machine_on(const Cluster& cluster, const Words& hosts, process::Supervisor& supervisor) {
  trace::Contents placed;
  for (const std::string& host : hosts) placed.add_rank(host);
  const std::array<std::pair<const char*, Limit Node::*>, 2> caps{
      {{"memory", &Node::memory}, {"shm", &Node::shared_memory}}};
  const process::ChildResult end = supervisor.run([&](const process::Reply& reply) {
    const LoadedPlatform platform(cluster.platform, cluster.platform, cluster.smpi_options);
    trace::Output sizes;
    for (const Node& node : placed.machine.nodes)
      for (const auto& [property, cap] : caps) {
        const s4u::Host& host = *s4u::Host::by_name(node.name);
        const char* text = host.get_property(property);
        if (text == nullptr) text = host.get_englobing_zone()->get_property(property);
        sizes.integer(text != nullptr ? parse_size(text) : -1);
      }
    reply.answer(sizes.bytes);
  });
  if (!end.answer) throw UserError("SimGrid cannot load the platform: " + end.output);
  trace::Input sizes(*end.answer);
  for (Node& node : placed.machine.nodes)
    for (const auto& [property, cap] : caps)
      if (const std::int64_t bytes = sizes.integer(); bytes >= 0)
        node.*
            cap = {.value = bytes, .known = true, .evidence = fmt::format("the platform's \"{}\" property", property)};
  return placed.machine;
}

/// In a child. Gives no answer unless every rank gets to its end.
void simulate(const Cluster& cluster, const Words& hosts, const std::filesystem::path& folder,
              const process::Reply& reply) {
  allow_many_files();
  Words options = cluster.smpi_options;
  options.insert(options.end(),
                 {"--cfg=network/model:SMPI", "--cfg=smpi/privatization:no",
                  SIMGRID_VERSION >= 33300 ? "--cfg=precision/timing:1e-9" : "--cfg=surf/precision:1e-9"});
  const LoadedPlatform platform(cluster.platform, cluster.platform, options);
  SMPI_init();
  SMPI_app_instance_register("replay", nullptr, static_cast<int>(hosts.size()));
  std::size_t finished = 0;
  for (Rank rank = 0; rank < std::ssize(hosts); ++rank)
    s4u::Actor::init(std::to_string(rank), s4u::Host::by_name(hosts[static_cast<std::size_t>(rank)]))->start([&, rank] {
      smpi_replay_run("replay", rank, 0, replay::script_of(folder, rank).c_str());
      ++finished;
    });
  s4u::Engine::get_instance()->run();
  if (finished == hosts.size()) reply.answer(fmt::format("{}", s4u::Engine::get_clock()));
}

} // namespace

TimedReplay time_on_platform(const std::filesystem::path& trace, MachineSpec options) {
  const auto events = replay::open_trace(trace);
  const Machine& recorded = events->contents().machine;
  if (!options.node.ranks && options.hostfile.empty()) options.node.ranks = fullest_node(recorded);
  process::Supervisor supervisor;
  const Cluster cluster = prepare_cluster({recorded.ranks(), options}, supervisor);
  const Words hosts = hosts_of(cluster);
  TimedReplay run{machine_on(cluster, hosts, supervisor)};
  Words notes = replay::write_scripts(*events, supervisor.scratch());
  const process::ChildResult end =
      supervisor.run([&](const process::Reply& reply) { simulate(cluster, hosts, supervisor.scratch(), reply); });
  if (supervisor.interrupted()) throw UserError("the replay was interrupted");
  if (end.answer) {
    const double seconds = std::stod(*end.answer);
    notes.insert(notes.begin(), fmt::format("the simulated time on {} is {:.6g} s", options.platform, seconds));
    return {run.machine, seconds, notes};
  }
  run.notes = {"there is no simulated time: SimGrid's replay of these events does not get to its end"};
  return run;
}

} // namespace headroom::platform
