#include "growing_messages.hpp"

#include "sim/replay/files.hpp"
#include "use_by_length.hpp"

#include <cmath>

namespace headroom::forecast {
namespace {

using GrowingSends = std::map<StackId, Extrapolation>;

GrowingSends growing_sends(std::span<const CallCounts> runs) {
  GrowingSends growing;
  for (const auto& [stack, bytes] : runs.back().largest_send) {
    std::vector<Point> points;
    for (const CallCounts& run : runs) {
      const auto found = run.largest_send.find(stack);
      points.push_back({run.recording.steps, found != run.largest_send.end() ? found->second : 0});
    }
    const LengthEffect effect = effect_of_length(points);
    if (effect == LengthEffect::Steady || (effect == LengthEffect::Weak && points.size() == 2))
      if (auto series = Extrapolation::of_lengths(std::move(points))) growing.emplace(stack, std::move(*series));
  }
  return growing;
}

class EnlargedSends final : public trace::Sequence {
 public:
  EnlargedSends(const Recording& recording, const GrowingSends& growing, std::int64_t target, StackTable& stacks)
      : events_(replay::open_trace(recording.trace)),
        stacks_(stacks, [this](SiteId site) { return contents().sites.at(site); }) {
    for (const auto& [stack, series] : growing) bytes_[stack] = std::min<std::int64_t>(series.at(target), INT32_MAX);
  }

  [[nodiscard]] const trace::Contents& contents() const override { return events_->contents(); }

  const Event* next() override {
    const Event* event = events_->next();
    if (event == nullptr || !event->call->sends() || event->call->form == Form::Buffered ||
        event->send.element_size <= 0)
      return event;
    const auto bytes = bytes_.find(stacks_.of(origin_of(*event)));
    if (bytes == bytes_.end()) return event;
    enlarged_ = *event;
    enlarged_.send.count = std::max(event->send.count, bytes->second / event->send.element_size);
    return &enlarged_;
  }

 private:
  std::unique_ptr<trace::Sequence> events_;
  StacksBySite stacks_;
  std::map<StackId, std::int64_t> bytes_;
  Event enlarged_;
};

/// When the send that hangs passes the limit, or else the first of those that grow: a wait hangs for its request.
std::optional<Forecast> forecast_hang(const Finding& hang, const GrowingSends& growing, StackTable& stacks) {
  const auto own = growing.find(stacks.id_of(hang.call, hang.site));
  std::optional<Forecast> first;
  for (const auto& [stack, series] : growing)
    if (const auto crossing = series.crossing(hang.limit.value_or(0));
        crossing && (own == growing.end() || own->first == stack) && (!first || crossing->step < first->step))
      first = {.call = hang.call,
               .rank = hang.rank,
               .site = hang.site,
               .step = crossing->step,
               .exact_step = series.is_exact()};
  return first;
}

} // namespace

bool forecast_growing_messages(Report& report, std::span<const CallCounts> runs, std::int64_t target,
                               StackTable& stacks, const std::vector<Profile>& profiles,
                               const replay::MachineOverrides& machine) {
  const GrowingSends growing = growing_sends(runs);
  if (growing.empty()) return false;
  EnlargedSends events(runs.back().recording, growing, target, stacks);
  Report enlarged = replay::replay(events, profiles, machine);
  bool hangs = false;
  for (std::size_t i = 0; i < report.verdicts.size(); ++i) {
    Verdict& verdict = report.verdicts[i];
    if (verdict.outcome != Outcome::Ok) continue;
    for (const Unjudged& unjudged : enlarged.verdicts[i].unjudged)
      if (unjudged.resource == "eager-buffers" &&
          std::ranges::count(verdict.unjudged, unjudged.resource, &Unjudged::resource) == 0)
        verdict.unjudged.push_back({unjudged.resource, "messages grow with the steps, and " + unjudged.why});
    for (Finding& hang : enlarged.verdicts[i].findings) {
      if (hang.kind != FindingKind::Deadlock || !(hang.forecast = forecast_hang(hang, growing, stacks))) continue;
      const double times = static_cast<double>(*hang.forecast->step) / static_cast<double>(runs.back().recording.steps);
      hang.forecast->times = std::round(100 * times) / 100;
      hang.call_index = 0;
      hang.severity = Severity::Warning;
      hang.certainty = Certainty::Conditional;
      hang.notes.emplace_back(
          "this assumes that the message would go on growing; its size here is that of the last step");
      verdict.findings.insert(verdict.findings.begin(), std::move(hang));
      hangs = true;
    }
  }
  return hangs;
}

} // namespace headroom::forecast
