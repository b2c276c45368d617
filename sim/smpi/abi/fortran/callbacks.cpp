#include "interface.hpp"
#include "sim/smpi/abi/integer_attributes.hpp"

#include <cstring>
#include <optional>

namespace headroom::smpi::fortran {
namespace {

template <class Integer>
void copy_as_is(MPI_Fint* /*owner*/, int* /*keyval*/, Integer* /*state*/, Integer* value, Integer* copy, int* keep,
                int* code) {
  *copy = *value;
  *keep = 1;
  *code = MPI_SUCCESS;
}

/// SMPI's mpif.h has the integers 0 and 1 in place of the predefined procedures.
std::optional<int> stock_constant(Procedure procedure) {
  unsigned value = 0;
  std::memcpy(&value, reinterpret_cast<const void*>(procedure), sizeof value);
  return value <= 1 ? std::optional(static_cast<int>(value)) : std::nullopt;
}

/// `Integer` is that of the attributes, and of the extra state.
template <class Integer>
KeyFunctions key_functions(const BinaryInterface& interface, Kind kind, Procedure copy, Procedure erase,
                           Integer state) {
  if (const auto constant = stock_constant(copy))
    copy = constant == 1 ? reinterpret_cast<Procedure>(copy_as_is<Integer>) : nullptr;
  const auto call = [=, &interface](Procedure procedure, MPI_Fint owner, int keyval, auto... arguments) {
    Word handle = interface.handle_to_program(kind, owner);
    int key = interface.constant_to_program(Meaning::keyval, keyval);
    int code = MPI_SUCCESS;
    call_procedure<void>(procedure, &handle, &key, arguments..., &code);
    return interface.constant_to_layer(Meaning::error, code);
  };
  KeyFunctions functions;
  if (copy != nullptr)
    functions.copy = [=](MPI_Fint owner, int keyval, void* value, void** copied, int* keep) mutable {
      auto in = static_cast<Integer>(attribute_value(value));
      Integer out = 0;
      const int code = call(copy, owner, keyval, &state, &in, &out, keep);
      *copied = out == in ? value : integer_attribute(out);
      return code;
    };
  if (!stock_constant(erase))
    functions.erase = [=](MPI_Fint owner, int keyval, void* value) mutable {
      auto in = static_cast<Integer>(attribute_value(value));
      return call(erase, owner, keyval, &in, &state);
    };
  return functions;
}

} // namespace

ErrorFunction FortranInterface::bind_error_handler(const Call& call, Procedure procedure) const {
  return [this, procedure, kind = call.subject](MPI_Fint owner, int code) {
    Word handle = handle_to_program(kind, owner);
    int error = constant_to_program(Meaning::error, code);
    call_procedure<void>(procedure, &handle, &error);
  };
}

KeyFunctions FortranInterface::bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const {
  return call.has(Call::Trait::Deprecated)
             ? key_functions(*this, call.subject, copy, erase, *static_cast<MPI_Fint*>(state))
             : key_functions(*this, call.subject, copy, erase, *static_cast<MPI_Aint*>(state));
}

RequestFunctions FortranInterface::bind_request(Procedure query, Procedure free, Procedure cancel, void* state) const {
  const auto call = [state](Procedure procedure, auto... arguments) {
    int code = MPI_SUCCESS;
    call_procedure<void>(procedure, state, arguments..., &code);
    return code;
  };
  return {
      [=, this](MPI_Status& status) { return query_status(status, [&](void* theirs) { return call(query, theirs); }); },
      [=, this] { return constant_to_layer(Meaning::error, call(free)); },
      [=, this](bool is_complete) {
        int flag = static_cast<int>(is_complete);
        return constant_to_layer(Meaning::error, call(cancel, &flag));
      }};
}

} // namespace headroom::smpi::fortran

using headroom::MPI_Aint;
using headroom::MPI_Fint;
using headroom::MPI_SUCCESS;

// The predefined callbacks.
// NOLINTBEGIN(readability-identifier-naming): gfortran's names.
#pragma GCC visibility push(default)
extern "C" {

#define HEADROOM_KEY_CALLBACKS(prefix, Integer)                                                                        \
  void prefix##_dup_fn_(MPI_Fint* owner, int* keyval, Integer* state, Integer* value, Integer* copy, int* keep,        \
                        int* code) {                                                                                   \
    headroom::smpi::fortran::copy_as_is(owner, keyval, state, value, copy, keep, code);                                \
  }                                                                                                                    \
  void prefix##_null_copy_fn_(void*, void*, void*, void*, void*, int* keep, int* code) {                               \
    *keep = 0;                                                                                                         \
    *code = MPI_SUCCESS;                                                                                               \
  }                                                                                                                    \
  void prefix##_null_delete_fn_(void*, void*, void*, void*, int* code) { *code = MPI_SUCCESS; }

HEADROOM_KEY_CALLBACKS(mpi, MPI_Fint)
HEADROOM_KEY_CALLBACKS(mpi_comm, MPI_Aint)
HEADROOM_KEY_CALLBACKS(mpi_win, MPI_Aint)
HEADROOM_KEY_CALLBACKS(mpi_type, MPI_Aint)

void mpi_conversion_fn_null_() {}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
