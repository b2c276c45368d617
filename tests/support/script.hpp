// A program written call by call, which drives the real core under a shipped profile.
#pragma once

#include "sim/core/profile.hpp"
#include "sim/core/verdict.hpp"
#include "traces/capture/calls.hpp"

#include <functional>
#include <memory>

namespace headroom {
class Judge;
}

namespace headroom::test {

inline constexpr std::int64_t kMiB = std::int64_t{1} << 20;
inline constexpr std::int64_t kGiB = std::int64_t{1} << 30;

const std::string& profiles_folder();

struct Options {
  int ranks = 2;
  int per_node = 64;
  std::vector<std::string> set{};
  std::vector<std::string> env{};
  std::optional<std::int64_t> memory{};
  std::optional<std::int64_t> shm{};
  std::vector<std::string> plugins{};
};

inline Transfer bytes(Rank peer, std::int64_t count, std::int32_t tag = 0) {
  return {.peer = peer, .tag = tag, .count = count, .element_size = 1};
}

/// Errors return to the script, as with MPI_ERRORS_RETURN. A call gives false or kNoHandle if it was struck.
/// Nothing blocks, so a script posts a receive before it waits for the send.
class Script {
 public:
  using Ranks = std::vector<Rank>;
  using Tweak = std::function<void(Event&)>;

  explicit Script(const std::string& profile, const Options& options = {});
  ~Script();
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;

  /// One rank's call. `on` defaults to MPI_COMM_WORLD.
  bool call(Rank rank, const Call& call, Event event = {});
  /// The same call on several ranks, by default all; `tweak` makes each rank's event its own.
  bool all(const Call& call, Event event = {}, const Tweak& tweak = {}, const Ranks& ranks = {});
  /// A constructor. The new object has the same handle on all ranks.
  Handle construct(const Call& call, Event event = {}, const Tweak& tweak = {}, const Ranks& ranks = {});
  /// MPI_Comm_create_group.
  Handle group_of(const Ranks& ranks);
  /// A call that makes a handle or a request on one rank.
  Handle make(Rank rank, const Call& call, Event event = {});
  void free(const Call& call, Handle handle, const Ranks& ranks = {});

  Handle isend(Rank from, Rank to, std::int64_t size, std::int32_t tag = 0, Handle on = kWorld);
  Handle irecv(Rank rank, Rank from, Handle on = kWorld);
  bool send(Rank from, Rank to, std::int64_t size, std::int32_t tag = 0);
  bool receive(Rank rank, Rank from, std::int32_t tag = 0, Handle on = kWorld);
  void wait(Rank rank, Handle request);
  /// Whether the request has finished.
  [[nodiscard]] bool is_done(Rank rank, Handle request) const;

  /// How often `step` succeeds, up to `most` times.
  static std::int64_t successes(std::int64_t most, const std::function<bool()>& step);

  [[nodiscard]] std::int64_t in_use(std::string_view resource, int owner = 0) const;
  [[nodiscard]] std::optional<std::int64_t> constant(std::string_view name) const;
  /// Ends the run, once.
  const Verdict& verdict();
  /// The first failure. Throws if there is none.
  const Finding& failure();
  std::vector<std::string> unjudged();

 private:
  Handle new_handle();
  [[nodiscard]] Ranks or_everyone(const Ranks& ranks) const;

  Profile profile_;
  Machine machine_;
  std::unique_ptr<Judge> judge_;
  Handle next_handle_ = kSelf + 1;
  std::vector<Handle> unused_;
  std::optional<Verdict> verdict_;
};

} // namespace headroom::test
