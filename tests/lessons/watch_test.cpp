// --watch and --steps, on the programs of the lessons.
#include "tests/end_to_end/end_to_end.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace headroom::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class WatchAndSteps : public EndToEnd {
 protected:
  /// Builds a lesson's program, and makes `tiny_` its toy profile.
  std::string lesson(const std::filesystem::path& source) {
    tiny_ = source_path("docs/lessons" / source.parent_path() / "tiny.toml");
    return compile("docs/lessons" / source);
  }

  json page_data(const std::string& file) {
    const std::string page = read_file(folder() / file);
    const std::size_t start = page.find('>', page.find("<script id=film")) + 1;
    return json::parse(page.substr(start, page.find("</script>", start) - start));
  }

  std::string tiny_;
};

TEST_F(WatchAndSteps, WatchPrintsPlainLinesOutsideATerminal) {
  const Result result = run(2, "sgi-mpt", {lesson("01-handles/columns.c"), "9000"}, {"--watch"});
  ASSERT_TRUE(exits(result, 3));
  EXPECT_THAT(result.err, Not(HasSubstr("\033")));
  std::istringstream lines(result.err);
  Words gauges;
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with("watch: ") && line.find(": datatypes: ") != std::string::npos) gauges.push_back(line);
  ASSERT_EQ(gauges.size(), 11) << result;
  EXPECT_THAT(gauges[5], HasSubstr("datatypes: 4096 of 8192 datatypes on rank"));
  EXPECT_THAT(gauges[10], testing::ContainsRegex("8192 of 8192 .*, most from MPI_Type_vector at .*columns.c:" +
                                                 std::to_string(result.failure().site.line)));
}

TEST_F(WatchAndSteps, WatchDrawsInATerminalAndGivesItBack) {
  const std::string program = lesson("01-handles/columns.c");
  std::filesystem::copy(tiny_, folder());
  const Result result = execute({"env", "TERM=xterm", "script", "-qec",
                                 "headroom run -n 2 --profile tiny.toml --pace 1000 -- " + program, "/dev/null"});
  ASSERT_TRUE(exits(result, 3));
  const std::size_t released = result.out.rfind("\033[r");
  ASSERT_NE(released, std::string::npos) << result;
  for (const char* bar : {"[#.......]", "[#####...]"}) EXPECT_THAT(result.out.substr(0, released), HasSubstr(bar));
  EXPECT_THAT(result.out.substr(released), testing::AllOf(HasSubstr("[########]"), HasSubstr("SUMMARY")));
}

TEST_F(WatchAndSteps, ATraceGivesTheStepsOfItsRun) {
  const std::string program = lesson("09-fragmentation/pairs.c");
  const Words both{"--profile", tiny_, "--profile", "mpich-4.0.2"};
  ASSERT_TRUE(exits(survey(4, {program}, both + Words{"--steps", "live.html", "--record", "t.hrt"}), 3));
  ASSERT_TRUE(exits(execute(Words{"headroom", "replay", "t.hrt", "--steps", "replayed.html"} + both), 3));
  const json live = page_data("live.html");
  EXPECT_EQ(live["sides"], page_data("replayed.html")["sides"]);

  // Ids 0 and 1 are the library's, and 2 to 9 each belong to one pair.
  Words maps;
  for (const std::size_t rank : live["sides"][0]["stills"].back()["ranks"])
    maps.push_back(live["parts"][live["parts"][rank]["bitmap"].get<std::size_t>()]["taken"]);
  EXPECT_THAT(maps, testing::ElementsAre("ea8", "e58", "d94", "d64"));
}

