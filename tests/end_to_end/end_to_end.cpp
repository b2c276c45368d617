#include "end_to_end.hpp"

#include "sim/core/support/argv.hpp"
#include "sim/report/json/json.hpp"

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <sstream>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace headroom::test {
namespace {

namespace fs = std::filesystem;

void redirect(int descriptor, const fs::path& path, int flags) {
  dup2(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR), descriptor);
}

const char* wrapper_for(const fs::path& source) {
  if (source.extension() == ".c") return "headroom-cc";
  return source.extension() == ".cpp" ? "headroom-c++" : "headroom-fort";
}

} // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

const Verdict& Result::verdict(const std::string& profile) const {
  for (const Verdict& verdict : report.verdicts)
    if (profile.empty() || verdict.profile == profile) return verdict;
  throw std::runtime_error("no verdict " + profile + " in:\n" + err);
}

const Finding& Result::failure(const std::string& profile) const {
  for (const Finding& finding : verdict(profile).findings)
    if (finding.severity == Severity::Failure) return finding;
  throw std::runtime_error("no failure in:\n" + err);
}

const ResourceUse& Result::use(const std::string& resource, const std::string& profile) const {
  for (const ResourceUse& use : verdict(profile).resources)
    if (use.resource == resource) return use;
  throw std::runtime_error("no use of " + resource + " in:\n" + err);
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "exit code " << result.exit_code << "\n--- output\n" << result.out << "--- errors\n" << result.err;
}

testing::AssertionResult exits(const Result& result, int code, const std::string& text) {
  if (result.exit_code == code && result.err.find(text) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected exit code " << code << " and \"" << text << "\", but got " << result;
}

fs::path source_path(const fs::path& relative) { return HEADROOM_SOURCE_DIR / relative; }

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

int marked_line(const fs::path& source, const std::string& marker) {
  const std::string text = read_file(source_path(source));
  const std::size_t at = text.find(marker);
  if (at == std::string::npos || at != text.rfind(marker))
    throw std::runtime_error("'" + marker + "' must stand once in " + source.string());
  return 1 + static_cast<int>(std::count(text.data(), text.data() + at, '\n'));
}

EndToEnd::EndToEnd() {
  std::string name = fs::temp_directory_path() / "headroom-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  root_ = name;
  folder_ = root_ / "work";
  fs::create_directory(folder_);
  fs::create_directory(root_ / "tmp");
}

EndToEnd::~EndToEnd() {
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / "tmp"))
    ADD_FAILURE() << "left behind: " << entry.path();
  fs::remove_all(root_);
}

fs::path EndToEnd::write(const std::string& name, const std::string& text) {
  fs::path path = folder_ / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path) << text;
  return path;
}

std::string EndToEnd::compile(const fs::path& source, const Words& flags, std::string compiler) {
  if (compiler.empty()) compiler = wrapper_for(source);
  std::string program = "./" + source.stem().string();
  const Result result = execute(Words{compiler, "-o", program, source_path(source)} + flags);
  if (result.exit_code != 0) throw std::runtime_error(compiler + " failed:\n" + result.err);
  return program;
}

pid_t EndToEnd::start(const Words& command, const std::string& input) {
  fs::remove(folder_ / kJson);
  fs::remove(root_ / "out");
  std::ofstream(root_ / "in") << input;
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child > 0) return child;

  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGINT, SIG_DFL); // A shell ignores it for its background jobs.
  fs::current_path(folder_);
  redirect(STDIN_FILENO, root_ / "in", O_RDONLY);
  redirect(STDOUT_FILENO, root_ / "out", O_WRONLY | O_CREAT | O_TRUNC);
  redirect(STDERR_FILENO, root_ / "err", O_WRONLY | O_CREAT | O_TRUNC);
  setenv("TMPDIR", (root_ / "tmp").c_str(), 1);
  setenv("PATH", (HEADROOM_BINARY_DIR "/bin:" + std::string(std::getenv("PATH"))).c_str(), 1);
  Words words = command;
  const std::vector<char*> argv = pointers_to(words);
  execvp(argv.front(), argv.data());
  std::perror(argv.front());
  _exit(127);
}

void EndToEnd::await_output(pid_t command, const std::string& text) {
  for (siginfo_t info{}; read_file(root_ / "out").find(text) == std::string::npos; usleep(10'000)) {
    if (info.si_pid != 0) throw std::runtime_error("ended without '" + text + "':\n" + read_file(root_ / "err"));
    waitid(P_PID, command, &info, WEXITED | WNOHANG | WNOWAIT);
  }
}

Result EndToEnd::finish(pid_t command) {
  int status = 0;
  waitpid(command, &status, 0);
  Result result{.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                .out = read_file(root_ / "out"),
                .err = read_file(root_ / "err"),
                .json = read_file(folder_ / kJson)};
  if (!result.json.empty()) result.report = report_from_json(result.json);
  return result;
}

Result EndToEnd::execute(const Words& command, const std::string& input) { return finish(start(command, input)); }

Result EndToEnd::run(int ranks, const std::string& profile, const Words& program, const Words& options) {
  return execute(Words{"headroom", "run", "-n", std::to_string(ranks), "--profile", profile, "--json", kJson} +
                 options + Words{"--"} + program);
}

Result EndToEnd::survey(int ranks, const Words& program, const Words& options) {
  return execute(Words{"headroom", "survey", "-n", std::to_string(ranks), "--json", kJson} + options + Words{"--"} +
                 program);
}

Result EndToEnd::wrap(int ranks, const std::string& profile, const Words& program, const Words& options) {
  std::string wrapper = "headroom wrap --profile " + profile + " --json " + kJson;
  for (const std::string& option : options) wrapper += " " + option;
  return execute(Words{"smpirun", "-wrapper", wrapper + " --", "-np", std::to_string(ranks), "-platform",
                       source_path("platforms/clusters/flat.xml")} +
                 program);
}

} // namespace headroom::test
