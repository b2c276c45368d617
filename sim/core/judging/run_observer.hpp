// Looks on while a run is judged, for whatever wants more than the verdict.
#pragma once

#include "sim/core/verdict.hpp"

#include <string>

namespace headroom {

class Judge;

/// A live run happens in a child process, so all that a observer has seen must go through its output.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// Before the first event, for each judge that will give a verdict, in the order of the report.
  virtual void follow(Judge& judge) = 0;
  /// At the end, while the judges still live.
  virtual std::string conclude(const Report& report) = 0;

  std::string output; ///< Set by whoever ran the job. Empty if that died without a report.
};

} // namespace headroom
