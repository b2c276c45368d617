// What the generated bindings need to turn Fortran's arguments into C's, and the results back.
#pragma once

#include "models/api/call.hpp"
#include "sections.hpp"
#include "sim/smpi/abi/integer_attributes.hpp"

#include <mpi.h>

#include <string>
#include <vector>

namespace headroom::smpi::fortran {

/// `variable` is where the program keeps the handle that the call makes, if any.
void begin_call(const Call& call, const void* variable);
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

bool is_in_place(const void* buffer);
inline bool is_in_place(const Descriptor* buffer) { return is_in_place(buffer->address); }
void* c_buffer(void* buffer);
MPI_Status* c_status(MPI_Status* status);
int* c_weights(int* weights);
std::vector<MPI_Aint> widened(const MPI_Fint* addresses, int count);
void count_from_one(int code, int* indices, int count);
} // namespace headroom::smpi::fortran
