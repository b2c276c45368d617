// What a user sees of real surveys, in the terminal and on the web page.
#include "tests/end_to_end/end_to_end.hpp"

#include <boost/algorithm/string/split.hpp>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class OneScreen : public EndToEnd {
 protected:
  /// The body starts in line 10. `length` is the program's argument.
  std::string program(const std::string& body) {
    return compile(write("program.c", R"(#include <mpi.h>
#include <stdlib.h>
#define WORLD MPI_COMM_WORLD
static double data[100000];
static MPI_Request requests[100000];
int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank, ranks, length = count > 1 ? atoi(words[1]) : 0;
  MPI_Comm copy; MPI_Comm_rank(WORLD, &rank); MPI_Comm_size(WORLD, &ranks);
)" + body + "\n  return MPI_Finalize();\n}\n"));
  }

  nlohmann::json inspected() {
    write("inspect.html", read_file(source_path("tests/report/inspect_drawings.html")));
    return nlohmann::json::parse(execute({"sh", source_path("tests/support/inspect.sh")}).out);
  }

  static constexpr const char* kLeak = "for (int i = 0; i < length; ++i) { MPI_Comm_dup(WORLD, &copy); }";
  static constexpr const char* kRing = R"(MPI_Send(data, 4000, MPI_DOUBLE, (rank + 1) % ranks, 0, WORLD);
  MPI_Recv(data, 4000, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, WORLD, MPI_STATUS_IGNORE);)";
  static constexpr const char* kAhead =
      R"(for (int i = 0; i < length; ++i) rank ? MPI_Send(data, 1, MPI_DOUBLE, 0, 0, WORLD)
    : MPI_Recv(data, 1, MPI_DOUBLE, 1, 0, WORLD, MPI_STATUS_IGNORE);)";
  static constexpr const char* kPerRank = "for (int i = 0; i < ranks; ++i) MPI_Comm_dup(MPI_COMM_SELF, &copy);";
  static constexpr const char* kBurst =
      R"(for (int i = 0; i < length; ++i) MPI_Isend(data, 1, MPI_DOUBLE, rank ^ 1, 0, WORLD, requests + i);
  for (int i = 0; i < length; ++i) MPI_Recv(data + 1, 1, MPI_DOUBLE, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Waitall(length, requests, MPI_STATUSES_IGNORE);)";
};

Words lines_in(const std::string& text) {
  Words lines;
  boost::split(lines, text, [](char letter) { return letter == '\n'; });
  lines.pop_back();
  return lines;
}

TEST_F(OneScreen, OneFaultTakesFiftyLinesWithItsSourceInTheFirstTen) {
  const std::vector<std::tuple<const char*, std::string, Words>> faults{
      {kLeak, "50", {}},    {kLeak, "3000", {}},   {kLeak, "{steps}", {"--target-steps", "100000"}},
      {kRing, "0", {}},     {kAhead, "20000", {}}, {kPerRank, "0", {"--target-ranks", "300"}},
      {kBurst, "20000", {}}};
  for (const auto& [body, length, options] : faults) {
    const Result result = survey(2, {program(body), length}, options);
    const Words lines = lines_in(result.err);
    ASSERT_GT(lines.size(), 10) << result;
    EXPECT_LE(lines.size(), 50) << result;
    EXPECT_THAT(Words(lines.begin(), lines.begin() + 10),
                AllOf(testing::Contains(testing::StartsWith("  --> program.c:10 ")),
                      testing::Contains(testing::StartsWith(" 10 | ")),
                      testing::Contains(testing::StartsWith("  help: "))));
    EXPECT_THAT(result.err, AllOf(HasSubstr("frontier"), HasSubstr("older libraries"),
                                  Not(HasSubstr(folder().string())), Not(HasSubstr("nobody wants"))));
    EXPECT_GT(result.report.verdicts.size(), 40) << "JSON keeps every verdict";
  }
}

TEST_F(OneScreen, ACleanSurveyTakesTwentyLinesAndAllShowsEveryProfile) {
  const std::string clean = program(R"(MPI_Comm_dup(WORLD, &copy);
  for (int i = 0; i < 50; ++i) MPI_Sendrecv_replace(data, 100, MPI_DOUBLE, rank ^ 1, 0, rank ^ 1, 0, copy, MPI_STATUS_IGNORE);
  MPI_Comm_free(&copy);)");
  const Result brief = survey(4, {clean});
  EXPECT_THAT(brief.err, testing::StartsWith("ok: "));
  EXPECT_LE(lines_in(brief.err).size(), 20) << brief;
  const Result all = survey(4, {clean}, {"--all"});
  for (const Verdict& verdict : all.report.verdicts) EXPECT_THAT(all.err, HasSubstr("  " + verdict.profile + " "));
  EXPECT_EQ(all.json, brief.json);
}

