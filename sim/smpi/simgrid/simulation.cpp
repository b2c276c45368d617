// Starts SimGrid and SMPI in this process.
#include "networks.hpp"
#include "placement.hpp"
#include "sim/smpi/job.hpp"
#include "sim/smpi/simgrid/native/smpi_calls.hpp"

#include "sim/core/support/argv.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/runtime/signals.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/version.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>

namespace headroom::smpi {
namespace {

namespace s4u = simgrid::s4u;

const Job* the_job = nullptr;

/// One large frame can reach far beyond its stack, and would write into another rank's. A guard takes only addresses.
std::int64_t guard_bytes(const Job& job) {
  if (loader::is_short_of_mappings(job)) return 0;
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  return addresses.rlim_cur == RLIM_INFINITY ? 128 << 20 : getpagesize();
}

/// Later options win, so the user's come between the defaults and what a verdict depends on.
std::vector<std::string> command_line(const Job& job) {
  std::vector<std::string> words{job.program,
                                 "--cfg=network/model:SMPI",
                                 "--cfg=smpi/simulate-computation:no",
                                 "--cfg=smpi/allgather:bruck",
                                 SIMGRID_VERSION >= 33300 ? "--cfg=precision/timing:1e-9" : "--cfg=surf/precision:1e-9",
                                 "--log=no_loc"};
  if (std::ranges::none_of(job.smpi_options, [](const std::string& option) { return option.starts_with("--log"); }))
    words.insert(words.begin() + 1, {"--log=root.thresh:error", simgrid_log_option(), "--log=root.fmt:\x1e%m"});
  words.push_back(fmt::format("--cfg=contexts/guard-size:{}", guard_bytes(job) / getpagesize()));
  words.push_back(fmt::format("--cfg=contexts/stack-size:{}", job.stack_bytes >> 10));
  if (job.uses_threads) words.emplace_back("--cfg=contexts/factory:thread");
  words.insert(words.end(), job.smpi_options.begin(), job.smpi_options.end());
  words.insert(words.end(), {"--cfg=smpi/privatization:no", "--cfg=contexts/nthreads:1", job.platform, "--"});
  words.insert(words.end(), job.arguments.begin(), job.arguments.end());
  return words;
}

[[noreturn]] void refuse(const std::string& cause) {
  the_job->on_refusal(cause);
  _exit(0);
}

/// SMPI has placed the ranks, and none has run.
void start_run(const std::vector<s4u::Host*>& hosts) try {
  auto network = the_job->generated_platform ? make_uniform_network(the_job->ranks) : make_platform_network(hosts);
  // It is never destroyed: the process ends with the report.
  Run::started = new Run(*the_job, machine_of(*the_job, hosts), std::move(network));
  install_signal_handlers();
} catch (const std::exception& error) {
  refuse(error.what());
}

/// The run notices by itself when the core holds every rank. So here some rank is stuck in one of SMPI's algorithms,
/// which may wait for a rank that the library would not wait for.
Ending ending_of_engine_deadlock() {
  for (const auto& process : run().processes) {
    if (!process->is_in_smpi() || !process->is_call_satisfied()) continue;
    const Event& event = process->open_call().event;
    return {Ending::Type::Unsupported,
            fmt::format("SMPI's algorithm for {} holds rank {} where the library need not, so this cannot be simulated "
                        "on a platform; run it without one",
                        event.call->name, event.rank),
            event.rank, std::string(event.call->name), run().resolve(event.site)};
  }
  return {Ending::Type::Deadlock};
}

void set_stack_of_threads(const Job& job) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, static_cast<std::size_t>(job.stack_bytes));
  pthread_attr_setguardsize(&attributes, static_cast<std::size_t>(guard_bytes(job)));
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

void watch_engine() {
  static std::vector<s4u::Host*> hosts;
  s4u::Actor::on_creation_cb([](s4u::Actor& actor) {
    hosts.push_back(actor.get_host());
    if (std::ssize(hosts) == the_job->ranks) start_run(hosts);
  });
  s4u::Engine::on_deadlock_cb([] { run().end(ending_of_engine_deadlock()); });
  s4u::Actor::on_termination_cb([](const s4u::Actor& actor) {
    run().processes.at(static_cast<std::size_t>(actor.get_pid()) - 1)->note_return();
  });
  std::signal(SIGABRT, [](int) { refuse("SimGrid cannot start the job: " + simgrid_last_words()); });
}

} // namespace

void simulate(const Job& job) {
  the_job = &job;
  unsetenv("SMPI_PRETEND_CC"); // With it, SMPI would run nothing.
  std::vector<std::string> words = command_line(job);
  spdlog::debug("smpi_main {}", fmt::join(words, " "));
  std::vector<char*> arguments = pointers_to(words);
  Dl_info layer{};
  dladdr(reinterpret_cast<void*>(&watch_engine), &layer);
  try {
    loader::prepare(job);
  } catch (const std::exception& error) {
    job.on_unloadable(error.what());
    _exit(0);
  }
  if (job.uses_threads) set_stack_of_threads(job);
  watch_engine();
  try {
    native::run_main(layer.dli_fname, static_cast<int>(words.size()), arguments.data());
  } catch (const std::exception& error) {
    refuse(fmt::format("SimGrid cannot run the job: {}", error.what()));
  }
  if (Run::started == nullptr) refuse("SMPI started no ranks");
  run().end({});
}

} // namespace headroom::smpi

// To SMPI this library is the program, and each rank starts here.
extern "C" [[gnu::visibility("default")]] void user_main_() noexcept { // NOLINT(readability-identifier-naming)
  headroom::smpi::loader::run_rank();
}
