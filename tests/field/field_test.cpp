// The reports of docs/cases/field, each at its reported figure, and their neighbours that must pass.
#include "tests/end_to_end/end_to_end.hpp"

#include <csignal>

namespace headroom::test {
namespace {

using std::to_string;
using testing::EndsWith;
using testing::HasSubstr;

/// The resource, and which call of which function fails.
testing::AssertionResult fails(const Result& result, const std::string& resource, const std::string& call,
                               std::int64_t index, const std::string& vendor_text = "") {
  if (result.exit_code == 3) {
    const Finding& failure = result.failure();
    if (failure.resource == resource && failure.call == call && failure.call_index == index &&
        failure.vendor_message.find(vendor_text) != std::string::npos)
      return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected " << resource << " to end call " << index << " of " << call
                                     << " with \"" << vendor_text << "\", but got " << result;
}

Cause cause_of(const Result& result) { return result.failure().cause.value().cause; }

class Field : public EndToEnd {
 protected:
  // Gigabytes that nobody reads need not be real.
  Field() { setenv("HEADROOM_REAL_MEMORY", "1MiB", 1); }
  ~Field() override { unsetenv("HEADROOM_REAL_MEMORY"); }

  static std::string source(const std::string& name) { return "docs/cases/field/" + name + ".c"; }
  std::string program(const std::string& name) { return compile(source(name)); }

  const Words docker_{"--shm-size", "64MiB"};
};

TEST_F(Field, ARuntimeLeaksUntilPass8186) {
  const Result result = run(2, "intel-2017.2", {program("runtime_leak"), "10000"});
  ASSERT_TRUE(exits(result, 3, "Too many communicators (0/16384 free on this process; ignore_id=0)"));
  EXPECT_THAT(result.out, EndsWith("pass 8186\n"));
  EXPECT_EQ(cause_of(result), Cause::Leak);

  const Result brief = survey(2, {"./runtime_leak", "40"}, {"--profile", "intel-2017.2"});
  EXPECT_EQ(brief.verdict().findings.at(0).forecast.value().call_index, result.failure().call_index);
}

TEST_F(Field, VectorsInAListAreLiveDemand) {
  const Result result = run(2, "mpich-4.0.2", {program("live_vectors"), "2048"});
  ASSERT_TRUE(fails(result, "context-ids", "MPI_Dist_graph_create_adjacent", 2047, "Too many communicators"));
  EXPECT_EQ(cause_of(result), Cause::LiveDemand);
  EXPECT_TRUE(exits(run(2, "openmpi", {"./live_vectors", "2048"}), 0));
}

TEST_F(Field, OverlappingGroupsFailWith2015IdsFree) {
  const Result result = run(256, "mpich-3.0.4", {program("overlapping_groups")});
  ASSERT_TRUE(fails(result, "context-ids", "MPI_Comm_create", 2046, "(2015/2048 free on this process"));
  EXPECT_EQ(result.failure().kind, FindingKind::Fragmented);
  EXPECT_EQ(cause_of(result), Cause::Fragmentation);
  EXPECT_GT(std::ranges::count(result.use("context-ids").peaks, 2045 - 2015), 256 / 2);
}

TEST_F(Field, OpenRequestsEndAfterPass131076) {
  EXPECT_TRUE(exits(run(1, "mpich-4.0.2", {program("open_requests"), "131076"}), 0));
  const Result result = run(1, "mpich-4.0.2", {"./open_requests", "140000"});
  ASSERT_TRUE(fails(result, "requests", "MPI_Isend", 131'077, "req != NULL"));
  EXPECT_EQ(cause_of(result), Cause::LiveDemand);
}

TEST_F(Field, AnEpochTakesAbout260000Gets) {
  EXPECT_TRUE(exits(run(2, "mpich2-1.3.1", {program("gets"), "260000", "260000"}), 0));
  const Result result = run(2, "mpich2-1.3.1", {"./gets", "262000", "262000"});
  EXPECT_TRUE(fails(result, "requests", "MPI_Win_fence", 2, "sreq != NULL"));
  EXPECT_TRUE(exits(run(2, "mpich2-1.3.1", {"./gets", "262000", "100000"}), 0));
}

TEST_F(Field, WorkersOutrunTheirMaster) {
  const Result result = run(34, "openmpi-1.4-psm", {program("through_master"), "40000"});
  ASSERT_TRUE(exits(result, 3, "Exhausted 1048576 MQ irecv request descriptors"));
  EXPECT_EQ(result.failure().rank, 0);
  EXPECT_EQ(result.failure().certainty, Certainty::Timing);
  EXPECT_EQ(cause_of(result), Cause::OutrunReceiver);
  EXPECT_THAT(result.failure().remedies.at(0).text, HasSubstr("MPI_Ssend"));

  const Words few{"--env", "PSM_MQ_RECVREQS_MAX=5000"};
  EXPECT_TRUE(exits(run(10, "openmpi-1.4-psm", {"./through_master", "2000"}, few), 3, "Exhausted 5000 MQ irecv"));
  EXPECT_TRUE(exits(run(10, "openmpi-1.4-psm", {"./through_master", "2000", "100"}, few), 0));
}

TEST_F(Field, AFloodFillsTheReceiverAloneInProportion) {
  const std::string profile = "openmpi-4.1.4-ucx";
  const auto small = run(2, profile, {program("batches"), "1000"}).use("eager-buffers").peaks;
  const auto large = run(2, profile, {"./batches", "10000"}).use("eager-buffers").peaks;
  EXPECT_GE(small.at(1), 1000 * 1024);
  EXPECT_THAT(large, testing::ElementsAre(0, 10 * small.at(1)));

  const Result result = run(2, profile, {"./batches", "10000"}, {"--node-memory", "8MiB"});
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().rank, 1);
  EXPECT_EQ(result.failure().call, "MPI_Recv");
  EXPECT_EQ(cause_of(result), Cause::OutrunReceiver);
}

TEST_F(Field, AContainerHolds66568192Bytes) {
  EXPECT_TRUE(exits(run(2, "mpich-3.3.2", {program("container"), "66568192"}, docker_), 0));
  const Result result = run(2, "mpich-3.3.2", {"./container", "66568193"}, docker_);
  ASSERT_TRUE(fails(result, "shared-memory", "MPI_Win_allocate_shared", 1, "Bus error"));
  EXPECT_EQ(result.failure().signal, SIGBUS);
  EXPECT_EQ(result.failure().touch_site.value().line, marked_line(source("container"), "faults here"));
  EXPECT_TRUE(exits(run(1, "mpich-3.3.2", {"./container", "100000000"}, docker_), 0));
}

TEST_F(Field, EachLibraryFailsInTheContainerInItsOwnWay) {
  const Result result = survey(2, {program("container"), "70000000"}, docker_);
  for (const Verdict& verdict : result.report.verdicts) {
    const std::string& name = verdict.profile;
    const Finding& failure = result.failure(name);
    const bool checks_first = name.starts_with("openmpi") || name == "spectrum";
    EXPECT_EQ(failure.resource, "shared-memory") << name;
    EXPECT_EQ(failure.effect, checks_first ? Effect::Fail : Effect::Fault) << name;
    EXPECT_EQ(failure.touch_site.has_value(), !checks_first) << name;
  }
  EXPECT_TRUE(exits(run(2, "openmpi", {"./container", "70000000"}, docker_), 3, "not enough space for"));
  EXPECT_TRUE(exits(run(2, "intel", {"./container", "70000000"}, docker_), 3, "KILLED BY SIGNAL: 7"));
}

TEST_F(Field, TheSecondBroadcastOverflowsOnRank1) {
  const Result result = run(2, "mpich-3.1.4", {program("broadcast")});
  ASSERT_TRUE(fails(result, "int32", "MPI_Bcast", 2, "Received -32766 but expected -2147483648"));
  EXPECT_EQ(result.failure().rank, 1);
  EXPECT_TRUE(exits(run(2, "mpich-3.3.2", {"./broadcast"}), 0));
}

TEST_F(Field, AGatherOn2048RanksOverflowsOnRank1024) {
  const Words two_mib{program("gather"), to_string(2 << 20)};
  const Result result = run(2048, "cray-xc", two_mib);
  ASSERT_TRUE(fails(result, "int32", "MPI_Gather", 1, "Negative count, value is -2147483648"));
  EXPECT_THAT(result.failure().ranks, testing::ElementsAre(1024));
  EXPECT_TRUE(exits(run(2047, "cray-xc", two_mib), 0));
  EXPECT_TRUE(exits(run(2048, "cray-xc", {"./gather", to_string((2 << 20) - 512)}), 0));
}

TEST_F(Field, OnlySpectrumRefusesTheLargeGatherv) {
  const Words table{program("gather_columns"), "446250"}; // 3.57 GB
  EXPECT_TRUE(fails(run(4, "spectrum", table), "int32", "MPI_Gatherv", 1, "overflowed integer range"));
  for (const char* profile : {"cray-xc", "intel"}) {
    const Result result = run(4, profile, table);
    ASSERT_TRUE(exits(result, 0));
    EXPECT_EQ(std::ranges::count(result.verdict().unjudged, "int32", &Unjudged::resource), 0) << profile;
  }
}

TEST_F(Field, AComputedTagPassesTheBound) {
  const Result result = run(2, "cray-xc", {program("computed_tag"), "200"});
  ASSERT_TRUE(fails(result, "tags", "MPI_Isend", 129, "Invalid tag, value is 2097153"));
  EXPECT_EQ(result.failure().limit, 2'097'151);
  EXPECT_TRUE(exits(run(2, "cray-xc", {"./computed_tag", "128"}), 0));
}

TEST_F(Field, SendingFirstWorksUpTo4040Bytes) {
  EXPECT_TRUE(exits(run(2, "openmpi-4.1.4", {program("send_first"), "4040"}), 0));
  const Result result = run(2, "openmpi-4.1.4", {"./send_first", "4048"});
  ASSERT_TRUE(fails(result, "eager-buffers", "MPI_Send", 1));
  EXPECT_EQ(result.failure().kind, FindingKind::Deadlock);
}

TEST_F(Field, AWindowTakes64Regions) {
  const Words many{program("regions"), "100"};
  EXPECT_TRUE(fails(run(2, "openmpi-4.1.4", many), "window-attach", "MPI_Win_attach", 65, "MPI_ERR_RMA_ATTACH"));
  EXPECT_TRUE(exits(run(2, "openmpi-4.1.4", many, {"--env", "osc_rdma_max_attach=100"}), 0));
}

TEST_F(Field, AnOverheadOf512DoesNotFitTheBuffer) {
  // The buffer is enough with the 128 of headroom's mpi.h, and no event says that its size is a fixed number.
  const Result result = run(2, "mpi-abi", {program("buffered_send")});
  ASSERT_TRUE(exits(result, 0, "bsend-buffer"));
  ASSERT_EQ(result.verdict().unjudged.size(), 1);
  EXPECT_THAT(result.verdict().unjudged[0].why, testing::HasSubstr("but not with this library's 512"));
  EXPECT_TRUE(fails(run(2, "mpi-abi", {"./buffered_send"}, {"--set", "bsend.fixed_size=true"}), "bsend-buffer",
                    "MPI_Bsend", 1, "requested 40; total buffer size is 400"));
  EXPECT_TRUE(exits(run(2, "mpich", {"./buffered_send"}), 0));
}

TEST_F(Field, AClosedFileKeepsItsDescriptor) {
  const Result result = run(2, "openmpi-2.1.2", {program("reopen"), "250"});
  ASSERT_TRUE(fails(result, "file-descriptors", "MPI_File_open", 235));
  EXPECT_EQ(result.out, "234 opens succeed\n");
  EXPECT_EQ(cause_of(result), Cause::LibraryDefect);
  EXPECT_TRUE(exits(run(2, "openmpi-4.1.4", {"./reopen", "250"}, {"--env", "RLIMIT_NOFILE=256"}), 0));
}

TEST_F(Field, TwoRanksOfANodeRegister915WindowsEach) {
  const Words many{program("registered_windows"), "1000"};
  EXPECT_TRUE(fails(run(2, "openmpi-4.0-aries", many), "registrations", "MPI_Win_create", 916));
  EXPECT_TRUE(exits(run(2, "openmpi-4.0-aries", many, {"--ranks-per-node", "1"}), 0));
}

TEST_F(Field, TenTimesTheDatatypesLastTenTimesAsLong) {
  const Words endless{program("datatypes"), "100000"};
  EXPECT_TRUE(fails(run(2, "sgi-mpt", endless), "datatypes", "MPI_Type_vector", 8192 + 1, "MPI_TYPE_MAX"));
  EXPECT_TRUE(
      fails(run(2, "sgi-mpt", endless, {"--env", "MPI_TYPE_MAX=81920"}), "datatypes", "MPI_Type_vector", 81'920 + 1));
}

} // namespace
} // namespace headroom::test
