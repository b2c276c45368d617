#pragma once

#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {

class Stepping : public EndToEnd {
 protected:
  static constexpr const char* kSource = "tests/forecast/programs/stepping.c";
  static constexpr const char* kMpich = "mpich-4.0.2";

  static int line(const std::string& marker) { return marked_line(source_path(kSource), "/* " + marker + " */"); }

  Result once(const std::string& habit, std::int64_t steps, const Words& options = {}) {
    return run(2, kMpich, {program_, habit, std::to_string(steps)}, options);
  }
  Result forecast(const std::string& habit, std::int64_t target, const Words& options = {}) {
    return run(2, kMpich, {program_, habit, "{steps}"}, options + Words{"--target-steps", std::to_string(target)});
  }

  const std::string program_ = compile(kSource, {"-O2"});
};

} // namespace headroom::test
