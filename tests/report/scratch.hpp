#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace headroom::test {

/// A test that runs in an empty folder of its own.
class InScratch : public testing::Test {
 protected:
  struct Result {
    int status;
    std::string output;
  };

  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(before_);
    std::filesystem::remove_all(folder_);
  }

  static void write(const std::filesystem::path& path, const std::string& text) { std::ofstream(path) << text; }

  static std::string read(const std::filesystem::path& path) {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  }

  /// With the built programs on the path. The output is that of both streams.
  static Result shell(const std::string& script) {
    const int status =
        std::system(("PATH='" HEADROOM_BINARY_DIR "/bin':$PATH; (" + script + ") >.output 2>&1").c_str());
    return {WEXITSTATUS(status), read(".output")};
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::string folder_ = std::filesystem::temp_directory_path() / "headroom-test-XXXXXX";
};

} // namespace headroom::test
