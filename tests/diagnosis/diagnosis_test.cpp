// Blame, causes, remedies and forecasts, on programs whose fault is known.
#include "tests/end_to_end/end_to_end.hpp"

#include <numeric>

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kHolding = "tests/diagnosis/programs/holding.c";
constexpr const char* kCh3 = "mpich-3.2.1";

int line(const std::string& marker) { return marked_line(source_path(kHolding), "/* " + marker + " */"); }

std::vector<Finding> with(Severity severity, const Verdict& verdict) {
  std::vector<Finding> found = verdict.findings;
  std::erase_if(found, [&](const Finding& finding) { return finding.severity != severity; });
  return found;
}

Cause cause_of(const Finding& finding) { return finding.cause.value().cause; }

class Diagnosis : public EndToEnd {
 protected:
  Result hold(const std::string& habit, int steps, const Words& options = {}, int ranks = 2) {
    return run(ranks, kCh3, {program_, habit, std::to_string(steps)}, options);
  }

  const std::string program_ = compile(kHolding, {"-O2"});
};

TEST_F(Diagnosis, HoldersAreGroupedByCallStackAndAddUp) {
  const Result result = hold("two-rates", 3000);
  const Finding& failure = result.failure();
  ASSERT_GE(failure.holders.size(), 3);
  EXPECT_EQ(failure.holders[0].site.line, line("the helper"));
  EXPECT_EQ(failure.holders[0].site.stack.at(1).line, line("every step"));
  EXPECT_EQ(failure.holders[1].site.stack.at(1).line, line("every tenth step"));
  EXPECT_EQ(failure.holders[2].site.line, line("the pool"));
  EXPECT_EQ(std::accumulate(failure.holders.begin(), failure.holders.end(), std::int64_t{0},
                            [](std::int64_t sum, const Holder& holder) { return sum + holder.count; }),
            2045);
  EXPECT_EQ(cause_of(failure), Cause::Leak);
  EXPECT_LT(failure.remedies.at(1).peak_after, 50);
}

TEST_F(Diagnosis, PinsAreFollowedToTheirHolder) {
  const Result request = hold("pinned", 3000);
  EXPECT_EQ(request.failure().holders.at(0).pinned_by.at(0).site.line, line("the pin"));
  EXPECT_EQ(request.failure().remedies.at(0).site.value().line, line("the pin"));

  const Result datatype = hold("nested", 3000, {"--set", "datatypes.cap=105"});
  const auto& holders = datatype.failure().holders;
  const auto inner = std::ranges::find(holders, "MPI_Type_contiguous", &Holder::call);
  ASSERT_NE(inner, holders.end());
  EXPECT_EQ(inner->pinned_by.at(0).site.line, line("the outer type"));
}

TEST_F(Diagnosis, AQueriedDatatypeMustBeFreedToo) {
  const Result result = hold("inspected", 3000, {"--set", "datatypes.cap=105"});
  EXPECT_EQ(result.failure().remedies.at(0).site.value().line, line("the query"));
}

TEST_F(Diagnosis, MessagesThatNobodyReceivesAreALeakAndNoFlood) {
  const Reason cause = hold("unwanted", 3000, {"--set", "requests.cap=100"}).failure().cause.value();
  EXPECT_EQ(cause.cause, Cause::Leak);
  EXPECT_THAT(cause.evidence, HasSubstr("tag 77"));
}

TEST_F(Diagnosis, DemandIsNoLeak) {
  const Result result = hold("demand", 3000);
  EXPECT_EQ(cause_of(result.failure()), Cause::LiveDemand);
  EXPECT_EQ(result.failure().site.line, line("all at once"));
}

TEST_F(Diagnosis, ASurveyGivesARunsCauseAndNotesWhatFollowed) {
  const Result surveyed = survey(2, {program_, "copied-demand", "3000"}, {"--profile", kCh3});
  EXPECT_EQ(cause_of(surveyed.failure()), cause_of(hold("copied-demand", 3000).failure()));
  EXPECT_THAT(surveyed.failure().notes, testing::Contains(HasSubstr("all freed later")));
}

TEST_F(Diagnosis, AFloodBlamesTheSendAndAStreamIsNone) {
  const Words small_pool{"--set", "requests.cap=100"};
  const Result flood = hold("flood", 500, small_pool);
  EXPECT_EQ(cause_of(flood.failure()), Cause::OutrunReceiver);
  EXPECT_EQ(flood.failure().rank, 1);
  EXPECT_EQ(flood.failure().certainty, Certainty::Timing);
  EXPECT_EQ(flood.failure().holders.at(0).site.line, line("the flood"));
  EXPECT_TRUE(exits(hold("stream", 2000, small_pool, 8), 0));
  EXPECT_TRUE(exits(hold("stream", 2000, small_pool + Words{"--platform", "fat-tree", "--ranks-per-node", "1"}, 3), 0));
}

