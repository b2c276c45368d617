// A program that was built with MPICH expects MPICH's handles, statuses and error codes in its callbacks.
#include "entries.hpp"
#include "sim/smpi/abi/fortran/per_rank.hpp"
#include "sim/smpi/mpi/collectives/operations.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "translation.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): arguments travel as integers.
namespace headroom::smpi::mpich {
namespace {

/// The functions of one object, as its constructor got them, and then their state.
struct Callbacks {
  std::vector<Word> given;
  std::array<Word, 2> proxies{}; ///< Of the Fortran or C++ bindings, which call those functions.
  bool is_fortran = false;
};
using Shared = std::shared_ptr<Callbacks>;

/// The bindings name their proxies straight after they have made the object.
Shared& newest() { return fortran::per_rank<Shared>(); }

template <class... Arguments> int call(Word function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

int code_of(int error) { return from_mpich(Meaning::error, error); }

void adopt_operation(MPI_Op op, const Shared& own, bool is_large) {
  adapt(op, [own, is_large](void* in, void* inout, int count, MPI_Datatype datatype) {
    int handle = handle_of(Kind::Datatype, datatype);
    MPI_Count large = count;
    if (own->proxies[0] != 0)
      call(own->proxies[0], in, inout, count, handle, own->given[0]);
    else
      call(own->given[0], in, inout, is_large ? static_cast<void*>(&large) : &count, &handle);
  });
}

void adopt_handler(Kind owner, ErrorHandler& handler, const Shared& own) {
  handler.call = [owner, own](void* place, int* code) {
    int handle = owner == Kind::File ? 0 : handle_of(owner, *static_cast<void**>(place));
    void* const first = owner == Kind::File ? place : &handle;
    int error = to_mpich(Meaning::error, *code);
    const int kind = owner == Kind::Communicator ? 0 : owner == Kind::File ? 1 : 2;
    own->proxies[0] != 0 ? call(own->proxies[0], kind, first, &error, own->given[0])
                         : call(own->given[0], first, &error);
  };
}

/// A proxy gets an attribute that Fortran has set as the integer, and is told so.
void adopt_key(Kind owner, Keyval& key, const Shared& own) {
  const Word state = own->given[2];
  if (own->given[0] != 0)
    key.copy = [=](void* object, int keyval, void* value, void** copy, int* keep) {
      const int handle = handle_of(owner, object);
      if (own->proxies[0] == 0) return code_of(call(own->given[0], handle, keyval, state, value, copy, keep));
      const int is_integer = static_cast<int>(fortran::is_integer_attribute(value));
      const int error = call(own->proxies[0], own->given[0], handle, keyval, state, is_integer,
                             fortran::attribute_value(value), copy, keep);
      if (is_integer != 0) *copy = fortran::integer_attribute(reinterpret_cast<MPI_Aint>(*copy));
      return code_of(error);
    };
  if (own->given[1] != 0)
    key.erase = [=](void* object, int keyval, void* value) {
      const int handle = handle_of(owner, object);
      if (own->proxies[1] == 0) return code_of(call(own->given[1], handle, keyval, value, state));
      return code_of(call(own->proxies[1], own->given[1], handle, keyval,
                          static_cast<int>(fortran::is_integer_attribute(value)), fortran::attribute_value(value),
                          state));
    };
}

/// Fortran's procedures return their error in a last argument.
template <class... Arguments> int call_request(const Callbacks& own, std::size_t which, Arguments... arguments) {
  int error = MPI_SUCCESS;
  const int returned = call(own.given[which], own.given.back(), arguments..., &error);
  return code_of(own.is_fortran ? error : returned);
}

void adopt_request(Generalized& request, const Shared& own) {
  if (request.query)
    request.query = [own](MPI_Status* status) {
      Status theirs{};
      update(theirs, *status);
      const int error = call_request(*own, 0, &theirs);
      *status = from_mpich(theirs);
      return error;
    };
  if (request.free) request.free = [own] { return call_request(*own, 1); };
  if (request.cancel)
    request.cancel = [own](bool complete) {
      int flag = static_cast<int>(complete);
      return own->is_fortran ? call_request(*own, 2, &flag) : call_request(*own, 2, flag);
    };
}

void set_proxy(int /*handle*/, Word proxy) { newest()->proxies = {proxy}; }
void set_proxies(int /*keyval*/, Word copy, Word erase) { newest()->proxies = {copy, erase}; }
void set_fortran(int /*handle*/) { newest()->is_fortran = true; }

} // namespace

void adopt_callbacks(const Call& call, Word made, std::initializer_list<Word> given) {
  const Shared own = newest() = std::make_shared<Callbacks>(Callbacks{given});
  const Kind owner = call.name.starts_with("MPI_Win_")    ? Kind::Window
                     : call.name.starts_with("MPI_Type_") ? Kind::Datatype
                     : call.name.starts_with("MPI_File_") ? Kind::File
                                                          : Kind::Communicator;
  switch (call.kind) {
    case Kind::Operation: return adopt_operation(*reinterpret_cast<MPI_Op*>(made), own, call.name.ends_with("_c"));
    case Kind::ErrorHandler: return adopt_handler(owner, **reinterpret_cast<ErrorHandler**>(made), own);
    case Kind::Keyval: return adopt_key(owner, *me().keyvals.find(owner, *reinterpret_cast<int*>(made)), own);
    default: return adopt_request(*request_of(*reinterpret_cast<MPI_Request*>(made)).generalized, own);
  }
}

std::span<const Entry> callback_entries() {
  static const std::vector<Entry> entries{
      {"MPII_Op_set_cxx", set_proxy},          {"MPII_Errhandler_set_cxx", set_proxy},
      {"MPII_Keyval_set_proxy", set_proxies},  {"MPII_Op_set_fc", set_fortran},
      {"MPII_Errhandler_set_fc", set_fortran}, {"MPII_Grequest_set_lang_f77", set_fortran}};
  return entries;
}

} // namespace headroom::smpi::mpich
// NOLINTEND(performance-no-int-to-ptr)
