#include "sim/cli/parsing/command.hpp"
#include "sim/launch/runtimes.hpp"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>

namespace {

int run_headroom(const headroom::Words& words) try {
  using namespace headroom::cli;
  const int code = dispatch({&run_command(), &survey_command(), &wrap_command(), &mpiexec_command(), &record_command(),
                             &replay_command(), &trace_command(), &probe_command(), &profiles_command(),
                             &machines_command(), &explain_command(), &learn_command()},
                            words);
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return code;
} catch (const headroom::launch::NewerRuntimes& runtimes) {
  headroom::launch::restart_with(runtimes, words);
  return 2;
} catch (const std::exception& error) {
  std::cerr << "headroom: error: " << error.what() << '\n';
  return 2;
}

} // namespace

int main(int argc, char** argv) {
  headroom::launch::forget_restart();
  const int code = run_headroom({argv + 1, argv + argc});
  std::fflush(nullptr);
  std::_Exit(code); // The destructors of SimGrid's libraries would take a tenth of a short run.
}
