// The dynamic linker knows nothing of clones, so its functions that go by an address get stand-ins.
#pragma once

#include "image.hpp"

namespace headroom::smpi::loader {

/// Makes an image of the program use them. The unwinder's two are replaced for the whole process.
void bind_linker_functions(Image& image);

} // namespace headroom::smpi::loader
