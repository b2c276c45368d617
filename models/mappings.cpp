// Windows and files map memory, and the kernel counts a process's mappings.
#include "models/api/plugin.hpp"
#include "models/common/common_keys.hpp"
#include "models/common/resource_pool.hpp"

namespace headroom {
namespace {

constexpr std::int64_t kMostEach = 1024;

struct MappingKeys : param::KeyTable {
  const param::CountKey cap{this, "cap", "mappings", "The kernel's limit for a process."};
  const param::CountKey reserved{
      this, "reserved", "mappings", "What a small program has after MPI_Init.", {.most = INT32_MAX}};
  const param::CountKey per_window{
      this, "per_window", "mappings", "For a window over the program's memory, or a dynamic one.", {.most = kMostEach}};
  const param::CountKey per_allocated_window{
      this, "per_allocated_window", "mappings", "For an allocated or shared window.", {.most = kMostEach}};
  const param::CountKey per_file{this, "per_file", "mappings", "For an open file.", {.most = kMostEach}};
  const param::ReactionKey exhausted{this, "exhausted", "The kernel refuses a mapping."};
};

class MappingModel final : public Model {
 public:
  MappingModel(const MappingKeys& keys, Context& context)
      : per_window_(keys.per_window.number_or(0)), per_allocated_(keys.per_allocated_window.number_or(0)),
        per_file_(keys.per_file.number_or(0)) {
    if (per_window_ + per_allocated_ + per_file_ == 0) return;
    pool_.emplace(context, PoolDeclaration{.resource = {"memory-mappings", "mappings", Scope::Rank,
                                                        keys.cap.limit().less(keys.reserved.number_or(0))},
                                           .summary = "cannot map more memory: the process has too many mappings",
                                           .reactions = keys.exhausted.reactions(),
                                           .notes = fitted_notes({keys.per_allocated_window})});
  }

  [[nodiscard]] Interests interests() const override {
    if (!pool_) return {};
    return {.hooks = {Hook::Create, Hook::Destroy}, .kinds = {Kind::Window, Kind::File}};
  }

  void on_create(const Object& object) override {
    if (!pool_ || (object.kind != Kind::Window && object.kind != Kind::File) || object.group->ranks.size() == 1) return;
    const Form form = object.origin.call->form;
    const bool is_allocated = form == Form::Allocated || form == Form::Shared;
    pool_->hold(object, object.kind == Kind::File ? per_file_ : is_allocated ? per_allocated_ : per_window_);
  }

  void on_destroy(const Object& object) override {
    if (pool_) pool_->drop(object);
  }

 private:
  std::int64_t per_window_;
  std::int64_t per_allocated_;
  std::int64_t per_file_;
  std::optional<ResourcePool> pool_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  return {param::model_type<MappingModel, MappingKeys>(
      "memory-mappings",
      "Windows and files of more than one rank map memory, and the kernel counts a process's mappings.", 510)};
}
