// The interface of programs that were built with MPICH, or with a library that shares its ABI.
#pragma once

#include "sim/smpi/abi/foreign/interface.hpp"

namespace headroom::smpi::mpich {

/// A handle is an int: a constant of MPICH's, or the layer's number with a mark. Only an MPI_File is a pointer.
class MpichInterface final : public ForeignInterface {
 public:
  MpichInterface();

  [[nodiscard]] bool is_pointer(Kind kind) const override { return kind == Kind::File; }
  [[nodiscard]] MPI_Fint handle_to_layer(Kind kind, Word handle) const override;
  [[nodiscard]] Word handle_to_program(Kind kind, MPI_Fint number) const override;
  [[nodiscard]] int constant_to_layer(Meaning meaning, int value) const override;
  [[nodiscard]] void* attribute_to_program(const Call& call, int keyval, void* value) const override;
  [[nodiscard]] bool ignores_statuses(const void* statuses) const override;

  // In callbacks.cpp.
  [[nodiscard]] ReductionFunction bind_reduction(const Call& call, Procedure procedure) const override;
  [[nodiscard]] ErrorFunction bind_error_handler(const Call& call, Procedure procedure) const override;
  [[nodiscard]] KeyFunctions bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const override;
  [[nodiscard]] RequestFunctions bind_request(Procedure query, Procedure free, Procedure cancel,
                                              void* state) const override;

 private:
  [[nodiscard]] std::vector<NamedFunction> own_entries() const override;
};

/// The functions through which MPICH's Fortran and C++ bindings say how to call the program's callbacks.
std::vector<NamedFunction> callback_entries();

} // namespace headroom::smpi::mpich
