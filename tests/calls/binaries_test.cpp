// Programs that headroom's compilers did not link: those of MPICH's, and those of a build system.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kProfile = "mpich-4.0.2";

std::filesystem::path source(const std::string& name) { return source_path("tests/calls/programs/" + name); }

testing::AssertionResult prints(const Result& result, const std::string& text) {
  return result.out == text ? exits(result, 0) : testing::AssertionFailure() << result;
}

class Binaries : public EndToEnd {
 protected:
  std::string built(const std::string& name, const Words& flags = {}) {
    return compile(source(name), Words{"-g"} + flags, "mpicc.mpich");
  }
};

TEST_F(Binaries, EveryChapterHoldsWithMpichsInterface) {
  for (const std::string name :
       {"point_to_point", "communicators", "datatypes", "collectives", "windows", "files", "details"})
    EXPECT_TRUE(prints(run(5, kProfile, {built(name + ".c", {"-s"})}), "right\n")) << name;
}

TEST_F(Binaries, MpichsFortranBindingsWork) {
  const std::string f08 = compile("tests/fortran/programs/f08.f90", {"-O0", "-w"}, "mpif90.mpich");
  EXPECT_TRUE(prints(run(3, kProfile, {f08}), "all hold\n"));
  EXPECT_TRUE(prints(run(3, kProfile, {compile("tests/fortran/programs/header.f", {}, "mpif90.mpich")}), "6 42 T\n"));
}

TEST_F(Binaries, ALimitAndAMissingCallHaveTheirLines) {
  const std::string special = built("special.c");
  const Result limit = run(2, kProfile, {special, "profiled"});
  EXPECT_EQ(limit.failure().site.line, marked_line(source("special.c"), "PMPI_Comm_dup("));
  EXPECT_EQ(limit.failure().call_index, 2047);
  const Result missing = run(1, kProfile, {special, "MPI_Comm_spawn"});
  EXPECT_TRUE(exits(missing, 1, "MPI_Comm_spawn, which cannot be simulated"));
  EXPECT_EQ(missing.verdict().ending.site.value().line, marked_line(source("special.c"), "MPI_Comm_spawn("));
}

TEST_F(Binaries, EachRankIsAProcessOfItsOwn) {
  compile(source("state.cpp"), {"-shared", "-fPIC", "-o", "libstate.so"}, "g++");
  const std::string process = compile(source("process.cpp"), {"-L.", "-lstate", "-Wl,-rpath,$ORIGIN"}, "mpicxx.mpich");
  EXPECT_TRUE(prints(run(4, kProfile, {process, "-a", "-bx", "rest"}), "sum 6\n"));
}

TEST_F(Binaries, LibrariesOfHeadroomsOwnProgramsAreCopiedToo) {
  compile(source("state.cpp"), {"-shared", "-o", "libstate.so"});
  const auto user = write("user.cpp", R"(#include <mpi.h>
int remember(int);
int main() { MPI_Init(0, 0); remember(1); MPI_Finalize(); return remember(0) - 41; })");
  EXPECT_TRUE(exits(run(3, kProfile, {compile(user, {"-L.", "-lstate", "-Wl,-rpath,$ORIGIN"})}), 0));
}

TEST_F(Binaries, ParallelHdf5WorksAndItsLeakIsBlamedOnItsCaller) {
  const Words hdf5{"-I/usr/include/hdf5/mpich", "-lhdf5_mpich"};
  const std::string program = built("parallel_hdf5.c", hdf5);
  EXPECT_TRUE(prints(run(8, kProfile, {program}), "right\n"));
  const Result leak = run(2, kProfile, {program, "leak"});
  EXPECT_EQ(leak.failure().resource, "context-ids");
  EXPECT_EQ(leak.failure().site.line, marked_line(source("parallel_hdf5.c"), "keeps a communicator"));
  EXPECT_TRUE(
      exits(run(2, kProfile, {compile(source("parallel_hdf5.c"), hdf5)}), 2, "parts of it were built for a real MPI"));
}

