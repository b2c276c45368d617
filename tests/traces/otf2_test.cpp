// OTF2 archives that the tests write themselves, with the OTF2 library.
#include "trace_test.hpp"

#include <otf2/otf2.h>

#include <array>
#include <functional>

namespace headroom::test {
namespace {

enum Region : OTF2_RegionRef { Init, Finalize, Send, Recv, Irecv, Wait, Allreduce, CommDup, CommFree };
constexpr std::array kRegionNames{"MPI_Init", "MPI_Finalize",  "MPI_Send",     "MPI_Recv",     "MPI_Irecv",
                                  "MPI_Wait", "MPI_Allreduce", "MPI_Comm_dup", "MPI_Comm_free"};
constexpr OTF2_CommRef kWorldRef = 0;
constexpr OTF2_CommRef kCopyRef = 1;

/// The calls of one of two ranks, as Score-P writes them.
struct RankWriter {
  OTF2_EvtWriter* events;
  std::uint32_t rank;
  OTF2_TimeStamp time = 0;

  void call(
      Region region, const std::function<void()>& inside = [] {}) {
    OTF2_EvtWriter_Enter(events, nullptr, ++time, region);
    inside();
    OTF2_EvtWriter_Leave(events, nullptr, ++time, region);
  }
  void send(std::uint64_t bytes) {
    call(Send, [&] { OTF2_EvtWriter_MpiSend(events, nullptr, time, 1 - rank, kWorldRef, 7, bytes); });
  }
  void receive(std::uint64_t bytes) {
    call(Recv, [&] { OTF2_EvtWriter_MpiRecv(events, nullptr, time, 1 - rank, kWorldRef, 7, bytes); });
  }
  void end_collective(OTF2_CollectiveOp operation, OTF2_CommRef on, std::uint64_t bytes = 0) const {
    OTF2_EvtWriter_MpiCollectiveEnd(events, nullptr, time, operation, on, OTF2_UNDEFINED_UINT32, bytes, bytes);
  }
};

void define(OTF2_GlobalDefWriter* writer) {
  OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000, 0, 100, OTF2_UNDEFINED_TIMESTAMP);
  const OTF2_StringRef name = kRegionNames.size();
  OTF2_GlobalDefWriter_WriteString(writer, name, "node");
  for (OTF2_RegionRef region = 0; const char* text : kRegionNames) {
    OTF2_GlobalDefWriter_WriteString(writer, region, text);
    OTF2_GlobalDefWriter_WriteRegion(writer, region, region, region, region, OTF2_REGION_ROLE_FUNCTION,
                                     OTF2_PARADIGM_MPI, OTF2_REGION_FLAG_NONE, name, 0, 0);
    ++region;
  }
  OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, name, name, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  const std::array<std::uint64_t, 2> ranks{0, 1};
  for (const OTF2_LocationGroupRef rank : {0, 1}) {
    OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteLocation(writer, rank, name, OTF2_LOCATION_TYPE_CPU_THREAD, 0, rank);
  }
  for (OTF2_GroupRef group = 0; const auto type : {OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_GROUP_TYPE_COMM_GROUP})
    OTF2_GlobalDefWriter_WriteGroup(writer, group++, name, type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, 2,
                                    ranks.data());
  OTF2_GlobalDefWriter_WriteComm(writer, kWorldRef, name, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
  OTF2_GlobalDefWriter_WriteComm(writer, kCopyRef, name, 1, kWorldRef, OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
}

class OwnArchive : public TraceTest {
 protected:
  std::string archive(const std::string& name, const std::function<void(RankWriter&)>& program) {
    OTF2_Archive* written = OTF2_Archive_Open((folder() / name).c_str(), "traces", OTF2_FILEMODE_WRITE, 1 << 20,
                                              1 << 20, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    const OTF2_FlushCallbacks flush{
        [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
    OTF2_Archive_SetFlushCallbacks(written, &flush, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(written);
    OTF2_Archive_OpenEvtFiles(written);
    for (const std::uint32_t rank : {0, 1}) {
      RankWriter writer{OTF2_Archive_GetEvtWriter(written, rank), rank};
      writer.call(Init);
      program(writer);
      writer.call(Finalize);
      OTF2_Archive_CloseEvtWriter(written, writer.events);
    }
    OTF2_Archive_CloseEvtFiles(written);
    define(OTF2_Archive_GetGlobalDefWriter(written));
    EXPECT_EQ(OTF2_Archive_Close(written), OTF2_SUCCESS);
    return name;
  }
};

TEST_F(OwnArchive, SendingFirstHangsAboveTheEagerLimit) {
  const auto sends_first = [&](std::uint64_t bytes) {
    return replay(archive(std::to_string(bytes), [&](RankWriter& rank) {
      rank.send(bytes);
      rank.receive(bytes);
    }));
  };
  EXPECT_TRUE(exits(sends_first(100), 0));
  EXPECT_EQ(sends_first(100'000).failure().kind, FindingKind::Deadlock);
}

TEST_F(OwnArchive, RequestsCollectivesAndLifetimesAreRead) {
  const std::string name = archive("whole", [](RankWriter& rank) {
    rank.call(Irecv, [&] { OTF2_EvtWriter_MpiIrecvRequest(rank.events, nullptr, rank.time, 42); });
    rank.send(100'000);
    rank.call(Wait,
              [&] { OTF2_EvtWriter_MpiIrecv(rank.events, nullptr, rank.time, 1 - rank.rank, 0, 7, 100'000, 42); });
    rank.call(CommDup, [&] {
      OTF2_EvtWriter_CommCreate(rank.events, nullptr, rank.time, kCopyRef);
      rank.end_collective(OTF2_COLLECTIVE_OP_CREATE_HANDLE, kWorldRef);
    });
    rank.call(Allreduce, [&] { rank.end_collective(OTF2_COLLECTIVE_OP_ALLREDUCE, kCopyRef, 16); });
    if (rank.rank == 0)
      rank.call(CommFree, [&] { OTF2_EvtWriter_CommDestroy(rank.events, nullptr, rank.time, kCopyRef); });
  });
  Info rows = info(name);
  EXPECT_EQ(rows["sends"] + ' ' + rows["bytes sent"] + ' ' + rows["MPI_Allreduce"], "2 200000 2");
  const Result result = replay(name + "/traces.otf2");
  ASSERT_TRUE(exits(result, 0));
  EXPECT_EQ(result.verdict().findings.at(0).kind, FindingKind::Unfreed);
  EXPECT_THAT(result.verdict().findings.at(0).ranks, testing::ElementsAre(1));
  EXPECT_THAT(unjudged(result), testing::Contains("int32"));

  std::filesystem::remove(folder() / name / "traces/1.evt");
  EXPECT_TRUE(exits(replay(name), 2, "rank 1 is missing"));
}

} // namespace
} // namespace headroom::test
