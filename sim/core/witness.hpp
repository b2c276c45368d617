// Looks on while a run is judged, for whatever wants more than the verdict.
#pragma once

#include "verdict.hpp"

#include <string>

namespace headroom {

class Judge;

/// A live run happens in a child process, so all that a witness has seen must go through its testimony.
class Witness {
 public:
  virtual ~Witness() = default;

  /// Before the first event, for each judge that will give a verdict, in the order of the report.
  virtual void follow(Judge& judge) = 0;
  /// At the end, while the judges still live.
  virtual std::string testify(const Report& report) = 0;

  std::string testimony; ///< Set by whoever ran the job. Empty if that died without a report.
};

} // namespace headroom
