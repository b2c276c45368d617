// Tells a rank's clock which floating-point numbers its program compares next, by running it an instruction at a time.
#pragma once

namespace headroom::smpi {

class Process;

/// For the first few dozen instructions after the layer has returned.
void watch_comparisons(Process& process);

} // namespace headroom::smpi
