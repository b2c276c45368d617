#include "linkage.hpp"

#include "dynamic_linker.hpp"
#include "sim/smpi/abi/binary_interface.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <set>

// NOLINTBEGIN(performance-no-int-to-ptr, cert-err52-cpp): ELF gives addresses as integers, and _start never returns.
namespace headroom::smpi::loader {
namespace {

// No other rank runs between the setjmp and the longjmp.
std::jmp_buf after_start;
Main* found_main = nullptr;

/// Stands for __libc_start_main, which an executable's start-up code tells where `main` is, also if it is stripped.
[[noreturn]] void note_main(Main* main) {
  found_main = main;
  std::longjmp(after_start, 1);
}

[[noreturn]] void refuse(const std::string& why) { throw std::runtime_error(why); }

/// On x86-64 an executable's thread-local variables end at the thread pointer.
std::size_t room_for(const ProgramHeader& thread_locals) {
  const std::size_t unit = std::max<std::size_t>(thread_locals.p_align, 1);
  return (thread_locals.p_memsz + unit - 1) / unit * unit;
}

} // namespace

Linkage::Linkage(const Job& job) {
  for (const LoadedFile& part : job.files) images.emplace_back(part.pattern);
  Image& program = images.back();
  if (const ElfSymbol* main = program.definition_of("main")) main_ = main->st_value;
  if (const ElfSymbol* main = program.definition_of("user_main_")) fortran_main = main->st_value;
  for (Relocation* relocation : program.copy_relocations()) plan_copy(*relocation);
  if (program.is_executable) plan_thread_locals(job);
  bind_imports(job);
  for (Image& image : images) bind_linker_functions(image);
}

static std::set<std::string_view> mpi_names_defined_in(auto& images, const BinaryInterface& interface) {
  std::set<std::string_view> defined;
  for (Image& image : images)
    for (const ElfSymbol& symbol : image.symbols())
      if (symbol.st_shndx != SHN_UNDEF && interface.rebinds(image.name_of(symbol)))
        defined.insert(image.name_of(symbol));
  return defined;
}

void Linkage::bind_imports(const Job& job) {
  const BinaryInterface& interface = binary_interface(job.interface);
  const std::set<std::string_view> defined = mpi_names_defined_in(images, interface);
  for (Image& image : images)
    for (ElfSymbol& symbol : image.symbols()) {
      const std::string_view name = image.name_of(symbol);
      if (symbol.st_shndx != SHN_UNDEF) continue;
      if (name == "__libc_start_main") Image::bind(symbol, reinterpret_cast<void*>(note_main));
      if (!interface.rebinds(name) || defined.contains(name)) continue;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
        refuse(fmt::format("it uses {}, an internal variable of its MPI library", name));
      if (const void* entry = interface.function_for(name, ELF64_ST_BIND(symbol.st_info) == STB_WEAK))
        Image::bind(symbol, entry);
    }
}

// Left alone, the relocation would copy the variable onto itself.
void Linkage::plan_copy(Relocation& relocation) {
  Image& program = images.back();
  const ElfSymbol copied = program.symbols()[ELF64_R_SYM(relocation.r_info)];
  const std::string name(program.name_of(copied));
  for (std::size_t i = images.size() - 1; i-- > 0;)
    if (const ElfSymbol* source = images[i].definition_of(name)) {
      copies_.push_back({i, source->st_value, relocation.r_offset, std::min(copied.st_size, source->st_size)});
      relocation.r_info = 0;
      return;
    }
  if (name.starts_with("smpi_MPI_")) refuse("it was compiled with SMPI's mpi.h, but without -fPIC");
  if (name == "__libc_single_threaded") single_threaded_ = relocation.r_offset;
  mirrors_.push_back({dlsym(RTLD_DEFAULT, name.c_str()), relocation.r_offset, copied.st_size});
  for (ElfSymbol& alias : program.symbols())
    if (alias.st_value == copied.st_value && ELF64_ST_TYPE(alias.st_info) == STT_OBJECT)
      alias.st_value = alias.st_shndx = SHN_UNDEF;
}

void Linkage::plan_thread_locals(const Job& job) {
  Image& program = images.back();
  const auto found = std::ranges::find(program.segments(), PT_TLS, &ProgramHeader::p_type);
  if (found == program.segments().end()) return;
  thread_locals_ = &*found;
  constexpr std::size_t kAlignmentOfThreads = 64;
  if (room_for(*found) > job.thread_local_room || found->p_align > kAlignmentOfThreads)
    refuse(fmt::format("it has {} bytes of thread-local variables, aligned to {}, and there is room for {}",
                       found->p_memsz, found->p_align, job.thread_local_room));
  for (Image& image : images)
    for (const ElfSymbol& symbol : image.symbols())
      if (&image != &program && ELF64_ST_TYPE(symbol.st_info) == STT_TLS &&
          program.definition_of(image.name_of(symbol)))
        refuse(fmt::format("it shares the thread-local variable {} with a library", image.name_of(symbol)));
}

void Linkage::note_mirrors(const Clones& clones) {
  for (CopyRelocation& mirror : mirrors_)
    mirror.first_value.assign(reinterpret_cast<char*>(clones.base(0, images.size() - 1) + mirror.place), mirror.bytes);
}

void Linkage::fill_copies(const Clones& clones, Rank rank) const {
  char* const program = reinterpret_cast<char*>(clones.base(rank, images.size() - 1));
  for (const Copy& copy : copies_)
    std::memcpy(program + copy.place, reinterpret_cast<void*>(clones.base(rank, copy.image) + copy.source), copy.bytes);
  for (const CopyRelocation& mirror : mirrors_)
    std::memcpy(program + mirror.place, mirror.variable != nullptr ? mirror.variable : mirror.first_value.data(),
                mirror.bytes);
  // The C library would not tell this copy of a new thread.
  if (single_threaded_ != 0) program[single_threaded_] = 0;
}

void Linkage::fill_thread_locals(Address base) const {
  if (thread_locals_ == nullptr) return;
  char* const start = static_cast<char*>(__builtin_thread_pointer()) - room_for(*thread_locals_);
  std::memset(start, 0, thread_locals_->p_memsz);
  std::memcpy(start, reinterpret_cast<void*>(base + thread_locals_->p_vaddr), thread_locals_->p_filesz);
}

Main* Linkage::main_at(Address base) const {
  if (main_ != 0) return reinterpret_cast<Main*>(base + main_);
  if (setjmp(after_start) == 0) reinterpret_cast<void (*)()>(base + images.back().entry)();
  return found_main;
}

const CopyRelocation* Linkage::mirror_of(const void* variable) const {
  const auto found = std::ranges::find(mirrors_, variable, &CopyRelocation::variable);
  return found != mirrors_.end() ? &*found : nullptr;
}

} // namespace headroom::smpi::loader
// NOLINTEND(performance-no-int-to-ptr, cert-err52-cpp)
