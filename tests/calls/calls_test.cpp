// The programs check themselves. Their expected values hold on MPICH 4.0.2 with five ranks.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

class Calls : public EndToEnd {
 protected:
  std::string program(const std::string& name) { return compile("tests/calls/programs/" + name + ".c"); }
};

class Chapter : public Calls, public testing::WithParamInterface<const char*> {};

TEST_P(Chapter, GivesTheResultsOfARealLibrary) {
  const std::string built = program(GetParam());
  for (const Words& options : {Words{}, Words{"--platform", "flat", "--ranks-per-node", "2"}}) {
    const Result result = run(5, "mpich-4.0.2", {built}, options);
    EXPECT_TRUE(exits(result, 0));
    EXPECT_EQ(result.out, "right\n");
  }
}

INSTANTIATE_TEST_SUITE_P(Calls, Chapter,
                         testing::Values("point_to_point", "communicators", "datatypes", "collectives", "windows",
                                         "files", "details", "groups_and_info", "sessions", "partitioned"),
                         [](const auto& chapter) { return chapter.param; });

TEST_F(Calls, ManyOpensOfOneFileShareADescriptor) {
  const std::string built = program("special");
  const Result result =
      execute({"sh", "-c", "ulimit -n 64 && exec headroom run -n 2 --profile unlimited -- \"$0\" opens", built});
  EXPECT_TRUE(exits(result, 0));
  EXPECT_EQ(result.out, "right\n");
}

TEST_F(Calls, AProfilingLayerReachesTheModels) {
  const Result result = run(2, "mpich-4.0.2", {program("special"), "profiled"});
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().resource, "context-ids");
  EXPECT_EQ(result.failure().call, "MPI_Comm_dup");
}

TEST_F(Calls, ADuplicationThatFailsSaysSoInItsRequest) {
  const Result result = run(3, "mpich-4.0.2", {program("special"), "idups"});
  EXPECT_TRUE(exits(result, 3));
  EXPECT_EQ(result.out, "right\n");
}

TEST_F(Calls, WhatCannotBeSimulatedIsNamedWithItsLine) {
  const std::string built = program("special");
  for (const std::string call : {"MPI_T_init_thread", "MPI_Comm_spawn"}) {
    const Result result = run(1, "unlimited", {built, call});
    EXPECT_TRUE(exits(result, 1, call + ", which cannot be simulated"));
    EXPECT_TRUE(
        exits(result, 1, "special.c:" + std::to_string(marked_line("tests/calls/programs/special.c", call + "("))));
  }
}

TEST(CallsReference, IsCurrent) {
  EXPECT_EQ(read_file(source_path("docs/calls.md")), read_file(HEADROOM_BINARY_DIR "/tests/calls/calls.md"))
      << "build the target calls-reference";
}

} // namespace
} // namespace headroom::test
