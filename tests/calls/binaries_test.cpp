// Programs that headroom's compilers did not link: those of real libraries, and those of a build system.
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
       {"point_to_point", "communicators", "datatypes", "collectives", "windows", "files", "details", "partitioned"})
    EXPECT_TRUE(prints(run(5, kProfile, {built(name + ".c", {"-s"})}), "right\n")) << name;
}

TEST_F(Binaries, MpichsFortranBindingsWork) {
  const std::string f08 = compile("tests/fortran/programs/f08.f90", {"-O0", "-w"}, "mpif90.mpich");
  EXPECT_TRUE(prints(run(3, kProfile, {f08}), "all hold\n"));
  EXPECT_TRUE(prints(run(3, kProfile, {compile("tests/fortran/programs/header.f", {}, "mpif90.mpich")}), "6 42 T\n"));
}

TEST_F(Binaries, OpenMpisInterfaceWorksInCAndFortran) {
  for (const std::string name : {"communicators", "windows"})
    EXPECT_TRUE(prints(run(5, kProfile, {compile(source(name + ".c"), {"-w"}, "mpicc.openmpi")}), "right\n")) << name;
  const std::string module = compile("tests/fortran/programs/module.f90", {"-O0", "-w"}, "mpif90.openmpi");
  EXPECT_TRUE(prints(run(3, kProfile, {module}), "all hold\n"));
  EXPECT_TRUE(prints(run(3, kProfile, {compile("tests/fortran/programs/header.f", {}, "mpif90.openmpi")}), "6 42 T\n"));
}

TEST_F(Binaries, TheStandardAbiWorks) {
  std::string stubs; // Debian has no library of that interface to link with.
  for (const std::string call : {"Init", "Comm_rank", "Comm_dup", "Sendrecv", "Allreduce", "Finalize"})
    stubs += "int MPI_" + call + "(void) { return 1; }\n";
  compile(write("abi.c", stubs), {"-shared", "-fPIC", "-w", "-Wl,-soname,libmpi_abi.so.1", "-o", "libmpi_abi.so.1"},
          "cc");
  const std::string program =
      compile(source("standard_abi.c"), {"-g", "./libmpi_abi.so.1", "-Wl,-rpath,$ORIGIN"}, "cc");
  const Result result = run(4, kProfile, {program});
  EXPECT_EQ(result.out, "sum 6, from 3 with tag 7\n");
  EXPECT_EQ(result.failure().site.line, marked_line(source("standard_abi.c"), "/* leaks */"));
  EXPECT_EQ(result.failure().call_index, 2047);
}

TEST_F(Binaries, ALimitHasItsLine) {
  const Result limit = run(2, kProfile, {built("special.c"), "profiled"});
  EXPECT_EQ(limit.failure().site.line, marked_line(source("special.c"), "PMPI_Comm_dup("));
  EXPECT_EQ(limit.failure().call_index, 2047);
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
      exits(run(2, kProfile, {compile(source("parallel_hdf5.c"), hdf5)}), 2, "built for different MPI libraries"));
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
