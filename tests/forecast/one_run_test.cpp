// What a single short run says of growth.
#include "stepping.hpp"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using OneRun = Stepping;

const Words kStrict{"--fail-on", "leak"};

TEST_F(OneRun, GrowthIsALeakWhoeverFreesItAndTheCauseSaysWhoHasTheHandles) {
  for (const auto& [habit, cause] :
       {std::pair("lost", Cause::Leak), {"kept", Cause::LiveDemand}, {"callback", Cause::LiveDemand}}) {
    SCOPED_TRACE(habit);
    const Result result = once(habit, 60, kStrict);
    ASSERT_TRUE(exits(result, 4));
    const Finding& leak = result.verdict().findings.at(0);
    EXPECT_EQ(leak.cause.value().cause, cause);
    EXPECT_EQ(leak.in_use, 60);
    EXPECT_EQ(leak.forecast.value().call_index, once(habit, 3000).failure().call_index);
    EXPECT_NEAR(leak.forecast.value().times.value(), 2047.0 / 60, 0.1);
  }
}

TEST_F(OneRun, WhatIsBoundedRaisesNothing) {
  for (const char* habit : {"cache", "window", "sweep"})
    EXPECT_THAT(once(habit, 60).verdict().findings, IsEmpty()) << habit;
  EXPECT_TRUE(exits(once("set-up", 60, kStrict), 0));
}

TEST_F(OneRun, WhereItCannotTellANoteGivesACommandThatDoes) {
  for (const char* habit : {"long-ending", "completed", "rare", "first-burst"}) {
    SCOPED_TRACE(habit);
    const Result result = once(habit, 60, kStrict + Words{"--set", "requests.instant_send=0", "--junit", "report.xml"});
    ASSERT_TRUE(exits(result, 0, "SUMMARY: ok"));
    EXPECT_THAT(read_file(folder() / "report.xml"), Not(HasSubstr("<failure")));
    const Finding& note = result.verdict().findings.at(0);
    EXPECT_EQ(std::pair(note.kind, note.severity), std::pair(FindingKind::Leak, Severity::Note));
    const std::string& text = result.report.notes.at(0);
    EXPECT_TRUE(exits(execute({"sh", "-c", text.substr(text.find("headroom survey"))}), 3, "of 1,000,000"));
  }
}

TEST_F(OneRun, ADroppedRequestLeaksWhereItCostsNothing) {
  const Result result = once("dropped", 60, kStrict);
  ASSERT_TRUE(exits(result, 4));
  const Finding& leak = result.verdict().findings.at(0);
  EXPECT_EQ(leak.site.line, line("the send"));
  EXPECT_FALSE(leak.forecast);
  EXPECT_THAT(leak.notes, Contains(AllOf(HasSubstr("sgi-mpt"), Not(HasSubstr("mpich-5.0.2")))));
  for (const Verdict& verdict : survey(2, {program_, "dropped", "60"}).report.verdicts)
    EXPECT_EQ(verdict.findings.at(0).severity, Severity::Warning) << verdict.profile;
}

TEST_F(OneRun, HandlesWithoutACapAreForecastAgainstMemory) {
  const Words small_node{"--node-memory", "1MiB"};
  const auto under_openmpi = [&](const char* steps) {
    return run(2, "openmpi-5.0.11", {program_, "datatypes", steps}, small_node);
  };
  const Finding leak = under_openmpi("60").verdict().findings.at(0);
  const Finding failure = under_openmpi("5000").failure();
  EXPECT_EQ(leak.resource, "node-memory");
  EXPECT_EQ(failure.resource, "node-memory");
  EXPECT_EQ(leak.forecast.value().call_index, failure.call_index);
}

class LibraryRemedy : public EndToEnd {
 protected:
  static constexpr const char* kUser = "tests/forecast/programs/uses_grids.c";

  Result use(const std::string& what, const std::string& steps) {
    execute({"headroom-cc", "-O0", "-shared", source_path("tests/forecast/programs/grids.c"), "-o", "libgrids.so"});
    return run(2, "mpich-4.0.2", {compile(kUser, {"-L.", "-lgrids", "-Wl,-rpath,$ORIGIN"}), what, steps});
  }
};

TEST_F(LibraryRemedy, NamesTheLibrarysOwnCallOnceForEachLine) {
  for (const char* steps : {"60", "3000"}) {
    const Finding finding = use("grid", steps).verdict().findings.at(0);
    EXPECT_EQ(finding.cause.value().cause, Cause::Leak);
    ASSERT_EQ(finding.remedies.size(), 1);
    EXPECT_THAT(finding.remedies[0].text, AllOf(HasSubstr("Cblacs_gridexit"), HasSubstr("Cblacs_gridinit")));
    EXPECT_EQ(finding.remedies[0].site.value().line, marked_line(source_path(kUser), "the grid"));
    EXPECT_EQ(finding.remedies[0].peak_after, 2);
  }
}

TEST_F(LibraryRemedy, WithoutAKnownPairAdvisesNoMpiCall) {
  EXPECT_THAT(use("mesh", "60").verdict().findings.at(0).remedies.at(0).text,
              AllOf(HasSubstr("mesh_refine"), Not(HasSubstr("MPI_"))));
}

} // namespace
} // namespace headroom::test
