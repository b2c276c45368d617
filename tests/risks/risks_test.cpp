// Verdicts on other timings. The truth for each is a run in which the receiver really is late.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kLeadSource = "tests/risks/programs/lead.c";

class Risks : public EndToEnd {
 protected:
  Words lead(const std::string& pattern, int steps) {
    if (program_.empty()) program_ = compile(kLeadSource, {"-g"});
    return {program_, pattern, std::to_string(steps)};
  }

  static Words cap(int requests) { return {"--set", "requests.cap=" + std::to_string(requests)}; }

  static const Finding& risk_in(const Result& result) {
    const auto& findings = result.verdict().findings;
    const auto risk = std::ranges::find(findings, FindingKind::Risk, &Finding::kind);
    if (risk == findings.end()) throw std::runtime_error("no risk:\n" + result.err);
    return *risk;
  }

  static Lateness lateness_in(const Result& result) { return risk_in(result).late.value_or(Lateness{}); }

 private:
  std::string program_;
};

struct Unbounded {
  std::string pattern;
  std::string profile;
  std::string resource;
  int ranks = 2;
};
std::ostream& operator<<(std::ostream& stream, const Unbounded& loop) { return stream << loop.pattern; }

class UnboundedLoops : public Risks, public testing::WithParamInterface<Unbounded> {};

TEST_P(UnboundedLoops, WarnAndGiveACommandThatFails) {
  const auto& [pattern, profile, resource, ranks] = GetParam();
  const Result result = run(ranks, profile, lead(pattern, 50), cap(1000));
  ASSERT_TRUE(exits(result, 0, "at risk"));
  EXPECT_EQ(risk_in(result).severity, Severity::Warning);
  EXPECT_EQ(risk_in(result).resource, resource);
  EXPECT_EQ(result.verdict().timings, Timings::Observed);

  const std::string command = lateness_in(result).command;
  EXPECT_THAT(result.err, HasSubstr(command + "\n"));
  EXPECT_TRUE(exits(execute({"sh", "-c", command}), 3, resource + "-exhausted"));
}

INSTANTIATE_TEST_SUITE_P(
    Of, UnboundedLoops,
    testing::Values(Unbounded{"flood", "mpich-5.0.2", "requests"}, Unbounded{"once", "mpich-5.0.2", "requests"},
                    Unbounded{"polled", "mpich-5.0.2", "requests"}, Unbounded{"drifting", "mpich-5.0.2", "requests"},
                    Unbounded{"freed", "mpich-4.0.2", "requests"}, Unbounded{"coupled", "mpich-5.0.2", "requests", 4},
                    Unbounded{"broadcasts", "mpich-3.2.1", "requests", 4},
                    Unbounded{"reductions", "mpich-3.2.1", "requests", 4},
                    Unbounded{"nonblocking", "mpich-4.0.2", "requests"},
                    Unbounded{"buffered", "mpich-4.0.2", "bsend-buffer"}),
    [](const auto& test) { return test.param.pattern; });

TEST_F(Risks, TheFatalLeadIsTheFirstThatFails) {
  const Result result = run(2, "mpich-4.0.2", lead("nonblocking", 50), cap(1000));
  EXPECT_EQ(risk_in(result).site.line, marked_line(kLeadSource, "/* begins */"));
  EXPECT_EQ(lateness_in(result).fatal, 1065);
  EXPECT_TRUE(exits(run(2, "mpich-4.0.2", lead("nonblocking", 1064), cap(1000) + Words{"--late", "1"}), 0));
  EXPECT_TRUE(exits(run(2, "mpich-4.0.2", lead("nonblocking", 1065), cap(1000) + Words{"--late", "1"}), 3));
}

TEST_F(Risks, LoopsThatSynchronizePassForAnyTiming) {
  for (const auto& [pattern, ranks] : {std::pair("synchronous", 2),
                                       {"relayed", 3},
                                       {"in_turn", 5},
                                       {"start_up", 4},
                                       {"exposed", 2},
                                       {"ring", 4},
                                       {"ring", 130}}) {
    const Result result = run(ranks, "mpich-5.0.2", lead(pattern, 100), cap(140));
    EXPECT_TRUE(exits(result, 0, "holds for any timing")) << pattern;
    EXPECT_THAT(result.verdict().findings, IsEmpty()) << result;
    EXPECT_EQ(result.verdict().timings, Timings::All) << pattern;
    for (const char* late : {"0", "1"})
      EXPECT_TRUE(exits(run(ranks, "mpich-5.0.2", lead(pattern, 100), cap(140) + Words{"--late", late}), 0)) << pattern;
  }
}

TEST_F(Risks, ABoundAboveTheLimitIsARiskOfThisVeryRun) {
  const Result result = run(3, "mpich-5.0.2", lead("relayed", 100), cap(20));
  EXPECT_TRUE(lateness_in(result).is_bounded);
  EXPECT_EQ(lateness_in(result).lead, 30);
  EXPECT_THAT(lateness_in(result).command, testing::EndsWith("relayed 100"));
  EXPECT_TRUE(exits(execute({"sh", "-c", lateness_in(result).command}), 3));
}

