#include "dynamic_linker.hpp"

#include "clones.hpp"
#include "sim/smpi/libc/allocation.hpp"
#include "sim/smpi/libc/interposition.hpp"
#include "sim/smpi/libc/threads.hpp"
#include "sim/smpi/runtime/per_rank.hpp"

#include <algorithm>
#include <cstring>

// NOLINTBEGIN(performance-no-int-to-ptr, bugprone-reserved-identifier,
// readability-inconsistent-declaration-parameter-name): ELF gives addresses as integers, and the names are the C
// library's.
namespace headroom::smpi::loader {
namespace {

struct ThreadLocalIndex {
  std::size_t module;
  std::size_t offset;
};

const Clones& program_clones() { return *Clones::all.front(); }

Rank calling_rank() {
  const Process* owner = threads::owner();
  return owner != nullptr ? owner->rank : 0;
}

/// The libraries come before what needs them, so those that follow an image in the search order have lower numbers.
void* find_after(std::size_t image, const char* name) {
  const Clones& clones = program_clones();
  while (image-- > 0) {
    void* found = dlsym(clones.loaded()[image], name);
    if (const auto place = clones.find(reinterpret_cast<Address>(found)); place && place->image == image) return found;
  }
  return nullptr;
}

void* find_symbol(void* handle, const char* name) {
  static void* const of_whole_program = dlopen(nullptr, RTLD_LAZY);
  const Clones& clones = program_clones();
  const bool is_scope = handle == RTLD_DEFAULT || handle == RTLD_NEXT || handle == of_whole_program;
  void* found = dlsym(is_scope ? clones.loaded().back() : handle, name);
  const auto caller = clones.find(reinterpret_cast<Address>(__builtin_return_address(0)));
  if (const auto place = clones.find(reinterpret_cast<Address>(found));
      handle == RTLD_NEXT && place && caller && place->image >= caller->image)
    found = find_after(caller->image, name);
  return clones.moved_to(calling_rank(), found == nullptr && is_scope ? dlsym(RTLD_DEFAULT, name) : found);
}

int describe_address(const void* address, Dl_info* info) {
  const Clones& clones = program_clones();
  const auto place = clones.find(reinterpret_cast<Address>(address));
  if (dladdr(clones.moved_to(0, address), info) == 0) return 0;
  if (!place) return 1;
  info->dli_fname = run().job.files[place->image].original.c_str();
  for (void** each : {&info->dli_fbase, &info->dli_saddr}) *each = clones.moved_to(place->rank, *each);
  return 1;
}

/// Looks in the run path of the calling image first.
void* open_library(const char* name, int flags) {
  const auto caller = program_clones().find(reinterpret_cast<Address>(__builtin_return_address(0)));
  if (name == nullptr || std::strchr(name, '/') != nullptr || !caller) return dlopen(name, flags);
  if (void* loaded = dlopen(name, flags | RTLD_NOLOAD)) return loaded;
  link_map* image = program_clones().loaded()[caller->image];
  Dl_serinfo size{};
  dlinfo(image, RTLD_DI_SERINFOSIZE, &size);
  std::vector<Dl_serinfo> folders(size.dls_size / sizeof size + 1, size);
  dlinfo(image, RTLD_DI_SERINFO, folders.data());
  for (const Dl_serpath& folder : std::span(&folders.front().dls_serpath[0], size.dls_cnt))
    if (const std::string path = std::string(folder.dls_name) + '/' + name; access(path.c_str(), R_OK) == 0)
      return dlopen(path.c_str(), flags);
  return dlopen(name, flags);
}

/// Null unless the module is one of the program's images.
std::byte* new_thread_locals(Rank rank, std::size_t module) {
  const Clones& clones = program_clones();
  for (std::size_t i = 0; i < clones.loaded().size(); ++i) {
    std::size_t own = 0;
    if (dlinfo(clones.loaded()[i], RTLD_DI_TLS_MODID, &own) != 0 || own != module) continue;
    const ProgramHeader& segment = *std::ranges::find(clones.image(i).segments(), PT_TLS, &ProgramHeader::p_type);
    void* block = libc::allocate(segment.p_memsz, std::max<std::size_t>(segment.p_align, 1), false);
    std::memset(block, 0, segment.p_memsz);
    std::memcpy(block, reinterpret_cast<void*>(clones.base(rank, i) + segment.p_vaddr), segment.p_filesz);
    return static_cast<std::byte*>(block);
  }
  return nullptr;
}

void* thread_local_address(const ThreadLocalIndex* index) {
  static const auto next = reinterpret_cast<decltype(&thread_local_address)>(dlsym(RTLD_NEXT, "__tls_get_addr"));
  struct Blocks : std::map<std::size_t, std::byte*> {};
  static thread_local Blocks* of_thread = nullptr; // Never freed, since a thread's last destructors may use them.
  const Process* owner = threads::owner();
  if (owner == nullptr) return next(index);
  const bool is_main_thread = owner == Process::current();
  if (!is_main_thread && of_thread == nullptr) of_thread = new Blocks;
  const auto [block, is_new] = (is_main_thread ? per_rank<Blocks>() : *of_thread).try_emplace(index->module);
  if (is_new) block->second = new_thread_locals(owner->rank, index->module);
  return block->second != nullptr ? block->second + index->offset : next(index);
}

} // namespace

void bind_linker_functions(Image& image) {
  for (ElfSymbol& symbol : image.symbols()) {
    if (symbol.st_shndx != SHN_UNDEF) continue;
    const std::string_view name = image.name_of(symbol);
    if (name == "dlsym") Image::bind(symbol, reinterpret_cast<void*>(find_symbol));
    if (name == "dladdr") Image::bind(symbol, reinterpret_cast<void*>(describe_address));
    if (name == "dlopen") Image::bind(symbol, reinterpret_cast<void*>(open_library));
    if (name == "__tls_get_addr") Image::bind(symbol, reinterpret_cast<void*>(thread_local_address));
  }
}

} // namespace headroom::smpi::loader

