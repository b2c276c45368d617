#include "manual.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>

namespace headroom::cli {
namespace {

Words spellings_of(const Option& option) {
  Words names;
  boost::split(names, option.names, boost::is_any_of(","));
  return names;
}

/// `earlier` are the words between the command's name and the one that is being typed.
Words offers_of(const Command::Syntax& syntax, const Words& earlier, bool is_option) {
  Words operands;
  for (auto word = earlier.begin(); word != earlier.end(); ++word) {
    const auto option = std::ranges::find_if(
        syntax.options, [&](const Option& each) { return std::ranges::count(spellings_of(each), *word) > 0; });
    if (option == syntax.options.end()) {
      if (syntax.takes_program && (*word == "--" || !word->starts_with('-'))) return {};
      if (!word->starts_with('-')) operands.push_back(*word);
    } else if (!option->value.empty() && ++word == earlier.end()) {
      return option->choices ? option->choices() : Words{};
    }
  }
  if (!is_option) return syntax.choices ? syntax.choices(operands) : Words{};
  Words names{"--help"};
  for (const Option& option : syntax.options) std::ranges::move(spellings_of(option), std::back_inserter(names));
  return names;
}

} // namespace

Words completions(const std::vector<Command*>& commands, const Words& words) {
  const std::string typed = words.empty() ? "" : words.back();
  Words offers = words.size() > 1 ? Words{} : Words{"--help", "--version"};
  for (Command* command : commands) {
    const Command::Syntax syntax = command->syntax();
    if (words.size() <= 1)
      offers.push_back(syntax.name);
    else if (syntax.name == words.front())
      offers = offers_of(syntax, {words.begin() + 1, words.end() - 1}, typed.starts_with('-'));
  }
  std::erase_if(offers, [&](const std::string& offer) { return !offer.starts_with(typed); });
  return offers;
}

} // namespace headroom::cli
