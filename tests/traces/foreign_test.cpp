// OTF2 archives and SimGrid's traces.
#include "sim/replay/files.hpp"
#include "trace_test.hpp"

#include <malloc.h>

namespace headroom::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;

using SimGrid = TraceTest;

std::string whole(const std::string& actions) { return "0 init\n1 init\n" + actions + "0 finalize\n1 finalize\n"; }

TEST_F(SimGrid, ReadsAFileAsPeopleSaveIt) {
  const std::string clean = dump(write("clean", whole("0 send 1 5 1000 1\n1 recv -333 -444 1000 1\n")));
  EXPECT_THAT(clean, HasSubstr("MPI_Send on=1 send=1000x4,peer=1,tag=5"));
  EXPECT_EQ(dump(write("saved", "\xef\xbb\xbf# two ranks\r\n0 Init\r\n\r\n1\tINIT \r\n 0 send 1 5 1e3 1\r\n"
                                "1 recv -333 -444 1e3 1\r\n0 finalize\r1 finalize")),
            clean);
}

TEST_F(SimGrid, ShowsWhatReliesOnBuffering) {
  write("t", whole("0 send 1 0 1e6\n1 send 0 0 1e6\n0 recv 1 0 1e6\n1 recv 0 0 1e6\n"));
  const Result result = replay("t", {"--profile", "openmpi-4.1.4", "--profile", "unlimited"});
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure("openmpi-4.1.4").kind, FindingKind::Deadlock);
  EXPECT_EQ(result.verdict("unlimited").outcome, Outcome::Ok);
  EXPECT_THAT(unjudged(result), Contains("context-ids"));
}

TEST_F(SimGrid, TellsADeadlockFromACut) {
  EXPECT_TRUE(exits(replay(write("stuck", whole("0 recv 1 0 1\n1 recv 0 0 1\n"))), 1, "deadlock"));
  EXPECT_TRUE(exits(replay(write("cut", "0 init\n1 init\n0 recv 1 0 1\n0 finalize\n")), 5, "before MPI_Finalize"));
}

TEST_F(SimGrid, TheOrderOfReadingMakesNoFlood) {
  std::string actions;
  for (int i = 0; i < 2000; ++i) actions += "0 send 1 0 1000\n1 irecv 0 0 1000\n1 waitall\n1 waitall\n";
  const Result result = replay(write("t", whole(actions)), {"--profile", "unlimited"});
  ASSERT_TRUE(exits(result, 0));
  EXPECT_LT(result.use("eager-buffers").peak, 32 * 1000);
}

