// Each entry converts its arguments with sim/smpi/abi/mpich/, and calls the layer's MPI_* function.
#include "fortran.hpp"
#include "outputs.hpp"

#include <algorithm>
#include <array>
#include <ostream>

namespace headroom::generator {
namespace {

bool is_callback(const Parameter& parameter) { return parameter.type.starts_with("MPI_"); }

/// An MPI_File is a pointer to MPICH too.
bool is_int_handle(const Parameter& parameter) { return fortran::handle_type(parameter) && parameter.type != "file"; }

std::string array_length_of(const Row& row, const Parameter& parameter) {
  if (!parameter.is_array) return "1";
  const auto length = std::ranges::find(row.parameters, parameter.length, &Parameter::name);
  if (length != row.parameters.end()) return "static_cast<" + c_type(*length) + ">(" + length->name + ")";
  const bool sends = parameter.name.starts_with("send");
  if (row.has("Neighbor"))
    return sends ? "call.neighbors(comm, true)" : "call.neighbors(comm, false)";
  return sends ? "sendbuf_c != sendbuf ? 0 : call.peers(comm)" : "call.peers(comm)";
}

std::string converted(const Row& row, const Parameter& parameter) {
  constexpr std::array kIntents{"Intent::In", "Intent::Out", "Intent::InOut"};
  const std::string& name = parameter.name;
  const bool by_value = parameter.intent == Intent::In && !parameter.is_array;
  const auto by_address = [&] {
    return name + ", " + array_length_of(row, parameter) + ", " +
           kIntents.at(static_cast<std::size_t>(parameter.intent)) + ")";
  };
  if (parameter.type == "buffer") return "Translation::buffer(" + name + ")";
  if (parameter.type == "status") return "call.statuses(" + by_address();
  if (is_int_handle(parameter)) {
    const std::string kind = "Kind::" + fortran::handle_type(parameter)->kind + ", ";
    return by_value ? "call.handle(" + kind + name + ")" : "call.handles(" + kind + by_address();
  }
  if (parameter.meaning.empty() || parameter.meaning == "attribute" || parameter.meaning == "contents") return name;
  if (parameter.type == "count") return "call.large_result(" + name + ")";
  const std::string meaning = "Meaning::" + parameter.meaning + ", ";
  return by_value ? "from_mpich(" + meaning + "static_cast<int>(" + name + "))"
                  : "call.integers(" + meaning + by_address();
}

/// What is left to do once the call has succeeded, if anything.
std::string sequel(const Row& row, const std::string& made) {
  std::string callbacks;
  for (const Parameter& parameter : row.parameters) {
    if (parameter.meaning == "attribute")
      return "translate_attribute(calls::" + row.name + ", " + row.parameters.at(1).name + ", attribute_val, flag)";
    if (parameter.meaning == "contents") return "translate_contents(datatype_c, " + parameter.name + ")";
    if (is_callback(parameter) || parameter.name == "extra_state") callbacks += parameter.name + ", ";
  }
  return callbacks.empty() ? "" : "adopt_callbacks(calls::" + row.name + ", " + made + "_c, {" + callbacks + "})";
}

void write_entry(const Row& row, std::ostream& out) {
  std::string parameters;
  std::string arguments;
  std::string conversions;
  std::string made = "0";
  for (const Parameter& parameter : row.parameters) {
    const char* comma = parameters.empty() ? "" : ", ";
    parameters += comma + ("Word " + parameter.name);
    arguments += comma + (parameter.name + "_c");
    conversions += "  const Word " + parameter.name + "_c = " + converted(row, parameter) + ";\n";
    if (parameter.role == "made" || (parameter.role == "request" && made == "0")) made = parameter.name;
  }
  out << "int c_" << row.name << '(' << parameters << ") __asm__(\"MPI_" << row.name << "\");\nstatic int " << row.name
      << '(' << parameters << ") {\n  Translation call(calls::" << row.name << ");\n"
      << conversions << "  const int code = call.begin(" << made << ") ? c_" << row.name << '(' << arguments
      << ") : call.refuse();\n";
  if (const std::string more = sequel(row, made); !more.empty()) out << "  if (code == MPI_SUCCESS) " << more << ";\n";
  out << "  return call.finish(code);\n}\n\n";
}

} // namespace

void write_mpich_entries(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#include \"sim/smpi/abi/mpich/entries.hpp\"\n"
         "#include \"sim/smpi/abi/mpich/translation.hpp\"\n#include \"traces/capture/calls.hpp\"\n\n"
         "namespace headroom::smpi::mpich {\n\nstatic int same(int handle) { return handle; }\n\n";
  std::string table;
  for (const Row& row : rows) {
    if (row.runs == "none") continue;
    std::string function = row.name;
    if (row.result.empty())
      write_entry(row, out);
    else if ((row.name.ends_with("_c2f") || row.name.ends_with("_f2c")) && !row.name.starts_with("File_"))
      function = "same";
    else
      function = "::MPI_" + row.name;
    table += "    {\"MPI_" + row.name + "\", " + function + "},\n";
  }
  out << "std::span<const Entry> generated_entries() {\n  static const Entry entries[] = {\n"
      << table << "  };\n  return entries;\n}\n\n} // namespace headroom::smpi::mpich\n";
}

} // namespace headroom::generator
