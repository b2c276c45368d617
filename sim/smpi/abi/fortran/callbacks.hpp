// C callbacks that call a program's Fortran procedures.
#pragma once

#include "models/api/call.hpp"

#include <mpi.h>

namespace headroom::smpi::fortran {

using Procedure = void (*)();

MPI_User_function* operation(Procedure procedure);
using HandlerFunction = void(void** owner, int* code);
HandlerFunction* error_handler(Kind owner, Procedure procedure);

/// The `extra_state` for the two functions below. Attributes have the width of `state`.
void* key_callbacks(Kind owner, Procedure copy, Procedure erase, MPI_Fint state);
void* key_callbacks(Kind owner, Procedure copy, Procedure erase, MPI_Aint state);
int copy_attribute(void* owner, int keyval, void* callbacks, void* value, void* copy, int* keep);
int delete_attribute(void* owner, int keyval, void* value, void* callbacks);

/// The `extra_state` for the three functions below. `free_request` deletes it.
struct RequestCallbacks {
  Procedure query;
  Procedure free;
  Procedure cancel;
  MPI_Aint* state;
};
int query_request(void* callbacks, MPI_Status* status);
int free_request(void* callbacks);
int cancel_request(void* callbacks, int complete);

} // namespace headroom::smpi::fortran
