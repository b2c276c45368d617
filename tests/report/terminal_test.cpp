#include "samples.hpp"
#include "sim/report/exit_code.hpp"
#include "sim/report/terminal/terminal.hpp"

#include <gmock/gmock.h>
#include <pty.h>
#include <unistd.h>

#include <sstream>

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string shown(const Finding& finding) { return render_terminal(report_of({verdict_of("mpich-3.0.4", {finding})})); }

std::string in_full(const Report& report) { return render_terminal(report, {}, Detail::All); }

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST(Terminal, TellsAFailureFromItsLineToItsRemedy) {
  EXPECT_EQ(shown(window_failure()), R"(error[HR0101 context-ids-exhausted]: MPI_Win_create cannot get a context id
  --> src/halo.c:88 in exchange(), called from src/main.c:141
    |
 88 | MPI_Win_create(buf, bytes, 8, info, grid, &win);
    | ^^^^^^^^^^^^^^ rank 0's call 2044 of MPI_Win_create needs 1 id; none left
  help: Free each window with MPI_Win_free.

  profile   mpich-3.0.4
  ranks     0-3 (all); the figures are for rank 0
  limit     2045 ids per rank, from the library's source
  evidence  commutil.c
  in use    2045 ids

  held by                           ids  given back
    src/halo.c:88  MPI_Win_create  2043           0
    src/grid.c:37  MPI_Comm_split     2           5
      1 freed, but kept alive by MPI_Irecv at src/grid.c:52

  cause: a leak
    each call adds a window, and none is freed
    not fragmentation:  no rank has a free id

  note: under mpich-3.0.4, the call fails with MPI_ERR_OTHER:
        Fatal error in MPI_Win_create: Other MPI error, error stack:
        MPIR_Get_contextid_sparse_group(1193): Too many communicators (0/2048 free on this process; ignore_id=0)
  more: headroom explain HR0101

SUMMARY: HR0101 context-ids-exhausted src/halo.c:88 (2045 of 2045 ids) under mpich-3.0.4
)");
}

TEST(Terminal, ShowsTheLibraryFramesAndTheForecastOfALeak) {
  EXPECT_THAT(shown(hdf5_leak()),
              AllOf(HasSubstr("warning[HR0001 leak]"), HasSubstr("src/io.c:12 in exchange()"),
                    HasSubstr("through H5Fopen() in libhdf5.so, down to H5FD_mpio_open()"),
                    HasSubstr("would fail in rank 0's call 2046 of MPI_Comm_dup"), HasSubstr("SUMMARY: HR0001 leak")));
}

TEST(Terminal, SaysThatTheProgramIsRightWhereTheLibraryIsAtFault) {
  Finding finding = window_failure();
  EXPECT_THAT(shown(finding), Not(HasSubstr("the program is right")));
  finding.cause->cause = Cause::LibraryDefect;
  EXPECT_THAT(shown(finding), HasSubstr("cause: a defect of the library; the program is right"));
}

TEST(Terminal, GivesFunctionAndOffsetWithoutDebugInformation) {
  Finding finding = window_failure();
  finding.site = {{.function = "exchange", .object = "/opt/app/solver", .offset = 0x4f}};
  EXPECT_THAT(shown(finding), AllOf(HasSubstr("--> exchange+0x4f (solver)"), HasSubstr("compile it with -g")));
}

TEST(Terminal, BlamesTheTouchAndNamesTheCallThatMadeTheMemory) {
  Finding finding = window_failure();
  finding.touch_site = site_at("fill.c", 7, "data[i] = 0;");
  EXPECT_THAT(shown(finding), AllOf(ContainsRegex("fill.c:7.*this touch faults.*halo.c:88.*the memory comes from"),
                                    HasSubstr("SUMMARY: HR0101 context-ids-exhausted fill.c:7")));
}

