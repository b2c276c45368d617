// However profiles share their work, each verdict is the one that its profile gives alone, to the last field.
#include "sim/core/judging/without_limits.hpp"
#include "sim/profiles/catalogue.hpp"
#include "sim/replay/files.hpp"
#include "sim/report/json/json.hpp"
#include "sim/survey/multi_profile_judge.hpp"
#include "tests/end_to_end/end_to_end.hpp"

#include <set>

namespace headroom::test {
namespace {

constexpr int kEventsInBatch = 300;

class Sharing : public EndToEnd {
 protected:
  void record(int ranks, const Words& command) {
    run(ranks, "unlimited", command, {"--record", "run.hrt", "--overwrite", "--ranks-per-node", "3"});
  }

  std::vector<Verdict> judge(const std::vector<Profile>& profiles, const MultiProfileJudge::Options& options = {}) {
    const auto trace = replay::open_trace(folder() / "run.hrt");
    const Machine& machine = trace->contents().machine;
    const SiteResolver resolve = [&](SiteId site) { return trace->contents().sites.at(site); };
    const Profile no_limits = without_limits(profiles.front());
    Judge unlimited_run(no_limits, machine, resolve, false);
    MultiProfileJudge panel(profiles, machine, resolve, options);
    EventBatch batch;
    for (int count = 1; const Event* event = trace->next(); ++count) {
      unlimited_run.process(*event);
      batch.add(*event, unlimited_run.state().notifications.wildcard_matches);
      unlimited_run.state().notifications.clear();
      if (count % kEventsInBatch != 0) continue;
      panel.process(batch);
      batch.clear();
    }
    panel.process(batch);
    const Ending ending{named<Ending::Type>(trace->contents().end.type).value()};
    return panel.conclude([&](Schedule&) { return Ending(ending); }, unlimited_run);
  }

  void expect_as_alone(const Words& settings = {}) {
    const std::vector<Profile> profiles = catalogue_.select({}, {settings});
    std::vector<std::string> alone;
    for (const Profile& profile : profiles) {
      const Verdict verdict = judge({profile}).at(0);
      alone.push_back(render_json({.verdicts = {verdict}}));
      met_.insert(verdict.findings.empty() ? "none" : std::string(name_of(verdict.findings[0].kind)));
    }
    for (const MultiProfileJudge::Options& options :
         {MultiProfileJudge::Options{}, {.threads = 3}, {.most_history = 500}}) {
      const std::vector<Verdict> shared = judge(profiles, options);
      for (std::size_t i = 0; i < profiles.size(); ++i)
        ASSERT_EQ(render_json({.verdicts = {shared.at(i)}}), alone[i]) << profiles[i].name;
    }
  }

  const profiles::Catalogue catalogue_{source_path("platforms/profiles")};
  std::set<std::string> met_;
};

TEST_F(Sharing, ChangesNoVerdictOfARandomProgram) {
  const std::string program = compile("tests/diagnosis/programs/random.c");
  for (int seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    record(2 + seed % 4, {program, std::to_string(seed), "200"});
    expect_as_alone(seed % 3 == 0 ? Words{"context-ids.slots=32", "requests.cap=40"} : Words{});
  }
  EXPECT_THAT(met_, testing::IsSupersetOf({"leak", "exhausted", "deadlock"}));
}

TEST_F(Sharing, ChangesNoVerdictWhereRanksWait) {
  const std::string program = compile("tests/diagnosis/programs/waiting.c");
  for (const char* habit : {"ring", "broadcast", "wrong-tag", "growing", "wildcard", "glancing"}) {
    SCOPED_TRACE(habit);
    record(2, {program, habit, "5000"});
    expect_as_alone();
  }
  EXPECT_THAT(met_, testing::IsSupersetOf({"none", "deadlock"}));
}

} // namespace
} // namespace headroom::test
