#include "clones.hpp"

#include "sim/smpi/runtime/process.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <system_error>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers.
namespace headroom::smpi::loader {
namespace {

constexpr Address kLargestAlignment = 64 << 10; ///< Old linkers ask for 2 MiB, which no variable needs.
constexpr int kAllAccess = PROT_READ | PROT_WRITE | PROT_EXEC;

std::set<std::string> undefined_functions;

[[noreturn]] void call_undefined() {
  me().fail(Ending::Type::Crash, fmt::format("rank {} called a function that no library defines; those are: {}",
                                             me().rank, fmt::join(undefined_functions, ", ")));
}

Address page_size() { return static_cast<Address>(getpagesize()); }
Address rounded_down(Address address) { return address / page_size() * page_size(); }
Address rounded_up(Address address, Address unit = page_size()) { return (address + unit - 1) / unit * unit; }

Address word_at(Address place) {
  Address word = 0;
  std::memcpy(&word, reinterpret_cast<void*>(place), sizeof word);
  return word;
}

void store_word(Address place, Address word) { std::memcpy(reinterpret_cast<void*>(place), &word, sizeof word); }

/// At `place`, unless that is 0.
Address map_pages(Address place, Address bytes, int access, int flags, int file = -1) {
  void* pages = mmap(reinterpret_cast<void*>(place), bytes, access,
                     flags | MAP_NORESERVE | (place != 0 ? MAP_FIXED : 0) | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map a copy");
  return reinterpret_cast<Address>(pages);
}

void make_writable(Address start, Address end) {
  mprotect(reinterpret_cast<void*>(rounded_down(start)), end - rounded_down(start), PROT_READ | PROT_WRITE);
}

} // namespace

Clones::Clones(std::deque<Image>& images, const std::vector<std::string>& files, int dlopen_flags, int ranks,
               Mappings mappings)
    : images_(images), mappings_(mappings), loaded_(images.size()), made_(static_cast<std::size_t>(ranks)) {
  load(files, dlopen_flags);
  lay_out(ranks);
  if (ranks > 1) take_snapshot();
  (all.front() == nullptr ? all.front() : all.back()) = this;
}

void Clones::load(const std::vector<std::string>& files, int dlopen_flags) {
  std::vector<std::vector<Slot>> calls;
  for (std::size_t i = 0; i < files.size(); ++i) {
    calls.push_back(images_[i].make_calls_optional());
    images_[i].write(files[i]);
  }
  void* last = dlopen(files.back().c_str(), dlopen_flags);
  if (last == nullptr) throw std::runtime_error(dlerror());
  for (std::size_t i = 0; i < files.size(); ++i) {
    void* handle = dlopen(files[i].c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded_[i])) != 0)
      throw std::runtime_error(files[i] + " was left out by the dynamic linker");
    std::filesystem::remove(files[i]);
    const Address start = loaded_[i]->l_addr;
    // As in a clone. An executable's copies of constants lie there too.
    for (const ProgramHeader& segment : images_[i].segments())
      if (segment.p_type == PT_GNU_RELRO)
        make_writable(start + segment.p_vaddr, start + segment.p_vaddr + segment.p_memsz);
    for (const Slot& slot : calls[i]) {
      if (word_at(start + slot.place) != 0) continue;
      undefined_functions.emplace(images_[i].name_of(*slot.symbol));
      store_word(start + slot.place, reinterpret_cast<Address>(call_undefined));
    }
  }
}

void Clones::lay_out(int ranks) {
  Address alignment = page_size();
  for (const Image& image : images_) {
    Address& size = sizes_.emplace_back();
    for (const ProgramHeader& segment : image.segments()) {
      if (segment.p_type != PT_LOAD) continue;
      size = std::max(size, segment.p_vaddr + segment.p_memsz);
      alignment = std::clamp<Address>(segment.p_align, alignment, kLargestAlignment);
    }
  }
  for (const Address size : sizes_) offsets_.push_back(std::exchange(stride_, rounded_up(stride_ + size, alignment)));
  const Address bytes = stride_ * static_cast<Address>(ranks - 1) + alignment;
  arena_ =
      rounded_up(map_pages(0, bytes, mappings_ == Mappings::None ? kAllAccess : PROT_NONE, MAP_PRIVATE), alignment);
  madvise(reinterpret_cast<void*>(arena_), bytes - alignment, MADV_NOHUGEPAGE);
}

