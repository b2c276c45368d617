// What the dynamic linker and the C library do for a process's own executable, done for one that a rank loads.
#pragma once

#include "clones.hpp"
#include "sim/smpi/job.hpp"

#include <deque>

namespace headroom::smpi::loader {

using Main = int(int, char**, char**);

/// An executable's copy of a variable of a library that all ranks share.
struct CopyRelocation {
  const void* variable;
  Address place;
  std::size_t bytes;
  std::string first_value{}; ///< As the dynamic linker has copied it for rank 0.
};

class Linkage {
 public:
  /// Throws std::runtime_error with the reason why the program cannot run.
  explicit Linkage(const Job& job);

  /// Before any code of the program has run.
  void note_mirrors(const Clones& clones);
  void fill_copies(const Clones& clones, Rank rank) const;
  /// For the calling thread.
  void fill_thread_locals(Address base) const;
  [[nodiscard]] Main* main_at(Address base) const;
  [[nodiscard]] const CopyRelocation* mirror_of(const void* variable) const;

  std::deque<Image> images; ///< As Job::files.
  Address fortran_main = 0; ///< smpif90 turns the main program into a subroutine.

 private:
  /// An executable's copy of a variable of one of the rank's own libraries, which then uses that copy too.
  struct Copy {
    std::size_t image;
    Address source;
    Address place;
    std::size_t bytes;
  };

  void bind_imports(const Job& job);
  void plan_copy(Relocation& relocation);
  void plan_thread_locals(const Job& job);

  std::vector<Copy> copies_;
  std::vector<CopyRelocation> mirrors_;
  Address main_ = 0;
  Address single_threaded_ = 0;
  const ProgramHeader* thread_locals_ = nullptr;
};

} // namespace headroom::smpi::loader
