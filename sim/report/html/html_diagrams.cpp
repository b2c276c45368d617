// The wait-for graph of a deadlock.
#include "html_sections.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace headroom::report {
namespace {

constexpr std::size_t kMostNodes = 12;
constexpr double kCentre = 150;
constexpr double kRing = 118;
constexpr double kNode = 20;

using WaitsByRank = std::map<Rank, const Wait*>;

/// Follows the arrows, so that a short cycle is whole and its ranks are neighbours.
void collect(Rank rank, const WaitsByRank& waits, std::vector<Rank>& shown) {
  if (shown.size() == kMostNodes || std::ranges::find(shown, rank) != shown.end()) return;
  shown.push_back(rank);
  if (const auto wait = waits.find(rank); wait != waits.end())
    for (const Rank next : wait->second->waits_for) collect(next, waits, shown);
}

struct Point {
  double x;
  double y;
};

Point on_ring(std::size_t index, std::size_t count) {
  const double angle = 2 * std::numbers::pi * static_cast<double>(index) / static_cast<double>(count);
  return {kCentre - kRing * std::cos(angle), kCentre - kRing * std::sin(angle)};
}

/// Bent, so that the two arrows between a pair do not lie on each other. A rank can wait for itself.
Markup arrow(Point from, Point to) {
  const double length = std::hypot(to.x - from.x, to.y - from.y);
  if (length < 1)
    return markup("<path class=arrow d='M{:.0f} {:.0f}c45 -30 45 46 3 18'/>", from.x + kNode - 2, from.y - 9);
  const Point bend{(from.x + to.x) / 2 + (to.y - from.y) / 6, (from.y + to.y) / 2 - (to.x - from.x) / 6};
  const auto rim = [&](Point centre) {
    const double part = (kNode + 1) / std::hypot(bend.x - centre.x, bend.y - centre.y);
    return markup("{:.0f} {:.0f}", centre.x + (bend.x - centre.x) * part, centre.y + (bend.y - centre.y) * part);
  };
  return markup("<path class=arrow d='M{}Q{:.0f} {:.0f} {}'/>", rim(from), bend.x, bend.y, rim(to));
}

Markup node(Point at, const std::string& label, bool waiting) {
  return markup(
      "<circle class='node{0}' cx={1:.0f} cy={2:.0f} r={3:.0f} /><text class=mid x={1:.0f} y={4:.0f}>{5}</text>",
      std::string_view(waiting ? " waiting" : ""), at.x, at.y, kNode, at.y + 4, label);
}

} // namespace

Markup wait_graph(const Finding& finding) {
  WaitsByRank waits;
  for (const Wait& wait : finding.waits) waits.emplace(wait.rank, &wait);
  std::vector<Rank> shown;
  for (const Wait& wait : finding.waits) collect(wait.rank, waits, shown);

  // The ranks that are left out share the place after the last.
  const auto place_of = [&](Rank rank) {
    return static_cast<std::size_t>(std::ranges::find(shown, rank) - shown.begin());
  };
  std::vector<std::pair<std::size_t, std::size_t>> edges;
  for (const Wait& wait : finding.waits)
    for (const Rank next : wait.waits_for) edges.emplace_back(place_of(wait.rank), place_of(next));
  const std::size_t others = shown.size();
  const bool cut = std::ranges::any_of(edges, [&](auto edge) { return std::max(edge.first, edge.second) == others; });
  std::erase(edges, std::pair(others, others));
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

  const std::size_t count = others + (cut ? 1 : 0);
  Markup drawing;
  for (const auto& [from, to] : edges) drawing += arrow(on_ring(from, count), on_ring(to, count));
  for (std::size_t i = 0; i < others; ++i)
    drawing += node(on_ring(i, count), std::to_string(shown[i]), waits.contains(shown[i]));
  const auto left_out = std::ssize(finding.ranks) - static_cast<std::int64_t>(others);
  if (cut) drawing += node(on_ring(others, count), "others", left_out > 0);
  return markup(
      "<figure class=graph><svg viewBox='{}' role=img aria-label='Wait-for graph'><marker id=head "
      "viewBox='0 0 6 6' refX=6 refY=3 markerWidth=6 markerHeight=6 orient=auto><path d='M0 0 6 3 0 6z'/>"
      "</marker>{}</svg><figcaption>An arrow goes from a rank to one that it waits for.{}</figcaption></figure>",
      std::string_view(count <= 2 ? "0 110 320 80" : "0 0 320 300"), drawing,
      cut && left_out > 0 ? fmt::format(" One circle stands for the other {} ranks.", left_out) : "");
}

} // namespace headroom::report
