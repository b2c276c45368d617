#include "hostfile.hpp"

#include "machine_spec.hpp"
#include "sim/core/support/counts.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/text_file.hpp"
#include "sim/core/support/user_error.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

#include <sstream>

namespace headroom::platform {
namespace {

constexpr std::size_t kLargestHostfile = std::size_t{16} << 20;

HostEntry parse_entry(const std::string& line) {
  const std::size_t end = line.find_first_of(": \t");
  HostEntry entry{line.substr(0, end)};
  if (end == std::string::npos) return entry;
  const std::string rest = boost::trim_copy(line.substr(end));
  const std::size_t mark = rest.find_first_of(":=");
  const std::string key = lowered(boost::trim_copy(rest.substr(0, mark)));
  if (entry.host.empty() || mark == std::string::npos || key != (rest[mark] == ':' ? "" : "slots"))
    throw UserError(fmt::format("expected HOST, HOST:COUNT or HOST slots=COUNT, not '{}'", line));
  entry.slots = parse_count(boost::trim_copy(rest.substr(mark + 1)), kMostRanks);
  return entry;
}

} // namespace

std::vector<HostEntry> read_hostfile(const std::filesystem::path& path) {
  std::vector<HostEntry> entries;
  std::istringstream lines(read_text_file(path, "host file", kLargestHostfile));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string origin = fmt::format("{}:{}", path.string(), ++number);
    line = boost::trim_copy(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    try {
      entries.push_back(parse_entry(line));
    } catch (const UserError& error) {
      throw UserError(origin + ": " + error.what());
    }
    entries.back().origin = origin;
  }
  if (entries.empty()) throw UserError(fmt::format("the host file '{}' names no host", path.string()));
  return entries;
}

std::vector<std::string> place_ranks(const std::vector<HostEntry>& entries, int default_slots, int ranks) {
  std::vector<std::string> hosts;
  const auto wanted = static_cast<std::size_t>(ranks > 0 ? ranks : kMostRanks + 1);
  do {
    for (const HostEntry& entry : entries)
      hosts.resize(std::min(wanted, hosts.size() + entry.slots.value_or(default_slots)), entry.host);
  } while (ranks > 0 && hosts.size() < wanted);
  if (hosts.size() > kMostRanks) throw UserError(fmt::format("a run can have at most {} ranks", kMostRanks));
  return hosts;
}

} // namespace headroom::platform
