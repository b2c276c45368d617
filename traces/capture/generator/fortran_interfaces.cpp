// The interface blocks of the modules mpi and mpi_f08.
#include "fortran.hpp"
#include "outputs.hpp"

#include <algorithm>
#include <map>
#include <ostream>
#include <utility>

namespace headroom::generator {
namespace {

enum class Module : std::uint8_t { Mpi, F08 };

/// Empty for an argument of any type.
std::string type_of(const Row& row, const CallParameter& parameter, Module module) {
  static const std::map<std::string, std::string> plain{{"int", "integer"},
                                                        {"index", "integer"},
                                                        {"weights", "integer"},
                                                        {"logical", "logical"},
                                                        {"double", "double precision"},
                                                        {"string", "character(len=*)"},
                                                        {"aint", "integer(MPI_ADDRESS_KIND)"},
                                                        {"offset", "integer(MPI_OFFSET_KIND)"},
                                                        {"count", "integer(MPI_COUNT_KIND)"}};
  if (const auto handle = fortran::handle_type(parameter))
    return module == Module::F08 ? "type(" + handle->type + ")" : "integer";
  if (parameter.type == "status") return module == Module::F08 ? "type(MPI_Status)" : "";
  if (parameter.type == "aint" || parameter.name == "attribute_val" || parameter.name == "extra_state")
    return row.has("Deprecated") ? "integer" : plain.at("aint");
  const auto found = plain.find(parameter.type);
  return found != plain.end() ? found->second : "";
}

/// Libraries differ in what their module mpi checks, so this one checks only what all of them do.
bool is_checked(const Row& row, const CallParameter& parameter, Module module) {
  return module == Module::F08 || parameter.type == "string" ||
         (!parameter.is_array && std::ranges::count(row.parameters, "buffer", &CallParameter::type) == 0);
}

/// TARGET tells the optimiser that MPI may keep the address.
void declare(const Row& row, const CallParameter& parameter, Module module, std::ostream& out) {
  const std::string type = type_of(row, parameter, module);
  if (parameter.type.starts_with("MPI_") && parameter.type.find("_function") != std::string::npos)
    out << "    external :: " << parameter.name << '\n';
  else if (parameter.type == "buffer" && module == Module::F08 && fortran::keeps_buffers(row))
    out << "    type(*), asynchronous, target :: " << parameter.name << "(..)\n";
  else if (type.empty() || !is_checked(row, parameter, module))
    out << "    !GCC$ ATTRIBUTES NO_ARG_CHECK :: " << parameter.name << "\n    type(*), target :: " << parameter.name
        << "(*)\n";
  else
    out << "    " << type << (parameter.type == "pointer" ? ", target :: " : " :: ") << parameter.name
        << (parameter.is_array ? "(*)\n" : "\n");
}

void write_procedure(const Row& row, const std::string& name, Module module, std::ostream& out) {
  const bool has_error = row.result.empty() && row.name != "Pcontrol";
  const std::string unit = row.result.empty() ? "subroutine" : "function";
  out << "  " << unit << ' ' << name << '(';
  const char* separator = "";
  for (const CallParameter& parameter : row.parameters) out << std::exchange(separator, ", ") << parameter.name;
  if (has_error) out << separator << "ierror";
  out << ")\n    import\n";
  for (const CallParameter& parameter : row.parameters) declare(row, parameter, module, out);
  if (has_error) out << (module == Module::F08 ? "    integer, optional :: ierror\n" : "    integer :: ierror\n");
  if (!row.result.empty()) {
    CallParameter result;
    result.name = name;
    result.type = row.result;
    declare(row, result, module, out);
  }
  out << "  end " << unit << '\n';
}

/// A generic name can hold both only if the type of some argument tells them apart.
bool differ(const Row& one, const Row& other) {
  return !std::ranges::equal(
      one.parameters, other.parameters, [&](const CallParameter& left, const CallParameter& right) {
        return (type_of(one, left, Module::F08) == "integer") == (type_of(other, right, Module::F08) == "integer");
      });
}

} // namespace

void write_mpi_interfaces(const Rows& rows, std::ostream& out) {
  out << "! Generated from calls.table.\ninterface\n";
  for (const Row& row : rows)
    if (const auto form = fortran::form_of(row); form && !row.has("LargeCount"))
      for (const char* prefix : {"MPI_", "PMPI_"}) write_procedure(*form, prefix + row.name, Module::Mpi, out);
  out << "end interface\n";
}

void write_mpi_f08_interfaces(const Rows& rows, std::ostream& out) {
  out << "! Generated from calls.table.\n";
  for (const Row& row : rows) {
    const auto form = fortran::form_of(row);
    if (!form || row.has("Deprecated")) continue;
    const auto small = std::ranges::find_if(rows, [&](const Row& other) { return other.name + "_c" == row.name; });
    for (const char* prefix : {"MPI_", "PMPI_"}) {
      out << "interface " << prefix << (small != rows.end() && differ(*small, row) ? small->name : row.name) << '\n';
      write_procedure(*form, prefix + row.name + (fortran::keeps_buffers(row) ? "_f08ts" : "_f08"), Module::F08, out);
      out << "end interface\n";
    }
  }
}

} // namespace headroom::generator
