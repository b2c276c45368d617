#include "errors.hpp"

#include "session.hpp"
#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/mpi/io/file.hpp"
#include "sim/smpi/mpi/one_sided/window.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::smpi {
namespace {

constexpr std::span<const std::string_view> kClassNames = kErrorClassNames;

/// The object whose handler gets an error.
struct ErrorTarget {
  MPI_Fint handle;
  MPI_Errhandler* handler;
};

ErrorTarget target_of(MPI_Comm comm) { return {number_of(comm), &communicator(comm).handler}; }
ErrorTarget target_of(MPI_Win win) { return {number_of(win), &window_of(win).handler}; }
ErrorTarget target_of(MPI_Session session) { return {number_of(session), &me().objects.sessions[session].handler}; }
ErrorTarget target_of(MPI_File file) {
  const auto& open = me().objects.files.find(file);
  return open ? ErrorTarget{number_of(file), &open->handler}
              : ErrorTarget{number_of(MPI_FILE_NULL), &me().errors.for_new_files};
}

/// The handle of this type that the call works on, or frees.
template <class Handle> Handle operand(const Process::ActiveCall& active, std::optional<Handle> given) {
  if (active.call->action == Action::Free && active.call->kind == HandleTraits<Handle>::kKind &&
      active.given->freed != nullptr)
    return *static_cast<Handle*>(active.given->freed);
  return given.value_or(HandleTraits<Handle>::kNull);
}

ErrorTarget target_of_call(Process& process, std::optional<MPI_Comm> of_request) {
  const Process::ActiveCall& active = process.active_call();
  if (const MPI_Win win = operand(active, active.given->win); process.objects.windows.find(win)) return target_of(win);
  if (active.call->subject == Kind::File) return target_of(operand(active, active.given->file));
  const MPI_Comm comm = of_request.value_or(operand(active, active.given->comm));
  if (find_communicator(comm) != nullptr) return target_of(comm);
  if (const auto session = active.given->session; session && process.objects.sessions.find(*session))
    return target_of(*session);
  // A call that makes a session, or a communicator from a group, is given the handler for its own errors.
  if (const auto given = active.given->errhandler; given && is_error_handler(*given) && active.given->info)
    return {null_number(active.call->subject), &(process.errors.for_this_call = *given)};
  const bool goes_to_self = communicator(MPI_COMM_WORLD).handler == MPI_ERRORS_ARE_FATAL &&
                            communicator(MPI_COMM_SELF).handler != MPI_ERRORS_ARE_FATAL &&
                            run().raises_errors_on_self();
  return target_of(goes_to_self ? MPI_COMM_SELF : MPI_COMM_WORLD);
}

void run_handler(Process& process, ErrorTarget target, int code, const std::string& what) {
  if (*target.handler == MPI_ERRORS_ARE_FATAL)
    process.fail(Ending::Type::MpiError,
                 fmt::format("{} failed on rank {}: {}", process.active_call().call->name, process.rank, what));
  process.errors.is_to_be_thrown = *target.handler == kThrowExceptions;
  if (const auto function = process.objects.error_handlers.find(*target.handler)) (*function)(target.handle, code);
}

int call_handler(ErrorTarget target, int code) {
  run_handler(me(), target, code, me().errors.text_of(code));
  return MPI_SUCCESS;
}

int create_handler(Procedure procedure, MPI_Errhandler* errhandler, const CallbackBinder& binder) {
  if (procedure == nullptr) return MPI_ERR_ARG;
  return give(errhandler, me().objects.error_handlers.add(std::make_shared<ErrorFunction>(
                              binder.bind_error_handler(*me().active_call().call, procedure))));
}

int set_handler(ErrorTarget target, MPI_Errhandler errhandler) { return give(target.handler, errhandler); }
int get_handler(ErrorTarget target, MPI_Errhandler* errhandler) { return give(errhandler, *target.handler); }

/// An error stack ends with its most telling line, so the frames in its middle go first.
std::string shortened(std::string text, std::size_t room) {
  while (text.size() > room) {
    const std::size_t first = text.find('\n');
    if (first == std::string::npos) return text.substr(text.size() - room);
    const std::size_t second = text.find('\n', first + 1);
    second == std::string::npos ? text.erase(0, first + 1) : text.erase(first, second - first);
  }
  return text;
}

} // namespace

