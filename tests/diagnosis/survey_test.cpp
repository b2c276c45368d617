// A survey's verdicts are those of enacted runs, deadlocks included, or it says that they could differ.
#include "tests/end_to_end/end_to_end.hpp"

#include <set>

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kWaiting = "tests/diagnosis/programs/waiting.c";
constexpr const char* kSmallEager = "openmpi-4.1.4";
constexpr const char* kLargeEager = "mpich-3.2.1";

std::string gist_of(const Verdict& verdict) {
  std::string gist(name_of(verdict.outcome));
  for (const Finding& finding : verdict.findings)
    gist += testing::PrintToString(std::tuple(name_of(finding.kind), finding.resource, finding.rank, finding.call,
                                              finding.call_index, finding.site.line,
                                              finding.forecast ? finding.forecast->call_index : 0));
  return gist;
}

class Deadlocks : public EndToEnd {
 protected:
  /// Under the small eager limit, checked against the survey.
  Result both_ways(const std::string& habit, int ranks = 2) {
    Result surveyed = survey(ranks, {program_, habit, "5000"}, {"--profile", kSmallEager, "--profile", kLargeEager});
    for (const char* profile : {kLargeEager, kSmallEager}) {
      enacted_ = run(ranks, profile, {program_, habit, "5000"});
      EXPECT_EQ(gist_of(surveyed.verdict(profile)), gist_of(enacted_.verdict())) << habit << " under " << profile;
    }
    return surveyed;
  }

  const std::string program_ = compile(kWaiting);
  Result enacted_;
};

TEST_F(Deadlocks, OneLibrarysEagerLimitShowsWithoutASecondRun) {
  const Result surveyed = both_ways("ring", 3);
  EXPECT_EQ(surveyed.verdict(kLargeEager).outcome, Outcome::Ok);
  EXPECT_THAT(surveyed.verdict(kSmallEager).could_differ, IsEmpty());
  const Finding& failure = enacted_.failure();
  EXPECT_EQ(enacted_.exit_code, 3);
  EXPECT_EQ(failure.cause.value().cause, Cause::EagerReliance);
  EXPECT_EQ(failure.limit, 4040);
  EXPECT_EQ(failure.site.line, marked_line(source_path(kWaiting), "sends first"));
  EXPECT_EQ(failure.waits.at(2).waits_for, std::vector<Rank>{0});
  EXPECT_THAT(enacted_.out, Not(HasSubstr("got through")));
}

TEST_F(Deadlocks, ARootThatRunsAheadReliesOnBufferingToo) {
  EXPECT_EQ(both_ways("broadcast").verdict(kLargeEager).outcome, Outcome::Ok);
  EXPECT_EQ(enacted_.failure().site.line, marked_line(source_path(kWaiting), "the root goes first"));
  EXPECT_EQ(enacted_.exit_code, 3);
}

TEST_F(Deadlocks, WhatBufferingWouldNotCureIsTheProgramsOwn) {
  for (const char* habit : {"wrong-tag", "synchronous", "receives-first"}) {
    EXPECT_EQ(both_ways(habit).exit_code, 1) << habit;
    EXPECT_EQ(enacted_.exit_code, 1) << habit;
  }
}

TEST_F(Deadlocks, TheSuggestedEagerLimitCoversLaterMessages) {
  const Remedy setting = both_ways("growing").failure(kSmallEager).remedies.back();
  const std::string knob = setting.variable + "=" + std::to_string(setting.value.value());
  EXPECT_TRUE(exits(run(2, kSmallEager, {program_, "growing", "5000"}, {"--env", knob}), 0));
}

TEST_F(Deadlocks, PollsAndWildcardsAreFlaggedAndConfirmSettlesThem) {
  EXPECT_THAT(both_ways("wildcard").verdict(kSmallEager).could_differ, Not(IsEmpty()));
  EXPECT_THAT(both_ways("glancing").verdict(kSmallEager).could_differ, Not(IsEmpty()));
  EXPECT_EQ(enacted_.exit_code, 0);
  const Result confirmed = survey(2, {program_, "spinning", "5000"}, {"--profile", kSmallEager, "--confirm"});
  EXPECT_TRUE(confirmed.verdict().confirmed);
  EXPECT_EQ(confirmed.failure().kind, FindingKind::Deadlock);
}

using Survey = EndToEnd;

TEST_F(Survey, EqualsEnactedRunsOnRandomPrograms) {
  const std::string program = compile("tests/diagnosis/programs/random.c");
  const Words profiles{"mpich-3.2.1", "mpich-4.0.2", "openmpi-4.1.4", "sgi-mpt"};
  std::set<std::string> met;
  for (int seed = 1; seed <= 20; ++seed) {
    const Words limits{"--set",
                       "context-ids.slots=" + std::to_string(32 + 32 * (seed % 3)),
                       "--set",
                       "requests.cap=" + std::to_string(20 + 15 * (seed % 5)),
                       "--ranks-per-node",
                       "3"};
    const Words command{program, std::to_string(seed), std::to_string(100 + 20 * seed)};
    Words options = limits;
    for (const std::string& profile : profiles) options = options + Words{"--profile", profile};
    const int ranks = 2 + seed % 4;
    const Result surveyed = survey(ranks, command, options);
    for (const std::string& profile : profiles) {
      const Verdict& verdict = surveyed.verdict(profile);
      if (!verdict.could_differ.empty()) continue;
      EXPECT_EQ(gist_of(verdict), gist_of(run(ranks, profile, command, limits).verdict()))
          << "seed " << seed << ", " << profile;
      met.insert(verdict.outcome == Outcome::Limit ? verdict.findings.at(0).resource : "none");
    }
  }
  EXPECT_THAT(met, testing::IsSupersetOf({"none", "context-ids", "requests", "eager-buffers"}));
}

} // namespace
} // namespace headroom::test
