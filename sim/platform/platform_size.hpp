// SimGrid's parser takes any platform until its stack or the memory runs out, so the size is checked before.
#pragma once

#include <string>
#include <string_view>

namespace headroom::platform {

/// Throws UserError if the XML is nested too deeply, or its clusters have too many hosts.
void check_platform_size(std::string_view xml, const std::string& name);

} // namespace headroom::platform
