// Windows and files map memory, and the kernel counts a process's mappings.
#include "models/common/declare.hpp"
#include "models/common/pool.hpp"

namespace headroom {
namespace {

constexpr std::int64_t kMostEach = 1024;

class Mappings final : public Model {
 public:
  Mappings(const Settings& settings, Context& context)
      : per_window_(cost(settings, "per_window")), per_allocated_(cost(settings, "per_allocated_window")),
        per_file_(cost(settings, "per_file")) {
    if (per_window_ + per_allocated_ + per_file_ == 0) return;
    pool_.emplace(context, Pool::Terms{.resource = {"memory-mappings", "mappings", Scope::Rank,
                                                    settings.limit("cap").less(cost(settings, "reserved"))},
                                       .summary = "cannot map more memory: the process has too many mappings",
                                       .reactions = settings.reactions("exhausted"),
                                       .notes = fitted_notes(settings, {"per_allocated_window"})});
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
  std::optional<Pool> pool_;
};

} // namespace
} // namespace headroom

HEADROOM_MODELS {
  using namespace headroom;
  using namespace headroom::declare;
  return {{
      .name = "memory-mappings",
      .summary = "Windows and files of more than one rank map memory, and the kernel counts a process's mappings.",
      .order = 510,
      .parameters = {count("cap", "mappings", "The kernel's limit for a process."),
                     count("reserved", "mappings", "What a small program has after MPI_Init.", INT32_MAX),
                     count("per_window", "mappings", "For a window over the program's memory, or a dynamic one.",
                           kMostEach),
                     count("per_allocated_window", "mappings", "For an allocated or shared window.", kMostEach),
                     count("per_file", "mappings", "For an open file.", kMostEach),
                     reaction("exhausted", "The kernel refuses a mapping.")},
      .make = make_model<Mappings>,
  }};
}
