#include "tests/support/script.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

bool scatter(Script& job, std::int64_t block) {
  return job.all(calls::Scatter, {.send = bytes(0, block), .receive = bytes(kNoPeer, block)});
}

TEST(Requests, OpenReceivesEndAtTheCap) {
  Script job("mpich-4.0.2");
  EXPECT_EQ(Script::successes(300000, [&] { return job.irecv(0, 1) != kNoHandle; }), 262152);
  EXPECT_EQ(job.failure().effect, Effect::Abort);
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("req != NULL"));
}

TEST(Requests, OnOneRankEachPairOfSendAndReceiveTakesTwo) {
  Script job("mpich-4.0.2", {.ranks = 1});
  EXPECT_EQ(Script::successes(300000, [&] { return job.isend(0, 0, 4) != kNoHandle && job.irecv(0, 0) != kNoHandle; }),
            131076);
}

TEST(Requests, ASendThatEndsAtOnceTakesNoneOnCh4) {
  Script job("mpich-4.0.2");
  job.isend(0, 1, 8255);
  EXPECT_EQ(job.in_use("requests"), 0);
  job.isend(0, 1, 8256);
  EXPECT_EQ(job.in_use("requests"), 1);
}

TEST(Requests, UnwaitedSendsOnOneRankFailAtTagOne) {
  for (const auto& [cap, step] : {std::pair{36002, 6001}, {32768, 5462}, {261896, 43650}}) {
    Script job("cray-xe-2013", {.ranks = 1, .set = {"requests.cap=" + std::to_string(cap)}});
    int tag = 0;
    const auto stage = [&] {
      const int first = tag % 6;
      if (job.isend(0, 0, 8, first) == kNoHandle) return false;
      ++tag;
      if (job.isend(0, 0, 8, first + 1) == kNoHandle) return false;
      ++tag;
      return job.receive(0, 0, first) && job.receive(0, 0, first + 1);
    };
    EXPECT_EQ(Script::successes(300000, stage) / 3 + 1, step);
    EXPECT_EQ(tag % 6, 1);
    EXPECT_EQ(job.failure().error_class, "MPI_ERR_INTERN");
    EXPECT_THAT(job.failure().vendor_message, HasSubstr("Fatal error in PMPI_Isend: Internal MPI error!"));
  }
}

TEST(Requests, AReceiveAdoptsTheRequestOfItsEarlyMessage) {
  Script job("mpich-3.0.4", {.set = {"requests.cap=1"}});
  job.send(1, 0, 8);
  EXPECT_EQ(job.in_use("requests"), 1);
  const Handle request = job.irecv(0, 1);
  ASSERT_NE(request, kNoHandle);
  job.wait(0, request);
  EXPECT_EQ(job.in_use("requests"), 0);
}

TEST(Requests, AFloodStrikesTheReceiver) {
  Script job("openmpi-1.4-psm", {.env = {"PSM_MQ_RECVREQS_MAX=100"}});
  for (int i = 0; i < 101; ++i) job.send(1, 0, 8);
  EXPECT_FALSE(job.receive(0, 1));
  EXPECT_EQ(job.failure().rank, 0);
  EXPECT_EQ(job.failure().certainty, Certainty::Timing);
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("Exhausted 100 MQ irecv request descriptors"));
}

TEST(Requests, SendsCanHaveAPoolOfTheirOwn) {
  Script job("openmpi-4.1.4-psm2", {.env = {"PSM2_MQ_SENDREQS_MAX=10"}});
  EXPECT_EQ(Script::successes(100, [&] { return job.isend(0, 1, kMiB) != kNoHandle; }), 10);
  EXPECT_EQ(job.failure().resource, "send-requests");
}

TEST(Requests, UseBeyondAKnownLowerBoundIsUnjudged) {
  for (const int count : {3, 4}) {
    Script job("mvapich-4.1", {.set = {"requests.at_least=3"}});
    for (int i = 0; i < count; ++i) job.irecv(0, 1);
    EXPECT_EQ(job.unjudged().size(), count - 3U);
  }
}

TEST(CollectiveLeak, ScatterAloneFailsWithTheReportedStack) {
  Script job("mpich2-1.0.5", {.ranks = 3});
  EXPECT_EQ(Script::successes(200000, [&] { return scatter(job, 35376); }), 130948);
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("MPIC_Send:\nMPIDI_EagerContigSend: failure occurred"));
  EXPECT_EQ(job.failure().holders.at(0).role, Role::Defect);
  EXPECT_THAT(job.failure().notes, testing::Contains(HasSubstr("whole_write is fitted")));
  EXPECT_THAT(job.failure().remedies, testing::Contains(testing::Field(&Remedy::release, "MPICH2 1.0.6")));
}

TEST(CollectiveLeak, IsNotMadeUpForANonblockingCall) {
  Script job("mpich2-1.0.5", {.ranks = 2});
  EXPECT_TRUE(job.all(calls::Ibcast, {.send = bytes(0, 1 << 20)}));
  EXPECT_EQ(job.in_use("requests", 0), job.in_use("requests", 1));
  EXPECT_THAT(job.unjudged(), testing::UnorderedElementsAre("MPI_Ibcast", "requests"));
}

