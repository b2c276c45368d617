// Operations, info objects, error handlers and attribute keys have a table each.
#include "models/api/plugin.hpp"
#include "models/common/handle_tables.hpp"

namespace headroom {
namespace {

struct OtherHandleKeys : param::KeyTable {
  const param::CountKey operations{this, "operations", "entries", "Reduction operations of one process."};
  const param::CountKey info_objects{this, "info_objects", "entries", "Its info objects."};
  const param::CountKey error_handlers{this, "error_handlers", "entries", "Its error handlers."};
  const param::CountKey keyvals{this, "keyvals", "entries", "Its attribute keys."};
  const param::BooleanKey errors_go_to_self{this, "errors_go_to_self",
                                            "An error in a call without a communicator, window or file goes to the "
                                            "handler of MPI_COMM_SELF, unless MPI_COMM_WORLD has been given one."};
  const AtLeastKey at_least{this, "entries"};
  const TableFullKey exhausted{this};
};

class OtherHandleModel final : public HandleTableModel {
 public:
  OtherHandleModel(const OtherHandleKeys& keys, Context& context)
      : HandleTableModel(context, keys.at_least, keys.exhausted), errors_go_to_self_(keys.errors_go_to_self.is_true()) {
    add_table(Kind::Operation, "operations", keys.operations.limit());
    add_table(Kind::Info, "info-objects", keys.info_objects.limit());
    add_table(Kind::ErrorHandler, "error-handlers", keys.error_handlers.limit());
    add_table(Kind::Keyval, "keyvals", keys.keyvals.limit());
  }

  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const override {
    return name == "errors go to MPI_COMM_SELF" ? std::optional<std::int64_t>(errors_go_to_self_) : std::nullopt;
  }

 private:
  bool errors_go_to_self_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<OtherHandleModel, OtherHandleKeys>(
      "handles", "Operations, info objects, error handlers and attribute keys have a table each.", 240)};
}
