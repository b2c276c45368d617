// A rank behaves like a process. The expected output is that of the real MPICH on three ranks.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

class Habits : public EndToEnd {
 protected:
  Result with(const std::string& habit, const Words& options = {}) {
    return run(3, "mpich-4.0.2", {program_, habit}, Words{"--timeout", "60"} + options);
  }

  const std::string program_ = compile("tests/calls/programs/habits.cpp", {"-O1"});
};

TEST_F(Habits, EachRankHasItsOwnChildrenStreamsAndRuntimeState) {
  for (const auto& [habit, output] : {std::pair{"child", "5 6 7\n"},
                                      {"streams", "hello 0 0 0\n"},
                                      {"tokens", "0 1 2\n"},
                                      {"exceptions", "0 1 2\n"},
                                      {"spin", "0 1 2\n"},
                                      {"yield", "0 1 2\n"}}) {
    const Result result = with(habit);
    EXPECT_TRUE(exits(result, 0)) << habit;
    EXPECT_EQ(result.out, output) << habit;
    EXPECT_TRUE(result.verdict().could_differ.empty()) << habit;
  }
}

TEST_F(Habits, TheStackFollowsTheLimitOrTheOption) {
  const auto under_limit = [&](const std::string& bytes) {
    return execute({"prlimit", "--stack=" + bytes + ':', "headroom", "run", "-n3", "--profile=unlimited", "--",
                    program_, "stack"});
  };
  EXPECT_TRUE(exits(under_limit("8388608"), 1, "--stack-size"));
  EXPECT_EQ(under_limit("67108864").out, "1 1 1\n");
  EXPECT_EQ(with("stack", {"--stack-size", "64MiB"}).out, "1 1 1\n");
}

TEST_F(Habits, ALoopBoundedByTheClockCountsItsComputation) {
  const Result result = with("budget");
  EXPECT_EQ(result.out, "1 1 1\n");
  EXPECT_THAT(result.verdict().could_differ, testing::ElementsAre(testing::HasSubstr("MPI_Wtime")));
}

TEST_F(Habits, ADeadlockBehindAPollIsAFinding) {
  const Result result = with("polled");
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().kind, FindingKind::Deadlock);
  EXPECT_EQ(result.failure().resource, "eager-buffers");
}

} // namespace
} // namespace headroom::test
