// The recorder's two halves: entry points that know no MPI, and the wrappers behind them.
#include "outputs.hpp"

#include <algorithm>
#include <ostream>

namespace headroom::generator {
namespace {

/// It has no events, so a trace must say that it lacks the call.
bool makes_unseen_handle(const Row& row) {
  return row.runs == "none" && std::ranges::any_of(row.parameters, [](const CallParameter& parameter) {
           return parameter.intent == ParameterIntent::Out && (parameter.type == "comm" || parameter.type == "request");
         });
}

Rows without_callback_types(Rows rows) {
  for (Row& row : rows)
    for (CallParameter& parameter : row.parameters)
      if (parameter.is_callback()) parameter.type = "pointer";
  return rows;
}

/// A local call raises no event, so it goes straight to the library. MPI_Alloc_mem's block is the program's.
Rows recorded(Rows rows) {
  std::erase_if(rows, [](const Row& row) {
    return !row.raises_events() && !makes_unseen_handle(row) && row.name != "Alloc_mem" &&
           row.name != "Intercomm_create_from_groups" && row.name.find("_attach_buffer") == std::string::npos;
  });
  return without_callback_types(std::move(rows));
}

template <class Spell> std::string joined(const Row& row, Spell spell) {
  std::string list;
  for (const CallParameter& parameter : row.parameters) list += ", " + spell(parameter);
  return list;
}

std::string without_comma(const std::string& list, const char* empty = "") {
  return list.empty() ? empty : list.substr(2);
}

} // namespace

// PMPI_* is taken too: Fortran bindings go straight to it, so each call of any language comes by here once.
void write_entries(const Rows& rows, std::ostream& out) {
  const Rows kept = recorded(rows);
  out << "// Generated from calls.table.\n#include \"traces/recorder/preload.h\"\n";
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const Row& row = kept[i];
    const std::string words = joined(row, [](const CallParameter& parameter) { return "Word " + parameter.name; });
    const std::string names = joined(row, [](const CallParameter& parameter) { return parameter.name; });
    const std::string head = row.name + "(" + without_comma(words, "void") + ")";
    out << "\nstatic int " << head << " {\n  const struct HeadroomEntry* entry = headroom_entry(" << i
        << ");\n  if (!entry->wrapper) return ((int (*)(" << without_comma(words, "void") << "))entry->library)("
        << without_comma(names) << ");\n  volatile int kept_frame = ((int (*)(struct HeadroomCaller" << words
        << "))entry->wrapper)(HEADROOM_CALLER" << names << ");\n  return kept_frame;\n}\n";
    for (const char* prefix : {"MPI_", "PMPI_"})
      out << "HEADROOM_EXPORT int " << prefix << head << " __attribute__((alias(\"" << row.name << "\")));\n";
  }
  out << "\nstruct HeadroomEntry headroom_entries[] = {\n";
  for (const Row& row : kept) out << "  {.name = \"PMPI_" << row.name << "\", .own = " << row.name << "},\n";
  out << "  {0}};\n";
}

void write_recorder_prototypes(const Rows& rows, std::ostream& out) {
  out << "/* Generated from calls.table. */\n";
  for (const Row& row : without_callback_types(rows))
    out << c_result(row) << " PMPI_" << row.name << '(' << c_parameters(row) << ");\n";
}

void write_recorder_wrappers(const Rows& rows, std::ostream& out) {
  const Rows kept = recorded(rows);
  out << "// Generated from calls.table.\n#include \"traces/capture/calls.hpp\"\n"
         "#include \"traces/recorder/recorded.hpp\"\n\nnamespace headroom::recorder {\n";
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const Row& row = kept[i];
    const std::string passed = joined(row, [](const CallParameter& parameter) {
      return is_replaced(parameter) ? "given." + parameter.role : parameter.name;
    });
    out << "\nstatic int " << row.name << "(HeadroomCaller caller" << (row.parameters.empty() ? "" : ", ")
        << c_parameters(row) << ") {\n";
    write_given(row, out);
    out << "  RecordedCall call(calls::" << row.name
        << ", given, caller);\n  return call.finish(reinterpret_cast<int (*)(" << c_parameters(row) << ")>(entries["
        << i << "].library)(" << without_comma(passed) << "));\n}\n";
  }
  out << "\nvoid* const kWrappers[] = {\n";
  for (const Row& row : kept) out << "  reinterpret_cast<void*>(" << row.name << "),\n";
  out << "};\n\n} // namespace headroom::recorder\n";
}

} // namespace headroom::generator
