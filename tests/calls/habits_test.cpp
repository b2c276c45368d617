// A rank behaves like a process. The expected output is that of the real MPICH on three ranks.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

class Habits : public EndToEnd {
 protected:
  Result with(const std::string& habit, const Words& options = {}) {
    return run(3, "mpich-4.0.2", {program_, habit}, Words{"--timeout", "60"} + options);
  }

  const std::string program_ = compile("tests/calls/programs/habits.cpp", {"-O1"});
};

TEST_F(Habits, EachRankHasItsOwnChildrenStreamsAndRuntimeState) {
  for (const auto& [habit, output] : {std::pair{"child", "5 6 7\n"},
                                      {"streams", "hello 0 0 0\n"},
                                      {"tokens", "0 1 2\n"},
                                      {"exceptions", "0 1 2\n"},
                                      {"spin", "0 1 2\n"},
                                      {"yield", "0 1 2\n"}}) {
    const Result result = with(habit);
    EXPECT_TRUE(exits(result, 0)) << habit;
    EXPECT_EQ(result.out, output) << habit;
    EXPECT_TRUE(result.verdict().could_differ.empty()) << habit;
  }
}

TEST_F(Habits, ThreadLocalPointersCalendarsLocalesAndLookupsAreTheRanksOwn) {
  const auto source = write("own.cpp", R"(#include <dlfcn.h>
#include <mpi.h>
#include <cstdio>
#include <ctime>
#include <sstream>
extern "C" { int rank; }
__thread int* own = &rank;
struct Comma : std::numpunct<char> { char do_decimal_point() const override { return ','; } };
int main() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const time_t seconds = 86400 * rank;
  const tm* day = gmtime(&seconds);
  if (rank == 1) std::locale::global(std::locale(std::locale(), new Comma));
  for (int turn = 0; turn < 3; ++turn) {
    MPI_Barrier(MPI_COMM_WORLD);
    std::ostringstream half;
    half << 0.5;
    if (turn == rank)
      printf("%d %d %s %d\n", *own, day->tm_mday, half.str().c_str(), dlsym(dlopen(nullptr, RTLD_LAZY), "rank") == &rank);
  }
  return MPI_Finalize();
})");
  for (const char* compiler : {"headroom-c++", "mpicxx.mpich"})
    EXPECT_EQ(run(3, "mpich", {compile(source, {"-rdynamic"}, compiler)}).out, "0 1 0.5 1\n1 2 0,5 1\n2 3 0.5 1\n")
        << compiler;
}

TEST_F(Habits, WaitsThatBypassMpiDoNotHang) {
  const std::string program = compile(write("shared.c", R"(#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
int main(int count, char** words) {
  int rank, unit;
  MPI_Aint bytes;
  MPI_Win window;
  struct { sem_t semaphore; pthread_barrier_t barrier; }* shared;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate_shared(sizeof *shared, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &shared);
  pthread_barrierattr_t attributes;
  pthread_barrierattr_init(&attributes);
  if (count > 1) pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  if (rank == 0) sem_init(&shared->semaphore, 1, 0), pthread_barrier_init(&shared->barrier, &attributes, 2);
  MPI_Barrier(MPI_COMM_WORLD);
  if (count > 1) pthread_barrier_wait(&shared->barrier);
  rank == 0 ? sem_wait(&shared->semaphore) : (MPI_Wtime(), sem_post(&shared->semaphore));
  MPI_Win_free(&window);
  return MPI_Finalize();
})"),
                                      {"-pthread"}, "mpicc.mpich");
  EXPECT_TRUE(exits(run(2, "mpich", {program}, {"--timeout", "20"}), 0));
  EXPECT_TRUE(exits(run(2, "mpich", {program, "barrier"}, {"--timeout", "20"}), 0, "a second time"));
}

TEST_F(Habits, TheStackFollowsTheLimitOrTheOption) {
  const auto under_limit = [&](const std::string& bytes) {
    return execute({"prlimit", "--stack=" + bytes + ':', "headroom", "run", "-n3", "--profile=unlimited", "--",
                    program_, "stack"});
  };
  EXPECT_TRUE(exits(under_limit("8388608"), 1, "--stack-size"));
  EXPECT_EQ(under_limit("67108864").out, "1 1 1\n");
  EXPECT_EQ(with("stack", {"--stack-size", "64MiB"}).out, "1 1 1\n");
}

TEST_F(Habits, ALoopBoundedByTheClockCountsItsComputation) {
  const Result result = with("budget");
  EXPECT_EQ(result.out, "1 1 1\n");
  EXPECT_THAT(result.verdict().could_differ, testing::ElementsAre(testing::HasSubstr("MPI_Wtime")));
}

TEST_F(Habits, ADeadlockBehindAPollIsAFinding) {
  const Result result = with("polled");
  ASSERT_TRUE(exits(result, 3));
  EXPECT_EQ(result.failure().kind, FindingKind::Deadlock);
  EXPECT_EQ(result.failure().resource, "eager-buffers");
}

} // namespace
} // namespace headroom::test