TEST_F(SimGrid, RanksThatFollowEachOtherAreNotKeptInMemory) {
  std::string text;
  for (const std::string action : {"0 ssend 1 0 1\n", "1 recv 0 0 1\n"})
    for (int i = 0; i < 50'000; ++i) text += action;
  write("t", text + "1 send 0\n");
  const std::size_t before = mallinfo2().uordblks;
  const auto events = replay::open_trace(folder() / "t");
  for (int i = 0; i < 1000; ++i) ASSERT_NE(events->next(), nullptr);
  EXPECT_LT(mallinfo2().uordblks, before + text.size() / 4);
  EXPECT_TRUE(exits(replay("t"), 2, "t:100001: the action has too few arguments"));
}

TEST_F(SimGrid, ARequestThatIsOnlyTestedIsNoLeak) {
  std::string actions;
  for (int i = 0; i < 50; ++i) actions += "0 send 1 0 1\n1 irecv 0 0 1\n1 test 0 1 0\n0 barrier\n1 barrier\n";
  const Result result = replay(write("t", whole(actions)));
  ASSERT_TRUE(exits(result, 0));
  EXPECT_TRUE(result.verdict().findings.empty()) << result;
  EXPECT_THAT(unjudged(result), Contains("requests"));
}

TEST_F(SimGrid, BufferedAndPersistentSendsWaitForNobody) {
  const Result buffered = replay(write("buffered", whole("0 bsend 1 0 1e6\n1 ibsend 0 0 1e6\n1 wait 1 0 0\n"
                                                         "0 recv 1 0 1e6\n1 recv 0 0 1e6\n")));
  EXPECT_TRUE(exits(buffered, 0));
  EXPECT_THAT(unjudged(buffered), Contains("bsend-buffer"));
  EXPECT_TRUE(
      exits(replay(write("started", whole("0 Start 1 5 400 1\n1 Start 1 5 400 1\n0 testall\n1 waitall\n"))), 0));
  EXPECT_THAT(unjudged(replay(write("all", whole("0 Startall\n0 waitall\n")))), Contains("all"));
}

TEST_F(SimGrid, NamesTheLineOfAnError) {
  EXPECT_TRUE(exits(replay(write("t", whole("0 send 1 0\n"))), 2, "t:3: the action has too few arguments"));
  EXPECT_TRUE(exits(replay(write("t", whole("0 send 1 0 1,5\n"))), 2, "t:3: '1,5' is not a whole number"));
  EXPECT_TRUE(exits(replay(write("t", whole("0 Put 1 0 1 1\n"))), 2, "t:3: 'put' is not an action"));
  EXPECT_TRUE(exits(replay(write("t", "0 init\r\n\r\n0 send\r\n")), 2, "t:3:"));
  EXPECT_TRUE(exits(replay(write("t", whole("0 send 2 0 1\n"))), 2, "rank 2 is missing"));
  EXPECT_TRUE(exits(replay(write("t", "0 init\n2 init\n")), 2, "rank 1 is missing"));
  EXPECT_TRUE(exits(replay(write("list", "t\nabsent\n")), 2, "list:2: a rank is missing"));
}

using Otf2 = TraceTest;

TEST_F(Otf2, AnAnchorThatClaimsABillionPropertiesIsRefusedAtOnce) {
  using namespace std::string_literals;
  const std::string versions = "\3BOTF2\0\3\2\3\0\2"s;
  const std::string chunk = "\0\0\x10\0\0\0\0\0"s;
  write("t.otf2", versions + chunk + chunk + "\1\1" + std::string(19, '\0') + "\0\0\0\x40"s + std::string(99, 'x'));
  EXPECT_TRUE(exits(execute({"prlimit", "--cpu=2", "headroom", "replay", "t.otf2"}), 2, "not an OTF2 anchor"));
}

class PublicTraces : public TraceTest {
 protected:
  void SetUp() override {
    if (!fs::exists(data_)) GTEST_SKIP() << "the public traces are not at " << data_;
  }

  /// The values of these rows, in one text.
  std::string counts(const fs::path& trace, const Words& names) {
    Info rows = info(data_ / trace);
    std::string text;
    for (const std::string& name : names) text += (text.empty() ? "" : " ") + rows[name];
    return text;
  }

  fs::path data_ = source_path("../shared/data/traces");
};

// The counts are those of otf2-print.
TEST_F(PublicTraces, Otf2ArchivesReplayWithTheirCounts) {
  const std::map<std::string, std::string> archives{{"pipit-ping-pong", "2 2 120 16 16 8355840 0 2"},
                                                    {"pipit-ping-pong-papi", "2 2 204 16 16 8355840 0 2"},
                                                    {"sst-macro-10", "10 10 22180 1440 1440 23592600 1200 8"},
                                                    {"tracer-stencil4d-32", "32 32 4324 512 512 67108864 96 2"},
                                                    {"tracer-stencil4d-64", "64 64 8644 1024 1024 268435456 192 2"},
                                                    {"motiv-comm-leak", "4 4 140 1 1 4 14 3"},
                                                    {"motiv-thread-multiple", "4 7 248 6 6 24 12 2"},
                                                    {"motiv-partdiff-4x4", "4 16 2198 69 69 17307006 80 2"},
                                                    {"motiv-partdiff-16", "16 16 5114 323 323 80766278 320 2"}};
  for (const auto& [name, expected] : archives) {
    EXPECT_EQ(counts(name, {"ranks", "OTF2 locations", "OTF2 events", "sends", "receives", "bytes sent",
                            "OTF2 collectives", "OTF2 communicators"}),
              expected)
        << name;
    const Result result = replay(data_ / name / "traces.otf2");
    EXPECT_TRUE(exits(result, name.starts_with("tracer") ? 5 : 0)) << name;
    EXPECT_EQ(result.verdict().findings.size(), name == "motiv-comm-leak" ? 1 : 0) << result;
  }
}

TEST_F(PublicTraces, AnArchiveShowsWhatItKnowsAndAdmitsTheRest) {
  const Result leak = replay(data_ / "motiv-comm-leak");
  const Finding& finding = leak.verdict().findings.at(0);
  EXPECT_EQ(finding.kind, FindingKind::Unfreed);
  EXPECT_EQ(finding.call, "MPI_Comm_create");
  EXPECT_THAT(finding.ranks, testing::ElementsAre(0, 1));
  EXPECT_THAT(unjudged(leak), testing::AllOf(Contains("groups"), testing::Not(Contains("context-ids"))));
  EXPECT_THAT(unjudged(replay(data_ / "sst-macro-10")), testing::IsSupersetOf({"context-ids", "requests"}));

  fs::create_directories(folder() / "copy/traces"); // Copied folders would be read-only, as the data's are.
  fs::copy(data_ / "pipit-ping-pong", folder() / "copy", fs::copy_options::recursive);
  fs::remove(folder() / "copy/traces/1.evt");
  EXPECT_TRUE(exits(replay("copy"), 2, "rank 1 is missing"));
}

TEST_F(PublicTraces, SimGridTracesReplayWithTheirCounts) {
  const fs::path small = data_ / "simgrid-replay-small";
  const std::string both = write("both", (small / "actions0.txt").string() + '\n' + (small / "actions1.txt").string());
  std::map<fs::path, std::string> traces{{both, "2 3 3 0"}, {"simgrid-replay-32/smpi_replay.txt", "32 0 0 1248"}};
  for (const auto& [name, expected] : std::map<std::string, std::string>{{"allgatherv", "4 0 0 4"},
                                                                         {"allreduce", "3 0 0 3"},
                                                                         {"alltoall", "3 0 0 3"},
                                                                         {"alltoallv", "3 0 0 3"},
                                                                         {"barrier", "3 1 1 3"},
                                                                         {"bcast", "3 0 0 9"},
                                                                         {"bcast_reduce_datatypes", "3 0 0 9"},
                                                                         {"gather", "4 0 0 4"},
                                                                         {"reducescatter", "4 0 0 4"},
                                                                         {"waitall", "3 3 3 0"},
                                                                         {"with_isend", "3 3 3 0"}})
    traces[small / ("actions_" + name + ".txt")] = expected;
  for (const auto& [path, expected] : traces) {
    EXPECT_EQ(counts(path, {"ranks", "sends", "receives", "collectives"}), expected) << path;
    EXPECT_TRUE(exits(replay(data_ / path), 0)) << path;
  }
}

// The times are those of smpirun -replay with --cfg=smpi/test:0, in SimGrid 3.32.
TEST_F(PublicTraces, APlatformGivesSimGridsOwnTimes) {
  const Words options{"--profile", "unlimited",  "--ranks-per-node",
                      "1",         "--platform", data_ / "../platforms/cluster_backbone.xml"};
  for (const auto& [path, seconds] :
       std::map<fs::path, double>{{"simgrid-replay-32/smpi_replay.txt", 77.478821},
                                  {"simgrid-replay-small/actions_allgatherv.txt", 0.065770},
                                  {"simgrid-replay-small/actions_reducescatter.txt", 0.092487},
                                  {"simgrid-replay-small/actions_with_isend.txt", 3.0}})
    EXPECT_NEAR(replay(data_ / path, options).report.simulated_seconds.value_or(0), seconds, seconds / 20000) << path;
}

} // namespace
} // namespace headroom::test
