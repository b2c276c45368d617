// A group that the program builds holds an entry of a table.
#include "models/api/plugin.hpp"
#include "models/common/handle_tables.hpp"

namespace headroom {
namespace {

struct GroupTableKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "groups", "The groups of one process."};
  const AtLeastKey at_least{this, "groups"};
  const ReservedEntriesKey reserved{this};
  const TableFullKey exhausted{this};
};

class GroupTableModel final : public HandleTableModel {
 public:
  GroupTableModel(const GroupTableKeys& keys, Context& context)
      : HandleTableModel(context, keys.at_least, keys.exhausted) {
    add_table(Kind::Group, "groups", keys.cap.limit().less(keys.reserved.number_or(0)));
  }
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<GroupTableModel, GroupTableKeys>(
      "groups", "A group that the program builds holds an entry until it is freed.", 230)};
}
