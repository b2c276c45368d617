// Each rank has the C library's generators to itself. Ranks that seed alike count on drawing alike.
#include "sim/smpi/runtime/process.hpp"

#include <cstdlib>

namespace headroom::smpi {
namespace {

struct RandomState {
  RandomState() { initstate_r(1, table.data(), table.size(), &additive); }

  std::array<char, 128> table{}; // The size that rand itself has, so the numbers are the same.
  random_data additive{};
  drand48_data congruential{};
};

RandomState& generators() {
  static std::mutex mutex;
  static std::map<const Process*, RandomState> by_rank;
  const std::scoped_lock lock(mutex);
  return by_rank[Process::current()];
}

template <class Number> Number draw(int (*next)(drand48_data*, Number*)) {
  Number number{};
  next(&generators().congruential, &number);
  return number;
}

} // namespace
} // namespace headroom::smpi

using namespace headroom::smpi;

#pragma GCC visibility push(default)
extern "C" {

long random() noexcept {
  std::int32_t number = 0;
  random_r(&generators().additive, &number);
  return number;
}

int rand() noexcept { return static_cast<int>(random()); }
void srandom(unsigned seed) noexcept { srandom_r(seed, &generators().additive); }
void srand(unsigned seed) noexcept { srandom(seed); }
void srand48(long seedval) noexcept { srand48_r(seedval, &generators().congruential); }
double drand48() noexcept { return draw(drand48_r); }
long lrand48() noexcept { return draw(lrand48_r); }
long mrand48() noexcept { return draw(mrand48_r); }

} // extern "C"
#pragma GCC visibility pop
