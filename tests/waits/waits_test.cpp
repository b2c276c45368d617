// Every wait, under run, survey and replay. The expected outcomes are those of the real libraries.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

constexpr const char* kMpich = "mpich-4.0.2";
constexpr const char* kOpenMpi = "openmpi-4.1.4";
constexpr const char* kLazyMpich = "mpich-3.2.1";

class Waits : public EndToEnd {
 protected:
  std::string program(const std::string& name) { return compile("tests/waits/programs/" + name + ".c"); }
  Result replay(const std::string& trace, const Words& options) {
    return execute(Words{"headroom", "replay", trace, "--json", kJson} + options);
  }
};

struct Crossing {
  Words arguments;
  Words hangs_on;
  Outcome hang = Outcome::Limit; ///< ProgramFailed where no buffering would cure it.
};

std::string name_of(const Crossing& crossing) {
  std::string name;
  for (const std::string& word : crossing.arguments) name += (name.empty() ? "" : "_") + word;
  return name;
}
std::ostream& operator<<(std::ostream& stream, const Crossing& crossing) { return stream << name_of(crossing); }

class Crossings : public Waits, public testing::WithParamInterface<Crossing> {};

TEST_P(Crossings, HangWhereTheRealLibraryDoes) {
  const Words command = Words{program("crossing")} + GetParam().arguments;
  const Words profiles{"--profile", kMpich, "--profile", kOpenMpi, "--profile", kLazyMpich};
  const Result surveyed = survey(2, command, profiles + Words{"--record", "job.hrt"});
  const Result replayed = replay("job.hrt", profiles);
  for (const char* profile : {kMpich, kOpenMpi, kLazyMpich}) {
    const Outcome real = std::ranges::count(GetParam().hangs_on, profile) > 0 ? GetParam().hang : Outcome::Ok;
    for (const Result& result : {run(2, profile, command), surveyed, replayed}) {
      EXPECT_EQ(result.verdict(profile).outcome, real) << profile << result;
      if (real == Outcome::Limit) {
        EXPECT_EQ(result.failure(profile).resource, "eager-buffers");
      }
    }
  }
}

std::vector<Crossing> crossings() {
  const Words all{kMpich, kOpenMpi, kLazyMpich};
  return {
      {{"scatterv", "4", "behind"}, {kMpich, kOpenMpi}},
      {{"scatterv_to_self", "4", "behind"}, {}},
      {{"truncated", "4"}, {}},
      {{"truncated", "100000"}, all},
      {{"detach", "4"}, {}},
      {{"detach", "6000"}, {kOpenMpi}},
      {{"detach", "100000"}, all},
      {{"pscw", "4"}, {}},
      {{"pscw", "100000"}, all},
      {{"lock", "6000"}, {kOpenMpi}},
      {{"lock", "100000"}, all},
      {{"neighbors", "4"}, {}},
      {{"neighbors", "100000"}, all},
      {{"close", "4"}, {}},
      {{"close", "100000"}, all},
      {{"close", "4", "behind"}, all, Outcome::ProgramFailed},
      {{"window_free", "100000"}, all},
      {{"write_all", "100000"}, {kMpich, kLazyMpich}},
      {{"sync", "100000"}, {kOpenMpi}},
      {{"sync", "4", "behind"}, {kOpenMpi}, Outcome::ProgramFailed},
      {{"first_fence", "100000"}, {kMpich, kOpenMpi}},
      {{"first_fence", "4", "behind"}, {kMpich, kOpenMpi}, Outcome::ProgramFailed},
  };
}

INSTANTIATE_TEST_SUITE_P(Of, Crossings, testing::ValuesIn(crossings()),
                         [](const auto& test) { return name_of(test.param); });

