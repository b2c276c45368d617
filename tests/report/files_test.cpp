// The files that people name: reports to write, and suppressions to read.
#include "samples.hpp"
#include "scratch.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/formats.hpp"
#include "sim/report/json/json.hpp"
#include "sim/report/suppressions/suppressions.hpp"
#include "sim/report/terminal/terminal.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

namespace headroom::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Format* format_named(std::string_view name) { return &*std::ranges::find(formats(), name, &Format::name); }
std::vector<ReportFile> json_to(const fs::path& path) { return {{format_named("json"), path}}; }
Report passing() { return report_of({verdict_of("mpich")}); }
auto files_here() { return std::distance(fs::directory_iterator("."), {}); }

using ReportFiles = InScratch;

TEST_F(ReportFiles, AreRefusedBeforeTheRunWithTheCause) {
  write("file", "");
  fs::create_symlink("loop", "loop");
  fs::create_symlink("missing/r.json", "dangling");
  for (const auto& [path, cause] :
       std::vector<std::pair<std::string, std::string>>{{"missing/r.json", "No such file"},
                                                        {"dangling", "No such file"},
                                                        {"", "No such file"},
                                                        {".", "Is a directory"},
                                                        {"new/", "Is a directory"},
                                                        {"file/r.json", "Not a directory"},
                                                        {"loop", "symbolic links"},
                                                        {std::string(300, 'x'), "too long"}}) {
    const auto files = json_to(path);
    EXPECT_THAT([&] { check_report_files(files); }, ThrowsMessage<UserError>(HasSubstr(cause))) << path;
  }
  const std::vector<ReportFile> twice{{format_named("json"), "r"}, {format_named("html"), "./r"}};
  EXPECT_THAT([&] { check_report_files(twice); }, ThrowsMessage<UserError>(HasSubstr("--json report goes there")));
}

TEST_F(ReportFiles, AreCheckedWithoutATraceAndWithoutWaitingForAReader) {
  write("old.json", "old");
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  for (const char* path : {"old.json", "new.json", "pipe"}) check_report_files(json_to(path));
  EXPECT_EQ(read_file("old.json"), "old");
  EXPECT_EQ(files_here(), 2);
}

TEST_F(ReportFiles, AreWrittenThroughLinksAndKeepTheirMode) {
  write("real.json", "old");
  fs::permissions("real.json", fs::perms(0640));
  fs::create_symlink("real.json", "link.json");
  write_report_files(json_to("link.json"), passing());
  EXPECT_TRUE(fs::is_symlink("link.json"));
  EXPECT_EQ(read_file("real.json"), render_json(passing()));
  EXPECT_EQ(fs::status("real.json").permissions(), fs::perms(0640));
}

TEST_F(ReportFiles, FollowTheProgramsOutputOnStandardOutput) {
  for (const char* path : {"/dev/stdout", "-"}) {
    testing::internal::CaptureStdout();
    std::puts("the program's output");
    write_report_files(json_to(path), passing());
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "the program's output\n" + render_json(passing()));
  }
}

TEST_F(ReportFiles, StayAsTheyWereWhenTheWriteFailsHalfWay) {
  write("r.json", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(write_report_files(json_to("r.json"), passing()), UserError);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read_file("r.json"), "old");
  EXPECT_EQ(files_here(), 1);
}

class Suppressions : public InScratch {
 protected:
  Report after(const std::string& rules, const Finding& finding = hdf5_leak()) {
    write("known.supp", rules);
    Report report = report_of({verdict_of("mpich-4.0.2", {finding})});
    suppress(report, read_suppressions("known.supp"));
    return report;
  }
};

TEST_F(Suppressions, HideWhatEveryPatternOfARuleFits) {
  for (const char* rule :
       {"leak", "*", "hr0001", "# known\rleak\r", "LEAK File=io.c", "leak file=src/io.c:12", "leak file=main.c",
        "leak function=H5F* object=libhdf5.so*", "leak profile=mpich-* call=mpi_comm_dup",
        "\xEF\xBB\xBFVersion 1\r\n\r\n\tleak  resource=\"context-ids\" # it's \"known\r\n"})
    EXPECT_EQ(after(rule).verdicts[0].suppressed, 1) << rule;
  for (const char* rule : {"", "# leak", "unfreed", "HR0101", "leak file=o.c", "leak file=io.c:1",
                           "leak file=io.c profile=intel*", "leak function=H5F", "leak file=\"my io.c\""})
    EXPECT_EQ(after(rule).verdicts[0].findings.size(), 1) << rule;
}

TEST_F(Suppressions, DoNotHideANewLeakBehindAKnownOne) {
  Finding two = hdf5_leak();
  two.holders.push_back({.call = "MPI_Comm_split", .count = 9, .site = site_at("src/new.c", 5)});
  two.remedies = {{.site = two.holders[0].site}, {.site = two.holders[1].site}};
  const Report report = after("leak file=io.c", two);
  EXPECT_EQ(exit_code(report, {.leak = true}), 4);
  EXPECT_TRUE(report.unused_suppressions.empty());
  EXPECT_THAT(render_terminal(report), HasSubstr("none covers src/new.c:5"));
  EXPECT_EQ(after("leak file=io.c\nleak call=MPI_Comm_split", two).verdicts[0].suppressed, 1);
}

TEST_F(Suppressions, AreCountedAndNamedIfTheyMatchNothing) {
  const Report report = after("leak\nleak file=io.c\nunfreed call=MPI_Type_*\n");
  EXPECT_THAT(report.unused_suppressions, testing::ElementsAre("known.supp:3: unfreed call=MPI_Type_*"));
  EXPECT_THAT(render_terminal(report), AllOf(HasSubstr("1 finding suppressed"), HasSubstr("nothing: known.supp:3")));
}

TEST_F(Suppressions, ClearALeakButNotALimitThatWasHit) {
  EXPECT_EQ(exit_code(after("*"), {.leak = true}), 0);
  const Report report = after("*", window_failure());
  EXPECT_EQ(exit_code(report), 3);
  EXPECT_THAT(render_terminal(report), HasSubstr("a limit was hit; its finding is suppressed"));
}

TEST_F(Suppressions, AreRefusedWithFileLineAndCause) {
  for (const auto& bad : std::vector<std::pair<std::string, std::string>>{{"leek", "did you mean 'leak'"},
                                                                          {"leak fiel=a.c", "did you mean 'file'"},
                                                                          {"leak a.c", "FIELD=PATTERN"},
                                                                          {"leak file=", "FIELD=PATTERN"},
                                                                          {"leak file=\"a b", "not closed"},
                                                                          {"version 2", "'version 1' only"},
                                                                          {std::string(5000, '*'), "longer than"}})
    EXPECT_THAT([&] { after("\n" + bad.first); },
                ThrowsMessage<UserError>(AllOf(HasSubstr("known.supp:2: "), HasSubstr(bad.second))));
}

} // namespace
} // namespace headroom::test
