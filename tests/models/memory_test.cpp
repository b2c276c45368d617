// What the node and the kernel have to give: memory, shared memory, mappings, registrations and descriptors.
#include "tests/support/script.hpp"

#include <gmock/gmock.h>

namespace headroom::test {
namespace {

using testing::HasSubstr;

Handle shared_window(Script& job, std::int64_t size) {
  return job.construct(calls::Win_allocate_shared, {}, [&](Event& event) { event.size = event.rank == 0 ? size : 0; });
}

bool filled_window(Script& job, std::int64_t size, bool then_free = false) {
  const Handle window = shared_window(job, size);
  if (window == kNoHandle || !job.call(0, calls::touch, {.on = window, .size = (size + 4095) / 4096 * 4096}))
    return false;
  if (then_free) job.free(calls::Win_free, window);
  return true;
}

TEST(SharedMemory, TheReportedWindowsFaultAtAnyRankCount) {
  for (const int ranks : {1, 4})
    for (const auto& [integers, window] :
         {std::pair{100000, 288}, {1000000, 30}, {5000000, 6}, {28000000, 2}, {30000000, 1}}) {
      Script job("intel-5.0", {.ranks = ranks});
      const std::int64_t size = std::int64_t{4} * integers;
      EXPECT_EQ(Script::successes(1000, [&] { return filled_window(job, size); }) + 1, window);
      EXPECT_EQ(job.failure().call_index, window);
      EXPECT_EQ(job.failure().effect, Effect::Fault);
      EXPECT_EQ(job.failure().provenance, Provenance::Fitted);
    }
}

TEST(SharedMemory, UntouchedAndFreedWindowsAndLargerNodesPass) {
  Script job("intel-5.0");
  EXPECT_NE(shared_window(job, 10 * kGiB), kNoHandle);
  EXPECT_EQ(Script::successes(10, [&] { return filled_window(job, 112000000, true); }), 10);
  Script larger("intel-5.0", {.shm = 10 * kGiB});
  EXPECT_TRUE(filled_window(larger, 120000000));
}

TEST(SharedMemory, AContainerHoldsTheReportedWindowAndNoMore) {
  Script job("mpich-3.3.2", {.shm = 64 * kMiB});
  EXPECT_TRUE(filled_window(job, 66568192, true));
  EXPECT_FALSE(filled_window(job, 66568193));
  Script alone("mpich-3.3.2", {.ranks = 1, .shm = 64 * kMiB});
  EXPECT_TRUE(filled_window(alone, kGiB));
}

TEST(SharedMemory, OpenMpiRefusesAtCreation) {
  Script job("openmpi-4.1.4", {.shm = 64 * kMiB});
  EXPECT_EQ(shared_window(job, 62 * kMiB), kNoHandle);
  EXPECT_TRUE(filled_window(job, 60 * kMiB));
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("not enough space"));
}

TEST(SharedMemory, AnAllocatedWindowIsTakenToBeFilled) {
  Script job("mpich-4.0.2", {.shm = 64 * kMiB});
  EXPECT_EQ(job.construct(calls::Win_allocate, {.size = 32 * kMiB}), kNoHandle);
  EXPECT_EQ(job.failure().certainty, Certainty::Conditional);
}

TEST(SharedMemory, WindowsCannotMapFourGibibytes) {
  Script job("intel-5.0.1-windows");
  EXPECT_NE(shared_window(job, 4 * std::int64_t{1073741823}), kNoHandle);
  EXPECT_EQ(shared_window(job, 4 * kGiB), kNoHandle);
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("MapViewOfFile"));
}

/// Each problem takes that share of a 64 GiB node, as one block a rank.
std::int64_t problems_solved(const std::string& profile, int ranks, const std::vector<int>& percents) {
  Script job(profile, {.ranks = ranks, .memory = 64 * kGiB});
  auto next = percents.begin();
  return Script::successes(std::ssize(percents), [&] {
    const Handle matrix = job.construct(calls::malloc, {.size = 64 * kGiB / 100 * *next++ / ranks});
    if (matrix != kNoHandle) job.free(calls::free, matrix);
    return matrix != kNoHandle;
  });
}

