// The forecast over ranks, against direct runs and against what its programs compute.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

using Law = Growth::Law;

class TargetRanks : public EndToEnd {
 protected:
  static const Growth& growth(const Result& result, const std::string& profile, const char* resource) {
    for (const Growth& growth : result.verdict(profile).scaling.value().resources)
      if (growth.resource == resource) return growth;
    throw std::runtime_error("no forecast for " + std::string(resource) + " in:\n" + result.err);
  }

  Result forecast(const char* source, const char* pattern, const char* profile, int target, const Words& more = {}) {
    return survey(4, {compile(std::string("tests/forecast/programs/") + source, {"-w"}), pattern},
                  Words{"--profile", profile, "--target-ranks", std::to_string(target)} + more);
  }

  Result from_recordings(const Words& program, const std::string& profile, int target) {
    Words replay{"headroom", "replay", "--profile", profile, "--target-ranks", std::to_string(target), "--json", kJson};
    for (const int ranks : {4, 8, 16, 32}) {
      replay.push_back(std::to_string(ranks) + ".hrt");
      EXPECT_TRUE(exits(survey(ranks, program, {"--profile", "unlimited", "--record", replay.back()}), 0));
    }
    return execute(replay);
  }

  const std::string program_ = compile("tests/forecast/programs/with_ranks.c");
};

TEST_F(TargetRanks, AgreesWithADirectRunOf1024Ranks) {
  const std::string roomy = "mpich-3.0.4";
  const Result small = survey(4, {program_}, {"--profile", roomy, "--target-ranks", "1024"});
  const Result direct = run(1024, roomy, {program_});
  ASSERT_TRUE(exits(direct, 0));
  for (const auto& [resource, law] : {std::pair{"context-ids", Law::Logarithmic},
                                      {"requests", Law::Linear},
                                      {"datatypes", Law::Quadratic},
                                      {"node-memory", Law::Linear}}) {
    const Growth& forecast = growth(small, roomy, resource);
    const auto peak = static_cast<double>(direct.use(resource).peak);
    EXPECT_EQ(forecast.law, law) << resource;
    EXPECT_TRUE(forecast.good_fit) << resource;
    EXPECT_NEAR(static_cast<double>(forecast.predicted), peak, peak / 100) << resource;
  }
}

TEST_F(TargetRanks, NamesTheFirstCountThatFails) {
  const std::string tight = "cray-xe-2013";
  const auto first = growth(run(4, tight, {program_}, {"--target-ranks", "1024"}), tight, "requests").fails_from;
  ASSERT_TRUE(first.has_value());
  EXPECT_TRUE(exits(run(static_cast<int>(*first) - 1, tight, {program_}), 0));
  EXPECT_EQ(run(static_cast<int>(*first), tight, {program_}).failure().resource, "requests");
}

TEST_F(TargetRanks, SkipsCountsThatTheProgramRefuses) {
  const Result result = run(9, "mpich-3.0.4", {program_, "square"}, {"--target-ranks", "1024"});
  ASSERT_TRUE(exits(result, 0, "leaves out"));
  EXPECT_THAT(result.verdict().scaling.value().measured_ranks, testing::ElementsAre(4, 9, 16, 36, 64));
}

TEST_F(TargetRanks, FollowsTheGridOfTheTarget) {
  const Result result = forecast("laws.c", "sqrt", "openmpi-5.0.11", 1 << 20);
  EXPECT_NEAR(static_cast<double>(growth(result, "openmpi-5.0.11", "context-ids").predicted), 4096, 8);
}

TEST_F(TargetRanks, SeesAGrowingLineBehindAFixedPeak) {
  const Result result = forecast("laws.c", "maxof", "mpich-3.2.1", 8192);
  ASSERT_TRUE(exits(result, 3, "fails from 2,046 ranks"));
  EXPECT_EQ(result.failure().resource, "context-ids");
  EXPECT_EQ(result.failure().call, "MPI_Comm_dup");
}

TEST_F(TargetRanks, AMessageThatOutgrowsTheEagerLimitHangs) {
  const Result result = forecast("laws.c", "grow", "openmpi-5.0.11", 512, {"--ranks-per-node", "512"});
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().kind, FindingKind::Deadlock);
  EXPECT_EQ(result.failure().forecast.value().ranks, 4016 / 16 + 1);
}

