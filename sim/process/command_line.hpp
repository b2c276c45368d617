#pragma once

#include "sim/common/words.hpp"

namespace headroom::process {

/// Splits a command into words as a shell would, without running one. Throws UserError.
Words split_command(const std::string& command);

} // namespace headroom::process
