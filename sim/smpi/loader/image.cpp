#include "image.hpp"

#include "library_copy.hpp"
#include "sim/smpi/job.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <utility>

namespace headroom::smpi::loader {
namespace {

#ifdef __aarch64__
constexpr unsigned kCopyRelocation = R_AARCH64_COPY;
constexpr unsigned kIndirectRelocation = R_AARCH64_IRELATIVE;
#else
constexpr unsigned kCopyRelocation = R_X86_64_COPY;
constexpr unsigned kIndirectRelocation = R_X86_64_IRELATIVE;
#endif
constexpr std::size_t kWorthSharing = 64 << 10;

void stamp(char* mark, int rank) { fmt::format_to(mark, "{:0{}}", rank, LoadedFile::kRankMark.size()); }

} // namespace

std::string for_rank(std::string name, int rank) {
  stamp(&name.at(name.rfind(LoadedFile::kRankMark)), rank);
  return name;
}

template <class Entry> std::span<Entry> Image::table(std::size_t offset, std::size_t bytes) {
  if (offset > bytes_.size() || bytes > bytes_.size() - offset)
    throw std::runtime_error(file_.filename().string() + " is damaged");
  return {reinterpret_cast<Entry*>(bytes_.data() + offset), bytes / sizeof(Entry)};
}

Image::Image(std::filesystem::path file) : file_(std::move(file)), bytes_(file_size(file_)) {
  if (!std::ifstream(file_, std::ios::binary).read(bytes_.data(), std::ssize(bytes_)))
    throw std::runtime_error("cannot read " + file_.string());
  const auto& header = table<ElfW(Ehdr)>(0, sizeof(ElfW(Ehdr))).front();
  entry = header.e_entry;
  segments_ = table<ProgramHeader>(header.e_phoff, header.e_phnum * sizeof(ProgramHeader));
  const auto sections = table<const ElfW(Shdr)>(header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr)));
  for (const auto& section : sections) read_section(section, sections);

  const std::string_view names(names_.data(), names_.size());
  for (std::size_t at = 0; (at = names.find(LoadedFile::kRankMark, at)) != std::string_view::npos; ++at)
    if (names.substr(at + LoadedFile::kRankMark.size()).starts_with('\0')) rank_marks_.push_back(at);
  // C++'s inline variables and static locals would be one for the whole process.
  for (ElfSymbol& symbol : symbols_)
    if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE)
      symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
  table_ends_.push_back(header.e_phoff + segments_.size_bytes());
  std::ranges::sort(table_ends_);
  find_unedited_parts();
}

void Image::find_unedited_parts() {
  const auto page = static_cast<std::size_t>(getpagesize());
  for (ProgramHeader segment : segments_) {
    const std::size_t end = segment.p_offset + segment.p_filesz;
    std::size_t start = segment.p_offset;
    for (const std::size_t table_end : table_ends_)
      if (table_end > start && table_end <= end) start = (table_end + page - 1) / page * page;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0 || has_text_relocations_ ||
        start + kWorthSharing > end)
      continue;
    segment.p_vaddr += start - std::exchange(segment.p_offset, start);
    segment.p_filesz = end - start;
    unedited_.push_back(segment);
  }
  for (const auto& section : relocations_)
    for (const Relocation& relocation : section)
      runs_while_loaded_ = runs_while_loaded_ || ELF64_R_TYPE(relocation.r_info) == kIndirectRelocation;
  for (const ElfSymbol& symbol : symbols_)
    runs_while_loaded_ = runs_while_loaded_ || ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
}

void Image::read_section(const ElfW(Shdr) & section, std::span<const ElfW(Shdr)> all) {
  if ((section.sh_flags & SHF_ALLOC) == 0) return;
  if (section.sh_type == SHT_DYNAMIC) {
    for (auto& tag : table<ElfW(Dyn)>(section.sh_offset, section.sh_size)) take_over(tag);
  } else if (section.sh_type == SHT_RELA) {
    relocations_.push_back(table<Relocation>(section.sh_offset, section.sh_size));
  } else if (section.sh_type == SHT_DYNSYM && section.sh_link < all.size()) {
    symbols_ = table<ElfSymbol>(section.sh_offset, section.sh_size);
    names_ = table<char>(all[section.sh_link].sh_offset, all[section.sh_link].sh_size);
  } else if (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_NOBITS || section.sh_type == SHT_X86_64_UNWIND) {
    return;
  }
  table_ends_.push_back(section.sh_offset + section.sh_size);
}

