#include "fortran.hpp"

#include <algorithm>
#include <map>

namespace headroom::generator::fortran {

std::optional<Row> form_of(Row row) {
  if (row.has("OnlyInC")) return std::nullopt;
  const bool takes_command_line = std::ranges::count(row.parameters, "argc", &CallParameter::name) > 0;
  std::erase_if(row.parameters, [&](const CallParameter& parameter) {
    return parameter.type == "varargs" || (takes_command_line && parameter.name.starts_with("arg"));
  });
  return row;
}

bool keeps_buffers(const Row& row) {
  return (row.has("Nonblocking") || row.has("Persistent")) && !row.has("OneSided") && !row.has("FileAccess") &&
         row.runs != "none" && std::ranges::count(row.parameters, "buffer", &CallParameter::type) > 0;
}

std::optional<HandleType> handle_type(const CallParameter& parameter) {
  static const std::map<std::string, HandleType> types{{"comm", {"MPI_Comm"}},       {"datatype", {"MPI_Datatype"}},
                                                       {"group", {"MPI_Group"}},     {"request", {"MPI_Request"}},
                                                       {"message", {"MPI_Message"}}, {"win", {"MPI_Win"}},
                                                       {"file", {"MPI_File"}},       {"op", {"MPI_Op"}},
                                                       {"info", {"MPI_Info"}},       {"errhandler", {"MPI_Errhandler"}},
                                                       {"session", {"MPI_Session"}}};
  const auto found = types.find(parameter.type);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

} // namespace headroom::generator::fortran
