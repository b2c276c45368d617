#pragma once

#include <string>

namespace headroom::recorder {

/// The same for all ranks of one launch, on all nodes. Where the launcher tells, it differs between launches.
std::string launch_name();

} // namespace headroom::recorder
