#include "memory.hpp"

#include "process.hpp"
#include "sim/core/support/available_memory.hpp"
#include "sim/smpi/libc/allocation.hpp"
#include "traces/capture/calls.hpp"

#include <sys/mman.h>

#include <cstring>
#include <fstream>

namespace headroom::smpi {
namespace {

constexpr std::size_t kAddressSpace = std::size_t{1} << 46;
constexpr std::size_t kFoldBytes = 64 << 20;
constexpr std::size_t kHugePage = 2 << 20;
constexpr std::size_t kSmallestFolded = 1 << 20; // Small blocks tend to hold indices, and a mapping each is too many.

/// On huge pages if the kernel can, since a first touch of each small one takes ten times as long as filling it.
int make_fold_file() {
  constexpr int kCollapse = 25; // MADV_COLLAPSE, of Linux 6.1.
  const int file = memfd_create("folded", MFD_CLOEXEC);
  std::byte* const room = map_untouched(kFoldBytes + kHugePage);
  if (room == nullptr || ftruncate(file, kFoldBytes) != 0)
    run().refuse("cannot make the pages that large blocks are folded onto");
  std::byte* const start = room + kHugePage - reinterpret_cast<std::uintptr_t>(room) % kHugePage;
  if (mmap(start, kFoldBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED) {
    for (std::size_t page = 0; page < kFoldBytes; page += kHugePage) start[page] = {};
    madvise(start, kFoldBytes, kCollapse);
  }
  munmap(room, kFoldBytes + kHugePage);
  return file;
}

std::span<std::byte> pages_inside(const void* block, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* start = const_cast<void*>(block);
  std::align(page, 0, start, bytes);
  return {static_cast<std::byte*>(start), bytes / page * page};
}

void raise_both(Process& process, Event event) {
  if (run().judge.has_no_calls_left(process.rank)) process.park();
  run().raise(event);
  if (const auto enacted = run().judge.take_error(process.rank); enacted && enacted->fatal) process.park();
  event.phase = Phase::Complete;
  run().raise(event);
}

} // namespace

std::byte* map_untouched(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  madvise(pages, bytes, MADV_NOHUGEPAGE); // One touch must stay one page.
  return static_cast<std::byte*>(pages);
}

Memory::Memory() : real_room_(available_memory()) {}

bool Memory::reserve_real(std::int64_t bytes) {
  if (bytes > real_room_ && std::cmp_greater_equal(bytes, kLargeBlock)) {
    has_folded_ = true;
    return false;
  }
  take_real(bytes);
  return true;
}

// SMPI's own folding first maps the whole block, and aborts if that is more than the machine has.
void Memory::fold(std::byte* start, std::size_t bytes) {
  has_folded_ = true;
  if (fold_file_ < 0) fold_file_ = make_fold_file();
  // A huge page can be mapped only at an address that is as far into one as its place in the file.
  std::size_t offset = reinterpret_cast<std::uintptr_t>(start) % kHugePage;
  for (std::size_t done = 0; done < bytes; done += kFoldBytes - std::exchange(offset, 0))
    if (mmap(start + done, std::min(kFoldBytes - offset, bytes - done), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             fold_file_, static_cast<off_t>(offset)) == MAP_FAILED)
      run().refuse("the program's memory takes more mappings than this machine allows (vm.max_map_count)");
}

/// If all ranks doing as this one would not fit, they get their turn before it touches the block. So a job that cannot
/// fit mostly shows that before it has taken the machine's memory.
void Memory::let_others_allocate(Process& process, std::size_t bytes) const {
  constexpr double kPause = 1e-3;
  if (bytes >= kSmallestFolded && !has_folded_ && process.large_bytes > first_room_ / run().machine.ranks() &&
      !process.is_in_call())
    process.sleep_for(kPause);
}

/// The job's results are lost anyway. Smaller blocks stay real, since they tend to hold indices.
void Memory::fold_real_blocks(std::size_t smallest) {
  if (std::exchange(smallest_folded_, std::min(smallest, smallest_folded_)) <= smallest) return;
  for (auto& [start, block] : blocks_) {
    if (block.folded || block.bytes < smallest) continue;
    const std::span<std::byte> pages = pages_inside(start, block.bytes);
    fold(pages.data(), pages.size());
    block.folded = true;
    release_real(static_cast<std::int64_t>(block.bytes));
  }
}

void* Memory::allocate(std::size_t bytes, std::size_t alignment, bool zeroed) {
  Process* process = Process::current();
  if (bytes < kLargeBlock || bytes > kAddressSpace || process == nullptr)
    return libc::allocate(bytes, alignment, zeroed);
  const Block block{bytes, false, process->rank, process->handles.reserve()};
  const Event event{.call = &calls::malloc,
                    .rank = block.rank,
                    .site = process->site_of(HEADROOM_CALLER),
                    .handle = block.handle,
                    .size = static_cast<std::int64_t>(bytes)};
  run().segments.count_before(event);
  raise_both(*process, event);
  run().segments.reconsider(run().machine.node(block.rank));
  void* const start = place(block, alignment, zeroed);
  if (start != nullptr && bytes >= kSmallestFolded) process->large_bytes += event.size;
  let_others_allocate(*process, bytes);
  return start;
}

void* Memory::place(Block block, std::size_t alignment, bool zeroed) {
  const std::size_t bytes = block.bytes;
  if (bytes < kLargeBlock) return libc::allocate(bytes, alignment, zeroed);
  const std::scoped_lock lock(mutex_);
  block.folded = bytes >= kSmallestFolded && (std::cmp_greater(bytes, real_room_) || bytes >= smallest_folded_);
  block.is_mapped = block.folded;
  auto* start =
      block.is_mapped ? map_untouched(bytes) : static_cast<std::byte*>(libc::allocate(bytes, alignment, zeroed));
  if (start == nullptr) return nullptr;
  if (block.folded) {
    fold(start, bytes);
    fold_real_blocks(std::max(bytes / 2, kFoldBytes / 4));
  } else {
    take_real(static_cast<std::int64_t>(bytes));
  }
  blocks_[start] = block;
  return start;
}

void* Memory::resize(void* block, std::size_t bytes) {
  // The old block is forgotten first, since the C library need not hold both. So a size that cannot be had stops here.
  if (bytes > kAddressSpace) return nullptr;
  const Block old = forget(block).value_or(Block{});
  void* resized = bytes > 0 ? allocate(bytes, 0, false) : nullptr;
  if (resized == nullptr && bytes > 0) {
    const std::scoped_lock lock(mutex_);
    if (!old.folded) take_real(static_cast<std::int64_t>(old.bytes));
    blocks_[static_cast<std::byte*>(block)] = {old.bytes, old.folded, old.rank, kNoHandle, old.is_mapped};
    return nullptr;
  }
  if (resized != nullptr && !is_folded(resized)) std::memcpy(resized, block, std::min(bytes, old.bytes));
  release(block, old);
  return resized;
}

bool Memory::free(void* block) {
  const std::optional<Block> known = forget(block);
  if (known) release(block, *known);
  return known.has_value();
}

std::optional<Memory::Block> Memory::forget(void* block) {
  std::unique_lock lock(mutex_);
  const auto known = blocks_.extract(static_cast<std::byte*>(block));
  if (!known) return std::nullopt;
  const Block& freed = known.mapped();
  if (!freed.folded) release_real(static_cast<std::int64_t>(freed.bytes));
  lock.unlock();
  // Only a rank's own thread may raise its events. A block that another frees stays charged.
  if (Process* process = Process::current();
      process != nullptr && process->rank == freed.rank && freed.handle != kNoHandle) {
    raise_both(
        *process,
        {.call = &calls::free, .rank = freed.rank, .site = process->site_of(HEADROOM_CALLER), .handle = freed.handle});
    process->handles.give_back(freed.handle);
    if (freed.bytes >= kSmallestFolded) process->large_bytes -= static_cast<std::int64_t>(freed.bytes);
  }
  return freed;
}

void Memory::release(void* start, const Block& block) {
  if (block.is_mapped) {
    munmap(start, block.bytes);
    return;
  }
  // The C library may use these addresses again.
  if (const std::span<std::byte> pages = pages_inside(start, block.bytes); block.folded)
    std::ignore =
        mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  libc::free(start);
}

std::optional<std::size_t> Memory::size_of(const void* block) {
  const std::scoped_lock lock(mutex_);
  const auto known = blocks_.find(static_cast<const std::byte*>(block));
  return known != blocks_.end() ? std::optional(known->second.bytes) : std::nullopt;
}

bool Memory::is_folded(const void* address) {
  if (!has_folded_) return false;
  const std::scoped_lock lock(mutex_);
  auto block = blocks_.upper_bound(static_cast<const std::byte*>(address));
  return block != blocks_.begin() && (--block)->second.folded && address < block->first + block->second.bytes;
}

} // namespace headroom::smpi
