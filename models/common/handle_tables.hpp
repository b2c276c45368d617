// Tables of the handles that a process makes alone, such as datatypes and groups. Each live handle holds one entry.
#pragma once

#include "models/common/common_keys.hpp"
#include "models/common/resource_pool.hpp"

#include <string>
#include <vector>

namespace headroom {

struct ReservedEntriesKey : param::CountKey {
  explicit ReservedEntriesKey(param::KeyTable* table)
      : CountKey(table, "reserved", "entries", "Entries that the library keeps for itself.", {.most = INT32_MAX}) {}
};

struct TableFullKey : param::ReactionKey {
  explicit TableFullKey(param::KeyTable* table) : ReactionKey(table, "exhausted", "The table is full.") {}
};

/// The base of a model that has a table for each of some kinds of handle.
class HandleTableModel : public Model {
 public:
  [[nodiscard]] Interests interests() const override;
  void on_create(const Object& object) override;
  void on_destroy(const Object& object) override;

 protected:
  HandleTableModel(Context& context, const AtLeastKey& at_least, const TableFullKey& exhausted);

  void add_table(Kind kind, const std::string& resource, const Limit& limit);
  [[nodiscard]] Context& context() const { return context_; }

 private:
  ResourcePool* table_of(const Object& object);

  Context& context_;
  Limit at_least_;
  std::vector<Reaction> exhausted_;
  std::vector<Kind> kinds_;
  std::vector<ResourcePool> tables_; ///< In the order of `kinds_`.
};

} // namespace headroom
