// The bytes of a program or library, edited in memory so that the dynamic linker binds all of it and runs none.
#pragma once

#include <link.h>

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace headroom::smpi::loader {

using ProgramHeader = ElfW(Phdr);
using ElfSymbol = ElfW(Sym);
using Relocation = ElfW(Rela);
using Address = ElfW(Addr);

/// Constructors or destructors: one function, and an array of more.
struct Routines {
  Address single = 0;
  Address array = 0;
  std::size_t bytes = 0;

  /// `arguments` end with a null pointer.
  void construct(Address base, std::span<char*> arguments) const;
  void destroy(Address base) const;
};

/// A word that the dynamic linker fills in.
struct Slot {
  Address place = 0;
  ElfSymbol* symbol = nullptr;
  std::int64_t addend = 0;
  bool is_for_calls = false;
  bool is_relative = false; ///< To the base of its own image.
};

/// Its functions throw std::runtime_error on a damaged file or a full disk.
class Image {
 public:
  /// dlopen accepts the result even if the file is an executable, and runs none of its code.
  explicit Image(std::filesystem::path file);

  [[nodiscard]] std::span<const ProgramHeader> segments() const { return segments_; }
  [[nodiscard]] std::span<ElfSymbol> symbols() { return symbols_; }
  [[nodiscard]] std::string_view name_of(const ElfSymbol& symbol) const;
  /// Null unless the file exports the name.
  [[nodiscard]] const ElfSymbol* definition_of(std::string_view name) const;
  /// By these an executable gets its own copies of the variables of libraries.
  [[nodiscard]] std::vector<Relocation*> copy_relocations();
  /// The symbol will stand for this address, whatever is loaded.
  static void bind(ElfSymbol& symbol, const void* address);

  [[nodiscard]] std::vector<Slot> slots() const;
  /// A function that the dynamic linker would look for only when it is called need not exist. Gives their slots.
  std::vector<Slot> make_calls_optional();
  void write(const std::string& path);

  bool is_executable = false;
  bool has_text_relocations = false;
  Address entry = 0;
  Routines early_constructors;
  Routines constructors;
  Routines destructors;

 private:
  template <class Entry> std::span<Entry> table(std::size_t offset, std::size_t bytes);
  void read_section(const ElfW(Shdr) & section, std::span<const ElfW(Shdr)> all);
  void take_over(ElfW(Dyn) & tag);

  std::filesystem::path file_;
  std::vector<char> bytes_;
  std::span<ProgramHeader> segments_;
  std::span<ElfSymbol> symbols_;
  std::span<char> names_;
  std::vector<std::span<Relocation>> relocations_;
  std::span<const Address> packed_relocations_;
  bool binds_at_once_ = false;
};

/// With this process's id in place of LoadedFile::kProcessMark, which is as long.
std::string for_this_process(std::string name);

} // namespace headroom::smpi::loader
