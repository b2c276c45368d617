// Each binding converts its arguments with sim/smpi/abi/fortran/, and goes on as a C call does.
#include "fortran.hpp"
#include "outputs.hpp"

#include <algorithm>
#include <map>
#include <ostream>

namespace headroom::generator {
namespace {

/// The code for one parameter. In it, @ stands for the parameter's name.
struct Conversion {
  std::string declared; ///< The type that Fortran passes.
  std::string value;    ///< What C gets.
  std::string before{};
  std::string after{};
};

bool has(const Row& row, const std::string& name) {
  return std::ranges::count(row.parameters, name, &CallParameter::name) > 0;
}

Conversion handle(const CallParameter& parameter) { return {"MPI_Fint*", parameter.is_by_value() ? "*@" : "@"}; }

Conversion pointer(const Row& row, const CallParameter& parameter, bool is_f08) {
  const std::string integer = row.has("Deprecated") ? "MPI_Fint*" : "MPI_Aint*";
  const std::string owner = "Kind::" + row.subject();
  const auto name = [&](std::size_t position) { return row.parameters.at(position).name; };
  if (parameter.name == "attribute_val" && parameter.intent == ParameterIntent::In)
    return {integer, "integer_attribute(*@)"};
  if (parameter.name == "attribute_val")
    return {integer, "&@_c", "void* @_c = nullptr;",
            "if (code == MPI_SUCCESS && *flag != 0) *@ = integer_of_attribute(" + owner + ", *" + name(1) + ", @_c);"};
  // Before mpi_f08 this argument is the buffer itself, and must be left alone.
  if (parameter.name == "buffer_addr" && !is_f08) return {"void*", "&@_c", "void* @_c = nullptr;"};
  return {"void*", "@"};
}

Conversion text(const Row& row, const CallParameter& parameter) {
  if (parameter.intent != ParameterIntent::Out)
    return {"char*", "@_c.data()",
            std::string("std::string @_c = ") + (row.subject() == "Info" ? "stripped" : "trimmed") + "(@, @_length);"};
  const std::string asked = has(row, "valuelen") ? "*valuelen" : has(row, "buflen") ? "*buflen" : "0";
  return {"char*", "@_c.data()", "TextResult @_c(" + asked + ");", "@_c.store(@, @_length);"};
}

Conversion narrow_address(const CallParameter& parameter) {
  if (parameter.is_array) return {"MPI_Fint*", "@_c.data()", "const std::vector<MPI_Aint> @_c = widened(@, *count);"};
  if (parameter.intent == ParameterIntent::In) return {"MPI_Fint*", "*@"};
  return {"MPI_Fint*", "&@_c", "MPI_Aint @_c = 0;", "*@ = static_cast<MPI_Fint>(@_c);"};
}

std::optional<Conversion> convert(const Row& row, const CallParameter& parameter, bool is_f08) {
  const std::string& type = parameter.type;
  if (fortran::handle_type(parameter)) return handle(parameter);
  if (parameter.is_callback()) return Conversion{"Procedure", "@"};
  if (type == "strings" || type == "argv") return std::nullopt;
  if (type == "pointer") return pointer(row, parameter, is_f08);
  if (type == "string") return text(row, parameter);
  if (type == "buffer" && is_f08 && fortran::keeps_buffers(row))
    return Conversion{"const Descriptor*", "@_c.data()", "KeptBuffer @_c(@);",
                      "if (code == MPI_SUCCESS) @_c.give_to(*request);"};
  if (type == "buffer" || type == "status") return Conversion{"void*", "@"};
  if (type == "weights") return Conversion{"int*", "@"};
  if (parameter.name == "pset_len")
    return Conversion{"int*", "&@_c", "int @_c = *@ > 0 ? *@ + 1 : *@;", "if (code == MPI_SUCCESS) *@ = @_c - 1;"};
  if (parameter.name == "buflen") // C counts the null at the end.
    return Conversion{"int*", "&@_c", "int @_c = *@ > 0 ? *@ + 1 : *@;",
                      "if (code == MPI_SUCCESS && *flag != 0) *@ = @_c - 1;"};
  if (type == "aint" && row.has("Deprecated")) return narrow_address(parameter);
  if (parameter.intent == ParameterIntent::In && !parameter.is_array) return Conversion{c_type(parameter) + "*", "*@"};
  Conversion made{c_type(parameter), "@"};
  if (type == "index")
    made.after = "count_from_one(code, @, " + (parameter.is_array ? "*" + parameter.length : "1") + ");";
  if (type == "logical" && !parameter.is_array) made.after = "*@ = *@ != 0;";
  return made;
}

std::string named(const std::string& code, const std::string& name) {
  std::string result;
  for (const char letter : code) result += letter == '@' ? name : std::string(1, letter);
  return result;
}

/// The parts of one binding.
struct BindingParts {
  std::string parameters;
  std::string lengths; ///< gfortran passes those of strings last, and Open MPI's mpi_f08 passes them as int.
  std::string before;
  std::string arguments;
  std::string after;
};

void append(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

std::optional<BindingParts> code_of(const Row& row, const Row& form, bool is_f08) {
  BindingParts code;
  for (const CallParameter& parameter : row.parameters) {
    const std::string& name = parameter.name;
    if (!has(form, name)) {
      if (parameter.type != "varargs") append(code.arguments, "{}");
      continue;
    }
    const auto conversion = convert(row, parameter, is_f08);
    if (!conversion) return std::nullopt;
    append(code.parameters, conversion->declared + " " + name);
    append(code.arguments, named(conversion->value, name));
    if (!conversion->before.empty()) code.before += "  " + named(conversion->before, name) + "\n";
    if (!conversion->after.empty()) code.after += "  " + named(conversion->after, name) + "\n";
    if (parameter.type == "string") code.lengths += ", unsigned " + name + "_length";
  }
  return code;
}

void write_binding(const Row& row, const Row& form, const std::string& symbol, bool is_f08, std::ostream& out) {
  auto code = row.runs == "none" ? std::nullopt : code_of(row, form, is_f08);
  if (!code) {
    out << "void " << symbol << "() { refuse_call(calls::" << row.name << "); }\n";
    return;
  }
  if (!row.result.empty()) {
    out << c_result(row) << ' ' << symbol << '(' << code->parameters << ") { return smpi::" << row.name << '('
        << code->arguments << "); }\n";
    return;
  }
  const bool has_error = std::ranges::count(row.parameters, "varargs", &CallParameter::type) == 0;
  if (has_error) append(code->parameters, "MPI_Fint* ierror");
  append(code->arguments, "Language::Fortran, HEADROOM_CALLER");
  out << "void " << symbol << '(' << code->parameters << code->lengths << ") {\n  calling_process(calls::" << row.name
      << ");\n"
      << code->before << "  const int code = c_" << row.name << '(' << code->arguments << ");\n"
      << code->after << "  end_call(code, " << (has_error ? "ierror" : "nullptr") << ");\n}\n";
}

} // namespace

void write_fortran_bindings(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#include \"sim/smpi/abi/fortran/arguments.hpp\"\n"
         "#include \"sim/smpi/converting_calls.hpp\"\n#include \"traces/capture/calls.hpp\"\n\n"
         "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
         "using namespace headroom;\nusing namespace headroom::smpi;\nusing namespace headroom::smpi::fortran;\n\n"
         "#pragma GCC visibility push(default)\nextern \"C\" {\n";
  for (const Row& row : rows) {
    const auto form = fortran::form_of(row);
    if (!form) continue;
    std::string stem = "mpi_" + row.name;
    std::ranges::transform(stem, stem.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto alias = [&](const std::string& symbol, const std::string& target) {
      out << "__asm__(\".globl " << symbol << "\\n.set " << symbol << ", " << target << "\");\n";
    };
    write_binding(row, *form, stem + "_", false, out);
    alias("p" + stem + "_", stem + "_");
    const std::string modern = stem + (fortran::keeps_buffers(row) ? "_f08ts_" : "_f08_");
    if (has(row, "buffer_addr") || fortran::keeps_buffers(row))
      write_binding(row, *form, modern, true, out);
    else
      alias(modern, stem + "_");
    alias("p" + modern, modern);
  }
  out << "\n} // extern \"C\"\n#pragma GCC visibility pop\n";
}

} // namespace headroom::generator
