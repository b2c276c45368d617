// The command line, the program's own arguments and streams, and the machine it runs on.
#include "tests/end_to_end/end_to_end.hpp"

namespace headroom::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

class Usage : public EndToEnd {
 protected:
  std::string echo() { return fs::exists(folder() / "echo") ? "./echo" : compile("tests/cli/programs/echo.c"); }
  Result place(int ranks, const Words& options) { return run(ranks, "unlimited", {echo()}, options); }

  std::string platform(const std::string& body) {
    return write("p.xml", "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
                          "<platform version='4.1'>\n" +
                              body + "\n</platform>\n");
  }
};

TEST_F(Usage, HelpAndVersionGoToStandardOutput) {
  EXPECT_THAT(execute({"headroom", "--version"}).out, StartsWith("headroom "));
  EXPECT_THAT(execute({"headroom", "--help"}).out, HasSubstr("survey"));
  EXPECT_THAT(execute({"headroom", "run", "--help"}).out, HasSubstr("--ranks-per-node"));
  EXPECT_THAT(execute({"headroom", "run", "-h"}).out, HasSubstr("--ranks-per-node"));
  EXPECT_TRUE(exits(execute({"headroom"}), 2, "Usage"));
}

TEST_F(Usage, MistakesNameTheirCause) {
  const Words run{"headroom", "run", "--profile", "mpich"};
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"headroom", "survy"}, "did you mean 'survey'"},
      {{"headroom", "run", "-n", "2", "--profle=mpich", "a.out"}, "did you mean '--profile'"},
      {{"headroom", "run", "-n", "2", "--", "a.out"}, "missing --profile"},
      {{"headroom", "run", "-n", "2", "--profile", "current", "a.out"}, "headroom survey"},
      {{"headroom", "wrap", "--profile", "mpich", "--", "a.out"}, "started by smpirun"},
      {{"headroom", "profiles", "openmpy"}, "did you mean 'openmpi'"},
      {run + Words{"a.out"}, "missing -n"},
      {run + Words{"-n", "2", "-html", "r.html", "a.out"}, "did you mean '--html'"},
      {run + Words{"-n", "2", "--", "mpirun", "a.out"}, "leave out 'mpirun'"},
      {{"headroom", "run", "-n", "2", "--profile", "mpich,openmpi", "a.out"}, "survey --profile mpich,openmpi"},
      {run + Words{"-n", "2", "--json", "a.out", "./a.out"}, "the command itself uses"},
      {run + Words{"-n", "2", "--record", "t", "--json", "t", "a.out"}, "the command itself uses"},
      {run + Words{"-n", "2", "--hostfile", write("hosts", "a"), "--html", "hosts", "a.out"},
       "the command itself uses"},
      {{"headroom", "replay", "--sarif", "job.hrt", "job.hrt"}, "the command itself uses"},
      {run + Words{"-n", "2"}, "no program"},
      {run + Words{"-n", "0", "a.out"}, "'0' is not a whole number"},
      {run + Words{"-n", "4x", "a.out"}, "'4x' is not a whole number"},
      {run + Words{"-n", "99999999999", "a.out"}, "from 1 to 65536"},
      {run + Words{"-n", "2", "--timeout", "nan", "a.out"}, "--timeout"},
      {run + Words{"-n", "2", "--node-memory", "lots", "a.out"}, "--node-memory"},
      {run + Words{"-n", "2", "--fail-on", "all", "a.out"}, "expected 'leak'"},
      {run + Words{"-n", "2", "--json", "no/such/r.json", "a.out"}, "no/such"},
      {run + Words{"-n", "2", "./absent"}, "No such file"},
      {run + Words{"-n", "2", "."}, "not a regular file"},
      {run + Words{"-n", "2", write("my app.f90", "end")}, "headroom-fort -o 'my app' "},
      {run + Words{"-n", "2", write("job.sh", "#!/bin/sh\n")}, "give its interpreter first"},
  };
  for (const auto& [command, cause] : mistakes) EXPECT_TRUE(exits(execute(command), 2, cause));
}

TEST_F(Usage, ProfilesListsAndDescribes) {
  EXPECT_THAT(execute({"headroom", "profiles"}).out, HasSubstr("\nmpich-3.0.4 "));
  EXPECT_THAT(execute({"headroom", "profiles", "cray-xe-2013"}).out, HasSubstr("fitted"));
}

