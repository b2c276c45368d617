// Tests that use headroom as people do: compile a program, run a command, read the report.
#pragma once

#include "sim/core/verdict.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <sys/types.h>
#include <vector>

namespace headroom::test {

using Words = std::vector<std::string>;
Words operator+(Words left, const Words& right);

struct Result {
  int exit_code = 0; ///< 128 and the signal, if one ended the command.
  std::string out{};
  std::string err{};
  std::string json{}; ///< The text of the JSON report, if one was written,
  Report report{};    ///< and its values.

  /// The first verdict, or that of `profile`. Throws if there is none, as `failure` does.
  [[nodiscard]] const Verdict& verdict(const std::string& profile = "") const;
  /// That verdict's first failure.
  [[nodiscard]] const Finding& failure(const std::string& profile = "") const;
  /// That verdict's entry for a resource.
  [[nodiscard]] const ResourceUse& use(const std::string& resource, const std::string& profile = "") const;
};
std::ostream& operator<<(std::ostream& stream, const Result& result);

/// EXPECT_TRUE(exits(result, 2, "no such")): the exit code, and some text on standard error.
testing::AssertionResult exits(const Result& result, int code, const std::string& text = "");

/// A path below the root of the checkout.
std::filesystem::path source_path(const std::filesystem::path& relative);
/// The number of the only line of a source file that contains `marker`.
int marked_line(const std::filesystem::path& source, const std::string& marker);
std::string read_file(const std::filesystem::path& path);

/// Each test has a folder of its own, where its commands start, with build/bin first on their PATH.
/// It fails if they leave a temporary file.
class EndToEnd : public testing::Test {
 protected:
  EndToEnd();
  ~EndToEnd() override;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Gives the whole path.
  std::filesystem::path write(const std::string& name, const std::string& text);

  /// Builds a source (an absolute path, or one below the checkout) and gives "./NAME". The suffix picks
  /// the wrapper, unless `compiler` is given. Throws with the compiler's words.
  std::string compile(const std::filesystem::path& source, const Words& flags = {}, std::string compiler = "");

  Result execute(const Words& command, const std::string& input = "");
  /// `headroom run`, with --json.
  Result run(int ranks, const std::string& profile, const Words& program, const Words& options = {});
  /// `headroom survey`, with --json.
  Result survey(int ranks, const Words& program, const Words& options = {});
  /// `headroom wrap` under smpirun on the flat cluster, with --json. `options` must not contain spaces.
  Result wrap(int ranks, const std::string& profile, const Words& program, const Words& options = {});

  /// `execute` in two steps. The command leads a process group of its own.
  pid_t start(const Words& command, const std::string& input = "");
  /// Returns once the command has printed `text` on standard output. Throws if it ends without.
  void await_output(pid_t command, const std::string& text);
  Result finish(pid_t command);

  /// Commands that write their JSON report here have it read into the result.
  static constexpr const char* kJson = "report.json";

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
};

} // namespace headroom::test
