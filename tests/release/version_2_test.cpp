// Version 2 of the trace format and of the plug-in interface. A live run has one thread a rank, so the plug-in's view
// of threads has its test in tests/profiles/plugins_test.cpp.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::Field;

class Version2 : public EndToEnd {};

TEST_F(Version2, APluginBuildsAndDecides) {
  const std::string plugin =
      compile("tests/release/version-2/plugin.cpp", {"-std=c++20", "-shared", "-fPIC", "-I", source_path("")}, "c++");
  const std::string program = compile("tests/release/version-2/senders.c");
  const auto with = [&](const Words& settings, const std::string& ranks_per_node = "2") {
    Words options{"--plugin", plugin, "--ranks-per-node", ranks_per_node};
    for (const std::string& setting : settings) options = options + Words{"--set", "channels." + setting};
    return run(2, "unlimited", {program}, options);
  };

  // The two ranks of a node share its card, so the fourth communicator is rank 1's second.
  const Result shared = with({"cap=3", "card=nic0", "full=fail MPI_ERR_INTERN"});
  ASSERT_TRUE(exits(shared, 3, "cannot get a channel of nic0"));
  EXPECT_EQ(shared.failure().scope, Scope::Nic);
  EXPECT_EQ(shared.failure().rank, 1);
  EXPECT_EQ(shared.failure().call_index, 2);
  EXPECT_EQ(shared.failure().error_class, "MPI_ERR_INTERN");

  const Result apart = with({"cap=3"}, "1");
  ASSERT_TRUE(exits(apart, 0));
  EXPECT_THAT(apart.verdict().unjudged, ElementsAre(Field(&Unjudged::resource, "channels")));

  const Result enough = with({"cap=4", "wildcards_free=true"});
  ASSERT_TRUE(exits(enough, 0));
  EXPECT_TRUE(enough.verdict().unjudged.empty());

  EXPECT_TRUE(exits(with({"cap=1", "bypass=4"}), 0));
  EXPECT_TRUE(exits(with({"bypass=8KiB"}), 2, "bypass"));
  EXPECT_TRUE(exits(with({"one_for=rank"}), 2, "communicator"));
}

// A survey on frontier of tests/networks/patterns.c: each of 16 ranks posts 60 receives.
TEST_F(Version2, ATraceKeepsItsCardsAndAMachineFileItsValues) {
  const Words replay{"headroom", "replay", source_path("tests/release/version-2/nics.hrt"), "--set",
                     "nic-matching.entries=100"};
  EXPECT_TRUE(exits(execute(replay + Words{"--profile", "cray-ex"}), 0));
  EXPECT_TRUE(exits(execute(replay + Words{"--profile", "cray-ex", "--nics-per-node", "1"}), 3, "match entry"));
  const Result machine = execute({"headroom", "machines", source_path("tests/release/version-2/machine.toml")});
  for (const char* value : {"Our cluster", "240 GiB", "df /dev/shm on a compute node", "hybrid", "536870911"})
    EXPECT_THAT(machine.out, testing::HasSubstr(value));
}

// Surveys of tests/waits/programs/crossing.c with 100,000 bytes. Each hangs only by what version 2 added to a trace.
TEST_F(Version2, ATraceKeepsItsNeighborsLocksAndEpochs) {
  for (const std::string call : {"neighbors", "lock", "pscw"}) {
    const Words replay{"headroom", "replay", source_path("tests/release/version-2/" + call + ".hrt"), "--json", kJson};
    EXPECT_TRUE(exits(execute(replay + Words{"--profile", "unlimited"}), 0)) << call;
    EXPECT_EQ(execute(replay + Words{"--profile", "mpich-4.0.2"}).failure().resource, "eager-buffers") << call;
  }
}

// A script that starts tests/traces/programs/unloadable.c twice. Only the second launch leaks.
TEST_F(Version2, ATraceKeepsItsLaunches) {
  const Result result = execute({"headroom", "replay", source_path("tests/release/version-2/launches.hrt"), "--profile",
                                 "mpich-4.0.2", "--json", kJson});
  EXPECT_THAT(result.report.launches, ElementsAre(Field(&Launch::ranks, 2), Field(&Launch::ranks, 1)));
  EXPECT_EQ(result.report.verdicts.at(1).findings.at(0).forecast.value().call_index, 2047);
}

TEST_F(Version2, ATypoOrAWrongTypeDoesNotCompile) {
  const std::string declarations = R"(#include "models/api/plugin.hpp"
using namespace headroom;
enum class Mode { Fast, Slow };
struct Keys : param::KeyTable {
  const param::CountKey cap{this, "cap", "entries", ""};
  const param::BooleanKey leaks{this, "leaks", ""};
  const param::ChoiceKey<Mode> mode{this, "mode", {{"fast", Mode::Fast}, {"slow", Mode::Slow}}, ""};
  const param::ReactionKey full{this, "full", ""};
};
#line 1
)";
  const std::vector<std::pair<std::string, std::string>> right_and_wrong{
      {"keys.cap.limit()", "keys.cpa.limit()"},
      {"keys.cap.number()", "keys.cap.is_true()"},
      {"keys.leaks.is_true()", "keys.leaks.number()"},
      {"keys.full.reactions()", "keys.full.limit()"},
      {"keys.mode.choice() == Mode::Fast", "keys.mode.choice() == Mode::Fsat"},
      {"keys.mode.choice_or(Mode::Slow)", "keys.mode.choice_or(\"slow\")"},
      {"param::SizeKey(table, \"size\", \"\")", "param::SizeKey(&keys, \"size\", \"\")"}};
  std::string right = declarations;
  std::string wrong = declarations;
  int line = 0;
  for (const auto& [good, bad] : right_and_wrong) {
    const std::string function = "auto read" + std::to_string(++line) + "(const Keys& keys, Keys* table) { return ";
    right += function + good + "; }\n";
    wrong += function + bad + "; }\n";
  }
  const Words compiler{"c++", "-std=c++20", "-fsyntax-only", "-I", source_path("")};
  EXPECT_TRUE(exits(execute(compiler + Words{write("right.cpp", right)}), 0));
  const Result refused = execute(compiler + Words{write("wrong.cpp", wrong)});
  for (; line > 0; --line)
    EXPECT_THAT(refused.err, testing::ContainsRegex("wrong.cpp:" + std::to_string(line) + ":[0-9]+: error"));
}

} // namespace
} // namespace headroom::test
