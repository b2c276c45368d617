// Reduction operations. SMPI applies the predefined ones; the program's own must get the program's datatypes.
#pragma once

#include "datatypes.hpp"

#include <variant>

namespace headroom::smpi {

/// An operation on one datatype. It outlives the handles of both.
class Operation {
 public:
  using Function = std::variant<std::monostate, MPI_User_function*, MPI_User_function_c*>;

  Operation() = default;
  Operation(MPI_Op op, MPI_Datatype datatype);

  /// MPI_SUCCESS if the two go together.
  [[nodiscard]] int check() const;
  [[nodiscard]] bool is_predefined() const { return std::holds_alternative<std::monostate>(function_); }
  /// inout = in (op) inout
  void apply(const Buffer& in, const Buffer& inout) const;

 private:
  void apply_predefined(const Buffer& in, const Buffer& inout) const;

  MPI_Op op_ = MPI_OP_NULL;
  Function function_;
  MPI_Datatype handle_ = nullptr;
  DatatypePtr datatype_;
};

} // namespace headroom::smpi
