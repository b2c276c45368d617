// Reduction operations. SMPI applies the predefined ones; the program's own must get the program's datatypes.
#pragma once

#include "sim/smpi/mpi/datatypes/datatypes.hpp"

#include <variant>

namespace headroom::smpi {

/// An operation on one datatype. It outlives the handles of both.
class Operation {
 public:
  /// Calls a function of the program's that takes its arguments in another form.
  using Adapter = std::function<void(void* in, void* inout, int count, MPI_Datatype datatype)>;
  using Function =
      std::variant<std::monostate, MPI_User_function*, MPI_User_function_c*, std::shared_ptr<const Adapter>>;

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

/// Puts `adapter` in place of the function that `op` was created with.
void adapt(MPI_Op op, Operation::Adapter adapter);

} // namespace headroom::smpi
