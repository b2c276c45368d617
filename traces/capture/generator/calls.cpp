#include "outputs.hpp"

#include <ostream>

namespace headroom::generator {

void write_calls(const Rows& rows, std::ostream& out) {
  out << "// Generated from calls.table.\n#pragma once\n\n#include \"traces/capture/traits.hpp\"\n\n"
         "#include <array>\n\nnamespace headroom::calls {\n\n";
  // Memory is not MPI's, but takes the same road to the models.
  Rows all{{"malloc", "", {"Allocate", "Memory"}, {}, ""},
           {"free", "", {"Free", "Memory"}, {}, ""},
           {"touch", "", {"Touch"}, {}, ""}};
  all.insert(all.end(), rows.begin(), rows.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Row& row = all[i];
    out << "inline constexpr Call " << row.name << " = trait::call(\"" << (row.runs.empty() ? "" : "MPI_") << row.name
        << "\", " << i << ", trait::Subject{Kind::" << row.subject() << '}';
    for (const std::string& trait : row.traits) out << ", trait::" << trait;
    out << ");\n";
  }
  out << "\ninline constexpr std::array<const Call*, " << all.size() << "> kAll{\n";
  for (const Row& row : all) out << "  &" << row.name << ",\n";
  out << "};\n\n} // namespace headroom::calls\n";
}

} // namespace headroom::generator
