// The probes, and what their results mean for the models' parameters.
#pragma once

#include "models/api/parameter.hpp"
#include "probe_runner.hpp"

#include <functional>

namespace headroom::probe {

struct Measurement {
  std::string model;
  std::string key;
  Value value;
  std::string evidence;
  /// For a limit: `value` is what a program can have, and this key says what the library adds to it.
  std::string offset_key{};
  std::optional<std::int64_t> offset{}; ///< That share, if the library's error message gives it.
  /// For a limit that was not reached: the key that takes `value` instead.
  std::string at_least_key{};
};

struct Measurements {
  std::string version{}; ///< As MPI_Get_library_version gives it.
  bool one_node = true;
  std::vector<Measurement> values{};
  Words missed{}; ///< What could not be measured.

  [[nodiscard]] const Measurement* find(const std::string& model, const std::string& key) const;
};

/// `progress` is called with each value as it is measured.
Measurements measure(ProbeRunner& runner, const std::function<void(const Measurement&)>& progress);

} // namespace headroom::probe
