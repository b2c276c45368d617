// Users' text, made safe to show in a terminal, in HTML and in XML.
#pragma once

#include "sim/core/verdict.hpp"

#include <string>
#include <string_view>

namespace headroom::report {

/// Valid UTF-8 on one line: other bytes and control characters are spelled out, as \x1b.
std::string printable(std::string_view text);

/// With every text printable, and source files relative to the working directory where that is shorter. A library's
/// message keeps its lines.
Report printable(Report report);

} // namespace headroom::report
