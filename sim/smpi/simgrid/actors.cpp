#include "actors.hpp"

#include "sim/smpi/runtime/process.hpp"

#include <simgrid/engine.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Semaphore.hpp>

namespace headroom::smpi {

long running_actor() {
  const simgrid::s4u::Actor* actor = simgrid::s4u::Actor::self();
  return actor != nullptr ? actor->get_pid() - 1 : -1;
}

double simulated_time() { return simgrid_get_clock(); }

void sleep_simulated(Process& process, double seconds) {
  process.suspend([&] { simgrid::s4u::this_actor::sleep_for(seconds); });
}

void stop_actor(Process& process) {
  for (;;) process.suspend([] { simgrid::s4u::this_actor::suspend(); });
}

struct WakeSignal::Semaphore {
  simgrid::s4u::SemaphorePtr of_simgrid;
};

WakeSignal::WakeSignal(Process& sleeper) : semaphore_(std::make_unique<Semaphore>()) {
  sleeper.suspend([&] { semaphore_->of_simgrid = simgrid::s4u::Semaphore::create(0); });
}

WakeSignal::~WakeSignal() = default;

void WakeSignal::wait(Process& sleeper) {
  sleeper.suspend([&] { semaphore_->of_simgrid->acquire(); });
}

void WakeSignal::post(Process& waker) {
  waker.suspend([&] { semaphore_->of_simgrid->release(); });
}

} // namespace headroom::smpi