TEST_F(Diagnosis, TheSuggestedSettingIsEnough) {
  const Words program{program_, "demand", "600"};
  const Result result = survey(2, program, {"--profile", "sgi-mpt"});
  const Remedy& setting = result.failure().remedies.back();
  ASSERT_EQ(setting.variable, "MPI_COMM_MAX");
  const auto with_value = [&](std::int64_t value) {
    return run(2, "sgi-mpt", program, {"--env", "MPI_COMM_MAX=" + std::to_string(value)});
  };
  EXPECT_TRUE(exits(with_value(setting.value.value()), 0));
  EXPECT_TRUE(exits(with_value(setting.value.value() - 1), 3));
}

TEST_F(Diagnosis, FiftyStepsForecastTheFailingCall) {
  for (const char* habit : {"steady", "seventh", "two-rates", "pinned", "epilogue", "requests"}) {
    SCOPED_TRACE(habit);
    const Words options{"--set", "context-ids.slots=512", "--set", "requests.cap=900"};
    const Result brief = hold(habit, 50, options);
    ASSERT_TRUE(exits(brief, 0));
    const Forecast forecast = with(Severity::Warning, brief.verdict()).at(0).forecast.value();
    const Result whole = hold(habit, 5000, options);
    EXPECT_TRUE(forecast.exact);
    EXPECT_EQ(forecast.call, whole.failure().call);
    EXPECT_EQ(forecast.call_index, whole.failure().call_index);
  }
}

TEST_F(Diagnosis, ALowerBoundIsNotPassedOffAsNoLimit) {
  const Result result =
      survey(2, {program_, "requests", "50"}, {"--profile", kCh3, "--profile", "intel-2021.17", "--all"});
  EXPECT_THAT(result.err, HasSubstr("limit at least 8769660"));
}

TEST_F(Diagnosis, WhatLevelsOffRaisesNoWarning) {
  for (const char* habit : {"tidy", "pool", "cache", "late-cache", "doubling", "demand"}) {
    SCOPED_TRACE(habit);
    const Result result = hold(habit, 50, {"--fail-on", "leak"});
    EXPECT_TRUE(exits(result, 0));
    EXPECT_THAT(with(Severity::Warning, result.verdict()), IsEmpty());
  }
  EXPECT_THAT(hold("tidy", 50).verdict().findings, IsEmpty());
  const Finding note = hold("pool", 50).verdict().findings.at(0);
  EXPECT_EQ(note.kind, FindingKind::Unfreed);
  EXPECT_EQ(note.site.line, line("the pool"));
  EXPECT_FALSE(note.forecast);
}

using Blame = EndToEnd;

TEST_F(Blame, ALibrarysFrameComesWithTheUsersLine) {
  const auto library = source_path("tests/diagnosis/programs/library.c");
  const auto user = source_path("tests/diagnosis/programs/uses_library.c");
  ASSERT_TRUE(exits(execute({"headroom-cc", "-shared", library, "-o", "libsolver.so"}), 0));
  const Result result = run(2, kCh3, {compile(user, {"-L.", "-lsolver", "-Wl,-rpath,$ORIGIN"})});
  const Site& site = result.failure().holders.at(0).site;
  EXPECT_EQ(site.line, marked_line(user, "the user's line"));
  EXPECT_EQ(site.stack.at(0).function, "library_open");
  EXPECT_TRUE(site.stack.at(0).in_library);
  EXPECT_THAT(result.err, HasSubstr("library_open"));
}

TEST_F(Blame, WithoutDebugInformationThereIsAFunctionAndAnOffset) {
  const std::string program = compile(kHolding, {"-O0"});
  ASSERT_TRUE(exits(execute({"strip", "--strip-debug", program}), 0));
  const Result result = run(2, kCh3, {program, "steady", "3000"});
  const Site& site = result.failure().holders.at(0).site;
  EXPECT_EQ(site.line, 0);
  EXPECT_EQ(site.function, "duplicate");
  EXPECT_GT(site.offset, 0);
  EXPECT_THAT(result.err, HasSubstr("-g"));
}

} // namespace
} // namespace headroom::test
