#include "shared_segments.hpp"

#include "process.hpp"
#include "traces/capture/calls.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace headroom::smpi {
namespace {

const auto kPage = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
constexpr std::size_t kMostGranted = 512; // Pages that one fault opens.
constexpr std::size_t kNewest = 8;

std::size_t pages_for(std::size_t bytes) { return (bytes + kPage - 1) / kPage; }

/// Calls `each(first, pages)` for every run of pages that are not yet counted.
template <class Each>
void for_uncounted(const SharedSegment& segment, std::size_t first, std::size_t pages, Each each) {
  const auto begin = segment.counted.begin();
  const auto end = begin + static_cast<std::ptrdiff_t>(first + pages);
  for (auto from = std::find(begin + static_cast<std::ptrdiff_t>(first), end, false); from != end;) {
    const auto to = std::find(from, end, true);
    each(static_cast<std::size_t>(from - begin), static_cast<std::size_t>(to - from));
    from = std::find(to, end, false);
  }
}

} // namespace

SharedSegment::~SharedSegment() {
  if (base != nullptr) munmap(base, counted.size() * kPage);
}

static void lay_out(SharedSegment& segment, int node, const CollectiveOp& constructor) {
  std::vector<std::size_t> offsets{0};
  for (const CollectiveOp::Entry& entry : constructor.entries) {
    const bool is_here = run().machine.node(entry.rank) == node;
    const auto size = static_cast<std::size_t>(is_here ? entry.event->size : 0);
    offsets.push_back(offsets.back() +
                      (view::SharedWindow::of(*entry.event).is_noncontiguous ? pages_for(size) * kPage : size));
    segment.parts.push_back({nullptr, static_cast<std::int64_t>(size)});
    if (is_here) segment.members[entry.rank] = entry.event->handle;
  }
  segment.node = node;
  segment.counted.resize(segment.uncounted = pages_for(offsets.back()));
  if (segment.uncounted > 0) segment.base = map_untouched(segment.uncounted * kPage);
  if (segment.uncounted > 0 && segment.base == nullptr)
    me().fail(Ending::Type::Unsupported, "this machine cannot map so large a shared window");
  for (std::size_t i = 0; segment.base != nullptr && i < segment.parts.size(); ++i)
    if (const CollectiveOp::Entry& entry = constructor.entries[i];
        segment.members.contains(entry.rank) &&
        (entry.event->size > 0 || !view::SharedWindow::of(*entry.event).is_noncontiguous))
      segment.parts[i].base = segment.base + offsets[i];
}

std::shared_ptr<SharedSegment> SharedSegments::create(int node, const CollectiveOp& constructor) {
  auto segment = std::make_shared<SharedSegment>();
  lay_out(*segment, node, constructor);
  if (segment->base != nullptr) {
    by_end_[segment->base + segment->uncounted * kPage] = segment.get();
    nodes_[static_cast<std::size_t>(node)].incomplete.push_front(segment.get());
    nodes_[static_cast<std::size_t>(node)].uncounted += segment->uncounted;
    reconsider(node);
  }
  return segment;
}

void SharedSegments::leave(SharedSegment& segment) {
  if (std::exchange(segment.left, true) || segment.base == nullptr) return;
  NodeSegments& node = nodes_[static_cast<std::size_t>(segment.node)];
  settle_grant(node);
  if (!segment.closed) count(segment, 0, segment.counted.size());
  if (const auto place = std::ranges::find(node.incomplete, &segment); place != node.incomplete.end())
    node.incomplete.erase(place);
  node.uncounted -= segment.uncounted;
  by_end_.erase(segment.base + segment.counted.size() * kPage);
  run().memory.release_real(static_cast<std::int64_t>((segment.counted.size() - segment.uncounted) * kPage));
}

void SharedSegments::count_before(const Event& event) {
  NodeSegments& node = nodes_[static_cast<std::size_t>(run().machine.node(event.rank))];
  settle_grant(node);
  // Asking about every window each time would be quadratic in windows that are never filled.
  if (event.call->form == Form::Shared) count_newest(node, std::has_single_bit(++node.windows) ? SIZE_MAX : kNewest);
}

void SharedSegments::count_all() {
  for (NodeSegments& node : nodes_) {
    settle_grant(node);
    count_newest(node, SIZE_MAX);
  }
}

void SharedSegments::count_newest(NodeSegments& node, std::size_t most) {
  auto last = node.incomplete.begin();
  for (std::size_t i = 0; i < most && last != node.incomplete.end(); ++i) ++last;
  for (auto place = last; place != node.incomplete.begin();) {
    SharedSegment& segment = **--place;
    if (!segment.closed) count(segment, 0, segment.counted.size());
    if (segment.uncounted == 0) place = node.incomplete.erase(place);
  }
}

