// Reduction operations. SMPI does the arithmetic of the predefined ones.
#pragma once

#include "sim/smpi/mpi/datatypes/datatypes.hpp"

namespace headroom::smpi {

struct UserOperation {
  ReductionFunction function;
  bool is_commutative = false;
};

/// An operation on one datatype. It outlives the handles of both.
class Operation {
 public:
  Operation() = default;
  Operation(MPI_Op op, MPI_Datatype datatype);

  /// MPI_SUCCESS if the two go together.
  [[nodiscard]] int check() const;
  [[nodiscard]] bool is_predefined() const { return !of_user_; }
  /// inout = in (op) inout
  void apply(const Buffer& in, const Buffer& inout) const;

 private:
  void apply_predefined(const Buffer& in, const Buffer& inout) const;

  MPI_Op op_ = MPI_OP_NULL;
  std::shared_ptr<const UserOperation> of_user_;
  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
  DatatypePtr datatype_;
};

} // namespace headroom::smpi