TEST_F(Usage, TheProgramKeepsItsArgumentsAndStreams) {
  const Words arguments{"two words", "", "--cfg=a:b", "--log=x", "--help", "--version", "-np", "--", "[a,b]"};
  for (const Words& mark : {Words{"--"}, Words{}}) {
    const Result result =
        execute(Words{"headroom", "run", "-np", "1", "--profile", "mpich"} + mark + Words{echo()} + arguments, "input");
    EXPECT_TRUE(exits(result, 0));
    EXPECT_EQ(result.out, "[two words][][--cfg=a:b][--log=x][--help][--version][-np][--][[a,b]]input node-0");
  }
  EXPECT_EQ(wrap(2, "mpich", {echo(), "--help", "b"}).out, "[--help][b] node-0 node-1");
  EXPECT_EQ(run(1, "mpich", {echo()}, {"--verbose"}).out, " node-0");
}

TEST_F(Usage, TheProgramIsFoundOnThePathAndTemporaryFoldersMayHaveSpaces) {
  fs::create_directory(folder() / "a, b");
  fs::rename(folder() / echo(), folder() / "a, b/my app");
  const Result result =
      execute({"sh", "-c", R"(PATH="$PWD/a, b:$PATH" TMPDIR="$PWD/a, b" headroom run -n 1 --profile mpich 'my app')"});
  EXPECT_TRUE(exits(result, 0));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder() / "a, b"), {}), 1);
}

TEST_F(Usage, RanksFillNodesInOrder) {
  EXPECT_EQ(place(3, {"--ranks-per-node", "2"}).out, " node-0 node-0 node-1");
  EXPECT_EQ(place(64, {}).report.nodes, 1);
  EXPECT_EQ(place(65, {}).report.nodes, 2);
  for (const char* cluster : {"flat", "Fat-Tree", "dragonfly"})
    EXPECT_EQ(place(3, {"--platform", cluster, "--ranks-per-node", "1"}).out, " node-0 node-1 node-2") << cluster;
  EXPECT_TRUE(exits(place(65, {"--platform", "laptop"}), 2, "--ranks-per-node 65"));
}

TEST_F(Usage, NodeMemoryComesFromThePlatformUnlessGiven) {
  const auto memory = [&](const Words& options) {
    return run(4, "unlimited", {compile("tests/forecast/programs/with_ranks.c")}, options).use("node-memory").limit;
  };
  EXPECT_EQ(memory({"--platform", "laptop"}), 16L << 30);
  EXPECT_EQ(memory({"--platform", "dragonfly"}), 512L << 30);
  EXPECT_EQ(memory({"--platform", "laptop", "--node-memory", "1GiB"}), 1L << 30);
  EXPECT_EQ(memory({}), std::nullopt);
}

TEST_F(Usage, HostFilesReadAsPeopleSaveThem) {
  write("hosts", "\xEF\xBB\xBFnode-3:2  \r\n\r\n# spare\r\n NODE-1\r\nnode-7 Slots=2 # last");
  EXPECT_EQ(place(6, {"--platform", "flat", "--hostfile", "hosts"}).out, " node-3 node-3 node-1 node-7 node-7 node-3");
  EXPECT_EQ(place(4, {"--hostfile", "hosts"}).out, " node-0 node-0 node-1 node-2");
}

TEST_F(Usage, BadHostFilesNameTheirLine) {
  for (const auto& [text, cause] : {std::pair{"node-0\nnode-1:two\n", "hosts:2: 'two'"},
                                    {"node-0 node-1\n", "hosts:1: expected HOST"},
                                    {"node-0\n\nnod-0\n", "hosts:3: the platform has no host 'nod-0'"},
                                    {"# none\n", "names no host"}}) {
    write("hosts", text);
    EXPECT_TRUE(exits(place(2, {"--platform", "flat", "--hostfile", "hosts"}), 2, cause));
  }
}

