/* mpi4py and others ask through weak references which functions a library has. The preloaded library has
 * them all, so it takes back those that the MPI library lacks. */
#include "preload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as integers. */

/* The loader has made these words read-only, which /proc/self/mem does not mind. */
static int clear(int memory, const ElfW(Addr) * word) {
  const ElfW(Addr) null = 0;
  return pwrite(memory, &null, sizeof null, (off_t)word) == sizeof null;
}

static int is_absent(ElfW(Addr) function) {
  for (const struct HeadroomEntry* entry = headroom_entries; entry->name != NULL; ++entry)
    if ((ElfW(Addr))entry->own == function) return entry->library == NULL;
  return 0;
}

static ElfW(Addr) dynamic_value(const struct dl_phdr_info* object, ElfW(Sxword) tag) {
  for (const ElfW(Phdr)* segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; ++segment)
    if (segment->p_type == PT_DYNAMIC)
      for (const ElfW(Dyn)* item = (void*)(object->dlpi_addr + segment->p_vaddr); item->d_tag != DT_NULL; ++item)
        if (item->d_tag == tag) return item->d_un.d_ptr;
  return 0;
}

static const void* dynamic_table(const struct dl_phdr_info* object, ElfW(Sxword) tag) {
  const ElfW(Addr) address = dynamic_value(object, tag);
  return (void*)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static int clear_references(struct dl_phdr_info* object, size_t size, void* memory) {
  (void)size;
  const ElfW(Sym)* symbols = dynamic_table(object, DT_SYMTAB);
  const ElfW(Rela)* relocation = dynamic_table(object, DT_RELA);
  for (size_t left = dynamic_value(object, DT_RELASZ) / sizeof *relocation; left > 0; --left, ++relocation) {
    const ElfW(Sym)* symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
    const ElfW(Addr)* slot = (void*)(object->dlpi_addr + relocation->r_offset);
    if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF && is_absent(*slot))
      clear(*(int*)memory, slot);
  }
  return 0;
}
/* NOLINTEND(performance-no-int-to-ptr) */

void headroom_hide_absent(void) {
  int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
  dl_iterate_phdr(clear_references, &memory);
  /* For what is loaded later: the loader skips a symbol without a value. Each entry has two. */
  for (const struct HeadroomEntry* entry = headroom_entries; entry->name != NULL; ++entry) {
    Dl_info place;
    ElfW(Sym)* symbol = NULL;
    while (entry->library == NULL && dladdr1(entry->own, &place, (void**)&symbol, RTLD_DL_SYMENT) != 0 &&
           symbol != NULL && clear(memory, &symbol->st_value)) {
    }
  }
  close(memory);
}
