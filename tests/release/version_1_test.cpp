// What users stored or wrote against the first release. Later ones must pass this with the files as they are.
// The trace has its tests in tests/traces/native_test.cpp, and the names in names_test.cpp.
#include "tests/end_to_end/end_to_end.hpp"

#include <nlohmann/json.hpp>

namespace headroom::test {
namespace {

using testing::HasSubstr;

std::string frozen(const std::string& name) { return source_path("tests/release/version-1") / name; }

class Version1 : public EndToEnd {
 protected:
  Result replay(const Words& options) {
    return execute(Words{"headroom", "replay", frozen("trace.hrt"), "--json", kJson} + options);
  }

  void expect_plugin_decides(const std::string& include_folder) {
    const std::string plugin =
        compile(frozen("plugin.cpp"), {"-std=c++20", "-shared", "-fPIC", "-I", include_folder}, "c++");
    const Result result = replay({"--profile", "unlimited", "--plugin", plugin, "--set", "routes.table=1KiB", "--set",
                                  "routes.size=32", "--set", "routes.full=fail"});
    ASSERT_TRUE(exits(result, 3, "cannot get a route"));
    EXPECT_EQ(result.failure().resource, "routes");
    EXPECT_EQ(result.failure().call_index, 16);
  }
};

TEST_F(Version1, AProfileKeepsItsMeaning) {
  const Words profile{"--profile", frozen("profile.toml")};
  const Result result = replay(profile);
  ASSERT_TRUE(exits(result, 3, "32 were counted"));
  EXPECT_EQ(result.failure().call_index, 31);
  EXPECT_EQ(result.failure().error_class, "MPI_ERR_INTERN");
  EXPECT_EQ(result.failure().vendor_message, "MPI_Comm_dup on rank 0: {30 of 30}");
  EXPECT_EQ(replay(profile + Words{"--env", "OLD_SITE_IDS=12"}).failure().call_index, 11);
  EXPECT_THAT(execute({"headroom", "profiles", frozen("profile.toml")}).out, HasSubstr("16384 bytes  [fitted]"));
}

TEST_F(Version1, SuppressionsHideWhatTheyHid) {
  const Words options{"--profile", "mpich-4.0.2", "--fail-on", "leak"};
  EXPECT_TRUE(exits(replay(options), 4));
  EXPECT_TRUE(exits(replay(options + Words{"--suppressions", frozen("known.supp")}), 0, "no-such-profile"));
}

TEST_F(Version1, APluginBuildsAndDecides) { expect_plugin_decides(source_path("")); }

TEST_F(Version1, APluginCompiledAgainstThatReleaseLoadsAndDecides) {
  const std::string release = "8b74a9d";
  if (execute({"git", "-C", source_path(""), "cat-file", "-e", release + "^{commit}"}).exit_code != 0)
    GTEST_SKIP() << "git has no commit " << release << " here, so the first release's headers are not at hand";
  const std::string archive = folder() / "api.tar";
  ASSERT_TRUE(exits(execute({"git", "-C", source_path(""), "archive", "-o", archive, release, "models/api"}), 0));
  ASSERT_TRUE(exits(execute({"tar", "-xf", archive}), 0));
  ASSERT_THAT(read_file(folder() / "models/api/plugin.hpp"), HasSubstr("kInterfaceVersion = 1;"));
  expect_plugin_decides(folder());
}

TEST_F(Version1, AReportHasEveryFieldThatItHad) {
  const Result result = replay({"--profile", frozen("profile.toml"), "--profile", "mpich-4.0.2"});
  const auto now = nlohmann::json::parse(result.json).flatten();
  const auto then = nlohmann::json::parse(read_file(frozen("report.json"))).flatten();
  ASSERT_GT(then.size(), 100);
  for (const auto& [path, value] : then.items()) {
    ASSERT_TRUE(now.contains(path)) << path;
    // Sentences and paths may be worded anew.
    if (value.is_string() && value.get<std::string>().find_first_of(" /") != std::string::npos)
      EXPECT_TRUE(now[path].is_string()) << path;
    else
      EXPECT_EQ(now[path], value) << path;
  }
}

} // namespace
} // namespace headroom::test
