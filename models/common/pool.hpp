// An account together with what the library does when it is full.
#pragma once

#include "models/api/model.hpp"

namespace headroom {

class Pool {
 public:
  struct Terms {
    Resource resource;
    std::string summary{}; ///< "cannot get a request"
    std::vector<Reaction> reactions{};
    Limit at_least{};                 ///< Stands in for an unknown limit: beyond it, the resource is unjudged.
    std::vector<std::string> notes{}; ///< For every finding.
  };

  Pool(Context& context, Terms terms);

  [[nodiscard]] Account& account() const { return *account_; }

  [[nodiscard]] bool has_room(int owner, std::int64_t amount) const { return account_->fits(owner, amount); }
  /// The decision for want of `amount`, striking the caller, for a model to refine.
  [[nodiscard]] Decision refusal(int owner, std::int64_t amount) const;
  /// Charges the rank or its node, or else strikes the rank.
  bool take(Rank rank, std::int64_t amount, const Claim& claim);

  /// Takes `amount` on behalf of an object, until `drop`.
  bool hold(const Object& object, std::int64_t amount);
  void drop(const Object& object);
  /// Gives up on the object's amount without returning it: the library has leaked it.
  void leak(const Object& object);

 private:
  [[nodiscard]] int owner_of(Rank rank) const;

  Context& context_;
  Terms terms_;
  Account* account_;
  ById<std::int64_t> held_;
};

} // namespace headroom