void Image::take_over(ElfW(Dyn) & tag) {
  auto& value = tag.d_un.d_val;
  switch (tag.d_tag) {
    case DT_FLAGS_1:
      is_executable = (value & DF_1_PIE) != 0;
      value &= ~ElfW(Xword){DF_1_PIE | DF_1_NOOPEN};
      return;
    case DT_TEXTREL: has_text_relocations_ = true; return;
    case DT_PREINIT_ARRAY: early_constructors.array = value; break;
    case DT_PREINIT_ARRAYSZ: early_constructors.bytes = value; break;
    case DT_INIT: constructors.single = value; break;
    case DT_INIT_ARRAY: constructors.array = value; break;
    case DT_INIT_ARRAYSZ: constructors.bytes = value; break;
    case DT_FINI: destructors.single = value; break;
    case DT_FINI_ARRAY: destructors.array = value; break;
    case DT_FINI_ARRAYSZ: destructors.bytes = value; break;
    default: return;
  }
  tag.d_tag = DT_CHECKSUM; // The dynamic linker ignores it.
}

std::string_view Image::name_of(const ElfSymbol& symbol) const {
  if (symbol.st_name >= names_.size()) return {};
  return {&names_[symbol.st_name], strnlen(&names_[symbol.st_name], names_.size() - symbol.st_name)};
}

const ElfSymbol* Image::definition_of(std::string_view name) const {
  const auto found = std::ranges::find_if(
      symbols_, [&](const ElfSymbol& symbol) { return symbol.st_shndx != SHN_UNDEF && name_of(symbol) == name; });
  return found != symbols_.end() ? &*found : nullptr;
}

std::vector<Relocation*> Image::copy_relocations() {
  std::vector<Relocation*> found;
  for (const auto& section : relocations_)
    for (Relocation& relocation : section)
      if (ELF64_R_TYPE(relocation.r_info) == kCopyRelocation && ELF64_R_SYM(relocation.r_info) < symbols_.size())
        found.push_back(&relocation);
  return found;
}

void Image::bind(ElfSymbol& symbol, const void* address) {
  symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
  symbol.st_other = STV_HIDDEN;
  symbol.st_shndx = SHN_ABS;
  symbol.st_value = reinterpret_cast<Address>(address);
}

// Only what the dynamic linker reads is written. The code is mapped afterwards, and lines come from the original.
void Image::write_copy(const std::string& path, int rank) {
  for (const std::size_t mark : rank_marks_) stamp(&names_[mark], rank);
  std::ofstream out(path, std::ios::binary);
  for (const ProgramHeader& segment : segments_) {
    std::size_t bytes = segment.p_type == PT_LOAD ? segment.p_filesz : 0;
    for (const ProgramHeader& part : unedited_)
      if (!runs_while_loaded_ && bytes > 0 && part.p_offset + part.p_filesz == segment.p_offset + segment.p_filesz)
        bytes -= part.p_filesz;
    out.seekp(static_cast<std::streamoff>(segment.p_offset))
        .write(table<char>(segment.p_offset, bytes).data(), static_cast<std::streamsize>(bytes));
  }
  if (!out.flush())
    throw std::runtime_error(fmt::format("cannot write to the temporary folder: {}", std::strerror(errno)));
}

void Image::share_pages(const link_map& copy) const {
  if (!unedited_.empty()) share_code(file_.c_str(), unedited_, copy);
}

void Image::join_mappings(const link_map& copy) const {
  for (const ProgramHeader& segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    const std::size_t lead = segment.p_vaddr % static_cast<std::size_t>(getpagesize());
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers.
    mprotect(reinterpret_cast<void*>(copy.l_addr + segment.p_vaddr - lead), segment.p_memsz + lead,
             PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : PROT_EXEC));
  }
}

} // namespace headroom::smpi::loader
