// Runs work in child processes, so that no crash, hang or signal leaves a process or a file behind.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace headroom::cli {

/// The child's way back to its parent.
class Reply {
 public:
  explicit Reply(int descriptor) : descriptor_(descriptor) {}
  void answer(std::string_view text) const;
  /// Becomes a UserError in the parent.
  void refuse(std::string_view cause) const;

 private:
  int descriptor_;
};

/// Where a child's standard output and error go.
enum class Streams : std::uint8_t { Inherited, Captured, Discarded };

struct ChildEnd {
  std::optional<std::string> answer{};
  std::string output{}; ///< If captured.
  int status = 0;
  int signal = 0;     ///< If one ended it.
  int stopped_by = 0; ///< What the supervisor sent first: SIGINT, SIGTERM, or SIGALRM for the timeout.
};

/// Forks a process that dies with this one, and gives its id. An exception in `work` ends it with status 2.
pid_t start_child(const std::function<void()>& work);

/// While one lives, SIGINT, SIGTERM and SIGHUP stop the child instead of this process.
class Supervisor {
 public:
  using Seconds = std::chrono::duration<double>;

  explicit Supervisor(std::optional<Seconds> timeout = {});
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// A private folder that is removed at the end.
  [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_; }
  [[nodiscard]] bool interrupted() const { return interrupted_; }

  /// The timeout holds for each child anew. An exception in `work` is a refusal.
  ChildEnd run(const std::function<void(const Reply&)>& work, Streams streams);

 private:
  ChildEnd wait_for(pid_t child);

  std::optional<Seconds> timeout_;
  sigset_t held_{};
  sigset_t mask_before_{};
  std::filesystem::path folder_;
  std::filesystem::path scratch_; ///< `folder_`, or a path through `alias_`.
  int alias_ = -1;
  bool interrupted_ = false;
};

} // namespace headroom::cli
