// How a source file offers its models, whether it is built into headroom or loaded with --plugin.
#pragma once

#include "keys.hpp"
#include "model.hpp"

#include <vector>

namespace headroom {

/// Rises with every change to these headers that a compiled plug-in would notice.
inline constexpr int kInterfaceVersion = 2;
/// Plug-ins that were compiled for this version or a later one load. So a new member goes at the end of its struct or
/// class, a new enumerator at the end of its list, and a struct that is passed by value or in an array never grows.
inline constexpr int kOldestInterfaceVersion = 1;

} // namespace headroom

/// Once in a file, outside any namespace:  HEADROOM_MODELS { return {my_model_type()}; }
#ifdef HEADROOM_BUILT_IN
#define HEADROOM_MODELS std::vector<headroom::ModelType> HEADROOM_BUILT_IN()
#else
#define HEADROOM_MODELS                                                                                                \
  static std::vector<headroom::ModelType> headroom_declared_models();                                                  \
  extern "C" [[gnu::visibility("default")]] int headroom_interface_version() { return headroom::kInterfaceVersion; }   \
  extern "C" [[gnu::visibility("default")]] void headroom_models(std::vector<headroom::ModelType>* types) {            \
    *types = headroom_declared_models();                                                                               \
  }                                                                                                                    \
  static std::vector<headroom::ModelType> headroom_declared_models()
#endif
