// headroom learn, as learners, graders and authors use it.
#include "tests/end_to_end/end_to_end.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace headroom::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Words lesson_names() {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(source_path("docs/lessons")))
    if (entry.is_directory()) names.insert(entry.path().filename());
  return {names.begin(), names.end()};
}

class Learn : public EndToEnd {
 protected:
  Result learn(const Words& words) { return execute(Words{"headroom", "learn"} + words); }

  void edit(const std::string& file, const std::string& from, const std::string& to) {
    std::string text = read_file(folder() / file);
    ASSERT_THAT(text, HasSubstr(from));
    write(file, text.replace(text.find(from), from.size(), to));
  }

  /// The kinds of problem in the first check that fails.
  Words problems(const std::string& name, const Words& options = {}) {
    const Result result = learn(Words{"check", name, "--json", "-"} + options);
    grade_ = json::parse(result.out);
    EXPECT_EQ(result.exit_code, grade_["solved"] ? 0 : 1) << result;
    Words kinds;
    for (const json& check : grade_["checks"])
      if (kinds.empty())
        for (const json& problem : check["problems"]) kinds.push_back(problem["kind"]);
    return kinds;
  }

  /// A lecturer's lesson of one small run, in own/01-own.
  void author() {
    fs::create_directory(folder() / "own");
    fs::copy(source_path("docs/lessons/01-handles"), folder() / "own/01-own", fs::copy_options::recursive);
    write(kOwn, "title = 'Own'\nhints = ['Free it.']\n\n[[run]]\noptions = '-n 2 --profile tiny.toml'\n"
                "arguments = '12'\nfinding = 'HR0202'\ncall_index = 9\n");
  }

  static constexpr const char* kOwn = "own/01-own/lesson.toml";
  json grade_;
};

struct EveryLesson : Learn, testing::WithParamInterface<std::string> {};

TEST_P(EveryLesson, StarterGivesExactlyItsFindingAndTheSolutionNone) {
  EXPECT_TRUE(exits(learn({"verify", GetParam()}), 0));
  const std::string page = read_file(source_path("docs/lessons") / GetParam() / "README.md");
  for (const char* part : {"```text", "## Predict", "## Run", "## The real figure", "## Repair", "## Answer"})
    EXPECT_THAT(page, HasSubstr(part));
  EXPECT_THAT(read_file(source_path("docs/lessons/README.md")), HasSubstr("](" + GetParam() + ")"));
}
INSTANTIATE_TEST_SUITE_P(Course, EveryLesson, testing::ValuesIn(lesson_names()),
                         [](const auto& lesson) { return lesson.param.substr(0, 2); });

TEST_F(Learn, ListsALineForEachLesson) {
  std::istringstream lines(learn({"list"}).out);
  Words names;
  for (std::string line; std::getline(lines, line);) names.push_back(line.substr(0, line.find(' ')));
  EXPECT_EQ(names, lesson_names());
}

TEST_F(Learn, GoesFromStartToSolutionAndOverwritesNothing) {
  ASSERT_TRUE(exits(learn({"start", "3", "my work"}), 0));
  EXPECT_FALSE(fs::exists(folder() / "my work/solution") || fs::exists(folder() / "my work/lesson.toml"));
  const Result unsolved = learn({"check", "my work"});
  EXPECT_TRUE(exits(unsolved, 1));
  EXPECT_THAT(unsolved.out, HasSubstr("HR0302"));
  EXPECT_THAT(learn({"hint", "my work"}).out, Not(HasSubstr("hint 2")));
  EXPECT_THAT(learn({"hint", "my work"}).out, HasSubstr("hint 2 of 3"));

  for (const char* attempt : {"first", "second"}) {
    write("my work/swap.c", attempt);
    EXPECT_TRUE(exits(learn({"start", "3", "my work"}), 2, "nothing is overwritten"));
    EXPECT_TRUE(exits(learn({"check", "my work", "--json", "my work/swap.c"}), 2, "one of the lesson's files"));
    EXPECT_THAT(problems("my work"), ElementsAre("build"));
    EXPECT_TRUE(exits(learn({"solution", "my work"}), 0));
  }
  EXPECT_THAT(learn({"solution", "my work"}).out, HasSubstr("there already"));
  EXPECT_EQ(read_file(folder() / "my work/swap.c.mine"), "first");
  EXPECT_EQ(read_file(folder() / "my work/swap.c.mine.2"), "second");

  EXPECT_THAT(problems("my work"), ElementsAre());
  grade_.erase("checks");
  EXPECT_EQ(grade_, json::parse(R"({"schema": 1, "lesson": "03-eager-and-rendezvous", "solved": true, "runs": 2,
                                    "runs_passed": 2, "hints_taken": 2, "solution_taken": true})"));
}

