// `--steps`: a page that steps through a run. Its script only draws what is recorded here.
#pragma once

#include "models/api/event.hpp"
#include "sim/core/judging/run_observer.hpp"

#include <memory>

namespace headroom::watch {

class Reel;

class Film final : public RunObserver {
 public:
  static constexpr std::size_t kMostProfiles = 2;
  static constexpr std::size_t kMostRanks = 8;

  /// `ranks` are those to show: by default, or if the job has none of them, the first few. Every call is kept for
  /// a stretch from call `from` on.
  Film(std::vector<Rank> ranks, std::int64_t from);
  ~Film() override;

  void follow(Judge& judge) override;
  std::string conclude(const Report& report) override;

  /// From the output.
  [[nodiscard]] std::string page(const Report& report) const;

 private:
  std::vector<Rank> ranks_;
  std::int64_t from_;
  std::vector<std::unique_ptr<Reel>> reels_;
};

} // namespace headroom::watch
