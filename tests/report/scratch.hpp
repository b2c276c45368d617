#pragma once

#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {

/// The test itself runs in its folder, as its commands do.
class InScratch : public EndToEnd {
 protected:
  InScratch() { std::filesystem::current_path(folder()); }
  ~InScratch() override { std::filesystem::current_path(before_); }

  Result shell(const std::string& script) { return execute({"sh", "-ec", script}); }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

} // namespace headroom::test
