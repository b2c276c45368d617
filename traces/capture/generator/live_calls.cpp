// The calls of a live run in the layer's own types: what sim/smpi/mpi defines, and the same with capture around it.
#include "outputs.hpp"

#include <algorithm>
#include <set>

namespace headroom::generator {
namespace {

using Items = std::vector<std::string>;

std::string with_commas(const Items& items) {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ", ") + item;
  return list;
}

std::string layer_type(const CallParameter& parameter) {
  return parameter.is_callback() ? "Procedure" : c_type(parameter);
}

/// One function serves a call and its large-count form.
std::string own_type(const CallParameter& parameter) {
  if (parameter.large_type.empty()) return layer_type(parameter);
  return parameter.is_array ? "Integers" : parameter.intent == ParameterIntent::In ? "MPI_Count" : "Integer";
}

/// `spell` of each parameter, and then `binder` if the call takes callbacks.
template <class Spell> Items items_of(const Row& row, Spell spell, const char* binder) {
  Items items;
  for (const CallParameter& parameter : row.parameters)
    if (parameter.type != "varargs") items.push_back(spell(parameter));
  if (takes_callbacks(row)) items.emplace_back(binder);
  return items;
}

std::string own_call(const Row& row) {
  if (!row.function.empty()) return "smpi::" + row.function + "(given)";
  const auto argument = [](const CallParameter& each) { return is_replaced(each) ? "given." + each.role : each.name; };
  return "smpi::" + (row.large_form_of.empty() ? row.name : row.large_form_of) + "(" +
         with_commas(items_of(row, argument, "binder")) + ")";
}

std::string intercepted_head(const Row& row) {
  const auto declared = [](const CallParameter& each) { return layer_type(each) + " " + each.name; };
  Items parameters = items_of(row, declared, "const CallbackBinder& binder");
  parameters.emplace_back("const capture::Caller& caller");
  return "int " + row.name + "(" + with_commas(parameters) + ")";
}

/// A function that returns a value cannot fail, and raises no event.
bool is_intercepted(const Row& row) { return row.runs != "none" && row.result.empty(); }

} // namespace

bool is_replaced(const CallParameter& parameter) { return parameter.role == "status" || parameter.role == "statuses"; }

bool takes_callbacks(const Row& row) { return std::ranges::any_of(row.parameters, &CallParameter::is_callback); }

void write_given(const Row& row, std::ostream& out) {
  out << "  capture::Arguments given;\n";
  for (const CallParameter& parameter : row.parameters)
    if (!parameter.role.empty()) out << "  given." << parameter.role << " = " << parameter.name << ";\n";
}

void write_own_calls(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#pragma once\n\n#include \"sim/smpi/mpi/callbacks.hpp\"\n"
         "#include \"traces/capture/arguments.hpp\"\n\nnamespace headroom::smpi {\n\n"
         "using capture::Integer;\nusing capture::Integers;\nusing Range = int[3];\n\n";
  std::set<std::string> functions;
  for (const Row& row : rows) {
    if (!row.function.empty() && functions.insert(row.function).second)
      out << "int " << row.function << "(const capture::Arguments& given);\n";
    if (row.runs == "own" && row.function.empty() && row.large_form_of.empty())
      out << c_result(row) << ' ' << row.name << '(' << with_commas(items_of(row, own_type, "const CallbackBinder&"))
          << ");\n";
  }
  out << "\n} // namespace headroom::smpi\n";
}

void write_intercepted_declarations(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#pragma once\n\n#include \"sim/smpi/own_calls.hpp\"\n"
         "#include \"traces/capture/call_stacks.hpp\"\n\nnamespace headroom::smpi::intercepted {\n\n";
  for (const Row& row : rows)
    if (is_intercepted(row)) out << intercepted_head(row) << ";\n";
  out << "\n} // namespace headroom::smpi::intercepted\n";
}

void write_intercepted_calls(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#include \"sim/smpi/intercepted_calls.hpp\"\n"
         "#include \"traces/capture/calls.hpp\"\n#include \"traces/capture/interception.hpp\"\n\n"
         "namespace headroom::smpi::intercepted {\n";
  for (const Row& row : rows) {
    if (!is_intercepted(row)) continue;
    out << '\n' << intercepted_head(row) << " {\n";
    write_given(row, out);
    out << "  capture::Interception call(calls::" << row.name << ", given, caller);\n"
        << "  return call.finish(call.admitted() ? " << own_call(row) << " : call.refusal());\n}\n";
  }
  out << "\n} // namespace headroom::smpi::intercepted\n";
}

} // namespace headroom::generator