TEST(NodeMemory, ANarrowHookKeepsBlocksOfTwoGibibytes) {
  EXPECT_EQ(problems_solved("mvapich2-1.0.1-udapl", 16, {65, 70, 75}), 1);
  EXPECT_EQ(problems_solved("mvapich2-1.0.1-udapl", 16, {45, 45, 45}), 3);
  EXPECT_EQ(problems_solved("mvapich2-1.0.1-udapl", 32, {65, 70, 75}), 3);
  EXPECT_EQ(problems_solved("mvapich2-1.0.1-tcp", 16, {65, 70, 75}), 3);
}

TEST(NodeMemory, AFiveGibibyteBlockGivesOneBack) {
  Script job("mvapich2-1.0.1-udapl", {.ranks = 1, .set = {"node-memory.swap=2GiB"}, .memory = 6 * kGiB});
  job.free(calls::free, job.make(0, calls::malloc, {.size = 5 * kGiB - 16}));
  EXPECT_EQ(job.in_use("node-memory"), 4 * kGiB - 16);
  EXPECT_EQ(job.make(0, calls::malloc, {.size = 5 * kGiB}), kNoHandle);
  EXPECT_EQ(job.failure().signal, 9);
  EXPECT_EQ(job.failure().limit, 8 * kGiB);
}

TEST(NodeMemory, AFloodFillsTheReceiversNode) {
  Script job("openmpi-4.1.4", {.per_node = 1, .memory = kMiB});
  for (int i = 0; i < 100; ++i) job.send(0, 1, 20000);
  EXPECT_EQ(job.in_use("node-memory", 0), 0);
  EXPECT_EQ(job.failure().rank, 1);
  EXPECT_EQ(job.failure().resource, "node-memory");
}

bool attach(Script& job, Handle window, std::uint64_t address) {
  return job.call(0, calls::Win_attach, {.on = window, .size = 64, .address = address});
}

TEST(WindowAttach, EachWindowHasItsOwnTable) {
  Script job("openmpi-4.1.4");
  std::uint64_t address = 0;
  for (int i = 0; i < 2; ++i) {
    const Handle window = job.construct(calls::Win_create_dynamic);
    EXPECT_EQ(Script::successes(100, [&] { return attach(job, window, address += 8192); }), 64);
    job.call(0, calls::Win_detach, {.on = window, .address = address - 8192});
    EXPECT_TRUE(attach(job, window, address));
  }
  EXPECT_EQ(job.failure().error_class, "MPI_ERR_RMA_ATTACH");
  EXPECT_EQ(job.failure().in_use, 64);
}

TEST(WindowAttach, RegionsInOnePageShareAnEntry) {
  Script job("openmpi-4.1.4", {.env = {"OMPI_MCA_osc_rdma_max_attach=2"}});
  const Handle window = job.construct(calls::Win_create_dynamic);
  std::uint64_t address = 0;
  EXPECT_EQ(Script::successes(100, [&] { return attach(job, window, std::exchange(address, address + 64)); }), 65);
  job.free(calls::Win_free, window);
  EXPECT_EQ(job.in_use("window-attach"), 0);
}

std::int64_t count_windows(Script& job, const Call& call) {
  return Script::successes(70000, [&] { return job.construct(call, {.size = 64}) != kNoHandle; });
}

TEST(Mappings, TheyRunOutBeforeTheIds) {
  Script intel("intel-2021.17");
  EXPECT_EQ(count_windows(intel, calls::Win_allocate_shared), 32718);
  EXPECT_EQ(intel.failure().resource, "memory-mappings");
  Script open("openmpi-4.1.4");
  EXPECT_EQ(count_windows(open, calls::Win_create), 65258);
}

TEST(Registrations, TheRanksOfANodeShareThem) {
  Script job("openmpi-4.0-aries");
  EXPECT_EQ(count_windows(job, calls::Win_create), 915);
  Script apart("openmpi-4.0-aries", {.per_node = 1});
  EXPECT_EQ(count_windows(apart, calls::Win_create), 1830);
}

