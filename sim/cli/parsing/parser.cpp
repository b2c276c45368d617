#include "manual.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/user_error.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>

namespace headroom::cli {
namespace {

class UsageFormatter : public CLI::Formatter {
 public:
  explicit UsageFormatter(std::string line) : line_(std::move(line)) { column_width(32); }
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override { return line_ + "\n"; }

 private:
  std::string line_;
};

CLI::Option* declare(CLI::App& app, const Option& option) {
  if (option.value.empty()) return app.add_flag(option.names)->description(option.help)->disable_flag_override();
  CLI::Option* declared = app.add_option(option.names)->description(option.help)->type_name(option.value);
  if (option.occurrence == Option::Occurrence::Repeatable) declared->take_all();
  return declared;
}

void reject_unknown_option(const CLI::App& app, const std::string& word) {
  if (word.size() < 2 || word.front() != '-') return;
  Words known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string typed = word.substr(0, word.find('='));
  throw UserError("'" + app.get_name() + "' has no option '" + typed + "'" + did_you_mean(typed, known));
}

void take(const Option& option, const CLI::Option& given) {
  if (option.occurrence == Option::Occurrence::Required && given.empty())
    throw UserError("missing " + CLI::detail::split(option.names, ',').front() + " " + option.value + ": " +
                    option.help);
  try {
    for (const std::string& value : given.results()) option.take(value);
  } catch (const UserError& error) {
    throw UserError(CLI::detail::split(option.names, ',').front() + ": " + error.what());
  }
}

Words operands_of(const CLI::App& app, const Words& words, bool takes_program) {
  Words rest = app.remaining();
  const auto mark = std::find(rest.begin(), rest.end(), "--");
  const auto checked = takes_program && mark != rest.begin() ? rest.begin() + 1 : mark;
  std::for_each(rest.begin(), checked, [&](const std::string& word) { reject_unknown_option(app, word); });
  if (mark != rest.end() && mark == checked && (!takes_program || mark == rest.begin())) rest.erase(mark);
  // A program's own "-np" must arrive unchanged.
  return takes_program ? Words(words.end() - static_cast<std::ptrdiff_t>(rest.size()), words.end()) : rest;
}

int parse_and_run(Command& command, const Words& words) {
  const Command::Syntax syntax = command.syntax();
  CLI::App app(syntax.summary, "headroom " + syntax.name);
  app.formatter(std::make_shared<UsageFormatter>("Usage: " + app.get_name() + " [OPTIONS] " + syntax.operands));
  app.allow_extras()->prefix_command(syntax.takes_program);
  app.set_help_flag("--help", "print this help (also -h)"); // As a short flag, -h would also match -host.
  std::vector<const CLI::Option*> declared;
  for (const Option& option : syntax.options) declared.push_back(declare(app, option));

  Words reversed(words.rbegin(), words.rend());
  std::replace(reversed.begin(), reversed.end(), std::string("-np"), std::string("-n"));
  std::replace(reversed.begin(), reversed.end(), std::string("-h"), std::string("--help"));
  try {
    app.parse(reversed);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UserError(std::string(error.what()) + "; see '" + app.get_name() + " --help'");
  }
  const Words operands = operands_of(app, words, syntax.takes_program);
  for (std::size_t i = 0; i < declared.size(); ++i) take(syntax.options[i], *declared[i]);
  return command.run(operands);
}

std::string overview(const std::vector<Command*>& commands) {
  CLI::App app(kPurpose, "headroom");
  app.formatter(std::make_shared<UsageFormatter>("Usage: headroom COMMAND [OPTIONS]"));
  app.set_version_flag("--version", "");
  for (Command* command : commands) {
    const Command::Syntax syntax = command->syntax();
    app.add_subcommand(syntax.name, syntax.summary)->group("Commands");
  }
  app.footer("Build programs with headroom-cc, headroom-c++ or headroom-fort.\n"
             "'headroom COMMAND --help' lists a command's options.");
  return app.help();
}

} // namespace

int dispatch(const std::vector<Command*>& commands, const Words& words) {
  if (words.empty()) {
    std::cerr << overview(commands);
    return 2;
  }
  const std::string& first = words.front();
  if (first == "-h" || first == "--help" || first == "help") {
    if (words.size() > 1) return dispatch(commands, {words[1], "--help"});
    std::cout << overview(commands);
    return 0;
  }
  if (first == "--version") {
    std::cout << "headroom " HEADROOM_VERSION "\n";
    return 0;
  }
  if (first == "--complete") {
    for (const std::string& word : completions(commands, {words.begin() + 1, words.end()})) std::cout << word << '\n';
    return 0;
  }
  if (first == "--man-pages" && words.size() == 2) {
    write_man_pages(commands, words[1]);
    return 0;
  }
  Words names{"--help", "--version"};
  for (Command* command : commands) {
    names.push_back(command->syntax().name);
    if (names.back() == first) return parse_and_run(*command, {words.begin() + 1, words.end()});
  }
  const std::string suggestion = did_you_mean(first, names);
  throw UserError("there is no command '" + first + "'" +
                  (suggestion.empty() ? "; see 'headroom --help'" : suggestion));
}

} // namespace headroom::cli
