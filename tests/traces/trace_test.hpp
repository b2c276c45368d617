#pragma once

#include "tests/end_to_end/end_to_end.hpp"

#include <map>
#include <sstream>

namespace headroom::test {

class TraceTest : public EndToEnd {
 protected:
  using Info = std::map<std::string, std::string>;

  Result replay(const std::string& trace, const Words& options = {"--profile", "mpich-4.0.2"}) {
    return execute(Words{"headroom", "replay", trace, "--json", kJson} + options);
  }

  /// The rows of `headroom trace info`.
  Info info(const std::string& trace) {
    const Result result = execute({"headroom", "trace", "info", trace});
    EXPECT_TRUE(exits(result, 0));
    Info rows;
    std::istringstream lines(result.out);
    for (std::string line; std::getline(lines, line);)
      if (const std::size_t gap = line.find("  "); gap != std::string::npos)
        rows[line.substr(0, gap)] = line.substr(std::min(line.find_first_not_of(' ', gap), line.size()));
    return rows;
  }

  std::string dump(const std::string& trace, int rank = 0) {
    return execute({"headroom", "trace", "dump", trace, "--rank", std::to_string(rank)}).out;
  }

  static Words unjudged(const Result& result) {
    Words resources;
    for (const Unjudged& entry : result.verdict().unjudged) resources.push_back(entry.resource);
    return resources;
  }
};

} // namespace headroom::test
