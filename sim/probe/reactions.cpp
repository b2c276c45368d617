#include "reactions.hpp"

#include "sim/report/common/printable.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <csignal>
#include <regex>
#include <sstream>

namespace headroom::probe {
namespace {

constexpr std::size_t kLongestLine = 400;

/// The first and last line of an error stack. Those between name the probe's own call and addresses.
std::string class_and_cause(const std::string& error) {
  const Words lines = lines_of(error);
  if (lines.empty()) return "";
  return lines.size() == 1 ? lines.front() : lines.front() + "\n" + lines.back();
}

std::string first_line(const std::string& text) {
  const Words lines = lines_of(text);
  return lines.empty() ? "" : lines.front();
}

Reaction as_seen(const ProbeResult& result) {
  if (result.has("error"))
    return {.effect = Effect::Fail, .error_class = result.text("class"), .text = class_and_cause(result.text("error"))};
  const auto signal = static_cast<int>(result.number("signal").value_or(SIGABRT));
  if (signal == SIGALRM) return {.effect = Effect::Hang, .text = first_line(result.errors)};
  const std::string text = first_line(result.errors + "\n" + result.launcher.output);
  if (signal == SIGABRT) return {.effect = Effect::Abort, .text = text};
  return {.effect = Effect::Kill, .signal = signal, .text = first_line(result.errors)};
}

} // namespace

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    std::ranges::replace(line, '\t', ' ');
    boost::trim(line);
    if (line.find_first_not_of("-=*") != std::string::npos)
      lines.push_back(report::printable(line.substr(0, kLongestLine)));
  }
  return lines;
}

std::optional<Reaction> reaction_of(const ProbeResult& result, const std::string& call, Substitutions fields) {
  if (!result.has("error") && !result.died()) return std::nullopt;
  Reaction reaction = as_seen(result);
  boost::replace_all(reaction.text, "{", "{{");
  fields.emplace_back(R"(\)\.+:)", "):");
  fields.emplace_back(call + R"((\(\d+\))?)", "{call}");
  fields.emplace_back("internal_" + call.substr(4) + R"((\(\d+\))?)", "{call}");
  for (const auto& [pattern, field] : fields)
    reaction.text = std::regex_replace(reaction.text, std::regex(pattern), field);
  return reaction;
}

} // namespace headroom::probe