TEST_F(Binaries, WhatCannotRunIsRefusedWithTheWayRound) {
  const auto expect_refusal = [&](const std::string& program, const std::string& why) {
    const Result result = run(2, kProfile, {program});
    EXPECT_TRUE(exits(result, 2, why));
    EXPECT_THAT(result.err, HasSubstr("headroom record"));
  };
  const std::string start = "#include <mpi.h>\n#include <dlfcn.h>\nint main(void) { MPI_Init(0, 0); ";
  const auto plain = write("plain.c", start + "return MPI_Finalize(); }");
  expect_refusal(compile(plain, {"-no-pie"}, "mpicc.mpich"), "not position-independent");
  expect_refusal(compile(plain, {}, "mpicc.openmpi"), "without MPICH's binary interface");
  expect_refusal(compile(write("large.c", start + "static __thread int a[99999]; return a[0]; }"), {}, "mpicc.mpich"),
                 "thread-local");
  expect_refusal(compile(write("late.c", start + "dlopen(\"libmpich.so.12\", RTLD_LAZY); return MPI_Finalize(); }")),
                 "loaded a real MPI library");
}

class BuildSystems : public EndToEnd {};

TEST_F(BuildSystems, ACmakeProjectsOwnTestsRunUnderAProfile) {
  ASSERT_TRUE(exits(execute({"cmake", "-GNinja", "-S", source("project"), "-B.", "-DMPI_C_COMPILER=headroom-cc",
                             std::string("-DMPIEXEC_EXECUTABLE=") + HEADROOM_BINARY_DIR + "/bin/headroom-mpiexec"}),
                    0));
  ASSERT_TRUE(exits(execute({"ninja"}), 0));
  EXPECT_TRUE(exits(execute({"env", "HEADROOM_PROFILE=unlimited", "ctest"}), 0));
  const std::string failed = execute({"env", "HEADROOM_PROFILE=mpich-4.0.2", "ctest", "--output-on-failure"}).out;
  EXPECT_THAT(failed, ContainsRegex("nothing [. ]*Passed"));
  EXPECT_THAT(failed, HasSubstr("context-ids-exhausted"));
}

TEST_F(BuildSystems, TheLauncherTakesTheOptionsOfRealOnes) {
  const std::string greets = compile(write("greets.c", R"(#include <mpi.h>
int main(int n, char** words) { MPI_Init(0, 0); printf("%s%s", getenv("WORD"), words[n - 1]); return MPI_Finalize(); })"));
  const Result surveyed = execute({"headroom-mpiexec", "--oversubscribe", "-np", "3", "-ppn", "1", "-genv", "WORD", "a",
                                   "--profile", "mpich", "--profile=openmpi", "--json", kJson, greets, "-n"});
  EXPECT_TRUE(prints(surveyed, "a-na-na-n"));
  EXPECT_EQ(surveyed.report.nodes, 3);
  EXPECT_EQ(surveyed.report.verdicts.size(), 2);
  EXPECT_TRUE(prints(
      execute({"headroom-mpiexec", "-host", "localhost", "--map-by", "core", "-x", "WORD=b", greets, "c"}), "bc"));
  EXPECT_TRUE(exits(execute({"headroom-mpiexec", "-n"}), 2, "needs a value"));
  EXPECT_TRUE(exits(execute({"headroom-mpiexec", "-n", "1", "--json", "--profile", greets}), 2, "missing --profile"));
  EXPECT_TRUE(exits(execute({"headroom-mpiexec", "-unheard", greets}), 2, "-unheard"));
  EXPECT_TRUE(exits(execute({"headroom-mpiexec", "-n", "1", greets, ":", "-n", "1", greets}), 2, "several programs"));
}

} // namespace
} // namespace headroom::test