using namespace headroom::smpi::loader;

#pragma GCC visibility push(default)
extern "C" {

int _dl_find_object(void* address, dl_find_object* result) noexcept {
  static const auto next = HEADROOM_NEXT(_dl_find_object);
  for (const Clones* clones : Clones::all) {
    const auto place = clones != nullptr ? clones->find(reinterpret_cast<Address>(address)) : std::nullopt;
    if (!place || place->rank == 0) continue;
    if (next(clones->moved_to(0, address), result) != 0) return -1;
    for (void** each : {&result->dlfo_map_start, &result->dlfo_map_end, &result->dlfo_eh_frame})
      *each = clones->moved_to(place->rank, *each);
    return 0;
  }
  return next(address, result);
}

// It lists the calling rank's clones, each before its original.
int dl_iterate_phdr(int (*visit)(dl_phdr_info*, size_t, void*), void* data) {
  static const auto next = HEADROOM_NEXT(dl_iterate_phdr);
  const headroom::Rank rank = Clones::all.front() != nullptr ? calling_rank() : 0;
  if (rank == 0) return next(visit, data);
  auto visit_both = [&](dl_phdr_info* object, size_t size) {
    for (const Clones* clones : Clones::all) {
      const auto place = clones != nullptr && clones->is_made(rank) ? clones->find(object->dlpi_addr) : std::nullopt;
      if (!place || place->offset != 0) continue;
      dl_phdr_info clone = *object;
      clone.dlpi_addr = clones->base(rank, place->image);
      if (const int result = visit(&clone, size, data); result != 0) return result;
    }
    return visit(object, size, data);
  };
  return next([](dl_phdr_info* object, size_t size,
                 void* both) { return (*static_cast<decltype(visit_both)*>(both))(object, size); },
              &visit_both);
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(performance-no-int-to-ptr, bugprone-reserved-identifier,
// readability-inconsistent-declaration-parameter-name)
