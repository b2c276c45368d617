// What the generated bindings need to turn Fortran's arguments into C's, and the results back.
#pragma once

#include "models/api/call.hpp"
#include "sections.hpp"

#include <boost/container/small_vector.hpp>
#include <mpi.h>

#include <string>
#include <vector>

namespace headroom::smpi::fortran {

/// One call from Fortran.
class Binding {
 public:
  explicit Binding(const Call& call);

  /// A number that is not valid gives the null handle, for C to reject where the argument counts.
  void* object(Kind kind, MPI_Fint number);
  int peers(MPI_Fint comm);
  int neighbors(MPI_Fint comm, bool outgoing);

  /// `variable` is where the program keeps the new handle, if any. False if the call must be refused.
  bool begin(const void* variable);
  int refuse();
  void end(int code, MPI_Fint* ierror);
  [[noreturn]] void unsupported();

 private:
  const Call& call_;
  Kind invalid_ = Kind::None; ///< Of a wrong number that C would take for a null handle, and accept.
};

/// Handles that C gets by address.
class HandleArray {
 public:
  HandleArray(Binding& binding, Kind kind, MPI_Fint* numbers, MPI_Count count);
  HandleArray(const HandleArray&) = delete;
  HandleArray& operator=(const HandleArray&) = delete;
  ~HandleArray();

  void** data() { return objects_.data(); }
  void load();
  /// Writes all back.
  void store();
  /// Writes back those that the call has freed.
  void update();

 private:
  Binding& binding_;
  Kind kind_;
  MPI_Fint* numbers_;
  boost::container::small_vector<void*, 4> objects_;
};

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
/// An attribute that Fortran sets is, to C, the address of an integer.
void* integer_attribute(MPI_Aint value);
bool is_integer_attribute(const void* value);
MPI_Aint attribute_value(const void* value);
/// C gets the address of a predefined attribute, and Fortran its value.
MPI_Aint attribute_value(Kind owner, int keyval, void* value);

} // namespace headroom::smpi::fortran
