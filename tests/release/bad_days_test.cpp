// Programs that misuse MPI, and a machine that gets in the way. The fixture checks that no temporary file stays.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

class BadDays : public EndToEnd {
 protected:
  static constexpr const char* kWrong = "tests/release/programs/wrong.c";

  /// Under `run`, and under a survey, which ends another way.
  void expect_failure(const std::string& how, const std::string& text, bool has_line = true) {
    SCOPED_TRACE(how);
    for (const Result& result : {run(2, "mpich", {program_, how}), survey(2, {program_, how}, {"--profile=cray"})}) {
      EXPECT_TRUE(exits(result, 1, text));
      EXPECT_EQ(result.verdict().outcome, Outcome::ProgramFailed);
      if (has_line) {
        EXPECT_THAT(result.err, testing::HasSubstr("wrong.c:" + std::to_string(marked_line(kWrong, '"' + how + '"'))));
      }
    }
  }

  Result shell(const std::string& script) { return execute({"bash", "-o", "pipefail", "-c", script}); }

  const std::string program_ = compile(kWrong);
  const std::string run_ = "headroom run -n 2 --profile mpich ";
};

TEST_F(BadDays, NullStaleTwiceFreedAndGarbageHandlesGetTheirClassAndLine) {
  for (const char* how : {"null-comm", "stale-comm", "twice-comm", "garbage-comm", "free-world"})
    expect_failure(how, "MPI_ERR_COMM");
  for (const char* how : {"null-type", "stale-type", "twice-type", "garbage-type"}) expect_failure(how, "MPI_ERR_TYPE");
  for (const char* how : {"stale-request", "twice-request", "garbage-request"}) expect_failure(how, "MPI_ERR_REQUEST");
  for (const char* how : {"stale-group", "twice-group", "garbage-group"}) expect_failure(how, "MPI_ERR_GROUP");
  for (const char* how : {"stale-window", "twice-window"}) expect_failure(how, "MPI_ERR_WIN");
  expect_failure("garbage-op", "MPI_ERR_OP");
  expect_failure("no-such-rank", "MPI_ERR_RANK");
}

TEST_F(BadDays, CollectivesThatDoNotMatchAreNamed) {
  expect_failure("other-call", "collectives do not match");
  expect_failure("other-root", "another root");
  expect_failure("other-count", "MPI_ERR_TRUNCATE");
  expect_failure("skipped", "waits for ever for rank 1");
}

TEST_F(BadDays, ARankThatLeavesEarlyOrCallsLateIsNoDeadlock) {
  expect_failure("early-return", "rank 1 exited with status 0, without calling MPI_Finalize", false);
  expect_failure("early-exit", "without calling MPI_Finalize");
  expect_failure("too-late", "called MPI_Barrier after MPI_Finalize");
}

TEST_F(BadDays, AClosedPipeCostsNeitherTheReportNorTheExitCode) {
  const Result output = shell(run_ + "--json report.json ./wrong chatter | head -1");
  EXPECT_TRUE(exits(output, 1, "SIGPIPE"));
  EXPECT_EQ(output.verdict().outcome, Outcome::ProgramFailed);
  for (const std::string closing : {" 2>&1 | true", " <&- >&- 2>&-"}) {
    const Result errors = shell(run_ + "--json report.json --set context-ids.slots=2 ./wrong none" + closing);
    EXPECT_TRUE(exits(errors, 3)) << closing;
    EXPECT_EQ(errors.verdict().outcome, Outcome::Limit);
  }
}

TEST_F(BadDays, AFullDiskIsNamedAndSparesTheOtherReports) {
  const Result result = shell(run_ + "--html /dev/full --json report.json ./wrong none");
  EXPECT_TRUE(exits(result, 2, "No space left on device"));
  EXPECT_EQ(result.verdict().outcome, Outcome::Ok);
}

TEST_F(BadDays, NoRoomForTemporaryFilesIsNotTheProgramsFault) {
  if (execute({"unshare", "-rm", "mount", "-t", "tmpfs", "none", "."}).exit_code != 0)
    GTEST_SKIP() << "a small file system cannot be mounted here";
  for (const std::string size : {"4k", "12k", "20k"})
    EXPECT_TRUE(exits(execute({"unshare", "-rm", "sh", "-c",
                               "mount -t tmpfs -o size=" + size + " none $TMPDIR && " + run_ + "./wrong none"}),
                      2, "No space left on device"))
        << size;
}

TEST_F(BadDays, TwentyRunsAtOnceInOneFolderGiveTheSameReport) {
  compile("tests/diagnosis/programs/holding.c");
  const Result result = shell(R"(
    for i in {1..20}; do
      (headroom survey -n 4 --json $i.json --html same.html ./holding steady 30 2>/dev/null || echo "failed: $i") &
    done
    wait
    sha256sum *.json | cut -c1-64 | uniq -c | cut -c1-7
    tail -c 8 same.html
    ls -A | wc -l)");
  EXPECT_EQ(result.out, "     20\n</html>\n23\n");
}

} // namespace
} // namespace headroom::test
