// generate-calls TABLE OUTPUT: the name of OUTPUT says what is written.
#include "outputs.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

int main(int argc, char** argv) try {
  using namespace headroom::generator;
  const std::map<std::string, void (*)(const Rows&, std::ostream&)> writers{
      {"calls.hpp", write_calls},
      {"entries.c", write_entries},
      {"recorder_wrappers.cpp", write_recorder_wrappers},
      {"added_calls.h", write_added_calls},
      {"calls.md", write_reference},
      {"own_calls.hpp", write_own_calls},
      {"intercepted_calls.hpp", write_intercepted_declarations},
      {"intercepted_calls.cpp", write_intercepted_calls},
      {"converting_calls.hpp", write_converting_declarations},
      {"prototypes.h", write_recorder_prototypes},
      {"c_entries.cpp", write_c_entries},
      {"fortran_bindings.cpp", write_fortran_bindings},
      {"mpi_interfaces.inc", write_mpi_interfaces},
      {"mpi_f08_interfaces.inc", write_mpi_f08_interfaces},
  };
  if (argc != 3) throw std::runtime_error("usage: generate-calls TABLE OUTPUT");
  std::ifstream table(argv[1]);
  if (!table) throw std::runtime_error("cannot read the table");
  const Rows rows = read_table(table);
  const std::filesystem::path output = argv[2];
  std::filesystem::create_directories(output.parent_path());
  std::ofstream out(output);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  writers.at(output.filename())(rows, out);
  out.close();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "calls.table: " << error.what() << '\n';
  return 1;
}
