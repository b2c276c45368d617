#include "table.hpp"

#include <algorithm>
#include <istream>
#include <iterator>
#include <map>
#include <regex>
#include <set>
#include <sstream>
#include <stdexcept>
#include <utility>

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
      {"varargs", "..."},     {"session", "MPI_Session"}};
  if (word.starts_with("MPI_")) return word + "*";
  const auto found = types.find(word);
  if (found == types.end()) throw std::runtime_error("unknown type " + word);
  return found->second;
}

CallParameter read_parameter(const std::string& name, const std::string& text) {
  static const std::regex form(R"((\w+)(?:\+(\w+))?(?:/(\w+))?(\[(\w*)\])?([>&]?)(=(\S+))?)");
  std::smatch part;
  if (!std::regex_match(text, part, form)) throw std::runtime_error("cannot read the type " + text);
  element_type(part[1]);
  if (part[2].matched) element_type(part[2]);
  const ParameterIntent written = part[6] == ">" ? ParameterIntent::Out : ParameterIntent::InOut;
  return {name,    part[1], part[4].matched, part[5], part[6].length() == 0 ? ParameterIntent::In : written,
          part[8], part[2], part[3]};
}

Row read_row(const Words& words, const std::map<std::string, CallParameter>& dictionary) {
  const auto colon = std::ranges::find(words, ":");
  if (colon == words.end() || colon - words.begin() < 2) throw std::runtime_error("expected NAME RUNS TRAIT... :");
  if (words[1] != "own" && words[1] != "none" && !words[1].starts_with("own="))
    throw std::runtime_error("expected own or none, not " + words[1]);
  const auto arrow = std::find(colon, words.end(), "->");
  Row row{words[0], words[1], {words.begin() + 2, colon}, {}, arrow == words.end() ? "" : words.back()};
  if (row.runs.starts_with("own=")) row.function = std::exchange(row.runs, "own").substr(4);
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

Row persistent_form(Row row, const std::map<std::string, CallParameter>& dictionary) {
  row.name += "_init";
  row.version = 4;
  row.traits.emplace_back("Persistent");
  row.parameters.insert(row.parameters.end(), {dictionary.at("info"), dictionary.at("request")});
  return row;
}

Row large_form(Row row) {
  row.large_form_of = std::exchange(row.name, row.name + "_c");
  row.version = 4;
  row.traits.emplace_back("LargeCount");
  for (CallParameter& parameter : row.parameters)
    if (!parameter.large_type.empty()) parameter.type = parameter.large_type;
  return row;
}

/// A row, and those that follow from it.
void add_forms(Row row, const std::map<std::string, CallParameter>& dictionary, std::vector<Row>& rows) {
  const bool has_large_form = row.name.ends_with('+');
  if (has_large_form) row.name.pop_back();
  for (CallParameter& parameter : row.parameters)
    if (!has_large_form) parameter.large_type.clear();
  std::vector<Row> forms{row};
  if (row.has("Collective") && !row.has("Nonblocking") && !row.has("Fence"))
    forms.push_back(persistent_form(row, dictionary));
  for (const Row& form : forms) {
    rows.push_back(form);
    if (has_large_form) rows.push_back(large_form(form));
  }
}

} // namespace

std::vector<Row> read_table(std::istream& table) {
  std::map<std::string, CallParameter> dictionary;
  std::vector<Row> rows;
  int number = 0;
  int version = 3;
  for (std::string line; std::getline(table, line);) {
    ++number;
    std::istringstream text(line.substr(0, line.find('#')));
    const Words words{std::istream_iterator<std::string>(text), {}};
    try {
      if (words.empty()) continue;
      if (words[0] == "%") {
        version = std::stoi(words.at(1));
      } else if (words[0] == "@") {
        for (std::size_t i = 1; i + 1 < words.size(); ++i)
          dictionary[words[i]] = read_parameter(words[i], words.back());
      } else {
        Row row = read_row(words, dictionary);
        row.version = version;
        add_forms(row, dictionary, rows);
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("line " + std::to_string(number) + ": " + error.what());
    }
  }
  return rows;
}

bool Row::has(std::string_view trait) const { return std::ranges::count(traits, trait) > 0; }

bool Row::raises_events() const {
  static const std::set<std::string> of_local_calls{"AnyTime", "Deprecated", "OnlyInC", "LargeCount"};
  return std::ranges::any_of(
      traits, [](const std::string& trait) { return !of_local_calls.contains(trait) && !trait.starts_with("Of"); });
}

std::string Row::subject() const {
  static const std::map<std::string, std::string> kinds{{"comm", "Communicator"}, {"win", "Window"},
                                                        {"file", "File"},         {"datatype", "Datatype"},
                                                        {"info", "Info"},         {"session", "Session"}};
  for (const auto& [type, kind] : kinds)
    if (has("Of" + kind)) return kind;
  const auto first = parameters.empty() ? kinds.end() : kinds.find(parameters.front().type);
  return first != kinds.end() ? first->second : "None";
}

std::string c_type(const CallParameter& parameter) {
  std::string element = element_type(parameter.type);
  if (parameter.type == "pointer") return element;
  if (parameter.intent != ParameterIntent::In) return element + "*";
  const bool by_address =
      parameter.is_array || parameter.type == "buffer" || parameter.type == "string" || parameter.type == "status";
  return by_address ? "const " + element + "*" : element;
}

std::string c_result(const Row& row) { return row.result.empty() ? "int" : element_type(row.result); }

std::string c_parameters(const Row& row) {
  std::string list;
  for (const CallParameter& parameter : row.parameters)
    list += (list.empty() ? "" : ", ") + c_type(parameter) + (parameter.type == "varargs" ? "" : " " + parameter.name);
  return list;
}

} // namespace headroom::generator
