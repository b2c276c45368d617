#pragma once

#include <string_view>

namespace headroom::report {

/// The text of a page in docs/explain or of a style sheet in sim/report/html, by its file name. Empty if there is none.
std::string_view embedded(std::string_view name);

} // namespace headroom::report
