#include "fortran.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace headroom::generator::fortran {

std::optional<Row> form_of(Row row) {
  if (row.name.starts_with("T_") || row.name.ends_with("_c2f") || row.name.ends_with("_f2c")) return std::nullopt;
  const bool takes_command_line = std::ranges::count(row.parameters, "argc", &Parameter::name) > 0;
  std::erase_if(row.parameters, [&](const Parameter& parameter) {
    return parameter.type == "varargs" || (takes_command_line && parameter.name.starts_with("arg"));
  });
  return row;
}

bool is_deprecated(const Row& row) {
  static const std::set<std::string> names{"Type_hvector",      "Type_hindexed",  "Type_struct",   "Type_extent",
                                           "Type_lb",           "Type_ub",        "Address",       "Keyval_create",
                                           "Keyval_free",       "Attr_put",       "Attr_get",      "Attr_delete",
                                           "Errhandler_create", "Errhandler_set", "Errhandler_get"};
  return names.contains(row.name);
}

bool is_large_count(const Row& row) { return row.name.ends_with("_c"); }

bool keeps_buffers(const Row& row) {
  const auto is = [&](const char* trait) { return std::ranges::count(row.traits, trait) > 0; };
  return (is("Nonblocking") || is("Persistent")) && !is("OneSided") && !is("FileAccess") && row.runs != "none" &&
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
