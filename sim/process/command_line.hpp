#pragma once

#include "sim/core/support/words.hpp"

namespace headroom::process {

/// Splits a command into words as a shell would, without running one. Throws UserError.
Words split_command(const std::string& command);

} // namespace headroom::process
