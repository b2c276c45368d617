#pragma once

#include "sim/profiles/values.hpp"

#include <filesystem>

namespace headroom::profiles {

/// The models of a shared library, which stays loaded. Whatever one of them throws, now or in a run,
/// comes out as a UserError that names the plug-in.
ModelTypes load_plugin(const std::filesystem::path& path);

} // namespace headroom::profiles
