// The bytes of a program or library, edited in memory so that every rank can load a copy of its own.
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

  void write_copy(const std::string& path, int rank);
  /// Has a loaded copy use the pages of the file where they are the same, so that it costs only its data.
  void share_pages(const link_map& copy) const;

  /// Gives neighbouring segments of a loaded copy the same access, so that the kernel counts them as one mapping.
  void join_mappings(const link_map& copy) const;

  bool is_executable = false;
  Address entry = 0;
  Routines early_constructors;
  Routines constructors;
  Routines destructors;

 private:
  template <class Entry> std::span<Entry> table(std::size_t offset, std::size_t bytes);
  void read_section(const ElfW(Shdr) & section, std::span<const ElfW(Shdr)> all);
  void find_unedited_parts();
  void take_over(ElfW(Dyn) & tag);

  std::filesystem::path file_;
  std::vector<char> bytes_;
  std::span<ProgramHeader> segments_;
  std::span<ElfSymbol> symbols_;
  std::span<char> names_;
  std::vector<std::span<Relocation>> relocations_;
  std::vector<std::size_t> rank_marks_; ///< In `names_`.
  std::vector<std::size_t> table_ends_; ///< Of the tables that the dynamic linker reads.
  std::vector<ProgramHeader> unedited_; ///< The ends of read-only segments, after their last table.
  bool has_text_relocations_ = false;
  bool runs_while_loaded_ = false; ///< The dynamic linker calls functions of it that choose between implementations.
};

/// With the rank's number in place of LoadedFile::kRankMark, which is as long.
std::string for_rank(std::string name, int rank);

} // namespace headroom::smpi::loader
