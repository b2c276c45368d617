#include "fingerprints.hpp"

#include "codes.hpp"

#include <boost/crc.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace headroom::report {
namespace {

namespace fs = std::filesystem;

fs::path root_of(const fs::path& file) {
  std::error_code ignored;
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path())
    if (fs::exists(folder / ".git", ignored)) return folder;
  return fs::current_path(ignored);
}

std::uint64_t checksum_of(const Finding& finding) {
  const Site& site = blamed_site(finding);
  const fs::path file = site.file.empty() ? fs::path() : in_repository(site.path.empty() ? site.file : site.path);
  std::string text = fmt::format("{}|{}|{}|{}|{}|{}", code_of(finding).id, finding.resource, finding.call,
                                 file.string(), site.function, site.source);
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  constexpr std::uint64_t kEcma182 = 0x42f0e1eba9ea3693;
  return boost::crc<64, kEcma182, 0, 0, false, false>(text.data(), text.size());
}

} // namespace

fs::path file_of(const Site& site, const Report& report) {
  if (!site.file.empty()) return site.path.empty() ? site.file : site.path;
  return report.command.empty() || report.command.front().empty() ? "program" : report.command.front();
}

fs::path in_repository(const fs::path& file) {
  std::error_code ignored;
  const fs::path whole = fs::absolute(file, ignored).lexically_normal();
  const fs::path relative = whole.lexically_relative(root_of(whole));
  return relative.empty() || *relative.begin() == ".." ? whole : relative;
}

std::vector<std::string> fingerprints_of(const std::vector<FindingGroup>& groups) {
  std::vector<std::size_t> by_line(groups.size());
  std::iota(by_line.begin(), by_line.end(), 0);
  std::ranges::stable_sort(by_line, {}, [&](std::size_t i) { return blamed_site(*groups[i].front().finding).line; });
  std::vector<std::string> fingerprints(groups.size());
  std::map<std::uint64_t, int> occurrences;
  for (const std::size_t i : by_line) {
    const std::uint64_t checksum = checksum_of(*groups[i].front().finding);
    fingerprints[i] = fmt::format("{:016x}:{}", checksum, ++occurrences[checksum]);
  }
  return fingerprints;
}

} // namespace headroom::report
