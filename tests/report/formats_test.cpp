#include "samples.hpp"
#include "scratch.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/common/fields.hpp"
#include "sim/report/formats.hpp"
#include "sim/report/json/json.hpp"
#include "sim/report/terminal/terminal.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace headroom::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Formats = InScratch;

struct Anything {
  template <class T> operator T() const { throw std::logic_error("never evaluated"); }
};

template <class T, class... Given> constexpr std::size_t member_count() {
  if constexpr (requires { T{{Given()}..., {Anything()}}; })
    return member_count<T, Given..., Anything>();
  else
    return sizeof...(Given);
}

/// Compares field by field, and checks on the way that the list of fields leaves no member out.
template <class T> void expect_same(const T& left, const T& right) {
  if constexpr (report::kIsOptional<T>) {
    ASSERT_EQ(left.has_value(), right.has_value());
    if (left) expect_same(*left, *right);
  } else if constexpr (report::kIsVector<T>) {
    ASSERT_EQ(left.size(), right.size());
    for (std::size_t i = 0; i < left.size(); ++i) expect_same(left[i], right[i]);
  } else if constexpr (report::HasFields<T>) {
    std::size_t listed = 0;
    report::each_field(left, [&](const auto& field, const auto& member) {
      expect_same(member, right.*field.member);
      ++listed;
    });
    const std::size_t inherited = std::is_same_v<T, Site> ? member_count<Frame>() - 1 : 0;
    EXPECT_EQ(listed, member_count<T>() + inherited) << "fields.hpp lacks a member of " << typeid(T).name();
  } else {
    EXPECT_EQ(left, right);
  }
}

TEST(Json, ComesBackWithoutLoss) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Report report = random_report(seed, "\"\\\n\x1bé");
    expect_same(report, report_from_json(render_json(report)));
  }
}

TEST(Json, RefusesWhatIsNoReport) {
  for (const char* text :
       {"", "[]", R"({"schema": 2})", R"({"schema": 1, "ranks": "2"})", R"({"schema": 1, "mode": "x"})"})
    EXPECT_THROW(report_from_json(text), UserError) << text;
}

TEST(Json, KeepsTheContract) {
  Verdict verdict = verdict_of("mpich-3.0.4", {window_failure(), hdf5_leak(), ring_deadlock(2)});
  verdict.unjudged = {{"tags", "no value"}};
  verdict.resources.push_back({.resource = "requests", .peak = 3});
  const json flat = json::parse(render_json(report_of({verdict}))).flatten();
  const json expected = json::parse(R"({"schema": 1, "ranks": 4, "verdicts": [{
    "profile": "mpich-3.0.4", "outcome": "limit", "unjudged": ["tags"],
    "resources": [{"resource": "context-ids", "limit": 2045, "peak": 2045}, {"limit": null}],
    "findings": [
      {"code": "HR0101", "severity": "failure", "kind": "exhausted", "resource": "context-ids", "rank": 0,
       "call": "MPI_Win_create", "call_index": 2044, "site": {"file": "src/halo.c", "line": 88, "function": "exchange"},
       "limit": 2045, "in_use": 2045, "provenance": "source", "certainty": "certain",
       "holders": [{"call": "MPI_Win_create", "count": 2043, "site": {"file": "src/halo.c", "line": 88}}]},
      {"severity": "warning", "kind": "leak", "vendor_message": "",
       "forecast": {"call": "MPI_Comm_dup", "call_index": 2046}},
      {"kind": "deadlock", "resource": null, "limit": null}]}]})")
                            .flatten();
  for (const auto& item : expected.items())
    EXPECT_EQ(flat.value(item.key(), json("absent")), item.value()) << item.key();
}

/// So that a field which the schema does not describe is an error.
void close_objects(json& schema) {
  if (!schema.is_structured()) return;
  for (json& part : schema) close_objects(part);
  if (schema.contains("properties")) schema["additionalProperties"] = false;
}

TEST_F(Formats, JsonFollowsTheSchema) {
  json schema = json::parse(read_file(HEADROOM_SOURCE_DIR "/docs/report.schema.json"));
  close_objects(schema);
  write("schema.json", schema.dump());
  for (unsigned seed = 0; seed < 8; ++seed)
    write("random" + std::to_string(seed) + ".json", render_json(random_report(seed, kHostileText)));
  const Result result = shell("/usr/bin/python3 -m jsonschema -F '{error.message:.200}\n' "
                              "$(printf -- '-i %s ' random?.json) schema.json");
  EXPECT_EQ(result.exit_code, 0) << result;
}

TEST_F(Formats, JunitIsWellFormedWhateverTheText) {
  for (unsigned seed = 0; seed < 10; ++seed)
    write(std::to_string(seed) + ".xml", render_junit(random_report(seed, kHostileText + "\xef\xbf\xbf")));
  const Result result = shell("xmllint --noout ?.xml");
  EXPECT_EQ(result.exit_code, 0) << result;
}

