// --target-steps. The truth is the long run: one of the forecast length fails, and one a step shorter does not.
#include "stepping.hpp"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using TargetSteps = Stepping;

TEST_F(TargetSteps, GivesTheStepInWhichTheLongRunFails) {
  const Words limits{"--set", "context-ids.slots=600", "--set", "tags.bound=12000",
                     "--set", "requests.cap=700",      "--set", "requests.instant_send=0"};
  for (const char* habit : {"lost", "kept", "callback", "long-ending", "late", "quadratic", "uneven", "one-for-each",
                            "completed", "dropped", "hidden-tag", "two-tags", "one-rank", "first-burst", "swelling"}) {
    SCOPED_TRACE(habit);
    const Result result = forecast(habit, 1'000'000, limits);
    ASSERT_TRUE(exits(result, 3));
    EXPECT_THAT(result.failure().remedies, testing::Not(IsEmpty()));
    const std::int64_t step = result.failure().forecast.value().step.value();
    EXPECT_TRUE(exits(once(habit, step - 1, limits), 0));
    EXPECT_EQ(once(habit, step, limits).failure().resource, result.failure().resource);
  }
}

TEST_F(TargetSteps, RareGrowthGetsLongerRuns) {
  EXPECT_EQ(forecast("rare", 1'000'000).failure().forecast.value().step, 50 * 2047);
  EXPECT_EQ(forecast("rarer", 1'000'000).failure().forecast.value().step, 100 * 2047);
}

TEST_F(TargetSteps, AMessageThatGrowsInStairsHangsNearItsStep) {
  const Finding hang = forecast("stairs", 1'000'000).failure();
  EXPECT_EQ(hang.site.line, line("sends first"));
  EXPECT_TRUE(exits(once("stairs", hang.forecast.value().step.value() * 9 / 10), 0));
  EXPECT_TRUE(exits(once("stairs", hang.forecast.value().step.value() * 11 / 10), 3));
}

TEST_F(TargetSteps, WhatTheGivenLengthsLeaveOpenIsNoPass) {
  EXPECT_EQ(forecast("rare", 1'000'000, {"--try-steps", "20,40,80"}).verdict().unjudged.at(0).resource, "context-ids");
  const Result misplaced = run(2, kMpich, {program_, "lost", "60", "{steps}"}, {"--target-steps", "5000"});
  EXPECT_EQ(misplaced.verdict().unjudged.at(0).resource, "all");
  EXPECT_EQ(misplaced.verdict().findings.at(0).severity, Severity::Warning);
}

TEST_F(TargetSteps, TheTargetDecidesBetweenAFailureAndAWarning) {
  EXPECT_TRUE(exits(forecast("lost", 2047), 3, "dies in step 2,047 of 2,047"));
  const Result just_enough = forecast("lost", 2046);
  EXPECT_TRUE(exits(just_enough, 0));
  EXPECT_EQ(just_enough.verdict().findings.at(0).forecast.value().step, 2047);
  EXPECT_THAT(just_enough.report.tried_steps, ElementsAre(20, 40, 80, 160, 320));
  EXPECT_THAT(forecast("lost", 8).report.tried_steps, ElementsAre(2, 4, 8));
}

TEST_F(TargetSteps, TheEndingCountsToo) {
  EXPECT_TRUE(exits(forecast("big-ending", 1946), 0));
  EXPECT_TRUE(exits(forecast("big-ending", 1947), 3));
}

TEST_F(TargetSteps, WhatIsBoundedPasses) {
  for (const char* habit : {"set-up", "cache", "large-cache", "window", "sweep"}) {
    const Result result = forecast(habit, 1'000'000);
    EXPECT_THAT(result.verdict().findings, IsEmpty()) << habit;
    EXPECT_THAT(result.verdict().unjudged, IsEmpty()) << habit;
  }
}

TEST_F(TargetSteps, AnUnknownLimitIsNoPass) {
  const Result result = forecast("lost", 1'000'000, {"--set", "context-ids.slots=unknown"});
  EXPECT_EQ(result.verdict().unjudged.at(0).resource, "context-ids");
}

TEST_F(TargetSteps, RecordingsInAnyOrderGiveTheSameStep) {
  for (const int steps : {10, 25, 70}) once("kept", steps, {"--record", std::to_string(steps) + ".hrt"});
  const Words replay{"headroom", "replay", "70.hrt", "10.hrt", "25.hrt", "--profile", kMpich, "--json", kJson};
  for (const Words& lengths : {Words{}, Words{"--try-steps", "70, 10,25"}})
    EXPECT_EQ(execute(replay + lengths + Words{"--target-steps", "5000"}).failure().forecast.value().step, 2047);
  EXPECT_TRUE(exits(execute(replay), 2, "several with --target-steps"));
  EXPECT_TRUE(exits(execute(replay + Words{"--target-steps", "99", "--try-steps", "1,2"}), 2, "2 lengths for 3"));
}

TEST_F(TargetSteps, MistakesAreNamed) {
  EXPECT_TRUE(exits(once("lost", 5, {"--target-steps", "100"}), 2, "needs {steps}"));
  EXPECT_TRUE(exits(run(2, kMpich, {program_, "lost", "{steps}"}), 2, "goes with --target-steps"));
  EXPECT_TRUE(exits(forecast("lost", 0), 2, "--target-steps"));
  for (const char* list : {"20", "20,20", "20,,40", "20,x", "20,400"})
    EXPECT_TRUE(exits(forecast("lost", 100, {"--try-steps", list}), 2, "steps")) << list;
}

} // namespace
} // namespace headroom::test
