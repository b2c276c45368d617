// What differs between the mpi.h files that a program can be built with. A job has one such interface.
//
// To add one, derive from this class, and return it from `binary_interface`. The entries that call it are generated.
#pragma once

#include "sim/smpi/job.hpp"
#include "sim/smpi/mpi/callbacks.hpp"

#include <cstdint>
#include <string_view>

namespace headroom::smpi {

/// A handle as the program has it: an int or a pointer. Of an int, only the low bits count.
using Word = std::intptr_t;

/// The named constants that an integer can hold. The call table has these words after a `/`.
// NOLINTBEGIN(readability-identifier-naming)
enum class Meaning : std::uint8_t {
  number, ///< MPI_UNDEFINED
  rank,
  tag,
  error,
  keyval,
  assertion,
  lock,
  order,
  distribution,
  block,
  type_class,
  combiner,
  comparison,
  flavor,
  memory_model,
  thread_level,
  topology,
  split_type,
  file_mode,
  whence,
};
// NOLINTEND(readability-identifier-naming)

/// Constants that are compiled into a program, and that the layer has to respect.
struct HeaderConstants {
  int bsend_overhead = MPI_BSEND_OVERHEAD;
  int max_error_string = MPI_MAX_ERROR_STRING;
  int version = MPI_VERSION;
  int subversion = MPI_SUBVERSION;
  int max_object_name = MPI_MAX_OBJECT_NAME;
  MPI_Offset displacement_current = MPI_DISPLACEMENT_CURRENT;
};

/// `to_layer` converts from the program's form, and `to_program` back. The defaults change nothing.
class BinaryInterface : public CallbackBinder {
 public:
  [[nodiscard]] virtual HeaderConstants header_constants() const = 0;

  /// What the Fortran parts of such a program were built with.
  [[nodiscard]] virtual const BinaryInterface& fortran() const = 0;

  /// Whether handles of this kind are pointers in the program's arrays and variables, and not ints.
  [[nodiscard]] virtual bool is_pointer(Kind kind) const = 0;
  /// kInvalidHandle for a value that can be no handle.
  [[nodiscard]] virtual MPI_Fint handle_to_layer(Kind kind, Word handle) const = 0;
  [[nodiscard]] virtual Word handle_to_program(Kind kind, MPI_Fint number) const = 0;

  [[nodiscard]] virtual int constant_to_layer(Meaning /*meaning*/, int value) const { return value; }
  [[nodiscard]] virtual int constant_to_program(Meaning /*meaning*/, int value) const { return value; }
  /// For MPI_IN_PLACE and MPI_BOTTOM.
  [[nodiscard]] virtual void* buffer_to_layer(void* address) const = 0;
  [[nodiscard]] virtual int* weights_to_layer(int* weights) const { return weights; }
  /// The value of a predefined attribute, as a query of `call` with the program's `keyval` returns it.
  [[nodiscard]] virtual void* attribute_to_program(const Call& /*call*/, int /*keyval*/, void* value) const {
    return value;
  }

  /// If so, statuses are passed as they are, and the three functions below are used only for callbacks.
  [[nodiscard]] virtual bool has_layers_statuses() const { return true; }
  [[nodiscard]] virtual bool ignores_statuses(const void* statuses) const { return statuses == nullptr; }
  [[nodiscard]] virtual MPI_Status read_status(const void* statuses, std::size_t index) const;
  virtual void write_status(void* statuses, std::size_t index, const MPI_Status& status) const;

  /// After a call has failed under the handler of the C++ bindings, unless those throw by themselves.
  virtual void throw_error(int /*code*/) const {}

  /// Whether the loader has to bind an import of this name, since the program's own MPI library is left out.
  [[nodiscard]] virtual bool rebinds(std::string_view /*symbol*/) const { return false; }
  /// For a function that the layer lacks: null if it is optional, or else one that ends the run and names it.
  [[nodiscard]] virtual const void* function_for(std::string_view /*symbol*/, bool /*is_optional*/) const {
    return nullptr;
  }

  // As the standard's C bindings call them.
  [[nodiscard]] ReductionFunction bind_reduction(const Call& call, Procedure procedure) const override;
  [[nodiscard]] ErrorFunction bind_error_handler(const Call& call, Procedure procedure) const override;
  [[nodiscard]] KeyFunctions bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const override;
  [[nodiscard]] RequestFunctions bind_request(Procedure query, Procedure free, Procedure cancel,
                                              void* state) const override;

 protected:
  /// Has `query` fill a status of the program's form. It returns the program's error code.
  int query_status(MPI_Status& status, const std::function<int(void* theirs)>& query) const;
};

/// MPI_COMM_DUP_FN and its kin.
int duplicate_attribute(Word owner, int keyval, void* state, void* value, void** copy, int* keep);

enum class Language : std::uint8_t { C, Fortran };

const BinaryInterface& binary_interface(Interface interface);

} // namespace headroom::smpi
