// How a run ends, under `headroom run` and under smpirun with a program from plain smpicc.
#include "tests/end_to_end/end_to_end.hpp"

#include <csignal>

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Type = Ending::Type;

constexpr const char* kEndings = "tests/cli/programs/endings.c";
constexpr const char* kProfile = "mpich-3.0.4";

class Endings : public EndToEnd, public testing::WithParamInterface<std::string> {
 protected:
  static bool wrapped() { return GetParam() == "wrap"; }

  Result launch(const Words& program, const Words& options = {}) {
    return wrapped() ? wrap(2, kProfile, program, options) : run(2, kProfile, program, options);
  }

  Result end_by(const std::string& how, const Words& options = {}) {
    if (program_.empty()) program_ = compile(kEndings, {"-g"}, wrapped() ? "smpicc" : "");
    return launch({program_, how}, options);
  }

 private:
  std::string program_;
};
INSTANTIATE_TEST_SUITE_P(Under, Endings, testing::Values("run", "wrap"), [](const auto& info) { return info.param; });

TEST_P(Endings, AGoodProgramExitsWith0) {
  const Result result = end_by("well");
  ASSERT_TRUE(exits(result, 0));
  EXPECT_EQ(result.verdict().outcome, Outcome::Ok);
  EXPECT_EQ(result.report.ranks, 2);
}

TEST_P(Endings, AbortNamesRankCodeAndLine) {
  const Result result = end_by("abort");
  ASSERT_TRUE(exits(result, 1, "MPI_Abort"));
  const Ending& ending = result.verdict().ending;
  EXPECT_EQ(ending.rank, 1);
  EXPECT_EQ(ending.status, 42);
  EXPECT_EQ(ending.site.value().line, marked_line(kEndings, "aborts here"));
}

TEST_P(Endings, AStatusOtherThan0IsTheProgramsFailure) {
  for (const char* how : {"status", "exit"}) {
    const Result result = end_by(how);
    ASSERT_TRUE(exits(result, 1)) << how;
    EXPECT_EQ(result.verdict().ending.type, Type::ExitStatus) << how;
    EXPECT_EQ(result.verdict().ending.status, 7) << how;
  }
}

TEST_P(Endings, ACrashIsTheProgramsFailure) {
  const Result result = end_by("crash");
  ASSERT_TRUE(exits(result, 1));
  EXPECT_EQ(result.verdict().ending.type, Type::Crash);
  EXPECT_EQ(result.verdict().ending.status, SIGSEGV);
}

TEST_P(Endings, ADeadlockSaysWhoWaitsForWhomAndWhere) {
  const Result result = end_by("deadlock");
  ASSERT_TRUE(exits(result, 1));
  ASSERT_FALSE(result.verdict().findings.empty());
  const std::vector<Wait>& waits = result.verdict().findings.front().waits;
  ASSERT_EQ(waits.size(), 2);
  for (const Wait& wait : waits) {
    EXPECT_THAT(wait.waits_for, ElementsAre(1 - wait.rank));
    EXPECT_EQ(wait.site.line, marked_line(kEndings, std::to_string(wait.rank) + " waits"));
  }
}

TEST_P(Endings, ACallThatCannotBeSimulatedIsNamed) {
  const Result result = end_by("unsupported");
  ASSERT_TRUE(exits(result, 1, "MPI_Open_port"));
  EXPECT_EQ(result.verdict().ending.site.value().line, marked_line(kEndings, "cannot be simulated"));
  EXPECT_THAT(result.err, testing::Not(HasSubstr("Backtrace")));
}

TEST_P(Endings, NoInitIsRefused) { EXPECT_TRUE(exits(end_by("no-init"), 2, "MPI_Init")); }

TEST_P(Endings, ALimitExitsWith3EvenIfHandled) {
  const Result fatal = end_by("limit");
  ASSERT_TRUE(exits(fatal, 3));
  EXPECT_EQ(fatal.failure().call_index, 2046);
  EXPECT_EQ(fatal.failure().site.line, marked_line(kEndings, "/* leaks"));
  EXPECT_THAT(fatal.out, testing::Not(HasSubstr("made")));

  const Result handled = end_by("handled");
  EXPECT_TRUE(exits(handled, 3));
  EXPECT_THAT(handled.out, HasSubstr("made 2045"));
}

