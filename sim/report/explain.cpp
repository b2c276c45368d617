#include "explain.hpp"

#include "codes.hpp"
#include "embedded.hpp"
#include "printable.hpp"
#include "screen.hpp"
#include "sim/core/spelling.hpp"
#include "sim/core/user_error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headroom {
namespace {

using report::Code;

std::string page_of(const Code& code) {
  std::string page(report::embedded(fmt::format("{}.md", code.name)));
  for (const Code& other : report::codes())
    if (!code.resource.empty() && other.resource == code.resource && &other != &code)
      page += fmt::format("\nSee also: headroom explain {} ({})\n", other.id, other.name);
  return page;
}

} // namespace

std::string explain_index() {
  std::vector<Code> codes(report::codes().begin(), report::codes().end());
  std::ranges::sort(codes, {}, &Code::id);
  std::vector<report::Row> rows{{{{"code"}, {"name"}, {"resource"}, {}}}};
  for (const Code& code : codes)
    rows.push_back({{{std::string(code.id)},
                     {std::string(code.name)},
                     {code.resource.empty() ? "any" : std::string(code.resource)},
                     {std::string(code.title)}}});
  report::Screen screen({.columns = 120});
  screen.table("llll", rows);
  screen.gap();
  screen.line("headroom explain CODE|NAME|RESOURCE shows a page; headroom explain - <LOG reads a job's output.");
  return screen.text();
}

std::string explain_topic(std::string_view topic) {
  std::string wanted = lowered(topic);
  std::ranges::replace(wanted, '_', '-');
  std::vector<std::string> known;
  for (const Code& code : report::codes()) {
    if (wanted == lowered(code.id) || wanted == code.name) return page_of(code);
    known.insert(known.end(), {std::string(code.id), std::string(code.name)});
    if (code.resource.empty()) continue;
    if (wanted == code.resource && !code.kind) return page_of(code);
    known.emplace_back(code.resource);
  }
  throw UserError(fmt::format("'{}' is no resource or code{} ('headroom explain' lists them, and 'headroom explain -' "
                              "reads an error text from standard input)",
                              report::printable(topic), did_you_mean(topic, known)));
}

} // namespace headroom
