// What the generated bindings need to turn Fortran's arguments into C's, and the results back.
#pragma once

#include "models/api/call.hpp"
#include "sections.hpp"
#include "sim/smpi/abi/integer_attributes.hpp"

#include <mpi.h>

#include <string>
#include <vector>

namespace headroom::smpi::fortran {

inline void end_call(int code, MPI_Fint* ierror) {
  if (ierror != nullptr) *ierror = code;
}

/// Room for a string that C writes.
class TextResult {
 public:
  explicit TextResult(int asked);

  char* data() { return text_.data(); }
  /// Pads with blanks. A string that C did not write stays as it is.
  void store(char* place, std::size_t length) const;

 private:
  std::string text_;
};

/// Without trailing blanks.
std::string trimmed(const char* text, std::size_t length);
/// Without leading ones either.
std::string stripped(const char* text, std::size_t length);

MPI_Aint integer_of_attribute(Kind owner, int keyval, void* value);
std::vector<MPI_Aint> widened(const MPI_Fint* addresses, int count);
void count_from_one(int code, int* indices, int count);
} // namespace headroom::smpi::fortran
