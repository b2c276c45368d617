#include "models/common/handle_tables.hpp"

#include "models/common/invariant.hpp"

#include <algorithm>

namespace headroom {

HandleTableModel::HandleTableModel(Context& context, const AtLeastKey& at_least, const TableFullKey& exhausted)
    : context_(context), at_least_(at_least.limit()), exhausted_(exhausted.reactions()) {}

void HandleTableModel::add_table(Kind kind, const std::string& resource, const Limit& limit) {
  model_invariant(std::ranges::count(kinds_, kind) == 0, "a kind of handle has one table");
  kinds_.push_back(kind);
  tables_.emplace_back(context_, PoolDeclaration{.resource = {resource, resource, Scope::Rank, limit},
                                                 .summary = "finds the " + std::string(name_of(kind)) + " table full",
                                                 .reactions = exhausted_,
                                                 .at_least = at_least_});
}

Interests HandleTableModel::interests() const { return {.hooks = {Hook::Create, Hook::Destroy}, .kinds = kinds_}; }

void HandleTableModel::on_create(const Object& object) {
  if (ResourcePool* table = table_of(object); table != nullptr && object.origin.call->form != Form::Borrowed)
    table->hold(object, 1);
}

void HandleTableModel::on_destroy(const Object& object) {
  if (ResourcePool* table = table_of(object)) table->drop(object);
}

ResourcePool* HandleTableModel::table_of(const Object& object) {
  const auto index = static_cast<std::size_t>(std::ranges::find(kinds_, object.kind) - kinds_.begin());
  return index < tables_.size() ? &tables_[index] : nullptr;
}

} // namespace headroom