TEST_F(Formats, JunitFailsSkipsAndPassesAsTheVerdictsDo) {
  Verdict unknown = verdict_of("unknown");
  unknown.unjudged = {{"requests"}};
  const Report report = report_of({verdict_of("limit", {window_failure()}),
                                   verdict_of("leaks", {hdf5_leak()}),
                                   unknown,
                                   {.profile = "cut", .outcome = Outcome::Incomplete}});
  const auto cases_with = [&](const std::string& element, FailOn fail_on) {
    write("junit.xml", render_junit(report, fail_on));
    return shell("xmllint --xpath '//testcase[" + element + "]/@*' junit.xml | cut -d'\"' -f2 | xargs").out;
  };
  EXPECT_EQ(cases_with("failure", {}), "limit context-ids\n");
  EXPECT_EQ(cases_with("failure", {.leak = true}), "limit context-ids leaks context-ids\n");
  EXPECT_EQ(cases_with("skipped", {}), "unknown requests\n");
  EXPECT_EQ(cases_with("error", {}), "cut run\n");
}

TEST_F(Formats, SarifPlacesAFaultOnceAndFromTheRepositorysRoot) {
  std::filesystem::create_directories("repository/.git");
  Finding finding = window_failure();
  finding.site.path = std::filesystem::current_path() / "repository/build/../my src/halo#1.c";
  finding.holders[1].site.path = "/opt/elsewhere/grid.c";
  finding.summary = "{0} [a](1)";
  const json run =
      json::parse(render_sarif(report_of({verdict_of("a", {finding}), verdict_of("b", {finding})})))["runs"][0];
  ASSERT_EQ(run["results"].size(), 1);
  const json flat = run["results"][0].flatten();
  EXPECT_EQ(flat["/level"], "error");
  EXPECT_EQ(flat["/ruleId"], "HR0101");
  EXPECT_EQ(run["tool"]["driver"]["rules"][flat["/ruleIndex"].get<int>()]["id"], "HR0101");
  EXPECT_EQ(flat["/locations/0/physicalLocation/artifactLocation/uri"], "my%20src/halo%231.c");
  EXPECT_EQ(flat["/locations/0/physicalLocation/region/startLine"], 88);
  EXPECT_EQ(flat["/relatedLocations/1/physicalLocation/artifactLocation/uri"], "file:///opt/elsewhere/grid.c");
  EXPECT_THAT(flat["/message/text"].get<std::string>(), HasSubstr(R"({{0}} \[a\](1))"));
  EXPECT_EQ(run["invocations"][0]["exitCode"], 3);
  for (unsigned seed = 0; seed < 10; ++seed) EXPECT_TRUE(json::accept(render_sarif(random_report(seed, kHostileText))));
}

// The properties that GitHub's "SARIF support for code scanning" marks as required, and its limits.
TEST(Sarif, HasAllThatGitHubRequires) {
  Finding stripped = fragmentation();
  stripped.site = {{.function = "exchange", .object = "/opt/app/solver"}};
  const json run =
      json::parse(render_sarif(report_of({verdict_of("a", {window_failure(), hdf5_leak(), stripped})})))["runs"][0];
  for (const json& rule : run["tool"]["driver"]["rules"])
    for (const char* part : {"shortDescription", "fullDescription", "help"})
      EXPECT_THAT(rule.at(part).at("text").get<std::string>().size(),
                  testing::AllOf(testing::Gt(10), testing::Le(1000)))
          << rule["id"];
  ASSERT_EQ(run["results"].size(), 3);
  for (const json& result : run["results"]) {
    EXPECT_THAT(result.at("partialFingerprints").at("primaryLocationLineHash").get<std::string>(),
                testing::MatchesRegex("[0-9a-f]{16}:1"));
    const json& where = result.at("locations").at(0).at("physicalLocation");
    EXPECT_FALSE(where.at("artifactLocation").at("uri").get<std::string>().empty());
    for (const char* number : {"startLine", "startColumn", "endLine", "endColumn"})
      EXPECT_GE(where.at("region").at(number), 1);
    for (const json& related : result["relatedLocations"])
      EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("](" + related.at("id").dump() + ")"));
  }
  EXPECT_THAT(run["results"][0]["message"]["text"].get<std::string>(),
              HasSubstr("[MPI_Comm_split at src/grid.c:37 holds 2 ids](2)"));
}

TEST(Sarif, AFingerprintSurvivesEditsElsewhereAndTellsEqualLinesApart) {
  const auto fingerprints = [](const std::string& profile, const std::vector<Finding>& findings) {
    std::vector<std::string> all;
    const json sarif = json::parse(render_sarif(report_of({verdict_of(profile, findings)})));
    for (const json& result : sarif["runs"][0]["results"])
      all.push_back(result["partialFingerprints"]["primaryLocationLineHash"]);
    return all;
  };
  Finding moved = window_failure();
  moved.site.line += 20;
  moved.site.source.insert(0, "    ");
  moved.call_index = 7;
  const std::string first = fingerprints("a", {window_failure()}).at(0);
  EXPECT_THAT(fingerprints("b", {moved}), testing::ElementsAre(first));
  EXPECT_THAT(fingerprints("a", {window_failure(), moved}), testing::ElementsAre(first, testing::Ne(first)));
  moved.site.source = "MPI_Win_create(other, bytes, 8, info, grid, &win);";
  EXPECT_THAT(fingerprints("a", {moved}), testing::ElementsAre(testing::Ne(first)));
}

