#include "image.hpp"

#include "sim/smpi/job.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <utility>

namespace headroom::smpi::loader {
namespace {

#ifdef __aarch64__
constexpr unsigned kCopyRelocation = R_AARCH64_COPY;
constexpr unsigned kCallRelocation = R_AARCH64_JUMP_SLOT;
constexpr unsigned kRelativeRelocation = R_AARCH64_RELATIVE;
#else
constexpr unsigned kCopyRelocation = R_X86_64_COPY;
constexpr unsigned kCallRelocation = R_X86_64_JUMP_SLOT;
constexpr unsigned kRelativeRelocation = R_X86_64_RELATIVE;
#endif

void stamp(char* mark) { fmt::format_to(mark, "{:0{}}", getpid(), LoadedFile::kProcessMark.size()); }

} // namespace

std::string for_this_process(std::string name) {
  stamp(&name.at(name.rfind(LoadedFile::kProcessMark)));
  return name;
}

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers.
void Routines::construct(Address base, std::span<char*> arguments) const {
  using Constructor = void(int, char**, char**);
  const auto count = static_cast<int>(arguments.size()) - 1;
  if (single != 0) reinterpret_cast<Constructor*>(base + single)(count, arguments.data(), environ);
  for (Constructor* each : std::span(reinterpret_cast<Constructor**>(base + array), bytes / sizeof(Address)))
    each(count, arguments.data(), environ);
}

void Routines::destroy(Address base) const {
  const std::span all(reinterpret_cast<void (**)()>(base + array), bytes / sizeof(Address));
  std::for_each(all.rbegin(), all.rend(), [](auto* each) { each(); });
  if (single != 0) reinterpret_cast<void (*)()>(base + single)();
}
// NOLINTEND(performance-no-int-to-ptr)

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

  const std::string mark = std::string(LoadedFile::kProcessMark) + '\0';
  const std::string_view names(names_.data(), names_.size());
  for (std::size_t at = 0; (at = names.find(mark, at)) != std::string_view::npos; ++at) stamp(&names_[at]);
  // C++'s inline variables and static locals would be one for the whole process.
  for (ElfSymbol& symbol : symbols_)
    if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE)
      symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
  if (!binds_at_once_ && std::ranges::any_of(slots(), &Slot::is_for_calls))
    throw std::runtime_error(file_.filename().string() + " has no start-up code, and was linked without -z now");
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
  } else if (section.sh_type == SHT_RELR) {
    packed_relocations_ = table<const Address>(section.sh_offset, section.sh_size);
  }
}

void Image::take_over(ElfW(Dyn) & tag) {
  auto& value = tag.d_un.d_val;
  switch (tag.d_tag) {
    case DT_FLAGS_1:
      is_executable = (value & DF_1_PIE) != 0;
      binds_at_once_ = binds_at_once_ || (value & DF_1_NOW) != 0;
      value &= ~ElfW(Xword){DF_1_PIE | DF_1_NOOPEN};
      return;
    case DT_TEXTREL: has_text_relocations = true; return;
    case DT_RELACOUNT: break; // Only a hint.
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
  tag.d_tag = DT_BIND_NOW; // The dynamic linker cannot bind a clone later.
  binds_at_once_ = true;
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

std::vector<Slot> Image::slots() const {
  std::vector<Slot> found;
  for (const auto& section : relocations_)
    for (const auto& [place, info, addend] : section)
      if (const std::size_t symbol = ELF64_R_SYM(info); info != 0 && ELF64_R_TYPE(info) != kCopyRelocation)
        found.push_back({place, symbol != 0 && symbol < symbols_.size() ? &symbols_[symbol] : nullptr, addend,
                         ELF64_R_TYPE(info) == kCallRelocation, ELF64_R_TYPE(info) == kRelativeRelocation});
  // An even entry is a place. An odd one has a bit for each of the next 63 words.
  for (Address next = 0; const Address entry : packed_relocations_) {
    const bool is_place = entry % 2 == 0;
    if (is_place) next = entry;
    for (Address bits = is_place ? 1 : entry >> 1, place = next; bits != 0; bits >>= 1, place += sizeof(Address))
      if (bits % 2 != 0) found.push_back({.place = place, .is_relative = true});
    next += (is_place ? 1 : 63) * sizeof(Address);
  }
  return found;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the symbols, through their slots
std::vector<Slot> Image::make_calls_optional() {
  std::vector<Slot> calls = slots();
  std::erase_if(calls, [](const Slot& slot) {
    return !slot.is_for_calls || slot.symbol == nullptr || slot.symbol->st_shndx != SHN_UNDEF ||
           ELF64_ST_BIND(slot.symbol->st_info) != STB_GLOBAL;
  });
  for (const Slot& slot : calls) slot.symbol->st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(slot.symbol->st_info));
  return calls;
}

// Source lines come from the original, so only the segments are written.
void Image::write(const std::string& path) {
  std::ofstream out(path, std::ios::binary);
  for (const ProgramHeader& segment : segments_)
    if (segment.p_type == PT_LOAD)
      out.seekp(static_cast<std::streamoff>(segment.p_offset))
          .write(table<char>(segment.p_offset, segment.p_filesz).data(),
                 static_cast<std::streamsize>(segment.p_filesz));
  if (!out.flush())
    throw std::runtime_error(fmt::format("cannot write to the temporary folder: {}", std::strerror(errno)));
}

} // namespace headroom::smpi::loader
