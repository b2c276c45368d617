#include "bench.hpp"

#include "sim/core/support/user_error.hpp"
#include "sim/report/output_file.hpp"
#include "wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <fstream>
#include <sstream>

namespace headroom::probe {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Beyond its measuring, a job needs time to tell a hang and to tidy up.
constexpr auto kWindDown = 10s;
constexpr std::size_t kLinesShown = 20;

std::string start_of(const fs::path& path) {
  std::string text(kMostOutput, '\0');
  text.resize(static_cast<std::size_t>(std::ifstream(path).read(text.data(), kMostOutput).gcount()));
  return text;
}

[[noreturn]] void blame(const std::string& what, const std::string& output) {
  Words lines = lines_of(output);
  lines.resize(std::min(lines.size(), kLinesShown));
  throw UserError(lines.empty() ? what : fmt::format("{}\n  {}", what, fmt::join(lines, "\n  ")));
}

} // namespace

std::optional<std::int64_t> Record::number(const std::string& key) const {
  std::int64_t value = 0;
  return std::istringstream(text(key)) >> value ? std::optional(value) : std::nullopt;
}

bool Record::died() const {
  return has("ranks") && !has("finished") && !has("counted") && !has("error") &&
         (has("signal") || !launcher.was_stopped);
}

Scratch::Scratch(const fs::path& parent) {
  std::string name = fs::absolute(parent / "headroom-probe-XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw UserError(fmt::format("cannot make a folder in '{}': {}; name another with --work-dir", parent.string(),
                                std::strerror(errno)));
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const std::string& name, const std::string& text) const {
  report::OutputFile(path_ / name).write(text);
  return path_ / name;
}

Bench::Bench(Setup setup) : setup_(std::move(setup)), end_(Clock::now() + setup_.time), scratch_(setup_.work_folder) {
  compile();
  greet();
}

void Bench::compile() {
  Words command = setup_.compiler;
  command.insert(command.end(), {"-std=gnu99", "-o", scratch_.path() / "probe", setup_.source});
  const ProcessEnd end = run_process(command, Clock::now() + (end_ - Clock::now()) / 2);
  const std::string name = fmt::format("the compiler '{}'", fmt::join(setup_.compiler, " "));
  if (!end.succeeded) blame(name + " " + end.how, end.output);
  if (!fs::exists(scratch_.path() / "probe")) blame(name + " made no program", end.output);
}

void Bench::greet() {
  const Clock::time_point deadline = Clock::now() + (end_ - Clock::now()) / 2;
  const auto works = [&](const Words& count) {
    const Clock::time_point start = Clock::now();
    launcher_ = setup_.launcher;
    launcher_.insert(launcher_.end(), count.begin(), count.end());
    library_ = launch("library", 1s, deadline);
    start_up_ = Clock::now() - start;
    return library_.has("finished");
  };
  if (works({"-n", "2"})) return;
  const Record first = library_;
  if (!first.launcher.was_stopped && works({})) return; // The command may give the count in its own way.

  const std::string name = fmt::format("the launcher '{} -n 2'", fmt::join(setup_.launcher, " "));
  const std::string output = first.words + first.launcher.output;
  if (const auto ranks = first.number("ranks"); ranks && *ranks != 2)
    blame(fmt::format("{} gave a job of size {}, not 2; does it belong to the same MPI as the compiler?", name, *ranks),
          output);
  if (first.launcher.was_stopped)
    blame(name + " did not end in time; if it waits in a queue, probe inside an allocation or raise --timeout", output);
  blame(fmt::format("{} {} before the probe had run (its ranks must see '{}'; --work-dir names another folder)", name,
                    first.launcher.how, scratch_.path().parent_path().string()),
        output);
}

Record Bench::run(const std::string& probe) {
  const Clock::duration left = end_ - Clock::now() - start_up_;
  if (left < 1s) return {};
  return launch(probe, left / 3, std::min(end_, Clock::now() + 3 * start_up_ + left / 3 + kWindDown));
}

Record Bench::launch(const std::string& probe, Clock::duration measuring, Clock::time_point deadline) {
  const fs::path facts = scratch_.write("facts", "");
  const fs::path words = scratch_.write("words", "");
  const fs::path count = scratch_.write("count", std::string(sizeof(std::int64_t), '\0'));
  Words command = launcher_;
  command.insert(command.end(),
                 {scratch_.path() / "probe", probe, scratch_.path(),
                  fmt::format("{}", std::chrono::duration<double>(measuring).count()), std::to_string(setup_.memory)});

  Record record{.launcher = run_process(command, deadline)};
  record.words = start_of(words);
  std::ifstream(count).read(reinterpret_cast<char*>(&record.successes), sizeof record.successes);
  std::istringstream pairs(start_of(facts));
  for (std::string key, value; std::getline(pairs, key, '\0') && std::getline(pairs, value, '\0');)
    record.facts.emplace(key, value);
  return record;
}

} // namespace headroom::probe
