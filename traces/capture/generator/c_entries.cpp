// The MPI_* and PMPI_* functions of a live run. Each converts its arguments from the program's binary interface with
// sim/smpi/abi/c_call.hpp, and makes the intercepted call.
#include "fortran.hpp"
#include "outputs.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace headroom::generator {
namespace {

bool is_handle(const CallParameter& parameter) { return fortran::handle_type(parameter).has_value(); }

/// Handles and statuses differ from one interface to another, so they come without a type.
std::string entry_type(const CallParameter& parameter) {
  if (parameter.is_callback()) return "Procedure";
  if (is_handle(parameter) && parameter.is_by_value()) return "Word";
  return is_handle(parameter) || parameter.type == "status" || parameter.type == "buffer" ? "void*" : c_type(parameter);
}

std::string array_length_of(const Row& row, const CallParameter& parameter) {
  if (!parameter.is_array) return "1";
  if (parameter.length != "peers") return parameter.length;
  const bool sends = parameter.role.starts_with("send");
  if (row.has("Neighbor")) return sends ? "call.destinations(comm)" : "call.sources(comm)";
  return sends ? "sendbuf_c == MPI_IN_PLACE ? 0 : call.peers(comm)" : "call.peers(comm)";
}

std::string converted(const Row& row, const CallParameter& parameter) {
  constexpr std::array kIntents{"Intent::In", "Intent::Out", "Intent::InOut"};
  const std::string& name = parameter.name;
  const auto by_address = [&] {
    return name + ", " + array_length_of(row, parameter) + ", " +
           kIntents.at(static_cast<std::size_t>(parameter.intent)) + ")";
  };
  if (parameter.type == "buffer") return "call.buffer(" + name + ")";
  if (parameter.type == "weights") return "call.weights(" + name + ")";
  if (parameter.type == "status") return "call.statuses(" + by_address();
  if (const auto handle = fortran::handle_type(parameter))
    return parameter.is_by_value() ? "call.handle<" + handle->type + ">(" + name + ")"
                                   : "call.handles<" + handle->type + ">(" + by_address();
  if (parameter.meaning.empty() || parameter.meaning == "attribute" || parameter.meaning == "contents") return name;
  if (parameter.meaning == "displacement") return "call.displacement(" + name + ")";
  if (parameter.type == "count") return "call.large_result(" + name + ")";
  const std::string meaning = "Meaning::" + parameter.meaning + ", ";
  return parameter.is_by_value() ? "call.constant(" + meaning + name + ")" : "call.constants(" + meaning + by_address();
}

/// Converts a result that depends on other arguments, once the call has succeeded.
std::string conversion_after(const Row& row) {
  for (const CallParameter& parameter : row.parameters) {
    if (parameter.meaning == "attribute")
      return "if (*flag != 0) call.attribute(" + row.parameters.at(1).name + ", attribute_val)";
    if (parameter.meaning == "contents") return "call.contents(datatype_c, " + parameter.name + ")";
  }
  return "";
}

struct Signature {
  std::string result;
  std::string parameters; ///< Each with a comma after it.
  std::string names;
};

Signature signature_of(const Row& row) {
  Signature signature{fortran::handle_type({.type = row.result}) ? "Word" : c_result(row), "", ""};
  for (const CallParameter& parameter : row.parameters) {
    if (parameter.type == "varargs") continue;
    signature.parameters += entry_type(parameter) + " " + parameter.name + ", ";
    signature.names += parameter.name + ", ";
  }
  return signature;
}

std::string without_last_comma(const std::string& list) { return list.substr(0, list.rfind(", ")); }

std::string converting_head(const Row& row) {
  const Signature signature = signature_of(row);
  return signature.result + " c_" + row.name + "(" + signature.parameters +
         "Language language, const capture::Caller& caller)";
}

void write_body(const Row& row, std::ostream& out) {
  const Signature signature = signature_of(row);
  out << "\n[[gnu::noinline]] " << converting_head(row) << " {\n";
  // MPI_Wtime and the like work on any thread.
  if (row.result.empty() || std::ranges::any_of(row.parameters, is_handle) || signature.result == "Word")
    out << "  CCall call(calls::" << row.name << ", language);\n";
  if (row.name == "Waitany" || row.name == "Testany")
    out << "  call.narrow_to_finished(count, array_of_requests, index);\n";
  std::string arguments;
  std::string variable;
  for (const CallParameter& parameter : row.parameters) {
    if (parameter.type == "varargs") continue;
    out << "  const auto " << parameter.name << "_c = " << converted(row, parameter) << ";\n";
    arguments += parameter.name + "_c, ";
    if (parameter.role == "made" || (parameter.role == "request" && variable.empty())) variable = parameter.name;
  }
  if (!row.result.empty()) {
    out << "  return " << (signature.result == "Word" ? "call.result" : "") << "(smpi::" << row.name << '('
        << without_last_comma(arguments) << "));\n}\n";
    return;
  }
  if (!variable.empty()) out << "  call.note_variable(" << variable << ");\n";
  out << "  const int code = intercepted::" << row.name << '(' << arguments
      << (takes_callbacks(row) ? "call.binder(), " : "") << "caller);\n";
  if (const std::string after = conversion_after(row); !after.empty())
    out << "  if (code == MPI_SUCCESS) " << after << ";\n";
  out << "  return call.finish(code);\n}\n";
}

void write_entry(const Row& row, const std::string& prefix, std::ostream& out) {
  const Signature signature = row.runs == "none" ? Signature{"void", "", ""} : signature_of(row);
  const std::string name = "entry_" + prefix + row.name;
  const std::string head = signature.result + " " + name + "(" + without_last_comma(signature.parameters) + ")";
  out << "[[gnu::visibility(\"default\")]] " << head << " __asm__(\"" << prefix << row.name << "\");\n"
      << head << " {\n";
  if (row.runs == "none") {
    out << "  refuse_call(calls::" << row.name << ");\n}\n";
    return;
  }
  // To SimGrid, and to the layer's calls of it, PMPI_* must stay SMPI's own function.
  if (prefix == "PMPI_" && row.version < 4)
    out << "  if (is_internal(__builtin_return_address(0))) {\n    static void* const next = function_of_smpi(\"PMPI_"
        << row.name << "\");\n    return reinterpret_cast<decltype(&" << name << ")>(next)("
        << without_last_comma(signature.names) << ");\n  }\n";
  out << "  return c_" << row.name << '(' << signature.names << "Language::C, HEADROOM_CALLER);\n}\n";
}

} // namespace

