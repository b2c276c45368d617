// The functions that a program gives to MPI, in the layer's own terms. `owner` is the number of a handle.
#pragma once

#include "models/api/call.hpp"

#include <mpi.h>

#include <functional>

namespace headroom::smpi {

/// A function of the program's, whose arguments only its binding knows.
using Procedure = void (*)();

using ReductionFunction = std::function<void(void* in, void* inout, int count, MPI_Datatype datatype)>;
using ErrorFunction = std::function<void(MPI_Fint owner, int code)>;

/// Either may be empty.
struct KeyFunctions {
  std::function<int(MPI_Fint owner, int keyval, void* value, void** copy, int* keep)> copy{};
  std::function<int(MPI_Fint owner, int keyval, void* value)> erase{};
};

/// Any may be empty.
struct RequestFunctions {
  std::function<int(MPI_Status&)> query{};
  std::function<int()> free{};
  std::function<int(bool is_complete)> cancel{};
};

/// Knows how one language or binary interface calls a procedure. `call` is the MPI call that was given it.
class CallbackBinder {
 public:
  virtual ~CallbackBinder() = default;

  [[nodiscard]] virtual ReductionFunction bind_reduction(const Call& call, Procedure procedure) const = 0;
  [[nodiscard]] virtual ErrorFunction bind_error_handler(const Call& call, Procedure procedure) const = 0;
  [[nodiscard]] virtual KeyFunctions bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const = 0;
  [[nodiscard]] virtual RequestFunctions bind_request(Procedure query, Procedure free, Procedure cancel,
                                                      void* state) const = 0;
};

template <class Result = int, class... Arguments> Result call_procedure(Procedure procedure, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(procedure)(arguments...);
}

} // namespace headroom::smpi
