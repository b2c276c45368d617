// Prints the rows of the call table that can wait in a live run, one a line.
#include "models/api/call.hpp"
#include "traces/capture/calls.hpp"

#include <iostream>

int main() {
  for (const headroom::Call* call : headroom::calls::kAll)
    if (call->waits_for != headroom::Call::Wait::Nothing && !call->has(headroom::Call::Trait::JoinsOtherJob))
      std::cout << call->name << '\n';
}
