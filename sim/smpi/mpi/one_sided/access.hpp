// One one-sided operation on a target's memory.
#pragma once

#include "sim/smpi/mpi/collectives/operations.hpp"

#include <optional>

namespace headroom::smpi {

/// Every call is a case of MPI_Get_accumulate: a put replaces and fetches nothing, and a get only fetches.
struct RemoteAccess {
  /// MPI_ERR_TRUNCATE if the sizes do not fit.
  [[nodiscard]] int check() const;
  /// Makes it independent of the origin's buffers, but for the result.
  void copy_operands();
  void carry_out() const;

  std::optional<Buffer> operand{};
  std::optional<Operation> reduction{}; ///< Without one, the operand replaces the target's data.
  std::optional<Buffer> result{};
  std::optional<Buffer> expected{}; ///< The operand is used only if the target's data equals this.
  int target = MPI_PROC_NULL;
  Buffer data{}; ///< In the target's window.
};

} // namespace headroom::smpi
