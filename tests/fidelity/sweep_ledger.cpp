// A plug-in that lets sweep.c read what a profile's models have charged, as it reads a real library's gauges.
#include "models/api/plugin.hpp"

#include <fstream>

namespace headroom {
namespace {

constexpr std::int32_t kLedgerTag = 32123; ///< As in sweep_gauges.h.

class LedgerReader final : public Model {
 public:
  LedgerReader(const Settings& /*settings*/, Context& context) {
    for (const char* resource : {"context-ids", "requests", "file-descriptors", "memory-mappings"})
      accounts_.push_back(context.ledger().find(resource));
  }

  [[nodiscard]] Interests interests() const override { return {.enter = {Action::Probe}}; }

  void on_enter(const Event& event) override {
    if (event.receive.tag != kLedgerTag) return;
    // Truncating a file would make some file systems write it out.
    std::ofstream file("ledger", std::ios::in | std::ios::out);
    for (const Account* account : accounts_) file << (account != nullptr ? account->in_use(event.rank) : 0) << ' ';
  }

 private:
  std::vector<const Account*> accounts_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {{.name = "sweep-ledger", .summary = "Writes down what a rank holds.", .make = make_model<LedgerReader>}};
}
