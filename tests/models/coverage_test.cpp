// Which calls a profile covers, at all and from 2^31 bytes on.
#include "models/api/views.hpp"
#include "tests/support/script.hpp"

#include <gmock/gmock.h>

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Transfer kTwoGibibytesOfWords{.peer = 0, .count = kGiB / 4, .element_size = 8};

std::string why_unjudged(Script& job, const std::string& resource) {
  for (const Unjudged& unjudged : job.verdict().unjudged)
    if (unjudged.resource == resource) return unjudged.why;
  return "";
}

/// A library that has every call, and was measured with these results.
Script swept_library(std::vector<std::string> settings, int ranks = 2) {
  return Script("unlimited", {.ranks = ranks, .set = std::move(settings)});
}

bool write_ordered(Script& job, std::int64_t count, std::int64_t element_size = 1) {
  const Handle file = job.construct(calls::File_open);
  return job.call(0, calls::File_write_ordered_c, {.on = file, .send = {.count = count, .element_size = element_size}});
}

TEST(Coverage, OrdinaryCallsPassPlainlyOnEverySweptLibrary) {
  for (const char* profile : {"mpich-3.2.1", "mpich-4.0.2", "mpich-5.0.2", "mvapich-4.1", "intel-2021.17",
                              "openmpi-4.1.4", "openmpi-5.0.11"}) {
    Script job(profile);
    EXPECT_TRUE(job.all(calls::Allreduce, {.send = bytes(kNoPeer, kMiB), .receive = bytes(kNoPeer, kMiB)}));
    EXPECT_NE(job.construct(calls::Comm_split_type), kNoHandle);
    EXPECT_THAT(job.unjudged(), IsEmpty()) << profile;
  }
}

TEST(Coverage, EachCallThatTheLibraryLacksIsNamed) {
  Script job("openmpi-4.1.4");
  EXPECT_TRUE(job.call(0, calls::Send_c, {.send = bytes(1, 8)}));
  EXPECT_TRUE(job.call(1, calls::Recv_c, {.receive = bytes(0, 8)}));
  EXPECT_THAT(job.unjudged(), testing::UnorderedElementsAre("MPI_Send_c", "MPI_Recv_c"));
  EXPECT_EQ(why_unjudged(job, "MPI_Send_c"), "MPI_Send_c came with MPI 4.0, and the library has MPI 3.1");
}

TEST(Coverage, AnUnknownVersionCoversOnlyTheOldCalls) {
  Script job = swept_library({"coverage.standard=unknown", "coverage.also_has=Comm_dup_with_info"});
  for (const Call* call : {&calls::Comm_dup, &calls::Comm_dup_with_info, &calls::Comm_split_type}) job.construct(*call);
  EXPECT_THAT(job.unjudged(), ElementsAre("MPI_Comm_split_type"));
  EXPECT_THAT(why_unjudged(job, "MPI_Comm_split_type"), HasSubstr("whether the library has it is unknown"));
}

TEST(Coverage, AListNamesWholeCalls) {
  Script job = swept_library({"coverage.lacks=Comm_dup", "coverage.faulty=Barrier MPI_Comm_split"});
  for (const Call* call : {&calls::Comm_dup, &calls::Comm_dup_with_info, &calls::Comm_split, &calls::Comm_split_type})
    job.construct(*call);
  EXPECT_THAT(job.unjudged(), testing::UnorderedElementsAre("MPI_Comm_dup", "MPI_Comm_split"));
}

TEST(Coverage, Mpich4AssertsThatAFileCountFitsAnInt) {
  Script job("mpich-4.0.2", {.ranks = 1});
  EXPECT_TRUE(write_ordered(job, INT32_MAX));
  EXPECT_FALSE(write_ordered(job, 2 * kGiB + 8));
  EXPECT_EQ(job.failure().resource, "int32");
  EXPECT_EQ(job.failure().true_value, 2 * kGiB + 8);
  EXPECT_EQ(job.failure().effect, Effect::Abort);
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("count <= INT_MAX"));
}

TEST(Coverage, ElementsAndBytesHaveListsOfTheirOwn) {
  Script elements = swept_library({"coverage.elements_fail=File_write_ordered_c"});
  EXPECT_TRUE(write_ordered(elements, kGiB, 8));
  EXPECT_THAT(elements.unjudged(), IsEmpty());
  Script job = swept_library({"coverage.bytes_fail=File_write_ordered_c", "coverage.bytes_overflow=hang"});
  EXPECT_FALSE(write_ordered(job, kGiB, 8));
  EXPECT_EQ(job.failure().true_value, 8 * kGiB);
  EXPECT_EQ(job.failure().effect, Effect::Hang);
}

