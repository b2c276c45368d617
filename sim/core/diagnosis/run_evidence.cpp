#include "run_evidence.hpp"

#include "sim/core/support/counts.hpp"

namespace headroom {
namespace {

constexpr std::int64_t kLeastStated = 8; // Smaller numbers would match some loop by chance.

} // namespace

RunEvidence::RunEvidence(const RunState& run_state, const SiteResolver& resolver, bool has_finished,
                         const Words& command)
    : state(run_state), resolve(resolver), finished(has_finished) {
  for (const std::string& word : command)
    if (const auto number = number_in(word); number >= kLeastStated) stated_numbers_.push_back(*number);
}

RunEvidence::LineNumbers RunEvidence::lines_of(SiteId site) {
  const auto [known, is_new] = lines_.try_emplace(site);
  if (!is_new) return known->second;
  const auto number_of = [&](const std::string& text) {
    return numbers_.try_emplace(text, numbers_.size()).first->second;
  };
  const auto line_of = [&](const Frame& frame) {
    return number_of(frame.line > 0 ? frame.path + ':' + std::to_string(frame.line)
                                    : frame.object + ':' + frame.function + '+' + std::to_string(frame.offset));
  };
  const Site resolved = resolve(site);
  std::string stack = std::to_string(line_of(resolved));
  for (const Frame& frame : resolved.stack) stack += ' ' + std::to_string(line_of(frame));
  return known->second = {number_of(stack), line_of(resolved)};
}

const Phases& RunEvidence::phases(Rank rank) {
  const auto [known, is_new] = phases_.try_emplace(rank);
  if (is_new) known->second = phases_of(state.activities[rank], stated_numbers_);
  return known->second;
}

const Survivors& RunEvidence::survivors(Rank rank, const Origin& origin) {
  const auto [known, is_new] = survivors_.try_emplace(rank);
  ByOrigin& by_origin = known->second;
  if (is_new) {
    for (const ObjectRecord& record : state.objects.records()) {
      const Call* call = record.origin.call;
      if (record.announced && record.rank == rank && call != nullptr &&
          (call->kind == Kind::None || call->kind == Kind::Message || call->kind == record.kind))
        by_origin[{record.origin.site, call}].push_back(&record);
    }
    for (auto& [key, objects] : by_origin) std::ranges::sort(objects, {}, &ObjectRecord::made_at);
  }
  return by_origin[{origin.site, origin.call}];
}

const std::vector<Survivors>& RunEvidence::dropped_requests() {
  if (dropped_requests_) return *dropped_requests_;
  std::map<std::tuple<Rank, SiteId, std::uint16_t>, Survivors> found;
  for (const ObjectRecord& record : state.objects.records())
    if (record.announced && record.kind == Kind::Request && !record.implicit && !record.freed && !record.persistent)
      found[{record.rank, record.origin.site, record.origin.call->index}].push_back(&record);
  std::vector<Survivors>& dropped = dropped_requests_.emplace();
  for (auto& [key, requests] : found)
    std::ranges::sort(dropped.emplace_back(std::move(requests)), {}, &ObjectRecord::made_at);
  return dropped;
}

} // namespace headroom
