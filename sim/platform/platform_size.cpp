#include "platform_size.hpp"

#include "sim/core/support/user_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace headroom::platform {
namespace {

constexpr int kDeepestElement = 64;
constexpr int kMostHosts = 1 << 18;

/// The hosts in a tag's `radical`, such as "0-99,200". A malformed one is left for SimGrid to report.
double hosts_in(std::string_view tag) {
  const std::size_t quote = tag.find_first_of("\"'", tag.find("radical"));
  if (quote == std::string_view::npos) return 0;
  const std::string ranges(tag.substr(quote + 1, tag.find(tag[quote], quote + 1) - quote - 1));
  double hosts = 0;
  for (const char* next = ranges.c_str();;) {
    char* end = nullptr;
    const double first = std::strtod(next, &end);
    hosts += 1 + (*end == '-' ? std::abs(std::strtod(end + 1, &end) - first) : 0);
    if (*end != ',') return hosts;
    next = end + 1;
  }
}

} // namespace

void check_platform_size(std::string_view xml, const std::string& name) {
  int depth = 0;
  double hosts = 0;
  for (std::size_t start = 0, end = 0; (start = xml.find('<', end)) != std::string_view::npos;) {
    end = xml.find(xml.substr(start).starts_with("<!--") ? "-->" : ">", start);
    const std::string_view tag = xml.substr(start, end - start);
    if (tag.starts_with("<!") || tag.starts_with("<?")) continue;
    depth += tag.starts_with("</") ? -1 : tag.ends_with('/') ? 0 : 1;
    if (tag.starts_with("<cluster") || tag.starts_with("<cabinet")) hosts += hosts_in(tag);
    if (depth <= kDeepestElement && hosts <= kMostHosts) continue;
    throw UserError(fmt::format("{}:{}: a platform may have at most {}", name,
                                1 + std::ranges::count(xml.substr(0, start), '\n'),
                                depth > kDeepestElement ? fmt::format("{} levels of elements", kDeepestElement)
                                                        : fmt::format("{} hosts in its clusters", kMostHosts)));
  }
}

} // namespace headroom::platform
