// `--steps`: a page that steps through a run. Its script only draws what is recorded here.
#pragma once

#include "models/api/event.hpp"
#include "sim/core/judging/run_observer.hpp"

#include <memory>

namespace headroom::watch {

class StepRecorder;

class StepPage final : public RunObserver {
 public:
  static constexpr std::size_t kMostProfiles = 2;
  static constexpr std::size_t kMostRanks = 8;

  /// `ranks` are those to show: by default, or if the job has none of them, the first few. In a long run, consecutive
  /// calls are kept from call `from` on.
  StepPage(std::vector<Rank> ranks, std::int64_t from);
  ~StepPage() override;

  void follow(Judge& judge) override;
  std::string conclude(const Report& report) override;

  /// The web page, around the JSON that `conclude` left in `output`.
  [[nodiscard]] std::string page(const Report& report) const;

 private:
  std::vector<Rank> ranks_;
  std::int64_t from_;
  std::vector<std::unique_ptr<StepRecorder>> recorders_;
};

} // namespace headroom::watch
