#include "command.hpp"
#include "sim/core/support/argv.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/replay/files.hpp"
#include "sim/report/printable.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace headroom::cli {
namespace {

namespace fs = std::filesystem;
using Text = const std::string&;

/// Gives the job's exit status as a shell would. A signal that is meant to end the job does not end this process,
/// which still has the logs to pack.
int run_job(Words command) {
  sigset_t held;
  sigset_t before;
  sigemptyset(&held);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&held, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &held, &before);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t job = 0;
  if (const int error =
          posix_spawn(&job, command.front().c_str(), nullptr, &attributes, pointers_to(command).data(), environ))
    throw UserError(fmt::format("cannot run {}: {}", command.front(), std::strerror(error)));

  int status = 0;
  while (waitpid(job, &status, WNOHANG) == 0) {
    siginfo_t origin{};
    // What the terminal sends has reached the job already.
    if (const int signal = sigwaitinfo(&held, &origin); signal > 0 && signal != SIGCHLD && origin.si_code != SI_KERNEL)
      kill(job, signal);
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

class Record : public Command {
 public:
  Syntax syntax() override {
    return {
        "record",
        "Record a job on the MPI library that it was built for",
        "-o TRACE -- mpirun -n N PROGRAM [ARGS...]",
        true,
        {{"-o,--output", "TRACE", "the trace to write", [this](Text text) { trace_ = text; }, Option::Use::Required},
         {"--overwrite", "", "replace it if it exists", [this](Text) { overwrite_ = true; }}}};
  }

  int run(const Words& operands) override {
    if (operands.empty()) throw UserError("no job to record; give its command after --");
    replay::check_new_trace(trace_, overwrite_);
    const std::string logs = trace_ + ".logs";
    if (fs::exists(logs))
      throw UserError(fmt::format("'{}' holds the logs of another recording; pack them with 'headroom trace pack', or "
                                  "remove them",
                                  logs));
    Words command{fs::read_symlink("/proc/self/exe").replace_filename("headroom-record"), "-o", logs, "--"};
    command.insert(command.end(), operands.begin(), operands.end());
    const int status = run_job(command);
    if (std::error_code error; !fs::exists(logs) || fs::remove(logs, error))
      throw UserError(
          fmt::format("nothing was recorded, and the command ended with status {}: no process called MPI in "
                      "a shared library, or the launcher did not pass LD_PRELOAD on",
                      status));
    return pack(logs, status);
  }

 private:
  int pack(const std::string& logs, int status) const try {
    const auto events = replay::open_trace(logs, status);
    const std::uint64_t count = replay::save_trace(*events, trace_, overwrite_);
    const trace::End& end = events->contents().end;
    const bool whole = end.type == trace::End::kFinished;
    const int ranks = events->contents().machine.ranks();
    fs::remove_all(logs);
    fmt::print(stderr, "headroom: {}\n",
               report::printable(fmt::format(
                   "wrote {}: {} events of {} rank{}, {}{}", trace_, count, ranks, ranks == 1 ? "" : "s",
                   format_size(static_cast<std::int64_t>(fs::file_size(trace_))), whole ? "" : "; " + end.message)));
    return status != 0 ? 1 : whole ? 0 : 5;
  } catch (const trace::Error& error) {
    throw UserError(
        fmt::format("{}; the job ended with status {}, and its logs stay in '{}'", error.what(), status, logs));
  }

  std::string trace_;
  bool overwrite_ = false;
};

} // namespace

Command& record_command() {
  static Record command;
  return command;
}

} // namespace headroom::cli
