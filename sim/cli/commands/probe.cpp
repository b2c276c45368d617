#include "sim/cli/options/shared_options.hpp"
#include "sim/core/support/counts.hpp"
#include "sim/core/support/installation.hpp"
#include "sim/core/support/units.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/probe/nearest.hpp"
#include "sim/probe/profile_text.hpp"
#include "sim/process/command_line.hpp"
#include "sim/report/output_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

namespace headroom::cli {
namespace {

constexpr int kMostSeconds = 86400;
constexpr std::int64_t kLeastMemory = std::int64_t{1} << 20;
constexpr std::int64_t kMostMemory = std::int64_t{1} << 40;

void show_measurement(const probe::Measurement& one) {
  const auto* number = std::get_if<std::int64_t>(&one.value);
  const std::string value = number == nullptr
                                ? std::string(name_of(std::get<std::vector<Reaction>>(one.value)[0].effect))
                                : (one.at_least_key.empty() ? "" : "at least ") + std::to_string(*number);
  std::cerr << fmt::format("  {:<26}{}\n", one.model + "." + one.key, value);
}

class ProbeCommand : public Command {
 public:
  Syntax syntax() override {
    using enum Option::Occurrence;
    Syntax syntax{"probe", "Measure a real MPI library's limits, and write a profile of it"};
    syntax.options = {
        {"--mpicc", "CC", "the library's C compiler, with any arguments",
         [this](OptionValue text) { setup_.compiler = process::split_command(text); }, Required},
        {"--mpirun", "RUN", "its launcher, with any arguments; '-n 2' and a program are added",
         [this](OptionValue text) { setup_.launcher = process::split_command(text); }, Required},
        {"-o,--output", "FILE", "the profile to write", [this](OptionValue text) { output_ = text; }, Required},
        {"--extends", "NAME", "the shipped profile to extend; by default the nearest",
         [this](OptionValue text) { extends_ = text; }},
        {"--work-dir", "DIR", "a folder that the ranks see too; by default that of the profile",
         [this](OptionValue text) { setup_.work_folder = text; }},
        {"--timeout", "SECONDS", "for all probes together; 110 by default",
         [this](OptionValue text) { setup_.time = std::chrono::seconds(parse_count(text, kMostSeconds)); }},
        {"--memory", "SIZE", "what a probe may add to a rank's memory; 1GiB by default",
         [this](OptionValue text) { take_memory(text); }}};
    return syntax;
  }

  int run(const Words& operands) override {
    if (!operands.empty())
      throw UserError("unexpected '" + operands.front() + "': put a command and its arguments in one pair of quotes");
    on_output([](const report::OutputFile& file) { file.check(); });
    const profiles::Catalogue catalogue(data_folder("profiles"));
    const std::vector<Profile> shipped = catalogue.select({});
    const Profile* chosen = extends_.empty() ? nullptr : &named(catalogue, shipped);
    setup_.source = data_folder("probe") / "probe.c";
    if (setup_.work_folder.empty()) setup_.work_folder = folder_of_output();

    probe::ProbeRunner runner(setup_);
    std::cerr << "what a program can have:\n";
    const probe::Measurements measured = probe::measure(runner, show_measurement);
    for (const std::string& key : measured.missed) std::cerr << fmt::format("  {:<26}not measured\n", key);
    const Profile* base = chosen != nullptr ? chosen : probe::nearest(shipped, measured);
    const std::string text = probe::profile_text(measured, base, setup_);
    const std::string title = catalogue.select({runner.write_scratch_file("probed.toml", text)}).front().title;
    on_output([&](const report::OutputFile& file) { file.write(text); });
    std::cerr << fmt::format("wrote {}: {}, which extends {}\n", output_.string(), title,
                             base != nullptr ? base->name : "no other profile");
    return 0;
  }

 private:
  void take_memory(const std::string& text) {
    setup_.memory = parse_size(text);
    if (setup_.memory < kLeastMemory || setup_.memory > kMostMemory)
      throw UserError("expected a size from 1MiB to 1TiB");
  }

  void on_output(const std::function<void(const report::OutputFile&)>& action) const try {
    action(report::OutputFile(output_));
  } catch (const std::system_error& error) {
    throw UserError(fmt::format("cannot write the profile '{}': {}", output_.string(), error.code().message()));
  }

  /// A compute node seldom sees the login node's /tmp, but it does see where people keep their files.
  [[nodiscard]] std::filesystem::path folder_of_output() const {
    const std::filesystem::path folder = std::filesystem::absolute(output_).parent_path();
    return folder == "/dev" || folder == "/dev/fd" ? "." : folder;
  }

  [[nodiscard]] const Profile& named(const profiles::Catalogue& catalogue, const std::vector<Profile>& shipped) const {
    const std::vector<Profile> chosen = catalogue.select({extends_});
    const auto found = std::ranges::find(shipped, chosen.front().name, &Profile::name);
    if (chosen.size() != 1 || found == shipped.end()) throw UserError("--extends takes one shipped profile");
    return *found;
  }

  probe::ProbeSetup setup_;
  std::filesystem::path output_;
  std::string extends_;
};

} // namespace

Command& probe_command() {
  static ProbeCommand command;
  return command;
}

} // namespace headroom::cli
