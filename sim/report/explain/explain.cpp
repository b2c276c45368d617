#include "explain.hpp"

#include "sim/core/support/spelling.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/terminal/text_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headroom {
namespace {

using report::FindingCode;

std::string page_of(const FindingCode& code) {
  std::string page(code.page());
  for (const FindingCode& other : report::codes())
    if (&other != &code && !code.resources.empty() && std::ranges::count(other.resources, code.resources.front()) > 0)
      page += fmt::format("\nSee also: headroom explain {} ({})\n", other.id, other.name);
  return page;
}

} // namespace

std::string explain_index() {
  std::vector<FindingCode> codes(report::codes().begin(), report::codes().end());
  std::ranges::sort(codes, {}, &FindingCode::id);
  std::vector<report::TextRow> rows;
  for (const FindingCode& code : codes) {
    const std::string resources = code.resources.empty() ? "" : fmt::format(" ({})", fmt::join(code.resources, ", "));
    rows.push_back({{{std::string(code.id)}, {std::string(code.name)}, {std::string(code.title()) + resources}}});
  }
  report::TextLayout layout({});
  layout.table("lll", rows);
  layout.gap();
  layout.line("headroom explain CODE|NAME|RESOURCE shows a page; headroom explain - <LOG reads a job's output.");
  return layout.text();
}

std::vector<std::string> explain_topics() {
  std::vector<std::string> topics;
  for (const FindingCode& code : report::codes()) {
    topics.insert(topics.end(), {std::string(code.id), std::string(code.name)});
    topics.insert(topics.end(), code.resources.begin(), code.resources.end());
  }
  return topics;
}

std::string explain_topic(std::string_view topic) {
  std::string wanted = lowered(topic);
  std::ranges::replace(wanted, '_', '-');
  for (const FindingCode& code : report::codes()) {
    if (wanted == lowered(code.id) || wanted == code.name) return page_of(code);
    if (!code.kind && std::ranges::count(code.resources, wanted) > 0) return page_of(code);
  }
  throw UserError(fmt::format("'{}' is no resource or code{} ('headroom explain' lists them, and 'headroom explain -' "
                              "reads an error text from standard input)",
                              report::printable(topic), did_you_mean(topic, explain_topics())));
}

} // namespace headroom