MPI_Errhandler Errors::handler_for(Process& process) const {
  if (!has_given_handler && process.active_call().call->subject != Kind::File) return MPI_ERRORS_ARE_FATAL;
  return process.objects.world ? *target_of_call(process, communicator_).handler : MPI_ERRORS_ARE_FATAL;
}

int Errors::raise(Process& process, int code) {
  const Kind invalid = std::exchange(invalid_, Kind::None);
  const std::string what = invalid == Kind::None
                               ? text_of(code)
                               : fmt::format("{}: the {} is null, freed or not valid", text_of(code), name_of(invalid));
  MPI_Errhandler fatal = MPI_ERRORS_ARE_FATAL;
  run_handler(process,
              process.objects.world ? target_of_call(process, std::exchange(communicator_, {}))
                                    : ErrorTarget{0, &fatal},
              code, what);
  return code;
}

int Errors::adopt(const EnactedError& enacted) {
  const auto name = std::ranges::find(kClassNames, enacted.error_class);
  const int code = name != kClassNames.end() ? static_cast<int>(name - kClassNames.begin()) : MPI_ERR_OTHER;
  if (!enacted.text.empty()) texts[code] = enacted.text.substr(0, enacted.text.find_last_not_of('\n') + 1);
  return code;
}

std::optional<int> Errors::class_of(int code) const {
  if (code >= 0 && std::cmp_less(code, kClassNames.size())) return code;
  const auto added = added_classes.find(code);
  return added != added_classes.end() ? std::optional(added->second) : std::nullopt;
}

std::string Errors::text_of(int code) const {
  if (const auto text = texts.find(code); text != texts.end()) return text->second;
  return code >= 0 && std::cmp_less(code, kClassNames.size()) ? std::string(kClassNames[static_cast<std::size_t>(code)])
                                                              : "";
}

int check_buffers(const capture::Arguments& given) {
  for (const auto& handle : {given.datatype, given.send.datatype, given.receive.datatype})
    if (handle && datatype_of(*handle) && !datatype_of(*handle)->committed) return MPI_ERR_TYPE;
  return MPI_SUCCESS;
}

int error_class_of(Kind kind) {
  switch (kind) {
    case Kind::Communicator: return MPI_ERR_COMM;
    case Kind::Window: return MPI_ERR_WIN;
    case Kind::File: return MPI_ERR_FILE;
    case Kind::Request:
    case Kind::Message: return MPI_ERR_REQUEST;
    case Kind::Datatype: return MPI_ERR_TYPE;
    case Kind::Group: return MPI_ERR_GROUP;
    case Kind::Operation: return MPI_ERR_OP;
    case Kind::Info: return MPI_ERR_INFO;
    case Kind::Keyval: return MPI_ERR_KEYVAL;
    case Kind::Session: return MPI_ERR_SESSION;
    default: return MPI_ERR_ARG;
  }
}

bool is_error_handler(MPI_Errhandler handler) {
  return (number_of(handler) >= 0 && number_of(handler) < kFirstMade) || me().objects.error_handlers.find(handler);
}

int error_in(const OpenCall& call) {
  const Event& event = call.event;
  if (call.is_out_of_epoch) return MPI_ERR_RMA_SYNC;
  if (event.send.count < 0 || event.receive.count < 0) return MPI_ERR_COUNT;
  if (event.size < 0) return MPI_ERR_SIZE;
  if (event.send.tag < 0 || (event.receive.tag < 0 && event.receive.tag != kAnyTag)) return MPI_ERR_TAG;
  return event.call->action == Action::Collective ? MPI_ERR_ROOT : MPI_ERR_RANK;
}

int Error_class(int errorcode, int* errorclass) {
  const auto known = me().errors.class_of(errorcode);
  *errorclass = known.value_or(MPI_ERR_UNKNOWN);
  return known ? MPI_SUCCESS : MPI_ERR_ARG;
}

