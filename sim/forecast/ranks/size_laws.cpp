#include "size_laws.hpp"

#include "models/api/views.hpp"
#include "sim/forecast/revised_recording.hpp"

#include <algorithm>
#include <set>

namespace headroom::forecast {
namespace {

Series series_of(const std::map<int, std::int64_t>& by_ranks) {
  Series series;
  for (const auto& [ranks, value] : by_ranks) series.push_back({ranks, value});
  return series;
}

bool is_message(const Event& event) {
  return event.call->sends() && event.call->form != Form::Buffered && event.send.peer != kNoPeer;
}

std::int64_t bytes_in_all(const Event& event, int ranks) {
  const Form form = event.call->form;
  const bool has_block_for_each =
      !event.call->has(Call::Trait::CountPerPeer) &&
      (form == Form::Gather || form == Form::Scatter || form == Form::Allgather || form == Form::Alltoall);
  return std::max(event.send.bytes(), event.receive.bytes()) * (has_block_for_each ? ranks : 1);
}

class Enlarged final : public RevisedRecording {
 public:
  Enlarged(const Recording& recording, std::map<StackId, double> factors, StackTable& stacks)
      : RevisedRecording(recording, stacks), factors_(std::move(factors)) {}

  const Event* next() override {
    const Event* event = next_recorded();
    if (event == nullptr || !(is_message(*event) || event->call->action == Action::Collective)) return event;
    const auto factor = factors_.find(stack_of(*event));
    if (factor == factors_.end()) return event;
    const auto enlarge = [&](std::int64_t figure) {
      return std::min<std::int64_t>(whole(static_cast<double>(figure) * factor->second), INT32_MAX);
    };
    enlarged_ = *event;
    if (is_message(*event)) {
      enlarged_.send.count = enlarge(event->send.bytes());
      enlarged_.send.element_size = 1;
    } else {
      for (Transfer* side : {&enlarged_.send, &enlarged_.receive})
        side->element_size = enlarge(side->element_size) + (side->element_size > 0 ? 1 : 0);
    }
    return &enlarged_;
  }

 private:
  std::map<StackId, double> factors_;
  Event enlarged_;
};

} // namespace

bool SizeLaws::add(const Recording& recording, int ranks, StackTable& stacks) {
  bool splits_by_node = false;
  std::int64_t calls = 0;
  const auto raise = [](std::int64_t& largest, std::int64_t bytes) { largest = std::max(largest, bytes); };
  each_call(recording, stacks, [&](const Event& event, StackId stack, std::int64_t /*of_rank*/) {
    ++calls;
    splits_by_node = splits_by_node || view::Split::of(event).color == kNodeColor;
    if (is_message(event)) raise(messages_[stack][ranks], event.send.bytes());
    if (event.call->action == Action::Collective) raise(collectives_[stack][ranks], bytes_in_all(event, ranks));
  });
  raise(calls_[ranks], calls);
  if (ranks == widest_ranks()) widest_ = recording;
  return splits_by_node;
}

double SizeLaws::calls_at(int ranks, FitCache& fits) const {
  const auto& [widest, calls] = *calls_.rbegin();
  const double fitted = fits.of(series_of(calls_), Variation::ByTiming).at(ranks).best;
  return std::max(fitted, static_cast<double>(calls) * ranks / widest);
}

/// Of the stacks whose size there is above `least`, and above that in the widest recording.
SizeLaws::Factors SizeLaws::factors(const std::map<StackId, ByRanks>& sizes, int ranks, Bound bound, double least,
                                    FitCache& fits) const {
  Factors growing;
  for (const auto& [stack, by_ranks] : sizes) {
    const auto widest = by_ranks.find(widest_ranks());
    if (widest == by_ranks.end() || widest->second <= 0) continue;
    const auto size = static_cast<double>(whole(fits.of(series_of(by_ranks), Variation::None).at(ranks).*bound));
    if (size > least && size > static_cast<double>(widest->second))
      growing[stack] = size / static_cast<double>(widest->second);
  }
  return growing;
}

bool SizeLaws::do_messages_grow(int ranks, FitCache& fits) const {
  return !factors(messages_, ranks, &Range::high, 0, fits).empty();
}

std::vector<int> SizeLaws::record_counts(int end, const CountFamily& counts, FitCache& fits) const {
  std::set<int> records;
  std::set<const RankFit*> laws;
  for (const auto& [stack, by_ranks] : messages_) {
    const RankFit& law = fits.of(series_of(by_ranks), Variation::None);
    if (!law.follows_grid() || law.quality() > RankFit::Quality::Rounded || !laws.insert(&law).second) continue;
    double largest = law.last_value();
    for (int count = counts.next(widest_ranks() + 1); count < std::min(end, kCountsTriedOneByOne);
         count = counts.next(count + 1))
      if (const double size = law.at(count).best; size > largest + 0.5) {
        largest = size;
        records.insert(count);
      }
  }
  return {records.begin(), records.end()};
}

bool SizeLaws::do_collectives_pass_int32(int ranks, FitCache& fits) const {
  return !factors(collectives_, ranks, &Range::best, INT32_MAX, fits).empty();
}

std::unique_ptr<trace::Sequence> SizeLaws::with_messages_of(int ranks, Bound bound, StackTable& stacks,
                                                            FitCache& fits) const {
  return std::make_unique<Enlarged>(widest_, factors(messages_, ranks, bound, 0, fits), stacks);
}

std::unique_ptr<trace::Sequence> SizeLaws::with_collectives_of(int ranks, StackTable& stacks, FitCache& fits) const {
  return std::make_unique<Enlarged>(widest_, factors(collectives_, ranks, &Range::best, INT32_MAX, fits), stacks);
}

} // namespace headroom::forecast
