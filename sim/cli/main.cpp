#include "command.hpp"

#include <exception>
#include <iostream>

int main(int argc, char** argv) {
  using namespace headroom::cli;
  try {
    const int code = dispatch({&run_command(), &survey_command(), &wrap_command(), &mpiexec_command(),
                               &record_command(), &replay_command(), &trace_command(), &probe_command(),
                               &profiles_command(), &explain_command(), &learn_command()},
                              {argv + 1, argv + argc});
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return code;
  } catch (const std::exception& error) {
    std::cerr << "headroom: error: " << error.what() << '\n';
    return 2;
  }
}