std::int64_t reported_loop(const std::string& profile) {
  Script job(profile, {.ranks = 3});
  int i = 0;
  return Script::successes(140000, [&] {
    const int hundreds = i++ / 100;
    const auto m = static_cast<std::int64_t>(std::abs(std::sin(static_cast<float>(hundreds) + 1.0F)) * 100000 / 3);
    return job.all(calls::Bcast, {.send = bytes(0, 4)}) && scatter(job, 16 * m) &&
           job.all(calls::Gather, {.send = bytes(0, 8 * m), .receive = bytes(kNoPeer, 8 * m)});
  });
}

TEST(CollectiveLeak, TheReportedLoopFailsOnlyBeforeTheFix) {
  EXPECT_NEAR(reported_loop("mpich2-1.0.5"), 135847, 2);
  EXPECT_EQ(reported_loop("mpich2-1.0.6"), 140000);
}

bool epoch_of(Script& job, const Call& call, std::int64_t count) {
  const Handle window = job.construct(calls::Win_create);
  const auto access = [&] { return job.call(0, call, {.on = window, .send = bytes(1, 8)}); };
  return Script::successes(count, access) == count && job.all(calls::Win_fence, {.on = window});
}

TEST(OneSided, QueuedGetsFailInTheFence) {
  Script job("mpich2-1.3.1");
  EXPECT_TRUE(epoch_of(job, calls::Get, 261896));
  EXPECT_EQ(job.in_use("requests"), 0);
  EXPECT_FALSE(epoch_of(job, calls::Get, 261897));
  EXPECT_EQ(job.failure().call, "MPI_Win_fence");
  EXPECT_EQ(job.failure().holders.at(0).call, "MPI_Get");
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("sreq != NULL"));
}

TEST(OneSided, OnMpich402OnlyAccumulatesHoldRequests) {
  Script job("mpich-4.0.2", {.set = {"requests.cap=10"}});
  EXPECT_TRUE(epoch_of(job, calls::Get, 11));
  EXPECT_TRUE(epoch_of(job, calls::Accumulate, 10));
  EXPECT_FALSE(epoch_of(job, calls::Accumulate, 11));
  EXPECT_EQ(job.failure().call, "MPI_Accumulate");
}

TEST(OneSided, AnUnknownCostIsUnjudgedOnlyWhereItCouldMatter) {
  Script few("sgi-mpt");
  epoch_of(few, calls::Put, 16384);
  EXPECT_THAT(few.unjudged(), ElementsAre());
  Script many("sgi-mpt");
  epoch_of(many, calls::Put, 16385);
  EXPECT_THAT(many.unjudged(), ElementsAre("requests"));
}

TEST(Handles, TheKnobSizesTheDatatypeTable) {
  Script job("sgi-mpt", {.env = {"MPI_TYPE_MAX=81920"}});
  EXPECT_EQ(Script::successes(90000, [&] { return job.make(0, calls::Type_contiguous) != kNoHandle; }), 81920);
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("MPI_TYPE_MAX"));
}

TEST(Handles, ADerivedTypeKeepsItsComponent) {
  Script job("mpich-3.2.1");
  const std::array<std::int64_t, 1> inner{job.make(0, calls::Type_contiguous)};
  const Handle outer = job.make(0, calls::Type_vector, {.list = inner});
  job.free(calls::Type_free, static_cast<Handle>(inner[0]), {0});
  EXPECT_EQ(job.in_use("datatypes"), 2);
  job.free(calls::Type_free, outer, {0});
  EXPECT_EQ(job.in_use("datatypes"), 0);
}

TEST(Handles, NestingHasALimitOnMpt) {
  Script job("sgi-mpt");
  std::array<std::int64_t, 1> inner{kNoHandle};
  const auto nest = [&] { return (inner[0] = job.make(0, calls::Type_contiguous, {.list = inner})) != kNoHandle; };
  EXPECT_EQ(Script::successes(100, nest), 14);
  EXPECT_EQ(job.failure().resource, "datatype-depth");
}

TEST(Handles, EachKindHasItsTableAndBorrowedHandlesAreFree) {
  Script job("sgi-mpt", {.set = {"handles.operations=2"}});
  EXPECT_EQ(Script::successes(100, [&] { return job.make(0, calls::Comm_group) != kNoHandle; }), 100);
  EXPECT_EQ(Script::successes(100, [&] { return job.make(0, calls::Group_incl) != kNoHandle; }), 32);
  Script other("mpich-4.0.2", {.set = {"handles.operations=2"}});
  EXPECT_EQ(Script::successes(100, [&] { return other.make(0, calls::Op_create) != kNoHandle; }), 2);
  EXPECT_EQ(other.failure().resource, "operations");
}

} // namespace
} // namespace headroom::test
