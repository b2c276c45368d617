// --target-steps and --try-steps.
#pragma once

#include "sim/cli/parsing/command.hpp"

#include <optional>

namespace headroom::cli {

struct StepOptions {
  std::optional<std::int64_t> target{};
  std::vector<std::int64_t> lengths{}; ///< As they were given.

  /// `lengths_help` says what the list means to that command.
  void add_to(OptionList& options, const std::string& target_help, const std::string& lengths_help);
  /// Throws UserError unless the lengths, if there are any, can give a forecast for the target.
  void check() const;
};

} // namespace headroom::cli