int Error_string(int errorcode, char* string, int* resultlen) {
  if (!me().errors.class_of(errorcode)) return MPI_ERR_ARG;
  const auto room = static_cast<std::size_t>(run().interface.header_constants().max_error_string);
  return give_text(shortened(me().errors.text_of(errorcode), room - 1), string, resultlen);
}

int Add_error_class(int* errorclass) { return Add_error_code(me().errors.last_code + 1, errorclass); }

int Add_error_code(int errorclass, int* errorcode) {
  Errors& errors = me().errors;
  *errorcode = ++errors.last_code;
  errors.added_classes[*errorcode] = errorclass;
  return MPI_SUCCESS;
}

int Add_error_string(int errorcode, const char* string) {
  if (!me().errors.added_classes.contains(errorcode)) return MPI_ERR_ARG;
  me().errors.texts[errorcode] = string;
  return MPI_SUCCESS;
}

int Remove_error_class(int errorclass) { return Remove_error_code(errorclass); }
int Remove_error_code(int errorcode) {
  return me().errors.added_classes.erase(errorcode) > 0 ? MPI_SUCCESS : MPI_ERR_ARG;
}
int Remove_error_string(int errorcode) { return me().errors.texts.erase(errorcode) > 0 ? MPI_SUCCESS : MPI_ERR_ARG; }

// The handler stays in its table, since communicators, windows and files may still have it.
int Errhandler_free(MPI_Errhandler* errhandler) {
  return std::exchange(*errhandler, MPI_ERRHANDLER_NULL) == MPI_ERRHANDLER_NULL ? MPI_ERR_ARG : MPI_SUCCESS;
}

int Comm_create_errhandler(Procedure function, MPI_Errhandler* errhandler, const CallbackBinder& binder) {
  return create_handler(function, errhandler, binder);
}
int Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler) { return set_handler(target_of(comm), errhandler); }
int Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* errhandler) { return get_handler(target_of(comm), errhandler); }
int Comm_call_errhandler(MPI_Comm comm, int errorcode) { return call_handler(target_of(comm), errorcode); }

int Win_create_errhandler(Procedure function, MPI_Errhandler* errhandler, const CallbackBinder& binder) {
  return create_handler(function, errhandler, binder);
}
int Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler) { return set_handler(target_of(win), errhandler); }
int Win_get_errhandler(MPI_Win win, MPI_Errhandler* errhandler) { return get_handler(target_of(win), errhandler); }
int Win_call_errhandler(MPI_Win win, int errorcode) { return call_handler(target_of(win), errorcode); }

int File_create_errhandler(Procedure function, MPI_Errhandler* errhandler, const CallbackBinder& binder) {
  return create_handler(function, errhandler, binder);
}
int File_set_errhandler(MPI_File file, MPI_Errhandler errhandler) { return set_handler(target_of(file), errhandler); }
int File_get_errhandler(MPI_File file, MPI_Errhandler* errhandler) { return get_handler(target_of(file), errhandler); }
int File_call_errhandler(MPI_File file, int errorcode) { return call_handler(target_of(file), errorcode); }

int Session_create_errhandler(Procedure function, MPI_Errhandler* errhandler, const CallbackBinder& binder) {
  return create_handler(function, errhandler, binder);
}
int Session_set_errhandler(MPI_Session session, MPI_Errhandler errhandler) {
  return set_handler(target_of(session), errhandler);
}
int Session_get_errhandler(MPI_Session session, MPI_Errhandler* errhandler) {
  return get_handler(target_of(session), errhandler);
}
int Session_call_errhandler(MPI_Session session, int errorcode) { return call_handler(target_of(session), errorcode); }

int Errhandler_create(Procedure function, MPI_Errhandler* errhandler, const CallbackBinder& binder) {
  return create_handler(function, errhandler, binder);
}
int Errhandler_set(MPI_Comm comm, MPI_Errhandler errhandler) { return Comm_set_errhandler(comm, errhandler); }
int Errhandler_get(MPI_Comm comm, MPI_Errhandler* errhandler) { return Comm_get_errhandler(comm, errhandler); }

} // namespace headroom::smpi
