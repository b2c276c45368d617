// Fortran and hybrid programs. The programs that check themselves, and the outputs here, hold on MPICH 4.0.2 too.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kProfile = "mpich-4.0.2";

std::filesystem::path program(const std::string& name) { return source_path("tests/fortran/programs/" + name); }

testing::AssertionResult prints(const Result& result, const std::string& text) {
  return result.out == text ? exits(result, 0) : testing::AssertionFailure() << result;
}

void expect_ending(const Result& result, Ending::Type type, const std::string& source, const std::string& marker) {
  SCOPED_TRACE(testing::PrintToString(result));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.verdict().ending.type, type);
  EXPECT_EQ(result.verdict().ending.site.value_or(Site{}).line, marked_line(program(source), marker));
  EXPECT_THAT(result.err, Not(HasSubstr("Backtrace")));
}

class Fortran : public EndToEnd {};

TEST_F(Fortran, TheModulePassesEveryKindOfArgument) {
  EXPECT_TRUE(prints(run(3, kProfile, {compile(program("module.f90"), {"-O2"})}), "all hold\n"));
}

TEST_F(Fortran, TheModuleOf2008HasTypesAndOptionalErrors) {
  EXPECT_TRUE(prints(run(3, kProfile, {compile(program("f08.f90"), {"-O2"})}), "all hold\n"));
}

TEST_F(Fortran, TheHeaderWorksInFixedForm) {
  EXPECT_TRUE(prints(run(3, kProfile, {compile(program("header.f"), {}, "headroom-fort")}), "6 42 T\n"));
}

TEST_F(Fortran, ProgramsFromSmpisCompilerRunUnderWrap) {
  // That compiler writes beside the source.
  const auto source = write("header.f", read_file(program("header.f")));
  EXPECT_TRUE(prints(wrap(3, kProfile, {compile(source, {}, "smpiff")}), "6 42 T\n"));
}

TEST_F(Fortran, HandlesPassBetweenTheLanguages) {
  EXPECT_TRUE(prints(run(1, kProfile, {compile(program("mixed.f90"), {program("mixed.c"), "-w"})}), "42 7\n"));
}

TEST_F(Fortran, EachRankHasItsOwnUnitsAndGenerator) {
  write("input", "10\n20\n");
  EXPECT_TRUE(prints(run(3, kProfile, {compile(program("units.f90"))}), "sum 3\nsum 3\nsum 3\n"));
  EXPECT_EQ(read_file(folder() / "out.0"), "10\n20\n");
  EXPECT_EQ(read_file(folder() / "out.2"), "12\n22\n");
  EXPECT_EQ(read_file(folder() / "out.1.unclosed"), "kept\n");
}

TEST_F(Fortran, StopsAndCrashesGiveTheirExitCodeAndLine) {
  const std::string endings = compile(program("endings.f90"), {"-ffpe-trap=invalid,zero,overflow"});
  const Result stopped = run(2, kProfile, {endings, "stop", "two words", "", "--help"});
  EXPECT_TRUE(prints(stopped, "[two words]\n[]\n[--help]\n"));
  EXPECT_THAT(stopped.err, Not(HasSubstr("floating-point")));
  expect_ending(run(2, kProfile, {endings, "stop1"}), Ending::Type::ExitStatus, "endings.f90", "stops with 1");
  expect_ending(run(2, kProfile, {endings, "error"}), Ending::Type::ExitStatus, "endings.f90", "stops in error");
  expect_ending(run(2, kProfile, {endings, "read"}), Ending::Type::ExitStatus, "endings.f90", "meets the end");
  expect_ending(run(2, kProfile, {endings, "crash"}), Ending::Type::Crash, "endings.f90", "! crashes");
  expect_ending(run(2, kProfile, {endings, "port"}), Ending::Type::Unsupported, "endings.f90", "! unsupported");
}

TEST_F(Fortran, WrongHandlesAreMpiErrors) {
  const std::string endings = compile(program("endings.f90"));
  for (const auto& [how, marker, error] : {std::array{"communicator", "stale communicator", "MPI_ERR_COMM"},
                                           std::array{"request", "stale request", "MPI_ERR_REQUEST"},
                                           std::array{"datatype", "no datatype", "MPI_ERR_TYPE"}}) {
    const Result result = run(2, kProfile, {endings, how});
    expect_ending(result, Ending::Type::MpiError, "endings.f90", marker);
    EXPECT_THAT(result.err, HasSubstr(error));
  }
}

TEST_F(Fortran, ResourcesAreChargedToTheirLine) {
  const std::string endings = compile(program("endings.f90"), {"-O2"});
  const Result leak = run(2, kProfile, {endings, "leak"});
  EXPECT_EQ(leak.failure().site.line, marked_line(program("endings.f90"), "! leaks"));
  EXPECT_EQ(leak.failure().site.function, "leak_communicators");
  EXPECT_THAT(leak.err, HasSubstr("cause: a leak"));
  EXPECT_GE(run(2, kProfile, {endings, "allocate"}).use("node-memory").peak, 2 * (64 << 20));
}

TEST_F(Fortran, TheMasterThreadMayCallMpiAndNoOther) {
  const std::string hybrid = compile(program("hybrid.f90"), {"-fopenmp"});
  EXPECT_TRUE(prints(run(4, kProfile, {hybrid}), "12\n"));
  EXPECT_EQ(read_file(folder() / "out.2"), "2\n2\n2\n");
  const Result refused = run(4, kProfile, {hybrid, "all"});
  expect_ending(refused, Ending::Type::Unsupported, "hybrid.f90", "in the region");
  EXPECT_THAT(refused.verdict().ending.message, testing::ContainsRegex("MPI_Allreduce.*is recorded"));
}

TEST_F(Fortran, AThreadsCallInCIsRefusedAndNoDeadlock) {
  const std::string hybrid = compile(program("hybrid.c"), {"-fopenmp"});
  EXPECT_TRUE(prints(run(4, kProfile, {hybrid}), "12\n"));
  expect_ending(run(1, kProfile, {hybrid, "second"}), Ending::Type::Unsupported, "hybrid.c", "second thread");
}

} // namespace
} // namespace headroom::test