TEST_F(WatchAndSteps, ALongRunKeepsBothSidesWhereOneDies) {
  const std::string program = lesson("02-requests/halo.c");
  survey(2, {program, "2000"},
         {"--profile", "sgi-mpt", "--profile", "unlimited", "--env", "MPI_REQUEST_MAX=1500", "--steps", "s.html",
          "--steps-from", "9001", "--steps-ranks", "0-1"});
  const json sides = page_data("s.html")["sides"];
  const std::int64_t death = sides[0]["stills"].back()["number"];
  EXPECT_NEAR(death, 750 * 8, 8);
  std::set<std::int64_t> kept;
  for (const json& snapshot : sides[1]["stills"]) kept.insert(snapshot["number"].get<std::int64_t>());
  EXPECT_LE(kept.size(), 3000);
  EXPECT_EQ(*kept.rbegin(), 2 * (2 + 4 * 2000));
  for (std::int64_t back = 0; back < 500; ++back)
    ASSERT_TRUE(kept.contains(death - back) && kept.contains(10000 - back)) << back;
}

TEST_F(WatchAndSteps, SegmentsShowWhatIsPromisedAndWhatIsTouched) {
  const std::string program = lesson("10-shared-memory/tables.c");
  ASSERT_TRUE(exits(run(2, tiny_, {program}, {"--steps", "s.html"}), 3));
  const json steps = page_data("s.html");
  Words segments;
  for (const std::size_t segment :
       steps["parts"][steps["sides"][0]["stills"].back()["nodes"][0].get<std::size_t>()]["segments"])
    segments.push_back(steps["parts"][segment]["text"]);
  EXPECT_THAT(segments,
              testing::ElementsAre("12 KiB touched of 12 KiB", "12 KiB touched of 12 KiB", "8 KiB touched of 12 KiB"));
}

