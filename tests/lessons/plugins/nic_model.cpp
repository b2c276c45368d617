// A plug-in in which each rank takes one of its NIC's four queues in MPI_Init.
#include "models/api/plugin.hpp"

namespace {

using namespace headroom;

class NicQueues final : public Model {
 public:
  NicQueues(const Settings& /*settings*/, Context& context)
      : machine_(context.machine()),
        queues_(context.ledger().open({"queues", "queues", Scope::Nic, {.value = 4, .known = true}})) {}

  [[nodiscard]] Interests interests() const override { return {.enter = {Action::Init}}; }
  void on_enter(const Event& event) override {
    queues_.charge(machine_.owner(Scope::Nic, event.rank), 1, {origin_of(event), Role::Kept});
  }

 private:
  const Machine& machine_;
  Account& queues_;
};

} // namespace

HEADROOM_MODELS { return {{.name = "nic-queues", .summary = "A queue for each rank.", .make = make_model<NicQueues>}}; }
