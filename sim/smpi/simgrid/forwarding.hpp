// What the generated wrappers need to hand a call to SMPI.
#pragma once

namespace headroom::smpi {

/// Ends the run, naming the present call and its line.
[[noreturn]] int unsupported();

/// Whether the code at this address is SimGrid's or this library's, to which PMPI_* means SMPI's function.
bool is_internal(void* address);
void* function_of_smpi(const char* name);

} // namespace headroom::smpi