TEST_F(Waits, AnUnknownWaitIsAssumedAndTheFailureIsConditional) {
  const Words command{program("crossing"), "sync", "100000"};
  const Words unknown{"--set", "synchronization.file_sync=unknown"};
  EXPECT_TRUE(exits(run(2, kMpich, command), 0));
  for (const Result& result :
       {run(2, kMpich, command, unknown), survey(2, command, Words{"--profile", kMpich} + unknown)}) {
    ASSERT_TRUE(exits(result, 3, "MPI_File_sync"));
    EXPECT_EQ(result.failure().certainty, Certainty::Conditional);
  }
}

TEST_F(Waits, AReportSaysWhereOtherLibrariesDoNotWait) {
  const Result result = run(2, kOpenMpi, {program("crossing"), "sync", "4", "behind"});
  EXPECT_THAT(result.failure().notes, Contains(HasSubstr("this library waits for other ranks in MPI_File_sync")));
}

TEST_F(Waits, APutBeforeThePostLandsAfterIt) {
  const Words command{program("epochs"), "early_put"};
  const Result lazy = run(2, kLazyMpich, command);
  EXPECT_TRUE(exits(lazy, 0));
  EXPECT_EQ(lazy.out, "7\n");
  EXPECT_EQ(run(2, kMpich, command).verdict().ending.type, Ending::Type::Deadlock);
}

TEST_F(Waits, AnExclusiveLockExcludesAndStarvesNobody) {
  const std::string epochs = program("epochs");
  for (const char* profile : {kMpich, kLazyMpich}) {
    EXPECT_EQ(run(3, profile, {epochs, "counter"}).out, "15\n") << profile;
    EXPECT_EQ(run(3, profile, {epochs, "spin"}, {"--timeout", "20"}).out, "released\n") << profile;
  }
}

TEST_F(Waits, ASurveySaysWhereTheOrderOfCallsMayMatter) {
  const std::string order = program("order");
  for (const auto& [mode, doubt, real] :
       {std::tuple("flag", "polls a window", Outcome::Incomplete), std::tuple("cancel", "MPI_Cancel", Outcome::Ok),
        std::tuple("file", "MPI_File_write_at_all", Outcome::Ok)}) {
    EXPECT_EQ(run(2, kMpich, {order, mode}, {"--timeout", "2"}).verdict().outcome, real) << mode;
    EXPECT_THAT(survey(2, {order, mode}, {"--profile", kMpich}).verdict().could_differ, Contains(HasSubstr(doubt)));
  }
  EXPECT_TRUE(exits(survey(2, {order, "flag"}, {"--profile", kMpich}), 0, "ok under mpich-4.0.2; could differ"));
}

TEST_F(Waits, ARankThatPollsBehindAHeldBroadcastIsStuck) {
  EXPECT_EQ(run(2, kMpich, {program("order"), "probe"}, {"--timeout", "100"}).failure().resource, "eager-buffers");
}

TEST_F(Waits, AConstructorThatOneMemberDiesInReturnsOnNoOther) {
  const Result result = run(2, kLazyMpich, {program("order"), "exhausted"});
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().resource, "context-ids");
  EXPECT_EQ(result.out, "");
}

TEST_F(Waits, FinalizeWaitsForEveryRank) {
  const Result live = run(2, kMpich, {program("finalize")}, {"--record", "job.hrt"});
  EXPECT_EQ(live.out, "");
  for (const Result& result : {live, survey(2, {"./finalize"}), replay("job.hrt", {})}) {
    EXPECT_EQ(result.verdict(kMpich).ending.type, Ending::Type::Deadlock);
    EXPECT_TRUE(exits(result, 1, "MPI_Finalize"));
  }
}

// `crossing neighbors 100000`, recorded before traces named the neighbors.
TEST_F(Waits, ATraceThatLacksAWaitIsNoPlainPass) {
  const Result result = replay(source_path("tests/waits/neighbors-version-1.hrt"), {"--profile", kMpich});
  ASSERT_TRUE(exits(result, 0));
  EXPECT_THAT(result.verdict().unjudged, Contains(Field(&Unjudged::why, HasSubstr("MPI_Neighbor_allgather waits"))));
}

} // namespace
} // namespace headroom::test
