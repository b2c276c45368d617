// `run --watch`: each resource filling, and the line that fills it.
#pragma once

#include "models/api/event.hpp"
#include "sim/core/judging/run_observer.hpp"
#include "sim/report/terminal/terminal.hpp"

#include <chrono>

namespace headroom::watch {

/// In a terminal it draws below the program's output. Elsewhere it prints a line whenever a resource passes
/// another tenth of its limit, or doubles where there is none.
class ResourceMonitor final : public RunObserver {
 public:
  /// Make it before the run's process is forked. `pace` is in calls a second, or 0 for full speed.
  explicit ResourceMonitor(int pace);
  ~ResourceMonitor() override;
  ResourceMonitor(const ResourceMonitor&) = delete;
  ResourceMonitor& operator=(const ResourceMonitor&) = delete;

  void follow(Judge& judge) override;
  std::string conclude(const Report& report) override;
  /// Restores the terminal, however the run ended, and leaves the last state there as ordinary text.
  void close();

 private:
  void on_event(const Event& event);
  void announce_rises();
  void draw();
  [[nodiscard]] std::vector<std::string> panel(const Terminal& terminal) const;
  void put(const std::string& text) const;

  int descriptor_;
  bool interactive_;
  int pace_;
  const Judge* judge_ = nullptr;
  Event latest_{};
  std::int64_t calls_ = 0;
  std::int64_t events_ = 0;
  std::vector<std::int64_t> announced_; ///< By account: the highest tenth or doubling announced so far.
  std::chrono::steady_clock::time_point next_draw_{};
  std::string last_panel_; ///< The panel at the moment that a limit was hit.
  int rows_ = 0;           ///< The terminal's height at the last draw.
  int height_ = 0;         ///< The panel's height.
};

} // namespace headroom::watch