void Clones::take_snapshot() {
  snapshot_ = memfd_create("program", MFD_CLOEXEC);
  if (ftruncate(snapshot_, static_cast<off_t>(stride_)) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot keep a copy in memory");
  const Address snapshot = map_pages(0, stride_, PROT_READ | PROT_WRITE, MAP_SHARED, snapshot_);
  snapshot_bytes_ = reinterpret_cast<const std::byte*>(snapshot);
  for (std::size_t i = 0; i < images_.size(); ++i) {
    const Address start = base(0, i);
    for (const ProgramHeader& segment : images_[i].segments())
      if (segment.p_type == PT_LOAD && pwrite(snapshot_, reinterpret_cast<void*>(start + segment.p_vaddr),
                                              segment.p_filesz, static_cast<off_t>(offsets_[i] + segment.p_vaddr)) < 0)
        throw std::system_error(errno, std::generic_category(), "cannot keep a copy in memory");
    for (const Slot& slot : images_[i].slots()) {
      // An addend may lead out of the image that its symbol is in.
      const Address value = word_at(start + slot.place);
      const std::optional<Place> target =
          find(slot.is_relative ? start : value - (slot.symbol != nullptr ? slot.addend : 0));
      if (!target) continue;
      pointers_.push_back(offsets_[i] + slot.place);
      store_word(snapshot + pointers_.back(), value - base(0, target->image) + offsets_[target->image]);
    }
  }
}

void Clones::make(Rank rank) {
  if (rank > 0) {
    const Address start = base(rank, 0);
    mappings_ == Mappings::None ? copy_clone(start) : map_clone(start);
    for (const Address pointer : pointers_) store_word(start + pointer, word_at(start + pointer) + start);
  }
  made_[static_cast<std::size_t>(rank)] = 1;
}

void Clones::map_clone(Address start) const {
  const bool protects = mappings_ == Mappings::Plenty && std::ranges::none_of(images_, &Image::has_text_relocations);
  map_pages(start, stride_, protects ? PROT_READ | PROT_EXEC : kAllAccess, MAP_PRIVATE, snapshot_);
  for (std::size_t i = 0; protects && i < images_.size(); ++i)
    for (const ProgramHeader& segment : images_[i].segments()) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
      const Address data = start + offsets_[i] + segment.p_vaddr;
      make_writable(data, data + segment.p_memsz);
      // The zeros of a large array would fill the snapshot too.
      if (const Address zeros = rounded_up(data + segment.p_filesz); zeros + kLargeBlock < data + segment.p_memsz)
        map_pages(zeros, data + segment.p_memsz - zeros, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    }
}

void Clones::copy_clone(Address start) const {
  for (std::size_t i = 0; i < images_.size(); ++i)
    for (const ProgramHeader& segment : images_[i].segments())
      if (const Address place = offsets_[i] + segment.p_vaddr; segment.p_type == PT_LOAD)
        std::memcpy(reinterpret_cast<void*>(start + place), snapshot_bytes_ + place, segment.p_filesz);
  __builtin___clear_cache(reinterpret_cast<char*>(start), reinterpret_cast<char*>(start + stride_));
}

Address Clones::base(Rank rank, std::size_t image) const {
  return rank == 0 ? loaded_[image]->l_addr : arena_ + static_cast<Address>(rank - 1) * stride_ + offsets_[image];
}

std::optional<Clones::Place> Clones::find(Address address) const {
  const Address clone = (address - arena_) / stride_;
  const Rank rank = clone < made_.size() - 1 ? static_cast<Rank>(clone) + 1 : 0;
  for (const Address slack : {0, 1}) // A symbol may mark the end of its image.
    for (std::size_t i = 0; i < sizes_.size(); ++i)
      if (address - base(rank, i) < sizes_[i] + slack) return Place{rank, i, address - base(rank, i)};
  return std::nullopt;
}

void* Clones::moved_to(Rank rank, const void* address) const {
  const std::optional<Place> place = find(reinterpret_cast<Address>(address));
  return place ? reinterpret_cast<void*>(base(rank, place->image) + place->offset) : const_cast<void*>(address);
}

} // namespace headroom::smpi::loader
// NOLINTEND(performance-no-int-to-ptr)
