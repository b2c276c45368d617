#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace headroom::report {

using Json = nlohmann::ordered_json;

/// Indented, but with lists of numbers and other small values on one line. Ends in a newline.
std::string laid_out(const Json& value);

} // namespace headroom::report
