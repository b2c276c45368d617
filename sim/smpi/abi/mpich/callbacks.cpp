// MPICH's Fortran and C++ bindings pass a program's callback to the C function, and straight afterwards name a proxy
// through which it has to be called. Since release 4.3 they pass a function of their own, with a state for it.
#include "interface.hpp"
#include "sim/smpi/abi/integer_attributes.hpp"
#include "sim/smpi/converting_calls.hpp"
#include "sim/smpi/runtime/per_rank.hpp"

namespace headroom::smpi::mpich {
namespace {

struct ProgramCallbacks {
  Procedure first = nullptr; ///< Of an operation or error handler, or for copying an attribute.
  Procedure erase = nullptr;
  bool is_fortran = false;
  std::optional<void*> state{};
};

/// The callbacks of the object that the rank has made last.
std::shared_ptr<ProgramCallbacks>& newest_callbacks() { return per_rank<std::shared_ptr<ProgramCallbacks>>(); }
std::shared_ptr<const ProgramCallbacks> new_proxies() {
  return newest_callbacks() = std::make_shared<ProgramCallbacks>();
}

void set_proxy(int /*handle*/, Procedure proxy) { newest_callbacks()->first = proxy; }
void set_key_proxies(int /*keyval*/, Procedure copy, Procedure erase) { *newest_callbacks() = {copy, erase}; }
void set_fortran(int /*handle*/) { newest_callbacks()->is_fortran = true; }

// The states are a few bytes each, so their destructors are not run.
int create_operation(Procedure function, Procedure /*destructor*/, int commute, void* state, void* operation) {
  const int code = c_Op_create(function, commute, operation, Language::C, HEADROOM_CALLER);
  if (code == MPI_SUCCESS) newest_callbacks()->state = state;
  return code;
}

template <auto Create> int create_handler(Procedure function, Procedure /*destructor*/, void* state, void* handler) {
  const int code = Create(function, handler, Language::C, HEADROOM_CALLER);
  if (code == MPI_SUCCESS) newest_callbacks()->state = state;
  return code;
}

} // namespace

ReductionFunction MpichInterface::bind_reduction(const Call& call, Procedure procedure) const {
  return [=, this, proxies = new_proxies(), direct = BinaryInterface::bind_reduction(call, procedure)](
             void* in, void* inout, int count, MPI_Datatype datatype) {
    if (proxies->state)
      return call_procedure<void>(procedure, in, inout, MPI_Count{count},
                                  handle_to_program(Kind::Datatype, number_of(datatype)), *proxies->state);
    if (proxies->first == nullptr) return direct(in, inout, count, datatype);
    call_procedure<void>(proxies->first, in, inout, count, handle_to_program(Kind::Datatype, number_of(datatype)),
                         procedure);
  };
}

ErrorFunction MpichInterface::bind_error_handler(const Call& call, Procedure procedure) const {
  return [=, this, kind = call.subject, proxies = new_proxies(),
          direct = BinaryInterface::bind_error_handler(call, procedure)](MPI_Fint owner, int code) {
    Word handle = handle_to_program(kind, owner);
    int error = constant_to_program(Meaning::error, code);
    if (proxies->state) return call_procedure<void>(procedure, handle, error, *proxies->state);
    if (proxies->first == nullptr) return direct(owner, code);
    const int which = kind == Kind::Communicator ? 0 : kind == Kind::File ? 1 : 2;
    call_procedure<void>(proxies->first, which, &handle, &error, procedure);
  };
}

// A proxy gets an attribute that Fortran has set as the integer, and is told so.
KeyFunctions MpichInterface::bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const {
  const Kind kind = call.subject;
  const auto proxies = new_proxies();
  KeyFunctions functions = BinaryInterface::bind_key(call, copy, erase, state);
  if (copy != nullptr)
    functions.copy = [=, this, direct = functions.copy](MPI_Fint owner, int keyval, void* value, void** copied,
                                                        int* keep) {
      if (proxies->first == nullptr) return direct(owner, keyval, value, copied, keep);
      const int is_integer = static_cast<int>(is_integer_attribute(value));
      const int error = call_procedure(proxies->first, copy, handle_to_program(kind, owner), keyval, state, is_integer,
                                       attribute_value(value), copied, keep);
      if (is_integer != 0) *copied = integer_attribute(reinterpret_cast<MPI_Aint>(*copied));
      return constant_to_layer(Meaning::error, error);
    };
  if (erase != nullptr)
    functions.erase = [=, this, direct = functions.erase](MPI_Fint owner, int keyval, void* value) {
      if (proxies->erase == nullptr) return direct(owner, keyval, value);
      return constant_to_layer(Meaning::error, call_procedure(proxies->erase, erase, handle_to_program(kind, owner),
                                                              keyval, static_cast<int>(is_integer_attribute(value)),
                                                              attribute_value(value), state));
    };
  return functions;
}

RequestFunctions MpichInterface::bind_request(Procedure query, Procedure free, Procedure cancel, void* state) const {
  const auto proxies = new_proxies();
  // A Fortran procedure returns its error in one more argument, which a C function does not notice.
  const auto call = [=](Procedure procedure, auto... arguments) {
    int error = MPI_SUCCESS;
    const int returned = call_procedure(procedure, state, arguments..., &error);
    return proxies->is_fortran ? error : returned;
  };
  RequestFunctions functions;
  if (query != nullptr)
    functions.query = [=, this](MPI_Status& status) {
      return query_status(status, [&](void* theirs) { return call(query, theirs); });
    };
  if (free != nullptr) functions.free = [=, this] { return constant_to_layer(Meaning::error, call(free)); };
  if (cancel != nullptr)
    functions.cancel = [=, this](bool is_complete) {
      int flag = static_cast<int>(is_complete);
      return constant_to_layer(Meaning::error, proxies->is_fortran ? call(cancel, &flag) : call(cancel, flag));
    };
  return functions;
}

std::vector<NamedFunction> callback_entries() {
  return {{"MPII_Op_set_cxx", set_proxy},
          {"MPII_Errhandler_set_cxx", set_proxy},
          {"MPII_Keyval_set_proxy", set_key_proxies},
          {"MPII_Op_set_fc", set_fortran},
          {"MPII_Errhandler_set_fc", set_fortran},
          {"MPII_Grequest_set_lang_f77", set_fortran},
          {"MPIX_Op_create_x", create_operation},
          {"MPIX_Comm_create_errhandler_x", create_handler<c_Comm_create_errhandler>},
          {"MPIX_Win_create_errhandler_x", create_handler<c_Win_create_errhandler>},
          {"MPIX_File_create_errhandler_x", create_handler<c_File_create_errhandler>},
          {"MPIX_Session_create_errhandler_x", create_handler<c_Session_create_errhandler>}};
}

} // namespace headroom::smpi::mpich
