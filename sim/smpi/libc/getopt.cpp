// Each rank parses its command line from the start.
#include "interposition.hpp"
#include "sim/smpi/loader/loader.hpp"

#include <getopt.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): the C library's
// names.
namespace headroom::smpi {
namespace {

/// `optind` is one variable for all ranks.
template <class Parse> int with_own_options(Parse parse) {
  static const Process* last = nullptr;
  Process* process = program();
  if (process == nullptr) return parse();
  // An executable has copies of these variables.
  auto* const own_index = static_cast<int*>(loader::copy_of(process->rank, &optind));
  if (own_index != nullptr && process->option_index) process->option_index = *own_index;
  if (std::exchange(last, process) != process || own_index != nullptr) optind = process->option_index.value_or(0);
  if (const void* own = loader::copy_of(process->rank, &opterr)) opterr = *static_cast<const int*>(own);
  const int option = parse();
  process->option_index = optind;
  loader::refresh(process->rank, {&optind, static_cast<void*>(&optarg), &optopt});
  return option;
}

} // namespace
} // namespace headroom::smpi

using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

int getopt(int argc, char* const* argv, const char* options) noexcept {
  return with_own_options([&] { return HEADROOM_NEXT(getopt)(argc, argv, options); });
}

int getopt_long(int argc, char* const* argv, const char* options, const option* names, int* index) noexcept {
  return with_own_options([&] { return HEADROOM_NEXT(getopt_long)(argc, argv, options, names, index); });
}

int getopt_long_only(int argc, char* const* argv, const char* options, const option* names, int* index) noexcept {
  return with_own_options([&] { return HEADROOM_NEXT(getopt_long_only)(argc, argv, options, names, index); });
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
