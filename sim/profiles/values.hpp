// Names and values as people type them, in a profile or on the command line. Errors do not say where.
#pragma once

#include "models/api/model.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace headroom::profiles {

using ModelTypes = std::vector<const ModelType*>;

/// Neither letter case nor the choice between '-' and '_' matters in a name.
bool same_name(std::string_view a, std::string_view b);

/// The index of `typed` among `names`. The error calls it an unknown `what`, and suggests or lists names.
std::size_t choose(std::string_view typed, const std::vector<std::string>& names, std::string_view what);

template <Named Enum> Enum choose(std::string_view typed, std::string_view what) {
  return static_cast<Enum>(choose(typed, {kNames<Enum>.begin(), kNames<Enum>.end()}, what));
}

const ModelType& find_model(const ModelTypes& models, std::string_view typed);
const Parameter& find_parameter(const ModelType& model, std::string_view typed);

/// A reaction is typed as its effect alone, with an error class or a signal after it: "fail MPI_ERR_OTHER".
Value parse_value(const Parameter& parameter, std::string_view text);
/// Fills in the usual class or signal, and checks those and the fields of the text.
Reaction checked(const Parameter& parameter, Reaction reaction);

/// For people: "2048 ids", "unlimited", "fail with MPI_ERR_OTHER".
std::string format_value(const Parameter& parameter, const Value& value);
std::string format_effect(const Reaction& reaction);

} // namespace headroom::profiles
