// An installed tree, after a move to a path with a space.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Installed : public EndToEnd {
 protected:
  void SetUp() override {
    ASSERT_TRUE(exits(execute({"cmake", "--install", HEADROOM_BINARY_DIR, "--prefix", folder() / "first"}), 0));
    fs::rename(folder() / "first", tree_);
  }

  Result shell(const std::string& script, const std::string& program = "bash") {
    return execute({program, "-c", "PATH=\"$PWD/moved tree/bin:$PATH\"; " + script});
  }

  const fs::path tree_ = folder() / "moved tree";
};

TEST_F(Installed, NamesNeitherTheCheckoutNorTheBuildFolder) {
  const Result result =
      execute({"grep", "-rlF", "-e", source_path(""), "-e", fs::path(HEADROOM_BINARY_DIR) / "", tree_});
  EXPECT_TRUE(exits(result, 1));
  EXPECT_EQ(execute({"find", tree_, "-type", "l"}).out, "");
}

TEST_F(Installed, CompilesAndRunsThroughALink) {
  fs::create_symlink(tree_ / "bin/headroom-fort", folder() / "mpif90");
  const std::string program = compile("tests/cli/programs/stop.f90", {}, "./mpif90");
  EXPECT_TRUE(exits(shell("headroom run -n2 --profile=mpich --platform=flat " + program), 0));
}

TEST_F(Installed, FinishesALessonThatAnotherInstallationStarted) {
  EXPECT_TRUE(exits(shell("headroom learn start 3 mine"), 0));
  fs::rename(tree_, folder() / "moved again");
  for (const char* verb : {"solution", "check"})
    EXPECT_TRUE(exits(execute({"moved again/bin/headroom", "learn", verb, "mine"}), 0));
}

TEST_F(Installed, ServesACmakeProject) {
  ASSERT_TRUE(exits(execute({"cmake", "-G", "Ninja", "-S", source_path("tests/release/programs/project"), "-B", "build",
                             "-DCMAKE_PREFIX_PATH=" + tree_.string()}),
                    0));
  ASSERT_TRUE(exits(execute({"cmake", "--build", "build"}), 0));
  const std::string results = execute({"ctest", "--test-dir", "build", "--output-on-failure"}).out;
  EXPECT_THAT(results, testing::ContainsRegex("tidy \\.+ +Passed"));
  EXPECT_THAT(results, testing::ContainsRegex("leaking \\.+\\*\\*\\*Failed"));
  EXPECT_THAT(results, HasSubstr("holding.c:" +
                                 std::to_string(marked_line("tests/diagnosis/programs/holding.c", "the helper"))));
}

TEST_F(Installed, HasAManPageForEachCommand) {
  const Result result = shell(R"(
    for name in headroom $(headroom --complete '' | sed -n 's/^[a-z]/headroom-&/p') headroom-{cc,c++,fort}; do
      groff -man -ww -Tascii -P-cbou "moved tree/share/man/man1/$name.1" || exit
    done)");
  EXPECT_TRUE(exits(result, 0));
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(result.out, HasSubstr("--target-ranks N"));
  EXPECT_THAT(result.out, HasSubstr("headroom-replay(1)"));
}

TEST_F(Installed, CompletesInBashAndZsh) {
  for (const auto& [typed, offers] : {std::pair<std::string, std::string>{"su", "survey"},
                                      {"run -n 2 --ranks-", "--ranks-per-node"},
                                      {"replay job.hrt --profile mpich2-1.0.5", "mpich2-1.0.5"},
                                      {"survey --confirm --platform f", "fat-tree flat"},
                                      {"learn start 02", "02-requests"},
                                      {"explain HR0003", "HR0003"},
                                      {"trace i", "info"},
                                      {"run -n 2 -- ./program --ranks-", ""},
                                      {"run --json --ranks-", ""}}) {
    EXPECT_EQ(shell("source 'moved tree/share/bash-completion/completions/headroom'; COMP_WORDS=(headroom " + typed +
                    "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _headroom headroom; printf %s \"${COMPREPLY[*]}\"")
                  .out,
              offers);
    EXPECT_EQ(
        shell("compadd() { printf %s \"${(P)2}\" }; _files() {}; words=(headroom " + typed +
                  "); CURRENT=$#words; fpath=(moved*/share/zsh/vendor-completions); autoload _headroom; _headroom",
              "zsh")
            .out,
        offers);
  }
}

} // namespace
} // namespace headroom::test
