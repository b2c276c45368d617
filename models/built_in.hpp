#pragma once

#include "models/api/model.hpp"

#include <vector>

namespace headroom {

/// The models of every source file in this folder, in no particular order.
const std::vector<ModelType>& built_in_models();

} // namespace headroom
