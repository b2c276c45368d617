#include "elf_facts.hpp"

#include "sim/core/support/user_error.hpp"
#include "sim/smpi/abi/foreign/symbols.hpp"
#include "traces/gpu_runtimes.hpp"

#include <gelf.h>

#include <cstdio>
#include <cstring>
#include <memory>

namespace headroom::launch {
namespace {

std::string string_at(Elf* elf, const GElf_Shdr& section, std::size_t offset) {
  const char* text = elf_strptr(elf, section.sh_link, offset);
  return text != nullptr ? text : "";
}

void read_dynamic_tags(Elf* elf, const GElf_Shdr& section, Elf_Data* data, ElfFacts& facts) {
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
    if (entry.d_tag == DT_NEEDED) facts.needed.push_back(string_at(elf, section, entry.d_un.d_val));
    if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0) facts.executable = true;
    if ((entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_STATIC_TLS) != 0) || entry.d_tag == DT_TLSDESC_PLT)
      facts.has_static_thread_locals = facts.has_thread_locals;
    if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
      facts.run_path = string_at(elf, section, entry.d_un.d_val);
      facts.run_path_is_inherited = entry.d_tag == DT_RPATH;
    }
  }
}

void read_symbols(Elf* elf, const GElf_Shdr& section, Elf_Data* data, ElfFacts& facts) {
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const std::string name = string_at(elf, section, symbol.st_name);
    const bool is_variable = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
    const bool is_mpi = smpi::is_mpi_name(name);
    if (is_variable && is_mpi) facts.mpi_variables.insert(name);
    if (symbol.st_shndx == SHN_UNDEF) {
      facts.uses_mpi = facts.uses_mpi || is_mpi || name.starts_with("mpi_");
      continue;
    }
    if (is_variable) (symbol.st_shndx != SHN_ABS ? facts.variables : facts.versions).insert(name);
    if (name == "main" || name == "user_main_") facts.exports_main = true; // smpif90 renames the main program.
    if (name == "malloc") facts.defines_malloc = true;
  }
}

} // namespace

std::optional<std::string> ElfFacts::needs(std::string_view prefix) const {
  for (const std::string& library : needed)
    if (library.starts_with(prefix)) return library;
  return std::nullopt;
}

std::optional<ElfFacts> read_elf_facts(const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) throw UserError("cannot read '" + path.string() + "': " + std::strerror(errno));
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(fileno(file.get()), ELF_C_READ, nullptr), elf_end);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr) return std::nullopt;

  ElfFacts facts{.machine = header.e_machine, .object_file = header.e_type == ET_REL};
  facts.relocatable = header.e_type == ET_DYN;
  facts.truncated = header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize > file_size(path);
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf.get(), i, &segment) != nullptr; ++i)
    if (segment.p_type == PT_TLS) facts.has_thread_locals = true;
  std::size_t section_names = 0;
  elf_getshdrstrndx(elf.get(), &section_names);
  for (Elf_Scn* at = elf_nextscn(elf.get(), nullptr); at != nullptr; at = elf_nextscn(elf.get(), at)) {
    GElf_Shdr section;
    if (gelf_getshdr(at, &section) == nullptr) continue;
    if (const char* name = elf_strptr(elf.get(), section_names, section.sh_name);
        name != nullptr && gpu::is_device_code(name))
      facts.has_device_code = true;
    if (section.sh_type == SHT_DYNAMIC) read_dynamic_tags(elf.get(), section, elf_getdata(at, nullptr), facts);
    if (section.sh_type == SHT_DYNSYM) read_symbols(elf.get(), section, elf_getdata(at, nullptr), facts);
  }
  return facts;
}

} // namespace headroom::launch
