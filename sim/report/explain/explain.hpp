// `headroom explain`. The texts are for standard output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headroom {

/// Every code and resource, one a line.
std::string explain_index();

/// Every word that has a page.
std::vector<std::string> explain_topics();

/// The page of a code, a code's name or a resource. Throws UserError with the nearest name.
std::string explain_topic(std::string_view topic);

struct LogExplanation {
  bool recognised = false; ///< If not, `text` says so; exit 1.
  std::string text;
};

/// Names the resource, the likely library and the next command for a pasted job log.
LogExplanation explain_log(std::string_view log);

} // namespace headroom