TEST(Registrations, PinnedPagesCountAgainstTheLockedLimitAndComeBack) {
  Script job("unlimited", {.set = {"registrations.locked=64KiB"}});
  job.free(calls::Win_free, job.construct(calls::Win_create, {.size = 65536}));
  EXPECT_EQ(count_windows(job, calls::Win_create), 16);
}

TEST(Registrations, AFullCacheIsUnjudged) {
  Script job("unlimited", {.per_node = 1, .set = {"registrations.cache_entries=2", "eager.remote_limit=8"}});
  for (int i = 0; i < 3; ++i) job.isend(0, 1, kMiB);
  EXPECT_THAT(job.unjudged(), testing::ElementsAre("registration-cache"));
}

TEST(Descriptors, OpenFilesTakeThem) {
  Script job("openmpi-4.1.4");
  EXPECT_EQ(count_windows(job, calls::File_open), 19983);
  EXPECT_EQ(job.failure().resource, "file-descriptors");
}

TEST(Descriptors, ClosingLeaksOneOnOpenMpi212) {
  Script job("openmpi-2.1.2", {.ranks = 1});
  const auto reopen = [&] {
    const Handle file = job.construct(calls::File_open);
    if (file != kNoHandle) job.free(calls::File_close, file);
    return file != kNoHandle;
  };
  EXPECT_EQ(Script::successes(250, reopen), 234);
  EXPECT_EQ(job.failure().holders.at(0).role, Role::Defect);
}

TEST(Descriptors, ATreeNeedsFewSocketsAndAnAlltoallOneForEachRemotePeer) {
  Script job("mpich-3.2.1", {.ranks = 64, .per_node = 4});
  job.all(calls::Bcast, {.send = bytes(0, 8)});
  EXPECT_EQ(job.in_use("file-descriptors"), 4);
  job.all(calls::Alltoall, {.send = bytes(kNoPeer, 1024), .receive = bytes(kNoPeer, 1024)});
  EXPECT_EQ(job.in_use("file-descriptors"), 60);
}

TEST(Descriptors, ANeighborhoodCollectiveHasNoRootToConnectTo) {
  Script job("mpich-3.2.1", {.ranks = 4, .per_node = 1});
  job.all(calls::Neighbor_allgatherv, {.send = bytes(kNoPeer, 8)});
  EXPECT_EQ(job.in_use("file-descriptors"), 0);
}

TEST(Descriptors, APeerCostsOneSocketHoweverManyThereAre) {
  Script job("mpich-3.2.1", {.ranks = 256, .per_node = 1});
  for (Rank peer = 255; peer > 200; --peer) {
    for (const Rank again : {peer, 255, peer}) job.send(0, again, 8);
    EXPECT_EQ(job.in_use("file-descriptors"), 256 - peer);
  }
}

TEST(Descriptors, SocketsThatOpenAtTheStartStopAtTheFirstPeerThatHasNone) {
  const auto with_cap = [](const std::string& cap) {
    return Script("mpich-3.2.1", {.ranks = 64,
                                  .per_node = 4,
                                  .set = {"file-descriptors.connect_all_up_to=64", "file-descriptors.reserved=0",
                                          "file-descriptors.cap=" + cap}});
  };
  Script roomy = with_cap("60");
  for (const Rank peer : {10, 20}) EXPECT_TRUE(roomy.send(0, peer, 8));
  EXPECT_EQ(roomy.in_use("file-descriptors"), 60);
  Script tight = with_cap("59");
  tight.send(0, 10, 8);
  EXPECT_THAT(tight.failure().summary, HasSubstr("a socket to rank 63"));
}

TEST(Descriptors, ARankThatTalksToEveryoneRunsOut) {
  Script job("mpich-3.2.1", {.ranks = 64, .per_node = 1, .env = {"RLIMIT_NOFILE=50"}});
  Rank peer = 0;
  EXPECT_EQ(Script::successes(63, [&] { return job.send(0, ++peer, 8); }), 34);
  EXPECT_THAT(job.failure().vendor_message, HasSubstr("Too many open files"));
}

} // namespace
} // namespace headroom::test