TEST_P(Endings, ALeakExitsWith4OnlyOnRequest) {
  EXPECT_TRUE(exits(end_by("leak"), 0));
  EXPECT_TRUE(exits(end_by("leak", {"--fail-on", "leak"}), 4));
}

TEST_P(Endings, ATimeoutEndsALoopWithOrWithoutMpiCalls) {
  for (const char* how : {"endless", "spin"}) {
    const Result result = end_by(how, {"--timeout", "0.5"});
    ASSERT_TRUE(exits(result, 5)) << how;
    EXPECT_EQ(result.verdict().outcome, Outcome::Incomplete) << how;
  }
}

TEST_P(Endings, AKilledSimulationIsIncomplete) {
  const Result result = end_by("killed");
  ASSERT_TRUE(exits(result, 5, "signal 9"));
  EXPECT_EQ(result.verdict().outcome, Outcome::Incomplete);
}

TEST_P(Endings, FortranStopKeepsItsCodeAndTheOtherRanks) {
  // smpif90 writes beside its source.
  const auto source = write("stop.f90", read_file(source_path("tests/cli/programs/stop.f90")));
  const std::string program = compile(source, {}, wrapped() ? "smpif90" : "");
  const Result plain = launch({program});
  EXPECT_TRUE(exits(plain, 0));
  EXPECT_THAT(plain.out, testing::AllOf(HasSubstr("stopping 0"), HasSubstr("stopping 1")));
  EXPECT_TRUE(exits(launch({program, "1"}), 1));
}

TEST_P(Endings, AMistypedNameGetsTheNearest) {
  EXPECT_TRUE(exits(end_by("well", {"--jsno", "x"}), 2, "did you mean '--json'"));
  EXPECT_TRUE(exits(end_by("well", {"--set", "context-id.slots=8"}), 2, "did you mean"));
  const Words program{"./endings"};
  EXPECT_TRUE(exits(wrapped() ? wrap(2, "mpich-3.04", program) : run(2, "mpich-3.04", program), 2, "'mpich-3.0.4'"));
}

TEST_P(Endings, AnExecutableWithoutMpiIsNoPass) {
  const std::string program = compile(write("plain.c", "int main(void) { return 0; }"), {}, "gcc");
  EXPECT_TRUE(exits(launch({program}), 2, "it is not linked with an MPI library"));
}

class Signals : public EndToEnd {
 protected:
  pid_t start_endless(const Words& launcher) {
    const pid_t command = start(launcher + Words{compile(kEndings), "endless"});
    await_output(command, "running");
    return command;
  }
  const Words run_{"headroom", "run", "-n", "2", "--profile", kProfile, "--json", kJson, "--"};
};

TEST_F(Signals, CtrlCAndSigtermEndTheRunWithAReport) {
  for (const auto& [signal, whole_group] : {std::pair{SIGINT, true}, {SIGINT, false}, {SIGTERM, false}}) {
    const pid_t command = start_endless(run_);
    kill(whole_group ? -command : command, signal);
    const Result result = finish(command);
    ASSERT_TRUE(exits(result, 5));
    EXPECT_EQ(result.verdict().outcome, Outcome::Incomplete);
    EXPECT_NE(kill(-command, 0), 0) << "a process is left";
  }
}

TEST_F(Signals, CtrlCUnderSmpirunLeavesNothing) {
  // smpirun does not wait for its wrapper; cat does, as it reads to the end.
  const pid_t command = start_endless({"sh", "-c", R"(trap : INT; "$@" 2>&1 | (trap '' INT; cat))", "sh", "smpirun",
                                       "-wrapper", "headroom wrap --profile unlimited --json report.json --", "-np",
                                       "2", "-platform", source_path("platforms/clusters/laptop.xml")});
  kill(-command, SIGINT);
  EXPECT_EQ(finish(command).verdict().outcome, Outcome::Incomplete);
}

TEST_F(Signals, TheSimulationDiesWithHeadroom) {
  // Nothing can remove the scratch folder after SIGKILL, so it goes where the fixture does not mind.
  const pid_t command =
      start_endless(Words{"sh", "-c", R"(TMPDIR=$PWD sh -c 'echo $$ >pid; exec "$@"' sh "$@" | cat)", "sh"} + run_);
  kill(std::stoi(read_file(folder() / "pid")), SIGKILL);
  EXPECT_TRUE(exits(finish(command), 0)) << "cat ends once nobody holds the pipe";
}

} // namespace
} // namespace headroom::test