TEST_F(WatchAndSteps, AFailureThatTheProgramSurvivesIsMarkedWhereItHappened) {
  const std::string program = compile(write("survives.c", R"(#include <mpi.h>
int main() {
  MPI_Init(0, 0);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (MPI_Comm copy; MPI_Comm_dup(MPI_COMM_WORLD, &copy) == MPI_SUCCESS;) {}
  for (int i = 0; i < 3000; i++) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
})"));
  const Result result = run(1, "mpich-4.0.2", {program}, {"--steps", "s.html"});
  ASSERT_TRUE(exits(result, 3));
  const json side = page_data("s.html")["sides"][0];
  const std::int64_t failure = 1 + result.failure().call_index; // MPI_Init comes first.
  EXPECT_EQ(side["failure"]["number"], failure);
  EXPECT_EQ(side["stills"].back()["number"], failure + 3001);
  EXPECT_TRUE(std::ranges::any_of(side["stills"], [&](const json& snapshot) { return snapshot["number"] == failure; }));
}

TEST_F(WatchAndSteps, AResourceOfANicIsShownWithItsNode) {
  compile("tests/lessons/plugins/nic_model.cpp", {"-std=c++20", "-shared", "-fPIC", "-I" + source_path("").string()},
          "g++");
  const Result result = run(2, "unlimited", {lesson("02-requests/halo.c"), "1"},
                            {"--plugin", "nic_model", "--ranks-per-node", "1", "--watch", "--steps", "s.html"});
  ASSERT_TRUE(exits(result, 0, "queues: 1 of 4 queues on NIC "));
  const json steps = page_data("s.html");
  const auto value = [&](const json& index) { return steps["parts"][index.get<std::size_t>()]; };
  Words queues;
  for (const json& node : steps["sides"][0]["stills"].back()["nodes"]) {
    const json state = value(node);
    for (const json& use : state["levels"])
      if (value(use)["resource"] == "queues")
        queues.push_back(value(use)["nic"].dump() + ": " + value(use)["text"].dump());
  }
  EXPECT_THAT(queues, testing::ElementsAre(R"(0: "1 of 4 queues")", R"(1: "1 of 4 queues")"));
}

TEST_F(WatchAndSteps, RefusesAPageThatCannotBeMade) {
  EXPECT_TRUE(exits(survey(2, {"true"}, {"--steps", "s.html"}), 2, "one profile or two"));
  EXPECT_TRUE(exits(run(2, "mpich", {"true"}, {"--steps", "absent/s.html"}), 2, "cannot write the --steps"));
  EXPECT_TRUE(exits(run(2, "mpich", {"true"}, {"--steps", "s.html", "--html", "s.html"}), 2, "goes there"));
  EXPECT_TRUE(exits(run(2, "mpich", {"true"}, {"--steps", "s.html", "--steps-ranks", "2"}), 2, "no rank 2"));
  EXPECT_TRUE(exits(run(2, "mpich", {"true"}, {"--steps-ranks", "0-8"}), 2, "up to 8 ranks"));
  EXPECT_TRUE(exits(run(2, "mpich", {"true"}, {"--steps-from", "5"}), 2, "go with --steps"));
}

TEST_F(WatchAndSteps, ThePageStepsInChromium) {
  std::string source = read_file(source_path("docs/lessons/03-eager-and-rendezvous/swap.c"));
  source.insert(source.find('\n', source.find("MPI_Send(")), " // </script><img id=injected src=x><!--");
  const std::string program = compile(write("swap.c", source));
  survey(2, {program},
         {"--profile", source_path("docs/lessons/03-eager-and-rendezvous/tiny.toml"), "--profile", "mpich-4.0.2",
          "--steps", "steps.html"});
  write("inspect.html", read_file(source_path("tests/lessons/inspect.html")));
  if (execute({"sh", "-c", "command -v chromium"}).exit_code != 0) GTEST_SKIP() << "chromium is not installed";
  const Result result = execute({"sh", source_path("tests/support/inspect.sh")});
  ASSERT_TRUE(json::accept(result.out)) << result;
  EXPECT_EQ(json::parse(result.out), json::parse(R"json({
    "badges": ["fails", "pass"], "errors": [], "foreign": 0, "sourceIsText": true,
    "atFailure": {"waits": ["rank 0, for rank 1 to receive 72 bytes with tag 0",
                            "rank 1, for rank 0 to receive 72 bytes with tag 0"],
                  "arrows": 2, "inFlight": 2, "endings": [1, 0], "lineHasSend": true},
    "oneBack": {"waits": 1, "endings": [0, 0]}, "forwardAgainIsTheSame": true,
    "parting": "The libraries part here: rank 0: under tiny it waits in MPI_Send; under mpich-4.0.2 it is past MPI_Send",
    "typingPauses": true, "address": "#9",
    "atEnd": {"call": "52", "endings": [1, 1]}, "scrollsSideways": false, "lightPage": true, "darkPage": true})json"));
}

TEST_F(WatchAndSteps, ThePageExplainsAForecastAndGivesAnyDyingRankACard) {
  const std::string program = compile(write("leak.c", R"(#include <mpi.h>
#include <stdlib.h>
int main(int count, char** words) {
  int rank;
  MPI_Comm copy;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < atoi(words[1]); ++step) {
    if (rank == 11) MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
})"));
  write("inspect.html", R"(<iframe id=frame src=steps.html></iframe><output></output><script>
    onload = () => {
      const page = frame.contentDocument;
      page.body.dispatchEvent(new KeyboardEvent("keydown", { key: "f", bubbles: true }));
      document.querySelector("output").textContent =
        [...page.querySelectorAll(".ending, .card.struck")].map((element) => element.textContent).join();
    };</script>)");
  if (execute({"sh", "-c", "command -v chromium"}).exit_code != 0) GTEST_SKIP() << "chromium is not installed";
  const auto at_failure = [&](const std::string& steps) {
    run(12, "sgi-mpt", {program, steps}, {"--steps", "steps.html"});
    return execute({"sh", source_path("tests/support/inspect.sh")}).out;
  };
  EXPECT_THAT(at_failure("40"), testing::ContainsRegex("Forecast: .*#257.*Cause: a leak.*MPI_Comm_free"));
  EXPECT_THAT(at_failure("300"), testing::ContainsRegex("Cause: a leak.*rank 11dies in MPI_Comm_dup"));
}

} // namespace
} // namespace headroom::test
