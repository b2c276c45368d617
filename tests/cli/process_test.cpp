// The library that starts and supervises every process.
#include "sim/core/support/user_error.hpp"
#include "sim/process/foreground_job.hpp"
#include "sim/process/supervisor.hpp"

#include <gmock/gmock.h>

#include <poll.h>
#include <unistd.h>

namespace headroom::process {
namespace {

using namespace std::chrono_literals;

auto throws_user_error(const std::string& text) { return testing::ThrowsMessage<UserError>(testing::HasSubstr(text)); }

TEST(Processes, AFunctionAnswersOrRefuses) {
  Supervisor supervisor;
  EXPECT_EQ(supervisor.run([](const Reply& reply) { reply.answer("42"); }).answer, "42");
  EXPECT_THAT([&] { supervisor.run([](const Reply&) { throw std::runtime_error("no way"); }); },
              throws_user_error("no way"));
  const ChildResult killed = supervisor.run([](const Reply&) { raise(SIGKILL); });
  EXPECT_EQ(killed.signal, SIGKILL);
  EXPECT_FALSE(killed.answer);
}

TEST(Processes, ACommandRunsInAScratchFolderThatIsRemoved) {
  std::filesystem::path scratch;
  {
    Supervisor supervisor;
    scratch = supervisor.scratch();
    const ChildResult result = supervisor.run_command({"sh", "-c", "cat; touch made; echo out; echo error >&2; exit 7"},
                                                      {.reads_input = false, .folder = scratch});
    EXPECT_EQ(result.output, "out\nerror\n");
    EXPECT_EQ(result.status, 7);
    EXPECT_TRUE(exists(scratch / "made"));
    EXPECT_THAT([&] { supervisor.run_command({"./absent"}); }, throws_user_error("cannot run './absent'"));
  }
  EXPECT_FALSE(exists(scratch));
}

TEST(Processes, AFloodNeitherBlocksNorFailsNorOutlastsItsDeadline) {
  Supervisor supervisor;
  const ChildResult finite = supervisor.run_command({"head", "-c", "1000000", "/dev/zero"}, {.most_output = 10});
  EXPECT_TRUE(finite.succeeded());
  EXPECT_EQ(finite.output.size(), 10);
  const ChildResult endless = supervisor.run_command({"yes"}, {.most_output = 10, .deadline = Clock::now() + 100ms});
  EXPECT_EQ(endless.stopped_by, SIGALRM);
  EXPECT_FALSE(supervisor.interrupted());
}

TEST(Processes, ASessionLeavesNoProcessBehind) {
  for (const char* script : {"sleep 60 &", "sleep 60 & wait"}) {
    std::array<int, 2> ends{}; // Every process of the session inherits the pipe, so it closes with the last of them.
    ASSERT_EQ(pipe(ends.data()), 0);
    Supervisor().run_command({"sh", "-c", script}, {.deadline = Clock::now() + 300ms, .own_session = true});
    close(ends[1]);
    pollfd closed{ends[0], POLLIN, 0};
    EXPECT_EQ(poll(&closed, 1, 10'000), 1) << script;
    close(ends[0]);
  }
}

TEST(Processes, ASignalStopsTheChildAndNotItsParent) {
  Supervisor supervisor;
  const ChildResult result = supervisor.run_command({"sh", "-c", "kill -TERM $PPID; exec sleep 60"});
  EXPECT_EQ(result.stopped_by, SIGTERM);
  EXPECT_EQ(result.signal, SIGTERM);
  EXPECT_TRUE(supervisor.interrupted());
}

TEST(Processes, AForegroundJobGetsItsParentsSignals) {
  EXPECT_EQ(run_foreground_job({"sh", "-c", "exit 3"}), 3);
  EXPECT_EQ(run_foreground_job({"sh", "-c", "kill -USR1 $PPID; exec sleep 60"}), 128 + SIGUSR1);
}

} // namespace
} // namespace headroom::process
