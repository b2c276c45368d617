#include "fortran.hpp"

#include <algorithm>
#include <map>

namespace headroom::generator::fortran {

std::optional<Row> form_of(Row row) {
  if (row.has("OnlyInC")) return std::nullopt;
  const bool takes_command_line = std::ranges::count(row.parameters, "argc", &Parameter::name) > 0;
  std::erase_if(row.parameters, [&](const Parameter& parameter) {
    return parameter.type == "varargs" || (takes_command_line && parameter.name.starts_with("arg"));
  });
  return row;
}

bool keeps_buffers(const Row& row) {
  return (row.has("Nonblocking") || row.has("Persistent")) && !row.has("OneSided") && !row.has("FileAccess") && row.runs != "none" &&
         std::ranges::count(row.parameters, "buffer", &Parameter::type) > 0;
}

std::optional<HandleType> handle_type(const Parameter& parameter) {
  static const std::map<std::string, HandleType> types{
      {"comm", {"Communicator", "MPI_Comm"}},  {"datatype", {"Datatype", "MPI_Datatype"}},
      {"group", {"Group", "MPI_Group"}},       {"request", {"Request", "MPI_Request"}},
      {"message", {"Message", "MPI_Message"}}, {"win", {"Window", "MPI_Win"}},
      {"file", {"File", "MPI_File"}},          {"op", {"Operation", "MPI_Op"}},
      {"info", {"Info", "MPI_Info"}},          {"errhandler", {"ErrorHandler", "MPI_Errhandler"}}};
  const auto found = types.find(parameter.type);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

} // namespace headroom::generator::fortran
