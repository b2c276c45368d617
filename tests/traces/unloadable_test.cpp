// What cannot be simulated is recorded on its own library, by the same command. Job scripts keep each launch.
#include "trace_test.hpp"

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kUnloadable = "tests/traces/programs/unloadable.c";

class Unloadable : public TraceTest {
 protected:
  std::string built(const Words& flags = {}, const std::string& library = "mpich") {
    return compile(kUnloadable, Words{"-g", "-pthread"} + flags, "mpicc." + library);
  }
  std::string script(const std::string& text) {
    std::filesystem::permissions(write("job.sh", "#!/bin/sh\n" + text), std::filesystem::perms::owner_all);
    return "./job.sh";
  }
  Result judged(const Words& command, const Words& options = {}, int ranks = 2) {
    return survey(ranks, command, Words{"--profile", "mpich-4.0.2", "--timeout", "100"} + options);
  }
  static void expect_leak(const Result& result) {
    ASSERT_TRUE(exits(result, 0, "was recorded"));
    EXPECT_EQ(result.verdict().findings.at(0).kind, FindingKind::Leak);
    EXPECT_EQ(result.verdict().findings.at(0).site.line, marked_line(kUnloadable, "/* leaks */"));
  }
};

TEST_F(Unloadable, AFixedAddressOrAWrapperScriptIsRecordedAtOnce) {
  const std::string fixed = built({"-no-pie"});
  for (const std::string& command : {fixed, script("exec ./unloadable \"$@\"\n")}) {
    const Result result = judged({command, "plain", "60"});
    expect_leak(result);
    EXPECT_THAT(result.err, Not(HasSubstr("second time")));
  }
  EXPECT_TRUE(exits(judged({fixed, "plain", "1"}, {}, 257), 2, "only with --launcher"));
  EXPECT_TRUE(exits(judged({fixed, "plain", "1"}, {"--late", "0"}), 2, "can only be recorded"));
  EXPECT_TRUE(exits(judged({fixed, "plain", "1"}, {"--launcher", "true"}), 2, "no process called MPI_Init"));
}

TEST_F(Unloadable, ASecondRunIsAnnounced) {
  const Result result = judged({built(), "thread", "60"});
  expect_leak(result);
  EXPECT_THAT(result.err, HasSubstr("starting the program a second time"));
}

TEST_F(Unloadable, AJobThatSpawnsIsJudgedForTheParent) {
  const Result result = judged({built({}, "openmpi"), "spawn", "60"}, {}, 1);
  expect_leak(result);
  EXPECT_THAT(unjudged(result), testing::Contains("other-jobs"));
}

TEST_F(Unloadable, TheDeathOfTheRealLibraryIsExplained) {
  const Words dies{built({"-no-pie"}), "plain", "2100"};
  EXPECT_TRUE(exits(judged(dies), 3, "the real job died of this same limit"));
  EXPECT_TRUE(exits(survey(2, dies, {"--profile", "openmpi-5.0.11"}), 5, "the real job died of another limit"));
}

TEST_F(Unloadable, ALongerRunIsForecast) {
  const std::string fixed = built({"-no-pie"});
  const Result longer = judged({fixed, "plain", "{steps}"}, {"--target-steps", "5000", "--try-steps", "10,20,40"}, 1);
  ASSERT_TRUE(exits(longer, 3, "for the forecast, running"));
  EXPECT_EQ(longer.failure().forecast.value().call_index, 2047);
}

TEST_F(Unloadable, PythonRunsUnderItsOwnLauncher) {
  if (!std::filesystem::exists("/usr/lib/python3/dist-packages/mpi4py")) GTEST_SKIP() << "mpi4py is not installed";
  constexpr const char* kScript = "tests/traces/programs/large_count.py";
  if (execute({"/usr/bin/python3", "-c", "import mpi4py; assert mpi4py.__version__ < '4'"}).exit_code != 0)
    GTEST_SKIP() << "this mpi4py words its overflow otherwise";
  const Result result = judged({"/usr/bin/python3", source_path(kScript)});
  ASSERT_TRUE(exits(result, 3, "mpiexec.openmpi -n 2"));
  EXPECT_EQ(result.failure().resource, "int32");
  EXPECT_EQ(result.failure().site.line, marked_line(kScript, "# overflows"));
}

TEST_F(Unloadable, AJobScriptKeepsEachLaunch) {
  built();
  const std::string job = script("mpirun.mpich -n 2 ./unloadable plain 1\nmpirun.mpich -n 1 ./unloadable plain 60\n");
  ASSERT_TRUE(exits(execute({"headroom", "record", "-o", "job.hrt", "--", job}), 0, "launch 2"));
  const Result result = replay("job.hrt", {"--profile", "mpich-4.0.2", "--fail-on", "leak"});
  ASSERT_TRUE(exits(result, 4, "launch 2"));
  ASSERT_EQ(result.report.launches.size(), 2);
  EXPECT_EQ(result.report.launches[0].ranks, 2);
  EXPECT_EQ(result.report.launches[1].command, (Words{"./unloadable", "plain", "60"}));
  EXPECT_EQ(result.report.verdicts.at(1).launch, 2);
  EXPECT_EQ(result.report.verdicts.at(1).findings.at(0).kind, FindingKind::Leak);
}

TEST_F(Unloadable, ARecordingThatCannotBeWrittenIsNoSuccess) {
  std::filesystem::create_directory(folder() / "gone");
  const std::string program = compile(write("removes.c", R"(#include <mpi.h>
#include <unistd.h>
int main(void) { rmdir("gone"); MPI_Init(0, 0); return MPI_Finalize(); })"));
  const Result result = run(2, "unlimited", {program}, {"--record", "gone/job.hrt"});
  EXPECT_TRUE(exits(result, 2, "the recording is incomplete"));
  EXPECT_EQ(result.verdict().outcome, Outcome::Ok);
}

} // namespace
} // namespace headroom::test
