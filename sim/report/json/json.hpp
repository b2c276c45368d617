// The JSON report (docs/report.schema.json). The simulator hands its values to its parent in the same form.
#pragma once

#include "sim/core/verdict.hpp"

#include <string>
#include <string_view>

namespace headroom {

/// Bytes that are not UTF-8 become U+FFFD; nothing else is lost on the way back.
std::string render_json(const Report& report);
/// Throws UserError.
Report report_from_json(std::string_view json);

} // namespace headroom
