// Cuts a profile into parts that have no account in common, so that each can be shared with other profiles.
#pragma once

#include "sim/core/judging/judge.hpp"

namespace headroom {

/// The context of some models on a judge that is not theirs alone. They see only their own accounts.
class ModelGroupContext final : public Context, private Ledger {
 public:
  /// `doubts` counts the calls of `cannot_judge` over all booths, which keeps their order.
  ModelGroupContext(Judge& host, std::uint64_t& doubts) : host_(host.context()), doubts_(doubts) {}

  [[nodiscard]] const Machine& machine() const override { return host_.machine(); }
  [[nodiscard]] Ledger& ledger() override { return *this; }
  [[nodiscard]] const Object* object(Rank rank, Handle handle) const override { return host_.object(rank, handle); }
  [[nodiscard]] std::vector<const Object*> pinned_by(const Object& holder) const override {
    return host_.pinned_by(holder);
  }
  [[nodiscard]] bool needs_rendezvous(Rank source, Rank destination, std::int64_t bytes) const override {
    return host_.needs_rendezvous(source, destination, bytes);
  }
  [[nodiscard]] int threads_in_calls(Rank rank) const override { return host_.threads_in_calls(rank); }
  void decide(Decision /*decision*/) override { on_dissent(); }
  void cannot_judge(std::string_view resource, std::string_view why) override;

  /// Called when a model wants what only a judge of its own can give.
  std::function<void()> on_dissent = [] {};
  bool is_set_up = false;
  std::vector<ResourceAccount*> books;
  std::vector<std::size_t> found; ///< The books that a model has looked up.
  std::vector<std::pair<std::uint64_t, Unjudged>> unjudged;

 private:
  Account& open(Resource resource) override;
  [[nodiscard]] Account* find(std::string_view resource) override;

  Context& host_;
  std::uint64_t& doubts_;
};

using ModelGroup = std::vector<const Profile::Choice*>;

/// Whether the two act alike until either decides something: reactions and evidence shape only decisions and limits.
bool act_alike(const ModelGroup& one, const ModelGroup& other);

struct ProfilePartition {
  /// One of the profile's accounts, unused: it has the limits as that profile states them.
  struct Label {
    const ResourceAccount* book;
    std::size_t part;
    std::size_t place; ///< Among the accounts of that part.
  };

  /// The models are made once on `scratch`, which must outlive this, to see which accounts they use.
  ProfilePartition(const Profile& of, Judge& scratch);

  const Profile& profile;
  std::vector<ModelGroup> parts;
  std::vector<Label> labels;
};

} // namespace headroom
