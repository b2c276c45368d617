// Ranks share one process, and must not notice.
#include "tests/end_to_end/end_to_end.hpp"

#include <csignal>

namespace headroom::test {
namespace {

constexpr const char* kSource = "tests/diagnosis/programs/process.c";

class OneProcess : public EndToEnd {
 protected:
  const std::string program_ = compile(kSource);
};

TEST_F(OneProcess, EachRankDrawsItsOwnRandomNumbers) {
  std::srand(7);
  const std::string first = std::to_string(std::rand()) + "\n";
  EXPECT_EQ(run(3, "unlimited", {program_, "random"}).out, first + first + first);
}

TEST_F(OneProcess, EachRankHasItsOwnDirectoryEnvironmentAndOutput) {
  const Result result = run(3, "unlimited", {program_, "settle"});
  EXPECT_TRUE(exits(result, 0, "<0><1>"));
  EXPECT_THAT(result.err, testing::Not(testing::HasSubstr("<2>")));
  EXPECT_EQ(result.out, "nobody -1\n");
  EXPECT_EQ(read_file(folder() / "1/log"), "1 0\n");
  EXPECT_EQ(read_file(folder() / "2/log"), "2 0\n");
}

TEST_F(OneProcess, ThePollsOfManyRanksDoNotAddUpToADeadlock) {
  EXPECT_TRUE(exits(run(64, "mpich-4.0.2", {program_, "overlap", "64"}), 0));
}

TEST_F(OneProcess, ACountOfMinusOneIsAMistakeAndNoOverflow) {
  EXPECT_TRUE(exits(run(1, "mpich-4.0.2", {program_, "count", "-1"}), 1, "MPI_ERR_COUNT"));
  EXPECT_TRUE(exits(run(1, "mpich-4.0.2", {program_, "count", "-2000000000"}), 3, "2294967296"));
}

TEST_F(OneProcess, AForkedChildIsNoRank) { EXPECT_TRUE(exits(run(2, "unlimited", {program_, "fork"}), 0)); }

TEST_F(OneProcess, AStackOverflowIsNamed) {
  EXPECT_TRUE(
      exits(run(2, "unlimited", {program_, "stack"}, {"--stack-size", "8MiB"}), 1, "stack of 8 MiB overflowed"));
}

TEST_F(OneProcess, TheProgramsOwnHandlerGetsARealSigbus) {
  const Result result = run(2, "intel-5.0", {program_, "touch"});
  EXPECT_EQ(result.out, "caught signal " + std::to_string(SIGBUS) + "\n");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.failure().touch_site.value().line, marked_line(source_path(kSource), "the touch"));
}

TEST_F(OneProcess, ABufferSizedByEitherHeaderIsEnough) {
  EXPECT_TRUE(exits(run(2, "mpich-4.0.2", {program_, "bsend"}), 0));
  EXPECT_TRUE(exits(survey(2, {program_, "bsend"}), 0));
  EXPECT_TRUE(exits(wrap(2, "mpich-4.0.2", {compile(kSource, {}, "smpicc"), "bsend"}, {"--record", "job.hrt"}), 0));
  EXPECT_TRUE(exits(execute({"headroom", "replay", "job.hrt"}), 0));
}

TEST_F(OneProcess, BlocksAreFoldedOnlyIfTheyDoNotFit) {
  const auto with_room = [&](const std::string& room) {
    return execute({"env", "HEADROOM_REAL_MEMORY=" + room, "headroom", "run", "-n", "1", "--profile", "unlimited",
                    "--json", kJson, "--", program_, "block", "256"});
  };
  const Result fits = with_room("300MiB");
  EXPECT_FALSE(fits.report.folded);
  EXPECT_EQ(fits.out, "1\n");
  const Result folded = with_room("200MiB");
  EXPECT_TRUE(exits(folded, 0, "meaningless"));
  EXPECT_EQ(folded.out, "2\n");
  EXPECT_EQ(folded.use("node-memory").peak, 256 << 20);
}

} // namespace
} // namespace headroom::test