void write_converting_declarations(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#pragma once\n\n#include \"sim/smpi/abi/c_call.hpp\"\n"
         "#include \"sim/smpi/own_calls.hpp\"\n#include \"traces/capture/call_stacks.hpp\"\n\n"
         "namespace headroom::smpi {\n\n";
  for (const Row& row : rows)
    if (row.runs != "none") out << converting_head(row) << ";\n";
  out << "\n} // namespace headroom::smpi\n";
}

void write_c_entries(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#include \"sim/smpi/converting_calls.hpp\"\n"
         "#include \"sim/smpi/intercepted_calls.hpp\"\n#include \"sim/smpi/simgrid/forwarding.hpp\"\n"
         "#include \"traces/capture/calls.hpp\"\n\n#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
         "#pragma GCC diagnostic ignored \"-Wdangling-else\"\n\nnamespace headroom::smpi {\n";
  std::string table;
  for (const Row& row : rows) {
    if (row.runs != "none") {
      write_body(row, out);
      table += "    {\"MPI_" + row.name + "\", entry_MPI_" + row.name + "},\n";
    }
    // A program with a profiling layer of its own calls PMPI_*.
    for (const char* prefix : {"MPI_", "PMPI_"}) write_entry(row, prefix, out);
  }
  out << "\nstd::span<const NamedFunction> c_entries() {\n  static const NamedFunction entries[] = {\n"
      << table << "  };\n  return entries;\n}\n\n} // namespace headroom::smpi\n";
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

} // namespace headroom::generator
