#include "scratch_folder.hpp"

#include "sim/core/support/user_error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace headroom::process {
namespace {

std::filesystem::path temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return std::filesystem::absolute(chosen != nullptr && *chosen != 0 ? chosen : "/tmp");
}

} // namespace

ScratchFolder::ScratchFolder(const ScratchLocation& location) {
  const std::filesystem::path parent = location.parent.empty() ? temporary_folder() : location.parent;
  std::string name = std::filesystem::absolute(parent / (location.prefix + "-XXXXXX"));
  if (mkdtemp(name.data()) == nullptr) {
    const char* cause = std::strerror(errno);
    throw UserError(
        fmt::format("cannot make a temporary folder in '{}': {}; {}", parent.string(), cause, location.advice));
  }
  path_ = folder_ = name;
  if (!location.parent.empty() || name.find_first_of(" \t\n,") == std::string::npos) return;
  alias_ = open(folder_.c_str(), O_DIRECTORY | O_CLOEXEC);
  path_ = fmt::format("/proc/{}/fd/{}", getpid(), alias_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
  if (alias_ >= 0) close(alias_);
}

} // namespace headroom::process