TEST_F(Risks, MemoryIsANoteUnlessItHasACap) {
  const Result uncapped = run(2, "openmpi-5.0.11", lead("flood", 50), {"--fail-on", "risk"});
  EXPECT_TRUE(exits(uncapped, 0));
  EXPECT_EQ(risk_in(uncapped).severity, Severity::Note);

  const Result capped = run(2, "openmpi-5.0.11", lead("flood", 50), {"--fail-on", "risk", "--node-memory", "4MiB"});
  EXPECT_TRUE(exits(capped, 4));
  EXPECT_TRUE(exits(execute({"sh", "-c", lateness_in(capped).command}), 3, "node-memory-exhausted"));
}

TEST_F(Risks, AnUnknownLimitLeavesAFloodUnjudged) {
  const Result result = run(2, "mvapich-4.1", lead("flood", 50), {"--fail-on", "unjudged"});
  ASSERT_TRUE(exits(result, 4));
  EXPECT_THAT(result.verdict().unjudged.at(0).why, HasSubstr("can run far ahead of rank 1"));
}

TEST_F(Risks, SurveyAndReplaySeeTheSame) {
  const Words profiles{"--profile", "mpich-3.2.1,mpich-5.0.2,openmpi-4.1.4"};
  const Result surveyed = survey(4, lead("reductions", 50), profiles + Words{"--record", "job.hrt"});
  const Result replayed = execute(Words{"headroom", "replay", "job.hrt", "--json", kJson} + profiles);
  const Lateness enacted = lateness_in(run(4, "mpich-3.2.1", lead("reductions", 50)));
  for (const Result& result : {surveyed, replayed}) {
    EXPECT_TRUE(exits(result, 0, "1 at risk"));
    EXPECT_EQ(lateness_in(result).fatal, enacted.fatal);
    EXPECT_EQ(lateness_in(result).rank, enacted.rank);
  }
}

TEST_F(Risks, GatesTakeAListAndAShare) {
  const auto gated = [&](const std::string& list) {
    return run(2, "mpich-5.0.2", lead("synchronous", 100), cap(40) + Words{"--late", "1", "--fail-on", list});
  };
  EXPECT_TRUE(exits(gated("leak,risk,unjudged,80%"), 0));
  EXPECT_TRUE(exits(gated(" Risk , 50 %"), 4, "requests is more than 50% full"));
  for (const char* wrong : {"80", "", "leak,", "101%", "-1%", "risks", "nan%"})
    EXPECT_TRUE(exits(gated(wrong), 2)) << wrong;
  EXPECT_TRUE(exits(run(2, "mpich", lead("ring", 1), {"--late", "2"}), 2, "has no rank 2"));
}

TEST_F(Risks, AConfirmationThatTimesOutIsNoPass) {
  const Result result = survey(2, lead("held_poll", 1), {"--profile", "openmpi-4.1.4", "--confirm", "--timeout", "2"});
  EXPECT_TRUE(exits(result, 5, "did not end"));
  EXPECT_EQ(result.verdict().outcome, Outcome::Incomplete);
}

TEST_F(Risks, ACallThatCannotBeSimulatedIsNotThePrograms) {
  for (const Result& result : {run(1, "mpich", lead("spawning", 1)), survey(1, lead("spawning", 1))}) {
    EXPECT_TRUE(exits(result, 1, "simulate"));
    EXPECT_THAT(result.err, testing::Not(testing::AnyOf(HasSubstr("program's own"), HasSubstr("program failed"))));
  }
}

TEST_F(Risks, APluginPricesABacklog) {
  const std::string plugin = compile(write("slots.cpp", R"(#include "models/api/plugin.hpp"
using namespace headroom;
struct Slots : Model {
  Slots(const Settings&, Context& context) { context.ledger().open({"slots", "slots", Scope::Rank, {500, true}}); }
  Interests interests() const override { return {}; }
  void add_costs(const Backlog& backlog, std::vector<BacklogCost>& costs) const override {
    costs.push_back({"slots", 2 * backlog.messages});
  }
};
HEADROOM_MODELS { return {{.name = "slots", .summary = "Slots.", .make = make_model<Slots>}}; }
)"),
                                     {"-std=c++20", "-shared", "-fPIC", "-I", source_path("")}, "c++");
  const Result result = run(2, "unlimited", lead("flood", 50), {"--plugin", plugin});
  EXPECT_EQ(risk_in(result).resource, "slots");
  EXPECT_EQ(lateness_in(result).fatal, 251);
}

// The counts from here on are those of the real MPICH 4.0.2, less what the lower cap takes off.

TEST_F(Risks, ASendTakesARequestOnceTheQueueIsFull) {
  const Result result = run(2, "mpich-4.0.2", lead("nonblocking", 2000) + Words{"asleep"}, cap(1000));
  EXPECT_EQ(result.failure().call_index, 1000 + 64 + 1);
  EXPECT_EQ(result.failure().certainty, Certainty::Timing);
}

