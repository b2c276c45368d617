// The state of a run that is still going on.
#pragma once

#include "models/api/finding.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headroom {

struct Gauge {
  std::string profile;
  std::string resource;
  std::string unit{};
  std::int64_t in_use = 0; ///< On the fullest rank or node.
  std::optional<std::int64_t> limit{};
  std::optional<Holder> largest{};
  std::optional<Provenance> provenance{}; ///< Of the limit.
};

struct Progress {
  std::int64_t calls = 0;      ///< Over all ranks.
  std::vector<Gauge> gauges{}; ///< Fullest first.
};

} // namespace headroom
