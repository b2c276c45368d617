#pragma once

#include "sim/core/verdict.hpp"

#include <string>

namespace headroom::report {

/// The whole report in one line.
std::string summary_of(const Report& report);

} // namespace headroom::report
