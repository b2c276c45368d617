// The layer defines PMPI_* for programs. SimGrid's own calls of those, and the layer's, must still reach SMPI's.
#pragma once

namespace headroom::smpi {

/// Whether the code at this address is SimGrid's or this library's, to which PMPI_* means SMPI's function.
bool is_internal(void* address);
void* function_of_smpi(const char* name);

} // namespace headroom::smpi
