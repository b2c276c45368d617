#include "outputs.hpp"

#include <ostream>

namespace headroom::generator {
namespace {

std::string arguments(const Row& row) {
  std::string list;
  for (const Parameter& parameter : row.parameters) {
    if (parameter.type == "varargs") continue;
    const std::string value = is_replaced(parameter) ? "given." + parameter.role : parameter.name;
    list += (list.empty() ? "" : ", ") + (row.runs == "smpi" ? "smpi::native(" + value + ")" : value);
  }
  return list;
}

std::string live_call(const Row& row) {
  if (row.runs == "none") return "smpi::unsupported()";
  if (row.runs == "own") return "smpi::" + row.name + "(" + arguments(row) + ")";
  return "PMPI_" + row.name + "(" + arguments(row) + ")";
}

} // namespace

bool is_replaced(const Parameter& parameter) { return parameter.role == "status" || parameter.role == "statuses"; }

void write_given(const Row& row, std::ostream& out) {
  out << "  capture::Arguments given;\n";
  for (const Parameter& parameter : row.parameters)
    if (!parameter.role.empty()) out << "  given." << parameter.role << " = " << parameter.name << ";\n";
}

void write_own_calls(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#pragma once\n\n#include <mpi.h>\n\nnamespace headroom::smpi {\n\n";
  for (Row row : rows) {
    std::erase_if(row.parameters, [](const Parameter& parameter) { return parameter.type == "varargs"; });
    if (row.runs == "own") out << c_result(row) << ' ' << row.name << '(' << c_parameters(row) << ");\n";
  }
  out << "\n} // namespace headroom::smpi\n";
}

void write_live_wrappers(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#include \"sim/smpi/forwarding.hpp\"\n#include \"sim/smpi/own_calls.hpp\"\n"
         "#include \"traces/capture/calls.hpp\"\n#include \"traces/capture/interception.hpp\"\n\n"
         "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
         "using namespace headroom;\nusing Range = int[3];\n";
  for (const Row& row : rows) {
    // The label keeps the definition apart from the library's declaration, whose const may differ.
    const std::string head = c_result(row) + " wrap_" + row.name + "(" + c_parameters(row) + ")";
    out << "\n[[gnu::visibility(\"default\")]] " << head << " __asm__(\"MPI_" << row.name << "\");\n" << head << " {\n";
    if (!row.result.empty()) {
      out << "  return " << live_call(row) << ";\n}\n";
      continue;
    }
    write_given(row, out);
    out << "  capture::Interception call(calls::" << row.name << ", given, HEADROOM_CALLER);\n"
        << "  return call.finish(call.admitted() ? "
        << (row.runs == "smpi" ? "smpi::forwarded([&] { return " + live_call(row) + "; })" : live_call(row))
        << " : call.refusal());\n}\n";
  }
}

} // namespace headroom::generator
