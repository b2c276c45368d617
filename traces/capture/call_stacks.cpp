#include "call_stacks.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>

namespace headroom::capture {
namespace {

constexpr std::size_t kMostFrames = 32;
constexpr std::size_t kMostCachedPerCaller = 256; // Recursion makes stacks without end.

struct Search {
  std::uintptr_t address;
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::uintptr_t bias = 0;
  std::string name{};
};

int find_object(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD || search.address - start >= segment.p_memsz) continue;
    search = {search.address, start, start + segment.p_memsz, object->dlpi_addr, object->dlpi_name};
    return 1;
  }
  return 0;
}

} // namespace

std::string object_at(const void* address) {
  Search search{reinterpret_cast<std::uintptr_t>(address)};
  dl_iterate_phdr(find_object, &search);
  return search.name;
}

CallStacks::CallStacks(std::function<std::string(const std::string&)> name_of) : name_of_(std::move(name_of)) {}

// Two stacks are the same if every return address still lies in its slot. That takes a few loads.
SiteId CallStacks::identify(Cache& cache, const Caller& caller) {
  auto& candidates = cache.by_caller_[caller.address];
  for (const Cache::Known& known : candidates)
    if (known.frame == caller.frame &&
        std::ranges::all_of(known.returns, [](const auto& slot) { return *slot.first == slot.second; }))
      return known.site;

  const std::vector<RawFrame> frames = raw_frames();
  Cache::Known known{caller.frame, intern(frames), {}};
  const auto* lowest = static_cast<const std::uintptr_t*>(caller.frame);
  for (const RawFrame& frame : frames) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives stack addresses as integers.
    for (const auto* slot = reinterpret_cast<const std::uintptr_t*>(frame.frame) - 1; slot >= lowest; --slot) {
      if (*slot != frame.address) continue;
      known.returns.emplace_back(slot, frame.address);
      lowest = slot + 1;
      break;
    }
  }
  if (candidates.size() == kMostCachedPerCaller) candidates.clear();
  return candidates.emplace_back(std::move(known)).site;
}

SiteId CallStacks::unwind() { return intern(raw_frames()); }

std::vector<CallStacks::RawFrame> CallStacks::raw_frames() {
  std::vector<RawFrame> frames;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& found = *static_cast<std::vector<RawFrame>*>(data);
        int interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        if (address != 0) found.push_back({address, _Unwind_GetCFA(context), interrupted != 0});
        return found.size() < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  return frames;
}

SiteId CallStacks::intern(const std::vector<RawFrame>& frames) {
  const std::scoped_lock lock(growing_);
  std::vector<CodeAddress> stack;
  for (const RawFrame& frame : frames)
    if (const Range* range = range_of(frame.address); range != nullptr && range->module != 0)
      stack.push_back({range->module, frame.address - range->bias - (frame.interrupted ? 0 : 1)});
  if (stack.empty()) return 0;
  const auto [known, is_new] = sites_.try_emplace(stack, static_cast<SiteId>(stacks_.size()));
  if (is_new) stacks_.push_back(std::move(stack));
  return known->second;
}

const CallStacks::Range* CallStacks::range_of(std::uintptr_t address) {
  if (const auto known = ranges_.upper_bound(address); known != ranges_.end() && known->second.start <= address)
    return &known->second;
  Search search{address};
  if (dl_iterate_phdr(find_object, &search) == 0) return nullptr;
  const std::string name = name_of_(search.name);
  const auto module = static_cast<std::uint32_t>(std::ranges::find(modules_, name) - modules_.begin());
  if (module == modules_.size()) modules_.push_back(name);
  return &(ranges_[search.end] = {search.start, search.bias, module});
}

} // namespace headroom::capture
