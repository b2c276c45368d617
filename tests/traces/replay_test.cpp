// Live runs against their replays.
#include "sim/report/json/json.hpp"
#include "trace_test.hpp"

#include <set>

namespace headroom::test {
namespace {

const Words kProfiles{"--profile", "mpich-3.0.4", "--profile", "openmpi-4.1.4",
                      "--profile", "cray-xt",     "--profile", "unlimited"};
const Words kRecord{"--record", "live.hrt", "--overwrite"};

std::string verdicts_of(const Result& result) { return render_json({.verdicts = result.report.verdicts}); }

class Replay : public TraceTest {
 protected:
  std::string program_ = compile("tests/traces/programs/random.c");
};

TEST_F(Replay, GivesTheVeryVerdictsOfASurveyOfRandomPrograms) {
  std::set<Outcome> outcomes;
  for (int seed = 1; seed <= 12; ++seed) {
    const Words options =
        kProfiles + Words{"--set", "context-ids.slots=32", "--set", "context-ids.reserved=" + std::to_string(2 * seed)};
    const Result live =
        survey(2 + seed % 4, {program_, std::to_string(seed)}, options + kRecord + Words{"--ranks-per-node", "2"});
    const Result replayed = replay("live.hrt", options);
    ASSERT_EQ(replayed.exit_code, live.exit_code) << "seed " << seed << replayed;
    ASSERT_EQ(verdicts_of(replayed), verdicts_of(live)) << "seed " << seed;
    for (const Verdict& verdict : live.report.verdicts) outcomes.insert(verdict.outcome);
  }
  EXPECT_EQ(outcomes, (std::set{Outcome::Ok, Outcome::Limit}));
}

TEST_F(Replay, FailsWhereARunOfRandomProgramsFailed) {
  const Words limit{"--set", "context-ids.slots=32", "--set", "context-ids.reserved=16"};
  std::set<std::string> resources;
  for (int seed = 21; seed <= 32; ++seed) {
    const Result live = run(2 + seed % 3, "mpich-3.0.4", {program_, std::to_string(seed)}, limit + kRecord);
    const Result replayed = replay("live.hrt", limit + Words{"--profile", "mpich-3.0.4", "--profile", "unlimited"});
    ASSERT_EQ(replayed.exit_code, live.exit_code) << "seed " << seed << replayed;
    if (live.exit_code != 3) continue;
    const auto place = [](const Finding& at) {
      return std::tuple(at.resource, at.rank, at.call, at.call_index, at.site.line);
    };
    EXPECT_EQ(place(replayed.failure("mpich-3.0.4")), place(live.failure())) << "seed " << seed;
    EXPECT_NE(replayed.verdict("unlimited").outcome, Outcome::Ok) << "the rest of the program was never seen";
    resources.insert(live.failure().resource);
  }
  EXPECT_EQ(resources, (std::set<std::string>{"context-ids", "eager-buffers"}));
}

TEST_F(Replay, AsksAboutAnotherMachineAndNeverOverwritesUnasked) {
  ASSERT_TRUE(exits(run(4, "unlimited", {program_, "1"}, {"--record", "live.hrt"}), 0));
  const std::string trace = read_file(folder() / "live.hrt");
  EXPECT_TRUE(exits(run(2, "unlimited", {program_, "2"}, {"--record", "live.hrt"}), 2, "--overwrite"));
  EXPECT_TRUE(exits(execute({"headroom", "trace", "pack", "live.hrt", "-o", "live.hrt"}), 2, "--overwrite"));
  EXPECT_TRUE(exits(execute({"headroom", "record", "-o", "live.hrt", "--", "true"}), 2, "--overwrite"));
  EXPECT_EQ(read_file(folder() / "live.hrt"), trace);

  std::filesystem::remove(folder() / program_);
  const Words small{"--profile", "unlimited", "--node-memory", "1900KiB"};
  const Result crowded = replay("live.hrt", small);
  ASSERT_TRUE(exits(crowded, 3));
  EXPECT_EQ(crowded.failure().resource, "node-memory");
  EXPECT_EQ(crowded.failure().site.line, marked_line("tests/traces/programs/random.c", "malloc("));
  const Result spread = replay("live.hrt", small + Words{"--ranks-per-node", "1"});
  EXPECT_TRUE(exits(spread, 0));
  EXPECT_EQ(spread.report.nodes, 4);

  const auto seconds = [&](const char* ranks_per_node) {
    const Result timed =
        replay("live.hrt", {"--profile", "unlimited", "--platform", "flat", "--ranks-per-node", ranks_per_node});
    EXPECT_TRUE(exits(timed, 0, "the simulated time on flat is "));
    return timed.report.simulated_seconds.value();
  };
  EXPECT_GT(seconds("1"), seconds("4"));
}

} // namespace
} // namespace headroom::test
