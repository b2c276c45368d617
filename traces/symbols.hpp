// Source lines for call stacks, from the debug information of the program and its libraries.
#pragma once

#include "capture/call_stacks.hpp"
#include "models/api/finding.hpp"

#include <map>
#include <memory>
#include <span>

namespace headroom {

/// The text of a line of a source file, or nothing.
std::string line_of(const std::string& path, int number);

class Symbols {
 public:
  /// Frames in any other file than `program` are a library's.
  explicit Symbols(std::string program);
  ~Symbols();

  Site resolve(std::span<const capture::CodeAddress> stack, const std::vector<std::string>& modules);

 private:
  class Module;

  std::string program_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
};

} // namespace headroom