TEST(Terminal, CallsAFittedLimitFittedWhereverItShows) {
  Verdict fitted = verdict_of("cray", {window_failure()});
  fitted.findings[0].provenance = fitted.resources[0].provenance = Provenance::Fitted;
  EXPECT_THAT(render_terminal(report_of({fitted})),
              AllOf(HasSubstr("per rank, fitted"), HasSubstr("2045 of 2045 ids (fitted)")));
  EXPECT_THAT(in_full(report_of({verdict_of("mpich", {window_failure()}), fitted})),
              AllOf(HasSubstr("context-ids (fitted):"), HasSubstr("~HIT"), HasSubstr("limit 2045 (fitted)")));
  EXPECT_THAT(render_progress({1, {{"cray", "requests", "requests", 5, 9, {}, Provenance::Fitted}}}),
              HasSubstr("5 of 9 requests (fitted)"));
}

TEST(Terminal, NamesWhoWaitsForWhomAndStaysShortForManyRanks) {
  EXPECT_THAT(shown(ring_deadlock(2)), AllOf(HasSubstr("rank 0 waits in MPI_Recv for rank 1\n      at ring.c:9"),
                                             HasSubstr("rank 1 waits in MPI_Recv for rank 0\n      at ring.c:9")));
  const std::string large = shown(ring_deadlock(4096));
  EXPECT_THAT(large, HasSubstr("ranks 0-4095 all wait here"));
  EXPECT_LT(occurrences(large, "\n"), 25);
}

TEST(Terminal, ShowsAnEndingOfTheProgramsOwn) {
  Verdict verdict = verdict_of("mpich");
  verdict.outcome = Outcome::ProgramFailed;
  verdict.ending = {Ending::Type::Abort, "rank 1 called MPI_Abort with code 42", 1, "MPI_Abort", site_at("a.c", 3), 42};
  EXPECT_THAT(render_terminal(report_of({verdict})),
              AllOf(HasSubstr("error: rank 1 called MPI_Abort with code 42\n  --> a.c:3"), Not(HasSubstr("ok"))));
}

TEST(Terminal, ShowsUseAndWhatWasNotJudgedBesideAnOk) {
  Verdict verdict = verdict_of("msmpi");
  verdict.unjudged = {{"requests", "no known value"}};
  EXPECT_THAT(render_terminal(report_of({verdict})),
              AllOf(ContainsRegex("context-ids +7 +2045"), HasSubstr("not judged: requests: no known value"),
                    HasSubstr("SUMMARY: ok under msmpi; not judged: requests")));
}

TEST(Terminal, ShowsGrowthAndWhereItFails) {
  Verdict verdict = verdict_of("mpich");
  verdict.scaling = {
      4096, {2, 4, 8}, {{"requests", "requests", Growth::Law::Linear, true, {2, 4, 8}, 4096, 999, 1000, {4000, 4100}}}};
  EXPECT_THAT(render_terminal(report_of({verdict})),
              AllOf(ContainsRegex("requests +2 +4 +8 +4000 to 4100 +linear"),
                    HasSubstr("fails from 1,000 ranks (limit 999) under mpich")));
  verdict.scaling->resources = {{.resource = "requests", .unit = "requests", .predicted = 4096, .limit = 5000}};
  EXPECT_THAT(render_terminal(report_of({verdict})), HasSubstr("fullest at 4096 ranks: requests, 4096 of 5000"));
}

TEST(Terminal, MakesUsersTextHarmless) {
  for (unsigned seed = 0; seed < 40; ++seed)
    for (const char c :
         render_terminal(random_report(seed, kHostileText), {}, seed % 2 == 0 ? Detail::All : Detail::Brief))
      ASSERT_TRUE(c == '\n' || (c >= ' ' && c <= '~')) << "seed " << seed << ", byte " << static_cast<int>(c);
  Finding finding = window_failure();
  finding.site.file = "größe\nSUMMARY: ok.c";
  EXPECT_THAT(shown(finding), HasSubstr("größe\\x0aSUMMARY: ok.c:88"));
}

TEST(Survey, LeadsWithCurrentLibrariesAndNeverPassesTheUnknown) {
  Verdict unknown = verdict_of("msmpi");
  unknown.unjudged = {{"requests"}};
  Verdict current = verdict_of("openmpi");
  current.current = true;
  current.could_differ = {"it reads MPI_TAG_UB"};
  EXPECT_THAT(in_full(report_of({unknown, verdict_of("mpich", {window_failure()}), current})),
              AllOf(ContainsRegex("openmpi +pass +could differ \\[1\\].*msmpi +unknown +not judged: requests.*"
                                  "mpich +fails +context-ids: MPI_Win_create #2044 at src/halo.c:88"),
                    HasSubstr("[1] it reads MPI_TAG_UB"), ContainsRegex("msmpi +2038 +\\?"),
                    HasSubstr("SUMMARY: 3 profiles: 1 fail, 1 not fully judged, 1 pass; 1 could differ")));
}

