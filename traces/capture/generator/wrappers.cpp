#include "outputs.hpp"

#include <ostream>
#include <set>

namespace headroom::generator {
namespace {

std::string arguments(const Row& row, bool as_captured) {
  std::string list;
  for (const Parameter& parameter : row.parameters)
    if (parameter.type != "varargs")
      list += (list.empty() ? "" : ", ") +
              (as_captured && is_replaced(parameter) ? "given." + parameter.role : parameter.name);
  return list;
}

Row without_varargs(Row row) {
  std::erase_if(row.parameters, [](const Parameter& parameter) { return parameter.type == "varargs"; });
  return row;
}

/// One function serves a call and its large-count form.
std::string own_type(const Parameter& parameter) {
  if (parameter.large_type.empty()) return c_type(parameter);
  return parameter.is_array ? "Integers" : parameter.intent == Intent::In ? "MPI_Count" : "Integer";
}

std::string live_call(const Row& row) {
  if (row.runs == "none") return "smpi::unsupported()";
  if (row.runs == "smpi") return "PMPI_" + row.name + "(" + arguments(row, true) + ")";
  if (!row.function.empty()) return "smpi::" + row.function + "(given)";
  return "smpi::" + (row.large_form_of.empty() ? row.name : row.large_form_of) + "(" + arguments(row, true) + ")";
}

void write_body(const Row& row, std::ostream& out) {
  out << "\n[[gnu::noinline]] static " << c_result(row) << " run_" << row.name << '(' << c_parameters(row)
      << (row.parameters.empty() ? "" : ", ") << "const capture::Caller& caller) {\n";
  if (!row.result.empty()) {
    out << "  return " << live_call(row) << ";\n}\n";
    return;
  }
  write_given(row, out);
  out << "  capture::Interception call(calls::" << row.name << ", given, caller);\n"
      << "  return call.finish(call.admitted() ? " << live_call(row) << " : call.refusal());\n}\n";
}

/// The label keeps the definition apart from the library's declaration, whose const may differ.
void write_entry(const Row& row, const std::string& prefix, std::ostream& out) {
  const std::string name = "wrap_" + prefix + row.name;
  const std::string head = c_result(row) + " " + name + "(" + c_parameters(row) + ")";
  out << "[[gnu::visibility(\"default\")]] " << head << " __asm__(\"" << prefix << row.name << "\");\n"
      << head << " {\n";
  if (prefix == "PMPI_" && row.version < 4)
    out << "  if (smpi::is_internal(__builtin_return_address(0))) {\n    static void* const next = "
        << "smpi::function_of_smpi(\"PMPI_" << row.name << "\");\n    return reinterpret_cast<decltype(&" << name
        << ")>(next)(" << arguments(row, false) << ");\n  }\n";
  out << "  return run_" << row.name << '(' << arguments(row, false) << (row.parameters.empty() ? "" : ", ")
      << "HEADROOM_CALLER);\n}\n";
}

} // namespace

bool is_replaced(const Parameter& parameter) { return parameter.role == "status" || parameter.role == "statuses"; }

void write_given(const Row& row, std::ostream& out) {
  out << "  capture::Arguments given;\n";
  for (const Parameter& parameter : row.parameters)
    if (!parameter.role.empty()) out << "  given." << parameter.role << " = " << parameter.name << ";\n";
}

void write_own_calls(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#pragma once\n\n#include \"traces/capture/arguments.hpp\"\n\n"
         "namespace headroom::smpi {\n\nusing capture::Integer;\nusing capture::Integers;\n\n";
  std::set<std::string> functions;
  for (const Row& row : rows) {
    if (!row.function.empty() && functions.insert(row.function).second)
      out << "int " << row.function << "(const capture::Arguments& given);\n";
    if (row.runs != "own" || !row.function.empty() || !row.large_form_of.empty()) continue;
    std::string types;
    for (const Parameter& parameter : without_varargs(row).parameters)
      types += (types.empty() ? "" : ", ") + own_type(parameter);
    out << c_result(row) << ' ' << row.name << '(' << types << ");\n";
  }
  out << "\n} // namespace headroom::smpi\n";
}

void write_added_calls(const Rows& rows, std::ostream& out) {
  const std::set<std::string> redeclared{"Add_error_string", "Compare_and_swap",   "Get_elements",   "Get_elements_x",
                                         "Pack_external",    "Pack_external_size", "Unpack_external"};
  out << "/* Generated from calls.table. */\n";
  for (const Row& row : rows)
    if (row.version >= 4 || row.name.starts_with("T_") || redeclared.contains(row.name))
      for (const char* prefix : {" MPI_", " PMPI_"})
        out << "XBT_PUBLIC " << c_result(row) << prefix << row.name << '('
            << (row.parameters.empty() ? "void" : c_parameters(row)) << ");\n";
}

// A program with a profiling layer of its own calls PMPI_*. Its handles are not SMPI's, so that comes here too.
void write_live_wrappers(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#include \"sim/smpi/simgrid/forwarding.hpp\"\n#include \"sim/smpi/own_calls.hpp\"\n"
         "#include \"traces/capture/calls.hpp\"\n#include \"traces/capture/interception.hpp\"\n\n"
         "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
         "using namespace headroom;\nusing Range = int[3];\n";
  for (const Row& row : rows) {
    write_body(without_varargs(row), out);
    for (const char* prefix : {"MPI_", "PMPI_"}) write_entry(row, prefix, out);
  }
}

} // namespace headroom::generator
