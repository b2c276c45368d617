// How much a run did, so that a program which leaves its work out does not pass for a repair.
#pragma once

#include "sim/core/judging/run_observer.hpp"

#include <cstdint>
#include <map>

namespace headroom::learn {

/// Over all ranks: how often each MPI function succeeded, and the bytes of the three kinds below.
using WorkCounts = std::map<std::string, std::int64_t>;

/// Bytes of received messages, collectives and one-sided calls together, so that a repair may swap one for another.
inline constexpr const char* kMovedBytes = "moved";
inline constexpr const char* kFileBytes = "filed";      ///< Read from or written to MPI files.
inline constexpr const char* kTouchedBytes = "touched"; ///< Of shared windows.

class WorkCounter final : public RunObserver {
 public:
  void follow(Judge& judge) override;
  std::string conclude(const Report& report) override;

 private:
  std::map<std::string_view, std::int64_t> counts_;
};

/// Reads the `output` of a WorkCounter.
WorkCounts parse_work_counts(const std::string& output);

} // namespace headroom::learn
