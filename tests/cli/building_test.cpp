// The compiler wrappers, the programs that they and SMPI's make, and the installed tree.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kEcho = "tests/cli/programs/echo.c";

class Building : public EndToEnd {};

TEST_F(Building, WrappersAnswerAsMpiccDoes) {
  EXPECT_THAT(execute({"headroom-fort", "--version"}).out, HasSubstr("GNU Fortran"));
  EXPECT_THAT(execute({"headroom-c++", "-show"}).out, HasSubstr("libheadroom-smpi.so"));
  EXPECT_THAT(execute({"headroom-cc", "-show", "-c", "a.c"}).out, Not(HasSubstr("libheadroom-smpi.so")));
  const Result preprocessed = execute({"headroom-cc", "-E", "-DWHO=two words", "-"}, "#include <mpi.h>\n<WHO>\n");
  EXPECT_TRUE(exits(preprocessed, 0));
  EXPECT_THAT(preprocessed.out, HasSubstr("<two words>"));
}

TEST_F(Building, TheShownCommandBuildsTheProgram) {
  fs::copy(source_path(kEcho), folder() / "it's here.c");
  const std::string shown = execute({"headroom-cc", "-show", "-o", "my app", "it's here.c"}).out;
  ASSERT_TRUE(exits(execute({"sh", "-c", shown}), 0));
  EXPECT_TRUE(exits(run(2, "mpich", {"./my app"}), 0));
}

TEST_F(Building, SeparateStepsAndHardeningFlagsWork) {
  const Result compiled = execute({"headroom-cc", "-c", "-fPIE", "-fvisibility=hidden", source_path(kEcho)});
  EXPECT_EQ(compiled.err, "");
  EXPECT_TRUE(exits(run(2, "mpich", {"echo.o"}), 2, "has not been linked"));
  ASSERT_TRUE(exits(execute({"headroom-cc", "-pie", "echo.o"}), 0));
  EXPECT_TRUE(exits(run(2, "mpich", {"./a.out"}), 0));

  write("cut", read_file(folder() / "a.out").substr(0, 5000));
  EXPECT_TRUE(exits(run(2, "mpich", {"./cut"}), 2, "cut short"));
}

TEST_F(Building, AMissingFunctionFailsAtLinkTime) {
  EXPECT_TRUE(exits(execute({"headroom-cc", write("a.c", "int absent(void); int main(void) { return absent(); }")}), 1,
                    "absent"));
  EXPECT_TRUE(exits(execute({"headroom-cc", write("b.c", "int value;")}), 1, "main"));
}

TEST_F(Building, AProgramStartedAloneRunsUntilItNeedsMpi) {
  EXPECT_TRUE(exits(execute({compile(write("probe.c", "int main(void) { return 6; }"))}), 6));
  EXPECT_TRUE(exits(execute({compile(kEcho)}), 2, "headroom run"));
}

TEST_F(Building, LikeCallsOnTwoLinesKeepTheirLines) {
  const fs::path source = write("twins.c", R"(#include <mpi.h>
__attribute__((noinline)) static void end(int arguments) {
  if (arguments == 1)
    MPI_Abort(MPI_COMM_WORLD, 1); /* first */
  else
    MPI_Abort(MPI_COMM_WORLD, 1); /* second */
}
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  end(argc);
})");
  const std::string program = compile(source, {"-O2"});
  EXPECT_EQ(run(1, "mpich", {program}).verdict().ending.site.value().line, marked_line(source, "first"));
  EXPECT_EQ(run(1, "mpich", {program, "x"}).verdict().ending.site.value().line, marked_line(source, "second"));
}

TEST_F(Building, LibrariesAreFoundThroughOriginAndTheProgramStaysUnchanged) {
  const fs::path library = write("lib/answer.c", "int answer(void) { return 42; }");
  ASSERT_TRUE(exits(execute({"headroom-cc", "-shared", "-o", "lib/libanswer.so", library}), 0));
  const fs::path source = write("asks.cpp", R"(#include <mpi.h>
#include <iostream>
extern "C" int answer();
int main(int argc, char** argv) { MPI_Init(&argc, &argv); std::cout << answer(); MPI_Finalize(); })");
  for (const char* compiler : {"headroom-c++", "smpicxx"}) {
    const std::string program = compile(source, {"-Llib", "-lanswer", "-Wl,-rpath,$ORIGIN/lib"}, compiler);
    const std::string before = read_file(folder() / program);
    const Result result = run(2, "mpich", {program});
    EXPECT_TRUE(exits(result, 0)) << compiler;
    EXPECT_EQ(result.out, "4242") << compiler;
    EXPECT_EQ(read_file(folder() / program), before) << compiler;
  }
  fs::remove(folder() / "lib/libanswer.so");
  EXPECT_TRUE(exits(run(2, "mpich", {"./asks"}), 2, "libanswer.so"));
}

} // namespace
} // namespace headroom::test
