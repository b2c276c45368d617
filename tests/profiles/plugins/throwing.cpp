#include "models/api/plugin.hpp"

#include <stdexcept>

namespace {

using namespace headroom;

class Throwing final : public Model {
 public:
  Throwing(const Settings& settings, Context& /*context*/) {
    if (settings.get<bool>("at_once").value_or(false)) throw std::runtime_error("no start");
  }
  [[nodiscard]] Interests interests() const override { return {.enter = {Action::Send}}; }
  void on_enter(const Event& /*event*/) override { throw std::runtime_error("no sends"); }
};

} // namespace

HEADROOM_MODELS {
  return {{.name = "throwing",
           .summary = "Throws.",
           .parameters = {{.name = "at_once", .type = Parameter::Type::Boolean}},
           .make = make_model<Throwing>}};
}
