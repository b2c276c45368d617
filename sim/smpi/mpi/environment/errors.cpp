#include "errors.hpp"

#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/own_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::smpi {
namespace {

constexpr std::array kClassNames =
    std::to_array<std::string_view>({FOREACH_ERROR(GENERATE_STRING) HEADROOM_FOREACH_ADDED_ERROR(GENERATE_STRING)});
constexpr std::size_t kStockErrorString = 100;

bool is_predefined(MPI_Errhandler handler) { return handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_RETURN; }

/// The object that the present call works on, as the handle and the place of its handler.
struct ErrorTarget {
  void* handle;
  MPI_Errhandler* handler;
};

template <class Native>
std::optional<Native> operand(const Process::Level& level, Kind kind, std::optional<Native> given) {
  return level.call->action == Action::Free && level.call->kind == kind && level.given->freed != nullptr
             ? *static_cast<Native*>(level.given->freed)
             : given;
}

ErrorTarget target_of(Process& process, std::optional<MPI_Comm> blamed) {
  const Process::Level& level = process.level();
  if (const auto win = operand(level, Kind::Window, level.given->win); win && process.windows.contains(*win))
    return {*win, &process.windows.at(*win).handler};
  if (level.call->name.starts_with("MPI_File_")) {
    const auto file =
        process.errors.of_files.find(operand(level, Kind::File, level.given->file).value_or(MPI_FILE_NULL));
    return file != process.errors.of_files.end() ? ErrorTarget{file->first, &file->second}
                                                 : ErrorTarget{nullptr, &process.errors.for_new_files};
  }
  MPI_Comm comm = blamed.value_or(operand(level, Kind::Communicator, level.given->comm).value_or(MPI_COMM_WORLD));
  if (comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF &&
      process.handles.find(Kind::Communicator, capture::key_of(comm)) == kNoHandle)
    comm = MPI_COMM_WORLD;
  return {comm, &communicator(comm).handler};
}

void run_handler(Process& process, ErrorTarget target, int code, const std::string& what) {
  if (*target.handler == MPI_ERRORS_ARE_FATAL)
    process.fail(Ending::Type::MpiError,
                 fmt::format("{} failed on rank {}: {}", process.level().call->name, process.rank, what));
  if (!is_predefined(*target.handler))
    reinterpret_cast<ErrorHandler*>(*target.handler)->call(static_cast<void*>(&target.handle), &code);
}

int call_handler(ErrorTarget target, int code) {
  run_handler(me(), target, code, me().errors.text_of(code));
  return MPI_SUCCESS;
}

template <class Native, class Function> int create_handler(Function* function, MPI_Errhandler* errhandler) {
  if (function == nullptr) return MPI_ERR_ARG;
  auto& made = me().errors.handlers.emplace_back(
      ErrorHandler{[function](void* place, int* code) { function(static_cast<Native*>(place), code); }});
  *errhandler = reinterpret_cast<MPI_Errhandler>(&made);
  return MPI_SUCCESS;
}

int assign(MPI_Errhandler& place, MPI_Errhandler errhandler) {
  if (errhandler == MPI_ERRHANDLER_NULL) return MPI_ERR_ARG;
  place = errhandler;
  return MPI_SUCCESS;
}

MPI_Errhandler& handler_of(MPI_File file) {
  const auto known = me().errors.of_files.find(file);
  return known != me().errors.of_files.end() ? known->second : me().errors.for_new_files;
}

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
  return process.world ? *target_of(process, blamed_).handler : MPI_ERRORS_ARE_FATAL;
}

int Errors::raise(Process& process, int code) {
  const Kind invalid = std::exchange(invalid_, Kind::None);
  const std::string what = invalid == Kind::None
                               ? text_of(code)
                               : fmt::format("{}: the {} is null, freed or not valid", text_of(code), name_of(invalid));
  MPI_Errhandler fatal = MPI_ERRORS_ARE_FATAL;
  run_handler(process, process.world ? target_of(process, std::exchange(blamed_, {})) : ErrorTarget{nullptr, &fatal},
              code, what);
  return code;
}

int Errors::adopt(const EnactedError& strike) {
  const auto* const name = std::ranges::find(kClassNames, strike.error_class);
  const int code = name != kClassNames.end() ? static_cast<int>(name - kClassNames.begin()) : MPI_ERR_OTHER;
  if (!strike.text.empty()) texts[code] = strike.text.substr(0, strike.text.find_last_not_of('\n') + 1);
  return code;
}

std::optional<int> Errors::class_of(int code) const {
  if (code >= 0 && std::cmp_less(code, kClassNames.size())) return code;
  const auto added = added_classes.find(code);
  return added != added_classes.end() ? std::optional(added->second) : std::nullopt;
}

std::string Errors::text_of(int code) const {
  if (const auto text = texts.find(code); text != texts.end()) return text->second;
  return code >= 0 && std::cmp_less(code, kClassNames.size())
             ? std::string(kClassNames.at(static_cast<std::size_t>(code)))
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
    default: return MPI_ERR_ARG;
  }
}

int error_in(const Event& event) {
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
  const std::size_t room = run().job.interface == Interface::Smpi ? kStockErrorString : MPI_MAX_ERROR_STRING;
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

int Errhandler_free(MPI_Errhandler* errhandler) {
  return std::exchange(*errhandler, MPI_ERRHANDLER_NULL) == MPI_ERRHANDLER_NULL ? MPI_ERR_ARG : MPI_SUCCESS;
}

int Comm_create_errhandler(MPI_Comm_errhandler_function* comm_errhandler_fn, MPI_Errhandler* errhandler) {
  return create_handler<MPI_Comm>(comm_errhandler_fn, errhandler);
}
int Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler) {
  return assign(communicator(comm).handler, errhandler);
}
int Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* errhandler) {
  return assign(*errhandler, communicator(comm).handler);
}
int Comm_call_errhandler(MPI_Comm comm, int errorcode) {
  return call_handler({comm, &communicator(comm).handler}, errorcode);
}

int Errhandler_create(MPI_Handler_function* function, MPI_Errhandler* errhandler) {
  return Comm_create_errhandler(function, errhandler);
}
int Errhandler_set(MPI_Comm comm, MPI_Errhandler errhandler) { return Comm_set_errhandler(comm, errhandler); }
int Errhandler_get(MPI_Comm comm, MPI_Errhandler* errhandler) { return Comm_get_errhandler(comm, errhandler); }

int Win_create_errhandler(MPI_Win_errhandler_function* win_errhandler_fn, MPI_Errhandler* errhandler) {
  return create_handler<MPI_Win>(win_errhandler_fn, errhandler);
}
int Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler) {
  return assign(me().windows.at(win).handler, errhandler);
}
int Win_get_errhandler(MPI_Win win, MPI_Errhandler* errhandler) {
  return assign(*errhandler, me().windows.at(win).handler);
}
int Win_call_errhandler(MPI_Win win, int errorcode) {
  return call_handler({win, &me().windows.at(win).handler}, errorcode);
}

int File_create_errhandler(MPI_File_errhandler_function* file_errhandler_fn, MPI_Errhandler* errhandler) {
  return create_handler<MPI_File>(file_errhandler_fn, errhandler);
}
int File_set_errhandler(MPI_File file, MPI_Errhandler errhandler) { return assign(handler_of(file), errhandler); }
int File_get_errhandler(MPI_File file, MPI_Errhandler* errhandler) { return assign(*errhandler, handler_of(file)); }
int File_call_errhandler(MPI_File fh, int errorcode) { return call_handler({fh, &handler_of(fh)}, errorcode); }

} // namespace headroom::smpi