TEST_F(Risks, ABlockingSendWaitsOnceTheQueueIsFull) {
  const Result result = run(2, "mpich-5.0.2", lead("flood", 2000) + Words{"asleep"}, cap(1000));
  EXPECT_TRUE(exits(result, 0));
  EXPECT_LE(result.use("requests").peak, 65);
}

TEST_F(Risks, ABufferedSendKeepsItsBlockOnceTheQueueIsFull) {
  const Words command = lead("buffered", 1000) + Words{"asleep"};
  EXPECT_GT(run(2, "mpich-4.0.2", command).failure().call_index, 64 + 10);
  EXPECT_TRUE(exits(run(2, "openmpi-4.1.4", command), 0));
}

TEST_F(Risks, AnUnknownQueueLeavesASmallAttachedBufferUnjudged) {
  const Result result = run(2, "mpich-4.0.2", lead("buffered", 20), {"--ranks-per-node", "1"});
  EXPECT_THAT(result.verdict().unjudged, testing::Contains(testing::Field(&Unjudged::resource, "bsend-buffer")));
}

TEST_F(Risks, OneSidedCallsHoldRequestsByWindowAndDatatype) {
  const std::string program = compile("tests/risks/programs/hidden_requests.c");
  const auto code = [&](const char* profile, const char* window, const char* call) {
    return run(2, profile, {program, window, call, "2000"}, cap(1000)).exit_code;
  };
  EXPECT_EQ(code("mpich-4.0.2", "allocate", "accumulate"), 3);
  EXPECT_EQ(code("mpich-4.0.2", "shared", "put"), 3);
  EXPECT_EQ(code("mpich-4.0.2", "create", "put_with_gaps"), 3);
  EXPECT_EQ(code("mpich-4.0.2", "create", "put"), 0);
  EXPECT_EQ(code("mpich-4.0.2", "create", "flushed"), 0);
  EXPECT_EQ(code("mpich-5.0.2", "allocate", "accumulate"), 0);
  EXPECT_EQ(code("mpich-5.0.2", "create", "put"), 3);
}

TEST_F(Risks, ANonblockingCollectiveHoldsRequestsInside) {
  const Words command{compile("tests/risks/programs/hidden_requests.c"), "none", "-", "900"};
  EXPECT_EQ(run(2, "mpich-4.0.2", command, cap(1000)).failure().call_index, (1000 + 64) / 3 + 1);
  const Result unknown =
      run(2, "mpich-4.0.2", command, cap(1000) + Words{"--set", "nonblocking-collectives.hold_requests=unknown"});
  EXPECT_TRUE(exits(unknown, 0, "not judged: requests"));
}

TEST_F(Risks, ARecordedDeathReplaysAsItsLimit) {
  const std::string program = compile(kLeadSource, {"-g"}, "mpicc.mpich");
  execute({"headroom", "record", "-o", "job.hrt", "--", "mpiexec.mpich", "-n", "2", program, "nonblocking", "300000",
           "asleep"});
  const Result result = execute({"headroom", "replay", "job.hrt", "--profile", "mpich-4.0.2", "--json", kJson});
  if (result.exit_code == 0) GTEST_SKIP() << "the receiver woke up in time";
  EXPECT_TRUE(exits(result, 3, "requests-exhausted"));
  EXPECT_EQ(result.failure().site.line, marked_line(kLeadSource, "/* begins */"));
}

TEST_F(Risks, CollectivesWaitAsTheLibrarysDo) {
  const std::string program = compile("tests/risks/programs/collective_first.c");
  const Words profiles{"--profile", "mpich-4.0.2,cray-xc,unlimited"};
  for (const auto& [arguments, hangs] : std::vector<std::pair<Words, bool>>{{{"reduce", "1", "1"}, false},
                                                                            {{"reduce", "1", "1000"}, true},
                                                                            {{"scan", "0", "1"}, true},
                                                                            {{"bcast", "0", "1"}, false},
                                                                            {{"alltoallv", "0", "0"}, false},
                                                                            {{"cyclic", "0", "0"}, false}}) {
    const Words command = Words{program} + arguments;
    const Result surveyed = survey(2, command, profiles);
    for (const Result& result : {run(2, "mpich-4.0.2", command), surveyed}) {
      EXPECT_EQ(result.verdict("mpich-4.0.2").outcome, hangs ? Outcome::ProgramFailed : Outcome::Ok) << result;
      EXPECT_THAT(result.verdict("mpich-4.0.2").unjudged, IsEmpty());
    }
    const Verdict& unknown = surveyed.verdict("cray-xc");
    EXPECT_EQ(unknown.outcome, Outcome::Ok);
    EXPECT_THAT(unknown.unjudged, testing::Contains(testing::Field(&Unjudged::resource, "collectives")))
        << arguments[0];
  }
}

} // namespace
} // namespace headroom::test
