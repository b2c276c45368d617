// The call table as values. It needs only the standard library, so the recorder builds on any cluster.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::generator {

enum class ParameterIntent : std::uint8_t { In, Out, InOut };

struct CallParameter {
  std::string name{};
  std::string type{};
  bool is_array = false;
  std::string length{}; ///< Of an array, where a binding has to convert its entries.
  ParameterIntent intent = ParameterIntent::In;
  std::string role{};
  std::string large_type{}; ///< Its type in the large-count form of its call, if that is another.
  std::string meaning{};    ///< Which named constants it can hold, if any.

  [[nodiscard]] bool is_callback() const { return type.starts_with("MPI_"); }
  [[nodiscard]] bool is_by_value() const { return intent == ParameterIntent::In && !is_array; }
};

struct Row {
  std::string name; ///< Without "MPI_".
  std::string runs;
  std::vector<std::string> traits;
  std::vector<CallParameter> parameters;
  std::string result;          ///< Empty for an error code.
  std::string function{};      ///< What serves an `own` call in sim/smpi, if it has no function of its own name.
  std::string large_form_of{}; ///< The name of the row that this one was derived from.
  int version = 3;             ///< The first release of the standard that has it, 3 at least.

  [[nodiscard]] bool has(std::string_view trait) const;
  /// Whether it has an Action other than Local.
  [[nodiscard]] bool raises_events() const;
  /// The name of its Call::subject in Kind.
  [[nodiscard]] std::string subject() const;
};

/// Throws std::runtime_error, with the line, on a row that it cannot read.
std::vector<Row> read_table(std::istream& table);

std::string c_type(const CallParameter& parameter);
std::string c_result(const Row& row);
/// "const void* buf, int count"
std::string c_parameters(const Row& row);

} // namespace headroom::generator