TEST(Coverage, ALargeCallThatNobodyMeasuredIsUnjudged) {
  for (const char* profile : {"cray-ex", "openmpi-4.1.4-ucx"}) {
    Script job(profile);
    EXPECT_TRUE(job.all(calls::Reduce, {.send = kTwoGibibytesOfWords}));
    EXPECT_THAT(why_unjudged(job, "int32"), AllOf(HasSubstr("MPI_Reduce"), HasSubstr("no measurement"))) << profile;
  }
  Script listed = swept_library({"coverage.bytes_unmeasured=Reduce"});
  EXPECT_TRUE(listed.all(calls::Reduce, {.send = kTwoGibibytesOfWords}));
  EXPECT_THAT(listed.unjudged(), ElementsAre("int32"));
  Script measured("openmpi-4.1.4");
  EXPECT_TRUE(measured.all(calls::Reduce, {.send = kTwoGibibytesOfWords}));
  EXPECT_THAT(measured.unjudged(), IsEmpty());
}

TEST(Coverage, AKeyOfInt32CoversItsOwnCall) {
  Script job("mpich-3.3.2");
  EXPECT_TRUE(job.all(calls::Bcast, {.send = kTwoGibibytesOfWords}));
  EXPECT_THAT(job.unjudged(), IsEmpty());
}

TEST(Coverage, AGatherOfSmallBlocksNeedsItsKeyOfInt32) {
  const Event event{.send = bytes(0, kGiB), .receive = bytes(kNoPeer, kGiB)};
  Script known("cray-xc");
  EXPECT_TRUE(known.all(calls::Gather, event));
  EXPECT_THAT(known.unjudged(), IsEmpty());
  Script job("cray-ex");
  EXPECT_TRUE(job.all(calls::Gather, event));
  EXPECT_THAT(job.unjudged(), ElementsAre("int32"));
}

TEST(Coverage, SmallBlocksThatAddUpPassOnlyWhereALargeOneDoes) {
  const Event event{.send = bytes(kNoPeer, kGiB / 2), .receive = bytes(kNoPeer, kGiB / 2)};
  Script works = swept_library({}, 4);
  EXPECT_TRUE(works.all(calls::Allgather, event));
  EXPECT_THAT(works.unjudged(), IsEmpty());
  Script below = swept_library({"coverage.bytes_fail=Allgather"}, 3);
  EXPECT_TRUE(below.all(calls::Allgather, event));
  EXPECT_THAT(below.unjudged(), IsEmpty());
  Script job = swept_library({"coverage.bytes_fail=Allgather"}, 4);
  EXPECT_TRUE(job.all(calls::Allgather, event));
  EXPECT_THAT(job.unjudged(), ElementsAre("int32"));
}

TEST(Coverage, AFarDisplacementCountsAsLarge) {
  const std::vector<std::int64_t> list{1, 1, 0, kGiB};
  Script job = swept_library({"coverage.large_calls=unknown"});
  EXPECT_TRUE(
      job.all(calls::Allgatherv,
              {.send = bytes(kNoPeer, 8), .receive = {.blocks = 2, .count = 2, .element_size = 8}, .list = list}));
  EXPECT_THAT(job.unjudged(), ElementsAre("int32"));
}

TEST(Coverage, AMessageToNobodyMovesNothing) {
  Script job = swept_library({"coverage.bytes_fail=Send"});
  EXPECT_TRUE(job.send(0, kNoPeer, 2 * kGiB));
}

TEST(Coverage, OnlyTheMeasuredKindOfWindowIsJudged) {
  Script job = swept_library({"coverage.bytes_fail=Put"});
  EXPECT_TRUE(job.call(1, calls::Put, {.on = job.construct(calls::Win_allocate), .send = kTwoGibibytesOfWords}));
  EXPECT_FALSE(job.call(1, calls::Put, {.on = job.construct(calls::Win_create), .send = kTwoGibibytesOfWords}));
  EXPECT_THAT(job.unjudged(), Contains("int32"));
}

} // namespace
} // namespace headroom::test
