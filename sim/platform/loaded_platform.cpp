#include "loaded_platform.hpp"

#include "sim/core/support/argv.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/plugins/file_system.h>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <smpi/smpi.h>

#include <algorithm>
#include <sys/resource.h>

namespace headroom::platform {
namespace {

namespace s4u = simgrid::s4u;

/// Routes are checked from this many hosts to all the others, and back.
constexpr std::size_t kRouteSources = 16;

s4u::Engine& start_engine(Words words) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  words.insert(words.begin(), "headroom");
  words.insert(words.end(), {"--log=root.thres:error", "--log=root.fmt:%m%n"});
  std::vector<char*> argv = pointers_to(words);
  int argc = static_cast<int>(words.size());
  smpi_init_options();
  try {
    // Never destroyed: the process ends right after, and destroying a half-loaded platform may crash.
    auto* engine = new s4u::Engine(&argc, argv.data());
    sg_storage_file_system_init();
    return *engine;
  } catch (const std::exception& error) {
    const std::string_view text = error.what(); // A list of every option follows the first line.
    throw UserError(fmt::format("SimGrid refuses an option: {}", text.substr(0, text.find('\n'))));
  }
}

void check_sizes(const s4u::Host& host) {
  for (const char* property : {"memory", "shm"}) {
    try {
      if (const char* size = host.get_property(property)) parse_size(size);
    } catch (const UserError& error) {
      throw UserError(fmt::format("property '{}' of host '{}': {}", property, host.get_name(), error.what()));
    }
  }
}

void check_route(const s4u::Host& from, const s4u::Host& to) {
  std::vector<s4u::Link*> links;
  double latency = 0;
  from.route_to(&to, links, &latency);
  if (links.empty() && latency <= 0)
    throw UserError(fmt::format("there is no route from host '{}' to host '{}'", from.get_name(), to.get_name()));
}

} // namespace

LoadedPlatform::LoadedPlatform(const std::filesystem::path& file, std::string name, const Words& simgrid_options)
    : name_(std::move(name)) {
  s4u::Engine& engine = start_engine(simgrid_options);
  // The engine's own list is sorted as text, and so is the order in which SimGrid 4 announces a fat tree's hosts.
  using simgrid::kernel::routing::NetPoint;
  NetPoint::on_creation.connect([this](const NetPoint& point) {
    if (point.is_host()) hosts_.push_back(point.get_name());
  });
  try {
    engine.load_platform(file);
    engine.seal_platform();
  } catch (const std::exception& error) {
    throw UserError(fmt::format("SimGrid cannot load the platform '{}': {}", name_,
                                boost::replace_all_copy(std::string(error.what()), file.string(), name_)));
  }
  if (hosts_.empty()) throw UserError(fmt::format("the platform '{}' has no host", name_));
}

void LoadedPlatform::check(Words used) const {
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  try {
    for (const std::string& name : used) {
      const s4u::Host& host = *s4u::Host::by_name(name);
      check_sizes(host);
      for (std::size_t i = 0; i < used.size(); i += 1 + used.size() / kRouteSources) {
        check_route(host, *s4u::Host::by_name(used[i]));
        check_route(*s4u::Host::by_name(used[i]), host);
      }
    }
  } catch (const std::exception& error) {
    throw UserError(fmt::format("in the platform '{}': {}", name_, error.what()));
  }
}

} // namespace headroom::platform