TEST_F(OneScreen, TheEarliestFailureLeadsAndTheOthersSayWhyTheyPass) {
  const Result result = survey(2, {program(R"(MPI_Comm* kept = malloc(3000 * sizeof *kept);
  for (int i = 0; i < 3000; ++i) MPI_Comm_dup(WORLD, kept + i);
  for (int i = 0; i < 3000; ++i) MPI_Comm_free(kept + i);)")},
                               {"--profile", "mpich-4.0.2,sgi-mpt,openmpi-5.0.11,mpich-5.0.2"});
  EXPECT_THAT(result.err, ContainsRegex("when: under sgi-mpt.*fails +at call 257 .*: sgi-mpt\n"
                                        " +fails +at call 2,047 [^\n]*mpich-5.0.2, mpich-4.0.2.*"
                                        "pass +the limit on context-ids is higher \\(65,532\\): openmpi-5.0.11"));
}

TEST_F(OneScreen, ALeakHidesNoRiskOnTheSameLine) {
  const Result result =
      survey(2,
             {program(R"(for (int i = 0; i < length; ++i) rank ? MPI_Isend(data, 1, MPI_DOUBLE, 0, 0, WORLD, requests)
    : MPI_Recv(data, 1, MPI_DOUBLE, 1, 0, WORLD, MPI_STATUS_IGNORE);)"),
              "3000"},
             {"--profile", "current"});
  EXPECT_THAT(result.err, AllOf(HasSubstr("warning[HR0001 leak]"), HasSubstr("warning[HR0005 risk]")));
}

TEST_F(OneScreen, AForecastThatCouldNotBeMadeIsNeverCalledOk) {
  const std::string fixed = program("if (ranks != 3) MPI_Abort(WORLD, 1);");
  for (const char* profiles : {"mpich", "mpich,openmpi"})
    EXPECT_THAT(survey(3, {fixed}, {"--profile", profiles, "--target-ranks", "1000"}).err,
                AllOf(Not(HasSubstr("ok: ")), Not(HasSubstr("ok under")), HasSubstr("{ranks}")));
}

TEST_F(OneScreen, ThePageClosesALongRingAndDoesNotCallItsBuffersExhausted) {
  if (execute({"sh", "-c", "command -v chromium"}).exit_code != 0) GTEST_SKIP() << "chromium is not installed";
  const Result result =
      survey(256, {program(kRing)}, {"--ranks-per-node", "256", "--profile", "current", "--html", "report.html"});
  EXPECT_THAT(result.err, HasSubstr("256 ranks wait here"));
  EXPECT_THAT(read_file(folder() / "report.html"), AllOf(HasSubstr("256 ranks wait here"), Not(HasSubstr("HIT"))));
  const nlohmann::json page = inspected();
  EXPECT_EQ(page["arrows"], page["circles"]);
  EXPECT_GT(page["arrows"], 10);
  EXPECT_EQ(page["scrollsSideways"], false);
}

TEST_F(OneScreen, ThePageDrawsEachKindOfFindingAndOpensItsProfile) {
  if (execute({"sh", "-c", "command -v chromium"}).exit_code != 0) GTEST_SKIP() << "chromium is not installed";
  const char* posts_ahead =
      R"(for (int i = 0; rank && i < length; ++i) MPI_Irecv(data + i, 1, MPI_DOUBLE, 0, 0, WORLD, requests + i);
  MPI_Barrier(WORLD);)";
  const std::vector<std::tuple<const char*, std::string, Words, std::string, std::string>> cases{
      {kLeak, "{steps}", {"--profile", "openmpi,mpich", "--target-steps", "9000"}, "by-steps", "mpich"},
      {kPerRank, "0", {"--profile", "openmpi,sgi-mpt", "--target-ranks", "300"}, "by-ranks", "sgi-mpt"},
      {kAhead, "20000", {"--profile", "mpich-4.0.2"}, "lead", "mpich-4.0.2"},
      {posts_ahead, "20000", {"--machine", "frontier", "--ranks-per-node", "1"}, "filling", "cray-ex"}};
  for (const auto& [body, length, options, drawing, profile] : cases) {
    survey(2, {program(body), length}, options + Words{"--html", "report.html"});
    const nlohmann::json page = inspected();
    EXPECT_THAT(page["drawings"].get<Words>(), testing::Contains(drawing));
    EXPECT_THAT(page["open"].get<std::string>(), HasSubstr(profile));
    EXPECT_EQ(page["clippedTexts"], nlohmann::json::array()) << drawing;
    EXPECT_EQ(page["scrollsSideways"], false) << drawing;
  }
}

TEST_F(OneScreen, ThePageLinesUpTheRanksIds) {
  if (execute({"sh", "-c", "command -v chromium"}).exit_code != 0) GTEST_SKIP() << "chromium is not installed";
  run(4, source_path("docs/lessons/09-fragmentation/tiny.toml"),
      {compile("docs/lessons/09-fragmentation/pairs.c"), "6"}, {"--html", "report.html"});
  EXPECT_EQ(inspected()["ids"], nlohmann::json::parse(R"({"columns": 10, "reserved": 10, "freeOnAll": 0, "key": 3})"));
}

} // namespace
} // namespace headroom::test
