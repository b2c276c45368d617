// SARIF 2.1.0: one result for each finding, whatever the number of profiles that have it.
#include "sim/report/common/codes.hpp"
#include "sim/report/common/finding_text.hpp"
#include "sim/report/common/fingerprints.hpp"
#include "sim/report/common/printable.hpp"
#include "sim/report/common/wording.hpp"
#include "sim/report/formats.hpp"
#include "sim/report/json/json_text.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

namespace headroom {
namespace report {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostRelated = 20;

/// Braces would be placeholders, and brackets a link.
std::string as_plain_text(const std::string& text) {
  std::string plain = printable(text);
  for (const auto& [from, to] : {std::pair{"{", "{{"}, {"}", "}}"}, {"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}})
    boost::replace_all(plain, from, to);
  return plain;
}

Json message(const std::string& text) { return {{"text", as_plain_text(text)}}; }

std::string uri_of(const fs::path& path) {
  std::string uri;
  for (const char c : path.string()) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json artifact(const fs::path& source) {
  const fs::path path = in_repository(source);
  if (path.is_absolute()) return {{"uri", "file://" + uri_of(path)}};
  return {{"uri", uri_of(path)}, {"uriBaseId", "%SRCROOT%"}};
}

std::string capitalized(std::string text) {
  text.front() = static_cast<char>(std::toupper(text.front()));
  return text;
}

/// In UTF-16 code units, as SARIF counts by default.
std::size_t column_after(const std::string& text) { return boost::locale::conv::utf_to_utf<char16_t>(text).size() + 1; }

/// The line without its indentation. GitHub wants all four numbers, even where the line is not known.
Json region(const Site& site) {
  const int line = site.file.empty() ? 1 : std::max(site.line, 1);
  const std::string text = boost::trim_right_copy(site.source);
  Json region{{"startLine", line},
              {"startColumn", text.size() - boost::trim_left_copy(text).size() + 1},
              {"endLine", line},
              {"endColumn", std::max<std::size_t>(column_after(text), 2)}};
  if (!text.empty()) region["snippet"]["text"] = boost::trim_left_copy(text);
  return region;
}

Json location(const Site& site, const Report& report) {
  Json where;
  where["physicalLocation"] = {{"artifactLocation", artifact(file_of(site, report))}, {"region", region(site)}};
  if (!site.function.empty()) where["logicalLocations"].push_back({{"name", site.function}, {"kind", "function"}});
  return where;
}

Json related_locations(const Finding& f, const Report& report) {
  Json related = Json::array();
  const auto add = [&](const Site& site, const std::string& text) {
    if (site.file.empty() || related.size() == kMostRelated) return;
    Json where = location(site, report);
    where["id"] = related.size() + 1;
    where["message"] = message(text);
    related.push_back(std::move(where));
  };
  if (f.touch_site) add(f.site, "the memory comes from " + f.call);
  for (const Holder& holder : f.holders) {
    add(holder.site, fmt::format("{} at {} holds {}", holder.call, place(holder.site), amount(holder.count, f.unit)));
    for (const Pin& pin : holder.pinned_by) add(pin.site, fmt::format("{} keeps {} alive", pin.call, pin.count));
  }
  for (const WaitGroup& group : wait_groups(f)) add(group.first->site, wait_line(*group.first));
  return related;
}

std::string result_text(const FindingGroup& group, const std::vector<std::string>& profiles, const Report& report,
                        const Json& related) {
  const Finding& f = *group.front().finding;
  std::vector<std::string> parts{f.summary};
  for (const std::string& remedy : remedies_of(group)) parts.push_back("Help: " + remedy);
  if (const std::string target = target_of(report); !target.empty()) parts.push_back("Target: " + target);
  for (const LabelledFact& fact : facts_of(group.front(), report))
    if (fact.label != "evidence") parts.push_back(capitalized(fact.label) + ": " + fact.text);
  if (group.size() > 1) parts.push_back("Found under: " + joined(profiles));
  if (f.cause) parts.push_back("Cause: " + joined({cause_line(*f.cause), f.cause->evidence}, ": "));
  if (const std::string command = late_command_of(f); !command.empty()) parts.push_back("To see it: `" + command + "`");
  // GitHub shows the first sentence as the title, and a related location only if the message links to it.
  std::vector<std::string> links;
  for (const Json& where : related)
    links.push_back(fmt::format("[{}]({})", where["message"]["text"].get<std::string>(), where["id"].get<int>()));
  return joined({as_plain_text(joined(parts, ". ")), links.empty() ? "" : "Lines: " + joined(links)}, ". ") + ".";
}

Json finding_result(const FindingGroup& group, const Report& report, FailOn fail_on) {
  const Finding& f = *group.front().finding;
  const FindingCode& code = code_of(f);
  std::vector<std::string> profiles;
  for (const ProfileFinding& found : group) profiles.push_back(found.verdict->profile);
  const Json related = related_locations(f, report);
  return {{"ruleId", code.id},
          {"ruleIndex", &code - codes().data()},
          {"level", fail_on.matches(f) ? "error" : level_of(f)},
          {"message", {{"text", result_text(group, profiles, report, related)}}},
          {"locations", Json::array({location(blamed_site(f), report)})},
          {"relatedLocations", related},
          {"properties", {{"profiles", profiles}, {"resource", f.resource}}}};
}

Json results(const Report& report, FailOn fail_on) {
  Json all = Json::array();
  const std::vector<FindingGroup> groups = finding_groups(report);
  const std::vector<std::string> fingerprints = fingerprints_of(groups);
  for (const FindingGroup& group : groups) {
    Json result = finding_result(group, report, fail_on);
    result["partialFingerprints"]["primaryLocationLineHash"] = fingerprints[all.size()];
    all.push_back(std::move(result));
  }
  return all;
}

Json invocation(const Report& report, FailOn fail_on) {
  Json notices = Json::array();
  const auto add = [&](const char* level, const std::string& text) {
    notices.push_back({{"level", level}, {"message", message(text)}});
  };
  for (const Ending* ending : endings_without_finding(report)) {
    add("error", ending->message);
    if (ending->site) notices.back()["locations"].push_back(location(*ending->site, report));
  }
  for (const std::string& reason : gate_reasons(report, fail_on)) add("error", reason);
  for (const auto& [caveat, profiles] : caveats_of(report).entries)
    add("warning", caveat + " (" + joined(profiles) + ")");
  for (const std::string& note : notes_of(report)) add("note", note);
  return {{"executionSuccessful",
           !has_outcome(report, Outcome::ProgramFailed) && !has_outcome(report, Outcome::Incomplete)},
          {"exitCode", exit_code(report, fail_on)},
          {"toolExecutionNotifications", notices}};
}

Json driver() {
  Json rules = Json::array();
  for (const FindingCode& code : codes())
    rules.push_back(
        {{"id", code.id},
         {"name", code.name},
         {"shortDescription", {{"text", code.title()}}},
         {"fullDescription", {{"text", code.description()}}},
         {"help", {{"text", fmt::format("Run: headroom explain {}", code.id)}, {"markdown", code.page()}}}});
  return {{"name", "headroom"}, {"version", HEADROOM_VERSION}, {"rules", rules}};
}

} // namespace
} // namespace report

std::string render_sarif(const Report& report, FailOn fail_on) {
  report::Json run;
  run["tool"]["driver"] = report::driver();
  run["invocations"].push_back(report::invocation(report, fail_on));
  run["results"] = report::results(report, fail_on);
  return report::laid_out(
      {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
       {"version", "2.1.0"},
       {"runs", report::Json::array({run})}});
}

Format sarif_format() { return {"sarif", "write the findings as SARIF 2.1.0, for code scanning", render_sarif}; }

} // namespace headroom