TEST_F(Usage, AnyPlatformWorksWithAByteOrderMarkAndItsOwnFiles) {
  write("site/speed.txt", "0 1\n");
  const std::string text = read_file(platform("<zone id='z' routing='Full'>\r\n"
                                              "<host id='solo' speed='1Gf' speed_file='speed.txt'/></zone>"));
  const Result result = place(2, {"--platform", write("site/my site.xml", "\xEF\xBB\xBF" + text)});
  EXPECT_TRUE(exits(result, 0));
  EXPECT_EQ(result.out, " solo solo");
}

TEST_F(Usage, BadPlatformsGetTheirCauseAndNoAbort) {
  const std::string zone = "<zone id='z' routing='Full'><host id='a' speed='1Gf'";
  for (const auto& [body, cause] :
       {std::pair<std::string, std::string>{"<zone", "p.xml"},
        {"<zone id='z' routing='Full'/>", "no host"},
        {"<zone id='z' routing='Full'><host id='a' speed='1Gq'/></zone>", "Gq"},
        {zone + "/><host id='a' speed='1Gf'/></zone>", "'a'"},
        {zone + "/><host id='b' speed='1Gf'/></zone>", "no route from host"},
        {zone + "><prop id='memory' value='big'/></host></zone>", "property 'memory' of host 'a'"}}) {
    write("hosts", body.find("id='b'") == std::string::npos ? "a\n" : "a\nb\n");
    const Result result = place(2, {"--platform", platform(body), "--hostfile", "hosts"});
    EXPECT_TRUE(exits(result, 2, cause));
    EXPECT_THAT(result.err, testing::Not(HasSubstr("Backtrace")));
  }
  EXPECT_TRUE(exits(place(2, {"--platform", "fattree"}), 2, "did you mean 'fat-tree'"));
  EXPECT_TRUE(exits(wrap(2, "mpich", {"--cfg=smpi/nonsense:1", echo()}), 2, "smpi/nonsense"));
}

TEST_F(Usage, APlatformPastItsLimitsIsRefusedBeforeSimGridReadsIt) {
  const auto nested = [](int levels) {
    std::string text = "<!-- <zone> --><host id='a' speed='1Gf'/>";
    for (; levels > 0; --levels) text = "<zone id='z" + std::to_string(levels) + "' routing='Full'>" + text + "</zone>";
    return text;
  };
  EXPECT_TRUE(exits(place(2, {"--platform", platform(nested(63))}), 0));
  EXPECT_TRUE(
      exits(place(2, {"--platform", platform(nested(64))}), 2, "p.xml:4: a platform may have at most 64 levels"));
  const std::string wide =
      "<cluster id='c' prefix='n' suffix='' radical='7,10-262153' speed='1Gf' bw='1Gbps' lat='1us'/>";
  EXPECT_TRUE(exits(place(2, {"--platform", platform(wide)}), 2, "at most 262144 hosts"));
}

TEST_F(Usage, ALogInUtf16IsRefusedAsSuch) {
  EXPECT_TRUE(exits(execute({"headroom", "explain", "-"}, std::string("\xFF\xFE"
                                                                      "B\0u\0s\0",
                                                                      8)),
                    2, "UTF-16"));
}

TEST_F(Usage, OtherPeoplesPlatformsRun) {
  const fs::path shared = source_path("../shared/data/platforms");
  if (!fs::exists(shared)) GTEST_SKIP() << shared << " is absent";
  for (const char* name : {"cluster_backbone.xml", "cluster_fat_tree.xml", "cluster_dragonfly.xml"})
    EXPECT_EQ(place(2, {"--platform", shared / name, "--ranks-per-node", "1"}).out,
              " node-0.simgrid.org node-1.simgrid.org");
}

TEST_F(Usage, ConfirmRepeatsWithTheSameInputAndNoOutput) {
  const std::string survey = "headroom survey -n 1 --profile mpich-4.0.2 --json report.json ";
  const std::string program = compile("tests/cli/programs/tags.c");
  EXPECT_FALSE(execute({"sh", "-c", survey + program}, "0").verdict().could_differ.empty());
  for (const std::string source : {"", "cat | "}) {
    const Result result = execute({"sh", "-c", source + survey + "--confirm " + program}, "0");
    ASSERT_TRUE(exits(result, 0));
    EXPECT_TRUE(result.verdict().confirmed);
    EXPECT_EQ(result.out, "sending\n");
  }
}

} // namespace
} // namespace headroom::test
