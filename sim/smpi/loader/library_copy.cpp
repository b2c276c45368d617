#include "library_copy.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers.
namespace headroom::smpi::loader {
namespace {

const link_map& map_of(void* library) {
  const link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return *map;
}

} // namespace

void share_code(const char* original, std::span<const ElfW(Phdr)> segments, const link_map& copy) {
  const int from = open(original, O_RDONLY | O_CLOEXEC);
  const int own = open(copy.l_name, O_WRONLY | O_CLOEXEC);
  const auto page = static_cast<std::size_t>(getpagesize());
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const std::size_t lead = segment.p_offset % page;
    const int access = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (mmap(reinterpret_cast<void*>(copy.l_addr + segment.p_vaddr - lead), segment.p_filesz + lead, access,
             MAP_PRIVATE | MAP_FIXED, from, static_cast<off_t>(segment.p_offset - lead)) == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map its code");
    fallocate(own, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(segment.p_offset),
              static_cast<off_t>(segment.p_filesz));
  }
  close(own);
  close(from);
}

void* load_copy(void* original, const std::filesystem::path& temporary) {
  std::filesystem::copy_file(map_of(original).l_name, temporary);
  void* copy = dlopen(temporary.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (copy == nullptr) throw std::runtime_error(dlerror());
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(base_of(original));
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(base_of(original) + header->e_phoff);
  share_code(map_of(original).l_name, {segments, header->e_phnum}, map_of(copy));
  std::filesystem::remove(temporary);
  return copy;
}

char* base_of(void* library) { return reinterpret_cast<char*>(map_of(library).l_addr); }

void finalize(void* library) {
  using Destructor = void (*)();
  const link_map& map = map_of(library);
  const Destructor* first = nullptr;
  std::size_t count = 0;
  for (const auto* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FINI_ARRAY) first = reinterpret_cast<const Destructor*>(map.l_addr + entry->d_un.d_ptr);
    if (entry->d_tag == DT_FINI_ARRAYSZ) count = entry->d_un.d_val / sizeof(Destructor);
  }
  while (first != nullptr && count > 0) first[--count]();
}

} // namespace headroom::smpi::loader
// NOLINTEND(performance-no-int-to-ptr)
