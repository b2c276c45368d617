#include "actor_scheduler.hpp"

#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/simgrid/native/smpi_calls.hpp"

#include <simgrid/engine.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Semaphore.hpp>

namespace headroom::smpi {
namespace {

class ActorScheduler final : public Scheduler {
 public:
  explicit ActorScheduler(int ranks) {
    while (std::ssize(wake_signals_) < ranks) wake_signals_.push_back(simgrid::s4u::Semaphore::create(0));
  }

  [[nodiscard]] Rank running_rank() const override {
    const simgrid::s4u::Actor* actor = simgrid::s4u::Actor::self();
    return actor != nullptr ? static_cast<Rank>(actor->get_pid()) - 1 : kNoPeer;
  }
  [[nodiscard]] double now() const override { return simgrid_get_clock(); }

  void sleep_for(Process& process, double seconds) override {
    process.suspend([&] { simgrid::s4u::this_actor::sleep_for(seconds); });
  }
  void sleep_until_woken(Process& process) override {
    process.suspend([&] { wake_signals_[static_cast<std::size_t>(process.rank)]->acquire(); });
  }
  void wake(Process& waker, Rank sleeper) override {
    waker.suspend([&] { wake_signals_[static_cast<std::size_t>(sleeper)]->release(); });
  }

  int start_library(Process& process) override {
    int error = MPI_SUCCESS;
    process.suspend([&] { error = native::initialize(nullptr, nullptr); });
    return error;
  }
  void end_library(Process& process) override { process.suspend(native::finalize); }

 private:
  std::vector<simgrid::s4u::SemaphorePtr> wake_signals_;
};

} // namespace

std::unique_ptr<Scheduler> make_actor_scheduler(int ranks) { return std::make_unique<ActorScheduler>(ranks); }

} // namespace headroom::smpi