TEST_F(Learn, DeletingTheWorkDoesNotPass) {
  author();
  const auto submit = [&](const std::string& body) {
    write("mine/columns.c",
          "#include <mpi.h>\n#include <stdio.h>\nint main() {\n  long data[96];\n  int rank;\n" + body + "\n}\n");
    return problems("mine", {"--lesson", "own/01-own"});
  };
  const std::string init = "MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank);";
  const std::string result = R"(puts("sum of 12 columns: 780"); MPI_Finalize();)";
  EXPECT_THAT(submit(""), ElementsAre("failed"));
  EXPECT_THAT(submit(init + "MPI_Finalize();"), ElementsAre("result", "work"));
  EXPECT_THAT(submit(init + result), ElementsAre("work"));
  EXPECT_THAT(submit(init + "MPI_Send(data, 96, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);" + result), ElementsAre("work"))
      << "a message that nobody receives is no work";
  EXPECT_THAT(submit(init + "MPI_Bcast(data, 47, MPI_LONG, 0, MPI_COMM_WORLD);" + result), ElementsAre("work"));
  EXPECT_THAT(submit(init + "MPI_Bcast(data, 48, MPI_LONG, 0, MPI_COMM_WORLD);" + result), ElementsAre())
      << "another way to move the 12 columns of 4 is no cheat";
  edit(kOwn, "-n 2", "--timeout 0.2 -n 2");
  EXPECT_THAT(submit(init + "for (;;) puts(\"again\");"), ElementsAre("failed"));
}

TEST_F(Learn, TheLimitsAndTheGivenFilesAreTheLessons) {
  learn({"start", "floods", "mine"});
  edit("mine/tiny.toml", "64 KiB", "64 GiB");
  EXPECT_THAT(problems("mine"), ElementsAre("finding"));
  EXPECT_FALSE(grade_["checks"][1]["passed"]);
  edit("mine/disk.h", "usleep(100000);", "");
  EXPECT_THAT(problems("mine"), ElementsAre("changed"));
}

TEST_F(Learn, TheCallThatALessonIsAboutMustStay) {
  learn({"start", "5", "buffered"});
  edit("buffered/parts.c", "MPI_Bsend(part, length, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);",
       "long* copy = malloc(8 * length); for (int i = 0; i < length; i++) copy[i] = part[i]; MPI_Request r;"
       "MPI_Isend(copy, length, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &r); MPI_Request_free(&r);");
  EXPECT_THAT(problems("buffered"), ElementsAre("work"));
  EXPECT_THAT(grade_["checks"][1]["problems"][0]["message"].get<std::string>(), HasSubstr("still call MPI_Bsend"));
}

TEST_F(Learn, TellsAnAuthorWhatIsWrong) {
  author();
  const std::string text = read_file(folder() / kOwn);
  write(kOwn, "\xEF\xBB\xBF\r\nTITLE = 'Own'\r\n" + text.substr(text.find("hints")));
  edit(kOwn, "-n 2", "-n\u00a02");
  EXPECT_TRUE(exits(learn({"verify", "own/01-own"}), 0));
  EXPECT_EQ(learn({"list", "own"}).out, "01-own  Own\n");

  const auto with = [&](const std::string& from, const std::string& to) {
    write(kOwn, text);
    edit(kOwn, from, to);
    return learn({"verify", "own/01-own"});
  };
  EXPECT_THAT(with("= 9", "= 8").out,
              HasSubstr("in call 8, and gives: datatypes-exhausted in call 9 of MPI_Type_vector"));
  EXPECT_TRUE(
      exits(with("arguments", "argumnts"), 2, "lesson.toml:6: unknown key 'argumnts'; did you mean 'arguments'"));
  EXPECT_TRUE(exits(with("HR0202", "datatype-exhausted"), 2, "did you mean 'datatypes-exhausted'"));
  EXPECT_TRUE(exits(with("tiny.toml", "tony.toml"), 2, "there is no profile file 'tony.toml'"));
  EXPECT_TRUE(exits(with("['Free it.']", "[]"), 2, "needs a hint"));
  EXPECT_TRUE(exits(with("'Own'", "' '"), 2, "lesson.toml:1: 'title' is empty"));
  edit("own/01-own/solution/columns.c", "MPI_Type_free(&column);", "");
  EXPECT_THAT(with("Own", "Own").out, HasSubstr("the solution does not pass"));
}

TEST_F(Learn, RefusesWhatItCannotDo) {
  EXPECT_TRUE(exits(learn({"start", "handels"}), 2, "did you mean 'handles'"));
  EXPECT_TRUE(exits(learn({"start"}), 2, "which lesson"));
  EXPECT_TRUE(exits(learn({"chek"}), 2, "did you mean 'check'"));
  EXPECT_TRUE(exits(learn({"check"}), 2, "no lesson was started in '.'"));
  EXPECT_TRUE(exits(learn({"hint", "absent"}), 2, "there is no folder 'absent'"));
  EXPECT_TRUE(exits(learn({"start", "1", write("file", "")}), 2, "cannot write"));
}

} // namespace
} // namespace headroom::test
