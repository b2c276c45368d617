// Starts SimGrid and SMPI in this process.
#include "actor_scheduler.hpp"
#include "placement.hpp"
#include "platform_network.hpp"
#include "sim/smpi/job.hpp"
#include "sim/smpi/simgrid/native/smpi_calls.hpp"

#include "sim/core/support/argv.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/smpi/loader/loader.hpp"
#include "sim/smpi/runtime/coroutine_scheduler.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/runtime/signals.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/version.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>

namespace headroom::smpi {
namespace {

namespace s4u = simgrid::s4u;

const Job* the_job = nullptr;

/// A program from smpicc may call SimGrid itself.
bool needs_actors(const Job& job) {
  return job.node_of.empty() || job.uses_threads || job.interface == Interface::Smpi;
}

std::int64_t guard_bytes(const Job& job) {
  if (loader::mappings_for(job) != loader::Mappings::Plenty) return 0;
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  return addresses.rlim_cur == RLIM_INFINITY ? kGuardBytes : getpagesize();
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
  if (!needs_actors(job))
    words.insert(words.end(), {"--cfg=smpi/np:1", "--cfg=contexts/stack-size:1024", "--cfg=contexts/guard-size:1"});
  words.insert(words.end(), {"--cfg=smpi/privatization:no", "--cfg=contexts/nthreads:1", job.platform, "--"});
  words.insert(words.end(), job.arguments.begin(), job.arguments.end());
  return words;
}

[[noreturn]] void refuse(const std::string& cause) {
  the_job->on_refusal(cause);
  _exit(0);
}

/// Before any rank has run.
void start_run(const std::vector<s4u::Host*>& hosts, std::unique_ptr<Scheduler> scheduler) {
  auto network = the_job->node_of.empty() ? make_platform_network(hosts) : make_uniform_network(the_job->ranks);
  // It is never destroyed: the process ends with the report.
  Run::started = new Run(*the_job, machine_of(*the_job, hosts), std::move(scheduler), std::move(network));
  install_signal_handlers();
}

[[noreturn]] void run_coroutines(const Job& job) try {
  native::initialize(nullptr, nullptr);
  std::vector<s4u::Host*> hosts;
  hosts.reserve(job.node_of.size());
  for (const int node : job.node_of) hosts.push_back(s4u::Host::by_name(fmt::format("node-{}", node)));
  auto scheduler = std::make_unique<CoroutineScheduler>(job.ranks, job.stack_bytes, guard_bytes(job));
  CoroutineScheduler& coroutines = *scheduler;
  start_run(hosts, std::move(scheduler));
  coroutines.run_ranks();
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

void watch_actors() {
  static std::vector<s4u::Host*> hosts;
  s4u::Actor::on_creation_cb([](s4u::Actor& actor) {
    hosts.push_back(actor.get_host());
    try {
      if (std::ssize(hosts) == the_job->ranks) start_run(hosts, make_actor_scheduler(the_job->ranks));
    } catch (const std::exception& error) {
      refuse(error.what());
    }
  });
  s4u::Engine::on_deadlock_cb([] { run().end(ending_of_engine_deadlock()); });
  s4u::Actor::on_termination_cb([](const s4u::Actor& actor) {
    run().processes.at(static_cast<std::size_t>(actor.get_pid()) - 1)->note_return();
  });
}

} // namespace

void simulate(const Job& job) {
  the_job = &job;
  unsetenv("SMPI_PRETEND_CC"); // With it, SMPI would run nothing.
  std::vector<std::string> words = command_line(job);
  spdlog::debug("smpi_main {}", fmt::join(words, " "));
  std::vector<char*> arguments = pointers_to(words);
  Dl_info layer{};
  dladdr(reinterpret_cast<void*>(&watch_actors), &layer);
  try {
    loader::prepare(job);
  } catch (const std::exception& error) {
    job.on_unloadable(error.what());
    _exit(0);
  }
  if (job.uses_threads) set_stack_of_threads(job);
  if (needs_actors(job)) watch_actors();
  std::signal(SIGABRT, [](int) { refuse("SimGrid cannot start the job: " + simgrid_last_words()); });
  try {
    native::run_main(layer.dli_fname, static_cast<int>(words.size()), arguments.data());
  } catch (const std::exception& error) {
    refuse(fmt::format("SimGrid cannot run the job: {}", error.what()));
  }
  if (Run::started == nullptr) refuse("SMPI started no ranks");
  run().end({});
}

} // namespace headroom::smpi

// To SMPI this library is the program, and each actor starts here.
extern "C" [[gnu::visibility("default")]] void user_main_() noexcept { // NOLINT(readability-identifier-naming)
  using namespace headroom::smpi;
  needs_actors(*the_job) ? loader::run_rank() : run_coroutines(*the_job);
}
