// The names that users' scripts rely on. A later release may add to them, and never drops one.
#include "tests/end_to_end/end_to_end.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace headroom::test {
namespace {

using ReleasedNames = EndToEnd;

TEST_F(ReleasedNames, EveryCommandOptionProfileMachineAndKeyIsStillThere) {
  const std::string now = "\n" + execute({source_path("tests/release/interface.sh")}).out;
  for (const std::string version : {"version-1", "version-2"}) {
    std::ifstream then(source_path("tests/release/" + version + "/interface.txt"));
    int count = 0;
    for (std::string line; std::getline(then, line); ++count) {
      std::istringstream words(line);
      std::string owner;
      words >> owner;
      const std::size_t start = now.find("\n" + owner + " ");
      ASSERT_NE(start, std::string::npos) << owner;
      const std::string present = now.substr(start, now.find('\n', start + 1) - start) + " ";
      for (std::string word; words >> word;) EXPECT_THAT(present, testing::HasSubstr(" " + word + " "));
    }
    EXPECT_GT(count, 20) << version;
  }
}

// tests/report/formats_test.cpp holds the reports to today's schema.
TEST_F(ReleasedNames, TheJsonReportHasEveryFieldTypeAndWordThatItHad) {
  const auto now = nlohmann::json::parse(read_file(source_path("docs/report.schema.json"))).flatten();
  const auto then =
      nlohmann::json::parse(read_file(source_path("tests/release/version-2/report.schema.json"))).flatten();
  ASSERT_GT(then.size(), 200);
  for (const auto& [path, value] : then.items())
    if (!path.ends_with("/description")) {
      EXPECT_EQ(now.value(path, nlohmann::json()), value) << path;
    }
}

} // namespace
} // namespace headroom::test
