// The interface of programs that were built with MPICH, or with a library that shares its ABI.
#pragma once

#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/abi/c_call.hpp"

#include <span>

namespace headroom::smpi::mpich {

struct MpichStatus {
  int count;
  int cancelled;
  int source;
  int tag;
  int error;
};

/// A handle is an int: a constant of MPICH's, or the layer's number with a mark. Only an MPI_File is a pointer.
class MpichInterface final : public BinaryInterface {
 public:
  // In interface.cpp.
  [[nodiscard]] HeaderConstants header_constants() const override { return {.bsend_overhead = 96}; }
  [[nodiscard]] bool is_pointer(Kind kind) const override { return kind == Kind::File; }
  [[nodiscard]] MPI_Fint handle_to_layer(Kind kind, Word handle) const override;
  [[nodiscard]] Word handle_to_program(Kind kind, MPI_Fint number) const override;
  [[nodiscard]] int constant_to_layer(Meaning meaning, int value) const override;
  [[nodiscard]] int constant_to_program(Meaning meaning, int value) const override;
  [[nodiscard]] void* buffer_to_layer(void* address) const override;
  [[nodiscard]] void* attribute_to_program(const Call& call, int keyval, void* value) const override;
  [[nodiscard]] bool has_layers_statuses() const override { return false; }
  [[nodiscard]] bool ignores_statuses(const void* statuses) const override;
  [[nodiscard]] MPI_Status read_status(const void* statuses, std::size_t index) const override;
  void write_status(void* statuses, std::size_t index, const MPI_Status& status) const override;

  // In entries.cpp.
  [[nodiscard]] bool rebinds(std::string_view symbol) const override;
  [[nodiscard]] const void* function_for(std::string_view symbol, bool is_optional) const override;

  // In callbacks.cpp.
  [[nodiscard]] ReductionFunction bind_reduction(const Call& call, Procedure procedure) const override;
  [[nodiscard]] ErrorFunction bind_error_handler(const Call& call, Procedure procedure) const override;
  [[nodiscard]] KeyFunctions bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const override;
  [[nodiscard]] RequestFunctions bind_request(Procedure query, Procedure free, Procedure cancel,
                                              void* state) const override;
};

/// The functions through which MPICH's Fortran and C++ bindings say how to call the program's callbacks.
std::span<const NamedFunction> callback_entries();

} // namespace headroom::smpi::mpich
