// How much a run did, so that a program which leaves its work out does not pass for a repair.
#pragma once

#include "sim/core/judging/run_observer.hpp"

#include <cstdint>
#include <map>

namespace headroom::learn {

/// Over all ranks: how often each MPI function succeeded, and the bytes of the three kinds below.
using Work = std::map<std::string, std::int64_t>;

/// Messages that were received, collectives and one-sided calls alike, so that one may stand in for another.
inline constexpr const char* kMoved = "moved";
inline constexpr const char* kFiled = "filed";
inline constexpr const char* kTouched = "touched";

class WorkCounter final : public RunObserver {
 public:
  void follow(Judge& judge) override;
  std::string conclude(const Report& report) override;

 private:
  std::map<std::string_view, std::int64_t> counts_;
};

Work work_from(const std::string& output);

} // namespace headroom::learn