std::int64_t SharedSegments::allowance(int node) {
  return std::min(run().touch_allowance(node).value_or(INT64_MAX), run().memory.real_room());
}

void SharedSegments::reconsider(int index) {
  NodeSegments& node = nodes_[static_cast<std::size_t>(index)];
  if (node.uncounted == 0 || std::cmp_less_equal(node.uncounted * kPage, allowance(index))) return;
  const auto first_closed = std::ranges::find_if(node.incomplete, &SharedSegment::closed);
  for (auto place = first_closed; place != node.incomplete.begin();) {
    SharedSegment& segment = **--place;
    count(segment, 0, segment.counted.size());
    close(segment, 0, segment.counted.size());
  }
}

void SharedSegments::close(SharedSegment& segment, std::size_t first, std::size_t pages) {
  segment.closed = true;
  for_uncounted(segment, first, pages, [&](std::size_t from, std::size_t run_of) {
    if (segment.closed && mprotect(segment.base + from * kPage, run_of * kPage, PROT_NONE) != 0) segment.closed = false;
  });
  // The kernel has run out of mappings. The touches are still counted, but without their line.
  if (!segment.closed) mprotect(segment.base, segment.counted.size() * kPage, PROT_READ | PROT_WRITE);
}

void SharedSegments::count(SharedSegment& segment, std::size_t first, std::size_t pages) {
  if (segment.uncounted == 0) return;
  std::vector<unsigned char> resident(pages);
  mincore(segment.base + first * kPage, pages * kPage, resident.data());
  std::size_t touched = 0;
  for (std::size_t i = 0; i < pages; ++i) {
    if ((resident[i] & 1U) == 0 || segment.counted[first + i]) continue;
    segment.counted[first + i] = true;
    ++touched;
  }
  if (touched > 0) report(segment, touched, 0);
  if (run().judge.is_over()) run().end({});
}

void SharedSegments::settle_grant(NodeSegments& node) {
  SharedSegment* segment = std::exchange(node.granted, nullptr);
  if (segment == nullptr) return;
  count(*segment, node.grant_first, node.grant_pages);
  close(*segment, node.grant_first, node.grant_pages);
}

void SharedSegments::report(SharedSegment& segment, std::size_t pages, SiteId site) {
  segment.uncounted -= pages;
  nodes_[static_cast<std::size_t>(segment.node)].uncounted -= pages;
  const auto bytes = static_cast<std::int64_t>(pages * kPage);
  run().memory.take_real(bytes);
  const Process* toucher = site != 0 ? Process::current() : nullptr;
  auto member = segment.members.find(toucher != nullptr ? toucher->rank : kNoPeer);
  if (member == segment.members.end()) member = segment.members.begin();
  Event event{.call = &calls::touch, .rank = member->first, .site = site, .on = member->second, .size = bytes};
  run().raise(event);
  event.phase = Phase::Complete;
  run().raise(event);
}

bool SharedSegments::open(const void* address) {
  const auto found = by_end_.upper_bound(static_cast<const std::byte*>(address));
  if (found == by_end_.end() || address < found->second->base || !found->second->closed) return false;
  SharedSegment& segment = *found->second;
  NodeSegments& node = nodes_[static_cast<std::size_t>(segment.node)];
  const std::size_t page = static_cast<std::size_t>(static_cast<const std::byte*>(address) - segment.base) / kPage;
  if (segment.counted[page]) return false;
  settle_grant(node);
  segment.counted[page] = true;
  report(segment, 1, run().stacks.unwind());
  std::byte* const start = segment.base + page * kPage;
  if (run().judge.is_over()) {
    // A mapping past the end of its file: the access now gets the kernel's own SIGBUS.
    return mmap(start, kPage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memfd_create("full", 0), 0) != MAP_FAILED;
  }

  const std::int64_t modelled = run().touch_allowance(segment.node).value_or(INT64_MAX);
  const std::size_t pages = std::min({kMostGranted, segment.counted.size() - page,
                                      1 + static_cast<std::size_t>(std::max<std::int64_t>(modelled, 0)) / kPage});
  if (run().memory.real_room() < static_cast<std::int64_t>(pages * kPage))
    for_uncounted(segment, page, pages, [&](std::size_t from, std::size_t run_of) {
      run().memory.fold(segment.base + from * kPage, run_of * kPage);
    });
  if (mprotect(start, pages * kPage, PROT_READ | PROT_WRITE) != 0) {
    segment.closed = false;
    return mprotect(segment.base, segment.counted.size() * kPage, PROT_READ | PROT_WRITE) == 0;
  }
  node.granted = &segment;
  node.grant_first = page;
  node.grant_pages = pages;
  return true;
}

} // namespace headroom::smpi
