// Follows a run while it is judged, for a feature that needs more than the verdict, such as --steps.
#pragma once

#include "sim/core/verdict.hpp"

#include <string>

namespace headroom {

class Judge;

/// A live run happens in a child process, so an observer passes on what it has seen as text.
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
