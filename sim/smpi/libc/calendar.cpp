// The functions of <time.h> whose result lies in a static variable.
#include "interposition.hpp"
#include "sim/smpi/runtime/per_rank.hpp"

#include <array>
#include <ctime>

namespace headroom::smpi {
namespace {

struct CalendarResults {
  tm time{};
  std::array<char, 26> text{};
};

CalendarResults& calendar_results() {
  static CalendarResults of_no_rank;
  return program() != nullptr ? per_rank<CalendarResults>() : of_no_rank;
}

} // namespace
} // namespace headroom::smpi

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
#pragma GCC visibility push(default)
extern "C" {

tm* gmtime(const time_t* seconds) noexcept { return gmtime_r(seconds, &headroom::smpi::calendar_results().time); }

tm* localtime(const time_t* seconds) noexcept {
  tzset();
  return localtime_r(seconds, &headroom::smpi::calendar_results().time);
}

char* asctime(const tm* time) noexcept { return asctime_r(time, headroom::smpi::calendar_results().text.data()); }

char* ctime(const time_t* seconds) noexcept {
  const tm* time = localtime(seconds);
  return time != nullptr ? asctime(time) : nullptr;
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
