#include "table.hpp"

#include <algorithm>
#include <istream>
#include <iterator>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

namespace headroom::generator {
namespace {

using Words = std::vector<std::string>;

/// The C type of one element. A word that starts with "MPI_" names a callback.
std::string element_type(const std::string& word) {
  static const std::map<std::string, std::string> types{
      {"int", "int"},         {"logical", "int"},         {"index", "int"},
      {"weights", "int"},     {"range", "Range"},         {"fint", "MPI_Fint"},
      {"double", "double"},   {"aint", "MPI_Aint"},       {"offset", "MPI_Offset"},
      {"count", "MPI_Count"}, {"comm", "MPI_Comm"},       {"datatype", "MPI_Datatype"},
      {"group", "MPI_Group"}, {"request", "MPI_Request"}, {"message", "MPI_Message"},
      {"win", "MPI_Win"},     {"file", "MPI_File"},       {"op", "MPI_Op"},
      {"info", "MPI_Info"},   {"status", "MPI_Status"},   {"errhandler", "MPI_Errhandler"},
      {"buffer", "void"},     {"string", "char"},         {"pointer", "void*"},
      {"strings", "char**"},  {"argc", "int*"},           {"argv", "char***"},
      {"varargs", "..."}};
  if (word.starts_with("MPI_")) return word + "*";
  const auto found = types.find(word);
  if (found == types.end()) throw std::runtime_error("unknown type " + word);
  return found->second;
}

Parameter read_parameter(const std::string& name, const std::string& text) {
  static const std::regex form(R"((\w+)(\[(\w*)\])?([>&]?)(=(\S+))?)");
  std::smatch part;
  if (!std::regex_match(text, part, form)) throw std::runtime_error("cannot read the type " + text);
  element_type(part[1]);
  const Intent written = part[4] == ">" ? Intent::Out : Intent::InOut;
  return {name, part[1], part[2].matched, part[3], part[4].length() == 0 ? Intent::In : written, part[6]};
}

Row read_row(const Words& words, const std::map<std::string, Parameter>& dictionary) {
  const auto colon = std::ranges::find(words, ":");
  if (colon == words.end() || colon - words.begin() < 2) throw std::runtime_error("expected NAME RUNS TRAIT... :");
  if (words[1] != "smpi" && words[1] != "own" && words[1] != "none")
    throw std::runtime_error("expected smpi, own or none, not " + words[1]);
  const auto arrow = std::find(colon, words.end(), "->");
  Row row{words[0], words[1], {words.begin() + 2, colon}, {}, arrow == words.end() ? "" : words.back()};
  for (auto word = colon + 1; word != arrow; ++word) {
    if (const auto split = word->find(':'); split != std::string::npos)
      row.parameters.push_back(read_parameter(word->substr(0, split), word->substr(split + 1)));
    else if (dictionary.contains(*word))
      row.parameters.push_back(dictionary.at(*word));
    else
      throw std::runtime_error(*word + " is not in the dictionary");
  }
  return row;
}

} // namespace

std::vector<Row> read_table(std::istream& table) {
  std::map<std::string, Parameter> dictionary;
  std::vector<Row> rows;
  int number = 0;
  for (std::string line; std::getline(table, line);) {
    ++number;
    std::istringstream text(line.substr(0, line.find('#')));
    const Words words{std::istream_iterator<std::string>(text), {}};
    try {
      if (words.empty()) continue;
      if (words[0] != "@") {
        rows.push_back(read_row(words, dictionary));
        continue;
      }
      for (std::size_t i = 1; i + 1 < words.size(); ++i) dictionary[words[i]] = read_parameter(words[i], words.back());
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("line " + std::to_string(number) + ": " + error.what());
    }
  }
  return rows;
}

std::string c_type(const Parameter& parameter) {
  std::string element = element_type(parameter.type);
  if (parameter.type == "pointer") return element;
  if (parameter.intent != Intent::In) return element + "*";
  const bool by_address =
      parameter.is_array || parameter.type == "buffer" || parameter.type == "string" || parameter.type == "status";
  return by_address ? "const " + element + "*" : element;
}

std::string c_result(const Row& row) { return row.result.empty() ? "int" : element_type(row.result); }

std::string c_parameters(const Row& row) {
  std::string list;
  for (const Parameter& parameter : row.parameters)
    list += (list.empty() ? "" : ", ") + c_type(parameter) + (parameter.type == "varargs" ? "" : " " + parameter.name);
  return list;
}

} // namespace headroom::generator
