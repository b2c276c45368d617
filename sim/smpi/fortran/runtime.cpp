// gfortran's run-time library, as a rank needs it.
#include "per_rank.hpp"

#include <dlfcn.h>

namespace {

template <class Function> Function* in_library(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libgfortran.so.5", RTLD_LAZY | RTLD_NOLOAD), name));
}

// A run can end at any time, without the library's clean-up.
[[gnu::constructor]] void write_through() { setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", 0); }

} // namespace

// With backtraces on, the library would put its signal handlers in place of ours.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): gfortran's name.
extern "C" [[gnu::visibility("default")]] void _gfortran_set_options(int count, const int* given) {
  constexpr std::size_t kBacktrace = 3;
  std::vector<int> options(given, given + count);
  options.at(kBacktrace) = 0;
  in_library<void(int, int*)>("_gfortran_set_options")(count, options.data());
  if (auto* process = headroom::smpi::Process::current())
    process->at_exit.emplace_back([] { in_library<void(int*)>("_gfortran_flush_i4")(nullptr); });
}