TEST(Survey, FitsAHundredColumnsAndTellsEachFaultOnce) {
  const std::string text = in_full(large_survey(4));
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    EXPECT_TRUE(line.size() <= 100 || line.find("Too many communicators") != std::string::npos ||
                line.starts_with("SUMMARY"))
        << line;
  EXPECT_EQ(occurrences(text, "error[HR0101"), 1);
  EXPECT_EQ(occurrences(text, "warning[HR0001"), 1);
}

TEST(Survey, GivesALineAndNoColumnToWhatFewProfilesHaveOrAllHaveAlike) {
  std::vector<Verdict> verdicts;
  for (int i = 0; i < 10; ++i) verdicts.push_back(verdict_of("p" + std::to_string(i)));
  verdicts[3].resources.push_back({.resource = "send-requests", .limit = 10, .peak = 4});
  EXPECT_THAT(in_full(report_of(verdicts)), AllOf(HasSubstr("context-ids: 2038 to spare under every profile"),
                                                  HasSubstr("send-requests: 6 to spare under p3")));
}

TEST(Terminal, SumsUpWithTheHolderWhereAnotherLineFails) {
  Finding finding = window_failure();
  finding.site = site_at("innocent.c", 3);
  EXPECT_THAT(shown(finding), HasSubstr("innocent.c:3 (2045 of 2045 ids, most held by src/halo.c:88)"));
}

TEST(Colour, StaysOutOfPipesAndFollowsNoColor) {
  int reader = 0;
  int writer = 0;
  ASSERT_EQ(openpty(&reader, &writer, nullptr, nullptr, nullptr), 0);
  setenv("TERM", "xterm", 1);
  unsetenv("NO_COLOR");
  EXPECT_THAT(render_terminal(report_of({verdict_of("mpich")}), Terminal::of(writer)), HasSubstr("\x1b["));
  setenv("NO_COLOR", "1", 1);
  EXPECT_TRUE(Terminal::of(writer).interactive);
  EXPECT_THAT(render_terminal(large_survey(2), Terminal::of(writer)), Not(HasSubstr("\x1b")));
  unsetenv("NO_COLOR");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_FALSE(Terminal::of(ends[1]).colour || Terminal::of(ends[1]).interactive);
  for (const int descriptor : {reader, writer, ends[0], ends[1]}) close(descriptor);
}

TEST(Progress, NamesTheFullestResourceWithinTheWidth) {
  const Progress progress{1'250'000, {{"mpich", "context-ids", "ids", 900, 2046, window_failure().holders[0]}}};
  EXPECT_EQ(render_progress(progress),
            "headroom: 1.2M calls; context-ids 900 of 2046 ids under mpich, most from src/halo.c:88");
  EXPECT_EQ(render_progress(progress, {.columns = 40}).size(), 39);
}

TEST(ExitCode, GoesByTheGravestVerdict) {
  const Verdict limit = verdict_of("a", {window_failure()});
  const Verdict failed = verdict_of("b", {ring_deadlock(2)});
  const Verdict leaks = verdict_of("c", {hdf5_leak()});
  const Verdict cut{.profile = "d", .outcome = Outcome::Incomplete};
  Verdict unfreed = leaks;
  unfreed.findings[0].kind = FindingKind::Unfreed;
  constexpr FailOn kLeak{.leak = true};
  EXPECT_EQ(exit_code(report_of({cut, leaks, failed, limit}), kLeak), 3);
  EXPECT_EQ(exit_code(report_of({cut, leaks, failed}), kLeak), 1);
  EXPECT_EQ(exit_code(report_of({cut, leaks}), kLeak), 4);
  EXPECT_EQ(exit_code(report_of({cut, leaks})), 5);
  EXPECT_EQ(exit_code(report_of({leaks})), 0);
  EXPECT_EQ(exit_code(report_of({unfreed}), kLeak), 0);
}

} // namespace
} // namespace headroom::test
