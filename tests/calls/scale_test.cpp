// What keeps a run fast and small must change no result.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

class Scale : public EndToEnd {
 protected:
  std::string program(const std::string& body) {
    return compile(write("program.c", R"(#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define WORLD MPI_COMM_WORLD
int main(int count, char** words) {
  int rank, ranks;
  MPI_Init(&count, &words);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
)" + body + "\n  return MPI_Finalize();\n}\n"));
  }
};

TEST_F(Scale, AClonedProgramIsWholeWithAnyNumberOfMappings) {
  std::filesystem::create_directory(folder() / "lib");
  const auto library = write("library.c", "static __thread int own = 7;\nvoid absent(void);\n"
                                          "int* thread_local_of_library(void) { return &own; }\n"
                                          "void never_called(void) { absent(); }\n");
  compile(library, {"-shared", "-fPIC", "-Wl,-z,lazy,-z,pack-relative-relocs", "-o", "lib/libown.so"}, "cc");
  compile(write("plugin.c", "int plugin;"), {"-shared", "-o", "lib/libplugin.so"}, "cc");
  const std::string clones =
      compile("tests/calls/programs/clones.cpp",
              {"-rdynamic", "-Llib", "-lown", "-Wl,-rpath,$ORIGIN/lib,--allow-shlib-undefined,-z,pack-relative-relocs"},
              "mpicxx.mpich");
  for (const int ranks : {3, 8192, 21'000}) {
    const Result result = run(ranks, "unlimited", {clones});
    EXPECT_TRUE(exits(result, 0)) << ranks;
    EXPECT_EQ(result.out.substr(0, 100), "") << ranks;
  }
}

TEST_F(Scale, WaitanyEndsEachRequestOfALongArrayOnce) {
  const Result result = run(2, "mpich-4.0.2", {program(R"(
  enum { kAll = 1009 };
  static MPI_Request requests[kAll];
  static int values[kAll];
  MPI_Status status;
  int index, right = 0;
  for (int i = 0; rank == 0 && i < kAll; ++i) MPI_Irecv(values + i, 1, MPI_INT, 1, i, WORLD, requests + i);
  for (int i = 1; rank == 1 && i <= kAll; ++i) MPI_Ssend(&(int){i * 389 % kAll}, 1, MPI_INT, 0, i * 389 % kAll, WORLD);
  while (rank == 0 && MPI_Waitany(kAll, requests, &index, &status) == MPI_SUCCESS && index != MPI_UNDEFINED)
    right += values[index] == index && status.MPI_TAG == index && requests[index] == MPI_REQUEST_NULL;
  if (rank == 0) printf("%d\n", right);)")});
  EXPECT_EQ(result.out, "1009\n") << result;
}

TEST_F(Scale, ManyCallStacksOfOneLineAreOneHolder) {
  const Result result = run(1, "unlimited", {compile("tests/bench/costs.c"), "stacks", "500"});
  const Finding& finding = result.verdict().findings.at(0);
  ASSERT_EQ(finding.holders.size(), 1);
  EXPECT_EQ(finding.holders.front().count, 500);
  EXPECT_LT(result.json.size(), 100'000);
}

TEST_F(Scale, ProfilesThatShareAScheduleAnswerWithTheirLowestTagBound) {
  const std::string highest_tag = program(R"(
  int *bound, is_set;
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &is_set);
  MPI_Sendrecv_replace(&is_set, 1, MPI_INT, rank ^ 1, *bound, rank ^ 1, *bound, WORLD, MPI_STATUS_IGNORE);)");
  for (const char* profiles : {"openmpi-5.0.11,intel-2021.17", "intel-2021.17,openmpi-5.0.11", "current"})
    EXPECT_TRUE(exits(survey(2, {highest_tag}, {"--profile", profiles}), 0)) << profiles;
}

TEST_F(Scale, AJobThatCannotFitFoldsBeforeItTouchesAndOneThatFitsNever) {
  const std::string fills = program(R"(
  const size_t bytes = rank < atoi(words[1]) ? 96 << 20 : 1;
  char* volatile block = malloc(bytes);
  memset(block, rank + 1, bytes);
  MPI_Barrier(WORLD);
  if (rank == 0) printf("%d\n", block[bytes / 2]);
  free(block);)");
  const auto with = [&](const std::string& large_ranks) {
    return execute({"env", "HEADROOM_REAL_MEMORY=300MiB", "headroom", "run", "-n", "4", "--profile", "unlimited",
                    "--json", kJson, "--", fills, large_ranks});
  };
  const Result fits = with("3");
  EXPECT_FALSE(fits.report.folded);
  EXPECT_EQ(fits.out, "1\n");
  const Result folded = with("4");
  EXPECT_TRUE(folded.report.folded);
  EXPECT_NE(folded.out, "1\n") << "the first rank's block has given its own pages back";
}

// Only the longer runs write, so the first gives no warning of it.
TEST_F(Scale, RunsOfAForecastThatWriteFilesDoSoOneAtATime) {
  const Result result = survey(1,
                               {program(R"(
  if (atoi(words[1]) > 20) {
    FILE* own = fopen("in-use", "wx");
    if (own == NULL) return 7;
    fclose(own);
    for (volatile int i = 0; i < 50000000;) ++i;
    unlink("in-use");
  })"),
                                "{steps}"},
                               {"--profile", "unlimited", "--target-steps", "1000", "--try-steps", "20,40,80"});
  EXPECT_TRUE(exits(result, 0));
}

} // namespace
} // namespace headroom::test