TEST_F(TargetRanks, AStencilLevelsOff) {
  const Result result = forecast("laws.c", "halo3", "cray-xe-2013", 65536);
  ASSERT_TRUE(exits(result, 0));
  EXPECT_EQ(growth(result, "cray-xe-2013", "requests").law, Law::Levelling);
  EXPECT_EQ(growth(result, "cray-xe-2013", "requests").range.at(0), 2 * 20 * 26);
}

TEST_F(TargetRanks, ValuesBeyondAnIntFailAtTheirCall) {
  const Result displacements =
      from_recordings({compile("tests/forecast/programs/overflows.c"), "0"}, "mpich-5.0.2", 4096);
  ASSERT_TRUE(exits(displacements, 3, "fails from 2,049 ranks at"));
  EXPECT_EQ(displacements.failure().call, "MPI_Gatherv");
  EXPECT_FALSE(displacements.failure().remedies.empty());
  const Result tags = forecast("overflows.c", "1", "cray-ex", 100000);
  ASSERT_TRUE(exits(tags, 3));
  EXPECT_EQ(tags.failure().resource, "tags");
}

TEST_F(TargetRanks, WhatIsUnknownBetweenNodesReachesTheVerdict) {
  EXPECT_FALSE(forecast("laws.c", "grow", "openmpi-4.1.4-ucx", 256).verdict().unjudged.empty());
}

// One communicator for each rank is left behind in every step, so 256 ranks take 256 of the 2,046 ids a step.
TEST_F(TargetRanks, TheProblemAndTheRunCanGrowToo) {
  const std::string program = compile(write("both.c", R"(#include <mpi.h>
#include <stdlib.h>
int main(int count, char** words) {
  MPI_Comm copy;
  MPI_Init(&count, &words);
  for (int step = 0; step < atoi(words[1]); ++step)
    for (int i = 0; i < atoi(words[2]); ++i) MPI_Comm_dup(MPI_COMM_SELF, &copy);
  return MPI_Finalize();
})"));
  const Result result = survey(4, {program, "{steps}", "{ranks}"},
                               {"--profile", "mpich-4.0.2", "--target-ranks", "256", "--target-steps", "1000"});
  EXPECT_TRUE(exits(result, 3, "on 256 ranks it dies near step 8\n"));
}

// Rank 0 talks to so many of the last ranks, and takes a socket for each on another node.
TEST_F(TargetRanks, PeersThatSeemToGrowMoreSlowlyThanTheyDoAreNoPass) {
  const auto fails = [&](const std::string& peers, const Words& options) {
    const std::string program = compile(write("peers.c", R"(#include <math.h>
#include <mpi.h>
int main(int count, char** words) {
  int rank, size, grid[3] = {0, 0, 0};
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 3, grid);
  const int peers = fmin(size - 1, )" + peers + R"();
  for (int i = 1; rank == 0 && i <= peers; ++i) MPI_Send(&rank, 1, MPI_INT, size - i, 0, MPI_COMM_WORLD);
  if (rank >= size - peers) MPI_Recv(grid, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
})"),
                                        {"-lm"});
    return exits(survey(4, {program}, Words{"--profile", "openmpi-5.0.11"} + options), 3, "file-descriptors");
  };
  EXPECT_TRUE(fails("2 * floor(sqrt(size))",
                    {"--ranks-per-node", "48", "--set", "file-descriptors.cap=75", "--target-ranks", "1356"}));
  EXPECT_TRUE(fails("4 * grid[0]", {"--set", "file-descriptors.cap=293", "--target-ranks", "1096"}));
}

TEST_F(TargetRanks, RecordingsGiveTheSameCount) {
  const std::string tight = "cray-xe-2013";
  const Result recorded = from_recordings({program_}, tight, 1024);
  ASSERT_TRUE(exits(recorded, 3));
  EXPECT_EQ(recorded.failure().forecast.value().ranks,
            run(4, tight, {program_}, {"--target-ranks", "1024"}).failure().forecast.value().ranks);
  EXPECT_TRUE(exits(execute({"headroom", "replay", "4.hrt", "--target-ranks", "64"}), 2, "two or more rank counts"));
}

} // namespace
} // namespace headroom::test
