#include "sim/profiles/values.hpp"

#include "sim/core/support/spelling.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <csignal>

namespace headroom::profiles {
namespace {

std::string folded(std::string_view name) {
  std::string word = boost::trim_copy(lowered(name));
  std::ranges::replace(word, '_', '-');
  return word;
}

std::int64_t parse_count(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc::result_out_of_range) throw UserError(fmt::format("'{}' is too large", text));
  if (error != std::errc{} || end != text.data() + text.size())
    throw UserError(fmt::format("'{}' is not a count; write a whole number without a unit, or unlimited", text));
  return count;
}

std::int64_t in_range(const Parameter& parameter, std::int64_t number) {
  if (number < parameter.least)
    throw UserError(fmt::format("{} is out of range; the least is {}", number, parameter.least));
  if (number > parameter.most)
    throw UserError(fmt::format("{} is out of range; the most is {}", number, parameter.most));
  return number;
}

bool parse_boolean(const std::string& word) {
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw UserError(fmt::format("'{}' is neither true nor false", word));
}

Reaction parse_reaction(const Parameter& parameter, const std::string& text) {
  const std::size_t gap = std::min(text.find(' '), text.size());
  Reaction reaction{.effect = choose<Effect>(text.substr(0, gap), "effect")};
  const std::string detail = boost::trim_copy(text.substr(gap));
  if (reaction.effect == Effect::Kill && !detail.empty())
    reaction.signal = static_cast<int>(std::clamp<std::int64_t>(parse_count(detail), -1, NSIG));
  else
    reaction.error_class = detail;
  return checked(parameter, reaction);
}

void check_fields(const Parameter& parameter, const std::string& text) {
  std::vector<std::string> fields{"call", "rank", "node", "limit", "in_use"};
  fields.insert(fields.end(), parameter.words.begin(), parameter.words.end());
  for (std::size_t at = text.find_first_of("{}"); at != std::string::npos; at = text.find_first_of("{}", at + 1)) {
    if (text[at + 1] == text[at]) {
      ++at;
      continue;
    }
    const std::size_t end = text.find('}', at);
    if (end == std::string::npos || end == at)
      throw UserError(fmt::format("the text has a lone '{0}'; write {0}{0} for a brace", text[at]));
    const std::string field = text.substr(at + 1, end - at - 1);
    if (std::ranges::find(fields, field) == fields.end())
      throw UserError(fmt::format("the text has the unknown field {{{}}}{} (its fields are {})", field,
                                  did_you_mean(field, fields), fmt::join(fields, ", ")));
    at = end;
  }
}

} // namespace

bool same_name(std::string_view a, std::string_view b) { return folded(a) == folded(b); }

std::size_t choose(std::string_view typed, const std::vector<std::string>& names, std::string_view what) {
  for (std::size_t i = 0; i < names.size(); ++i)
    if (same_name(typed, names[i])) return i;
  std::string help = did_you_mean(typed, names);
  if (help.empty()) help = fmt::format("; choose from {}", fmt::join(names, ", "));
  throw UserError(fmt::format("unknown {} '{}'{}", what, typed, help));
}

const ModelType& find_model(const ModelTypes& models, std::string_view typed) {
  std::vector<std::string> names;
  for (const ModelType* model : models) names.emplace_back(model->name);
  return *models[choose(typed, names, "model")];
}

const Parameter& find_parameter(const ModelType& model, std::string_view typed) {
  std::vector<std::string> names;
  for (const Parameter& parameter : model.parameters) names.emplace_back(parameter.name);
  return model.parameters[choose(typed, names, fmt::format("{} key", model.name))];
}

Value parse_value(const Parameter& parameter, std::string_view text) {
  const std::string word = boost::trim_copy(lowered(text));
  if (word == "unknown") return Unknown{};
  if (word == "unlimited" && (parameter.type == Parameter::Type::Count || parameter.type == Parameter::Type::Size)) {
    // A parameter with a declared maximum is a cost or a width, for which "unlimited" means nothing.
    if (parameter.most == INT64_MAX) return Unlimited{};
    throw UserError(fmt::format("it cannot be unlimited; the most is {}", parameter.most));
  }
  switch (parameter.type) {
    case Parameter::Type::Count: return in_range(parameter, parse_count(word));
    case Parameter::Type::Size: return in_range(parameter, parse_size(text));
    case Parameter::Type::Boolean: return parse_boolean(word);
    case Parameter::Type::Choice:
      return std::string(parameter.words[choose(word, {parameter.words.begin(), parameter.words.end()}, "choice")]);
    case Parameter::Type::Reaction: return std::vector{parse_reaction(parameter, word)};
    case Parameter::Type::Text: break;
  }
  return std::string(text);
}

Reaction checked(const Parameter& parameter, Reaction reaction) {
  boost::to_upper(reaction.error_class);
  if (reaction.effect == Effect::Fail && reaction.error_class.empty()) reaction.error_class = "MPI_ERR_OTHER";
  if (reaction.effect == Effect::Kill && reaction.signal == 0) reaction.signal = SIGKILL;
  if (reaction.effect == Effect::Fault && reaction.signal == 0) reaction.signal = SIGBUS;
  if (reaction.effect == Effect::BadHandle && reaction.signal == 0) reaction.signal = SIGSEGV;
  if (!reaction.error_class.empty() && !reaction.error_class.starts_with("MPI_ERR_"))
    throw UserError(fmt::format("'{}' is not an error class such as MPI_ERR_OTHER", reaction.error_class));
  if (reaction.signal < 0 || reaction.signal >= NSIG)
    throw UserError(fmt::format("a signal is a number from 1 to {}", NSIG - 1));
  for (std::string& call : reaction.calls) {
    if (call.size() < 5 || !lowered(call).starts_with("mpi_"))
      throw UserError(fmt::format("'{}' is not an MPI function such as MPI_Send", call));
    call = boost::to_upper_copy(call.substr(0, 5)) + lowered(call.substr(5));
  }
  check_fields(parameter, reaction.text);
  return reaction;
}

std::string format_effect(const Reaction& reaction) {
  std::string text(name_of(reaction.effect));
  if (!reaction.error_class.empty()) text += " with " + reaction.error_class;
  if (reaction.signal != 0) text += fmt::format(" by signal {}", reaction.signal);
  return text;
}

std::string format_value(const Parameter& parameter, const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    const bool is_round = parameter.type == Parameter::Type::Size && *number >= 1 << 20 && *number % (1 << 20) == 0;
    if (is_round) return fmt::format("{} bytes ({})", *number, format_size(*number));
    return parameter.unit.empty() ? std::to_string(*number) : fmt::format("{} {}", *number, parameter.unit);
  }
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* text = std::get_if<std::string>(&value)) return text->empty() ? "none" : *text;
  if (const auto* reactions = std::get_if<std::vector<Reaction>>(&value)) return format_effect(reactions->back());
  return std::holds_alternative<Unlimited>(value) ? "unlimited" : "unknown";
}

} // namespace headroom::profiles