TEST(Gitlab, ListsEachFindingWithWhatAMergeRequestNeeds) {
  const auto format = std::ranges::find(formats(), "gitlab", &Format::name);
  const json issues = json::parse(format->render(report_of({verdict_of("a", {window_failure(), hdf5_leak()})}), {}));
  ASSERT_EQ(issues.size(), 2);
  EXPECT_EQ(issues[0]["check_name"], "HR0101");
  EXPECT_EQ(issues[0]["severity"], "critical");
  EXPECT_EQ(issues[1]["severity"], "major");
  EXPECT_EQ(issues[0]["location"]["lines"]["begin"], 88);
  EXPECT_THAT(issues[0]["location"]["path"].get<std::string>(), testing::EndsWith("src/halo.c"));
  EXPECT_THAT(issues[0]["description"].get<std::string>(), HasSubstr("MPI_Win_free"));
  EXPECT_NE(issues[0].at("fingerprint"), issues[1].at("fingerprint"));
  EXPECT_EQ(json::parse(format->render(report_of({verdict_of("a")}), {})), json::array());
  const Report crashed = report_of(
      {{.profile = "a", .outcome = Outcome::ProgramFailed, .ending = {Ending::Type::Crash, "rank 0 got SIGABRT"}}});
  EXPECT_EQ(json::parse(format->render(crashed, {})).at(0)["severity"], "blocker");
  EXPECT_EQ(json::parse(render_sarif(crashed))["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

TEST(Html, StaysUnderTwoMegabytesAt4096Ranks) { EXPECT_LT(render_html(large_survey(4096)).size(), 2'000'000); }

TEST(Html, DrawsWhatIsMadeOnceAsAStepAndNotAsGrowth) {
  Verdict verdict = verdict_of("mpich");
  verdict.resources.push_back({.resource = "datatypes", .peak = 1, .history = {{2, 1}}});
  EXPECT_THAT(render_html(report_of({verdict})), HasSubstr("class=use d='M52 124H52V14V14H312'"));
}

TEST(Scopes, EveryFormatSaysWhoseSupplyItIs) {
  for (const auto& [scope, noun] : {std::pair<Scope, std::string>{Scope::Node, "node"}, {Scope::Nic, "NIC"}}) {
    Finding finding = window_failure();
    finding.scope = scope;
    const Report failed = report_of({verdict_of("mpich", {finding})});
    for (const std::string& text :
         {render_terminal(failed), render_html(failed), render_sarif(failed), render_junit(failed)}) {
      EXPECT_THAT(text, HasSubstr("2045 ids per " + noun + ","));
      EXPECT_THAT(text, testing::ContainsRegex("figures are for rank 0('|&#39;)s " + noun));
    }
    EXPECT_EQ(json::parse(render_json(failed))["verdicts"][0]["findings"][0]["scope"], lowered(noun));

    Verdict ok = verdict_of("mpich");
    ok.resources = {
        {.resource = "match-entries", .unit = "entries", .scope = scope, .limit = 8, .peak = 5, .peaks = {2, 5}}};
    EXPECT_THAT(render_terminal(report_of({ok})), testing::ContainsRegex("match-entries +5 +8 +62% +per " + noun));
    EXPECT_THAT(render_html(report_of({ok})), HasSubstr("5 on " + noun + " 1 of 2"));
  }
}

TEST_F(Formats, HtmlWorksInChromium) {
  Finding hostile = window_failure();
  hostile.site.source = hostile.site.file = hostile.vendor_message = kHostileText;
  Report report = report_of({verdict_of("leaks", {hdf5_leak()}), verdict_of(kHostileText, {hostile}),
                             verdict_of("fragmented", {fragmentation()}), verdict_of("ring", {ring_deadlock(3)})});
  report.command = {kHostileText};
  write("report.html", render_html(report));
  write("inspect.html", read_file(HEADROOM_SOURCE_DIR "/tests/report/inspect.html"));
  if (shell("command -v chromium").exit_code != 0) GTEST_SKIP() << "chromium is not installed";
  const Result result = shell("sh '" HEADROOM_SOURCE_DIR "/tests/support/inspect.sh' 2>errors");
  ASSERT_TRUE(json::accept(result.out)) << read_file("errors");
  EXPECT_EQ(json::parse(result.out), json::parse(R"({
    "foreign": 0, "sourceIsText": true, "verdicts": 4, "curves": 3, "forecasts": 1, "heatStrips": 4, "bitmaps": 4,
    "arrows": 3, "brokenLinks": 0, "unfocusable": 0, "scrollsSideways": false, "lightPage": true, "darkPage": true})"));
}

} // namespace
} // namespace headroom::test
