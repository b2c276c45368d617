// Typed views of the fields of an event whose meaning depends on its call: `flag`, `color`, `key` and `list`.
//
// `View::of(event)` reads one, and gives that view's defaults for a call that it does not apply to. `store_in` writes
// one. Whoever makes an event owns the storage of its list, so views with a list append to that instead.
#pragma once

#include "event.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace headroom::view {

using List = std::span<const std::int64_t>;

/// A list of records, each of `Entry::kWidth` numbers.
template <class Entry> class Records {
 public:
  struct Iterator {
    const std::int64_t* numbers;

    Entry operator*() const { return Entry::at(numbers); }
    void operator++() { numbers += Entry::kWidth; }
    bool operator==(const Iterator&) const = default;
  };

  Records() = default;
  explicit Records(List list) : list_(list) {}

  [[nodiscard]] std::size_t size() const { return list_.size() / Entry::kWidth; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] Iterator begin() const { return {list_.data()}; }
  [[nodiscard]] Iterator end() const { return {list_.data() + size() * Entry::kWidth}; }

 private:
  List list_;
};

/// Whether a receive or probe was given MPI_ANY_SOURCE or MPI_ANY_TAG, even if `receive` names what it matched.
inline bool is_wildcard(const Event& event) {
  return (event.call->receives() || event.call->probes()) &&
         (event.flag || event.receive.peer == kAnySource || event.receive.tag == kAnyTag);
}
/// Keeps that fact for when the match replaces the wildcard. `receive` must be filled in.
inline void note_wildcard(Event& event) {
  event.flag = event.receive.peer == kAnySource || event.receive.tag == kAnyTag;
}

/// The handles of the requests that the program passed to a call.
inline List requests(const Event& event) {
  switch (event.call->action) {
    case Action::Complete: return event.phase == Phase::Enter ? event.list : List{};
    case Action::Start:
    case Action::Cancel:
    case Action::Inspect:
    case Action::Signal: return event.list;
    default: return {};
  }
}

/// A request that a form of Wait or Test has ended, with what it received.
struct EndedRequest {
  static constexpr std::size_t kWidth = 3;

  Handle request = kNoHandle;
  Rank source = kNoPeer;
  std::int32_t tag = 0;

  static Records<EndedRequest> of(const Event& event) {
    const bool applies = event.call->action == Action::Complete && event.phase == Phase::Complete;
    return Records<EndedRequest>(applies ? event.list : List{});
  }
  static EndedRequest at(const std::int64_t* numbers) {
    return {static_cast<Handle>(numbers[0]), static_cast<Rank>(numbers[1]), static_cast<std::int32_t>(numbers[2])};
  }
  void append_to(std::vector<std::int64_t>& list) const { list.insert(list.end(), {request, source, tag}); }
};

/// The handles of the derived datatypes that a new datatype is made of.
inline List components(const Event& event) {
  return event.call->action == Action::Make && event.call->kind == Kind::Datatype ? event.list : List{};
}

/// Each derived datatype that MPI_Type_get_contents returns is a Make of its own.
struct ReturnedComponent {
  Handle datatype = kNoHandle; ///< The one that was asked about.
  std::int32_t position = 0;   ///< Among its derived components.

  static ReturnedComponent of(const Event& event) {
    const bool applies = event.call->kind == Kind::Datatype && event.call->form == Form::Borrowed;
    return applies ? ReturnedComponent{event.on, event.key} : ReturnedComponent{};
  }
  void store_in(Event& event) const {
    event.on = datatype;
    event.key = position;
  }
};

/// The group of MPI_Comm_create_group, MPI_Win_post or MPI_Win_start, as ranks of MPI_COMM_WORLD.
inline List group(const Event& event) {
  return event.call->form == Form::CreateGroup || event.call->action == Action::OpenEpoch ? event.list : List{};
}

/// Every constructor of a communicator, as a split: callers of one color form one, in the order of their keys.
struct Split {
  std::int32_t color = 0; ///< Or kNoColor, or kNodeColor.
  std::int32_t key = 0;
  bool may_reorder = false; ///< A topology's `reorder`.

  static Split of(const Event& event) {
    if (event.call->action != Action::Construct) return {};
    return {event.call->form == Form::Intercommunicator ? 0 : event.color, event.key,
            event.call->form == Form::Topology && event.flag};
  }
  void store_in(Event& event) const {
    if (event.call->form != Form::Intercommunicator) event.color = color;
    if (event.call->form == Form::Topology) event.flag = may_reorder;
    event.key = key;
  }
};

/// The leaders of MPI_Intercomm_create. Only the local leader's own event names the remote one.
struct Leaders {
  Rank local = 0;        ///< As a rank of the local communicator.
  Rank remote = kNoPeer; ///< As a rank of MPI_COMM_WORLD.
  std::int32_t tag = 0;

  static Leaders of(const Event& event) {
    if (event.call->form != Form::Intercommunicator) return {};
    return {event.color, event.send.peer, event.send.tag};
  }
  void store_in(Event& event) const {
    event.color = local;
    event.send.peer = remote;
    event.send.tag = tag;
  }
};

/// MPI_Win_allocate_shared.
struct SharedWindow {
  bool is_noncontiguous = false; ///< The hint `alloc_shared_noncontig`: each rank's part may start on a new page.

  static SharedWindow of(const Event& event) { return {event.call->form == Form::Shared && event.flag}; }
  void store_in(Event& event) const { event.flag = is_noncontiguous; }
};

/// MPI_Buffer_attach.
struct AttachedBuffer {
  std::int64_t size = 0;
  std::optional<std::int32_t> overhead{}; ///< The MPI_BSEND_OVERHEAD that the program was built with, if known.

  static AttachedBuffer of(const Event& event) {
    if (event.call->action != Action::AttachBuffer) return {};
    return {event.size, event.flag ? std::optional(event.key) : std::nullopt};
  }
  void store_in(Event& event) const {
    event.size = size;
    event.flag = overhead.has_value();
    event.key = overhead.value_or(0);
  }
};

/// A call that opens an epoch on a window, or a fence.
struct EpochMode {
  /// False in a trace that holds neither the kind of a lock nor the assertions. The rest then says nothing.
  bool is_known = false;
  bool is_exclusive = false; ///< Of a lock.
  bool no_check = false;     ///< The assertions MPI_MODE_NOCHECK, MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED.
  bool no_precede = false;
  bool no_succeed = false;

  static EpochMode of(const Event& event) {
    if ((event.call->action != Action::OpenEpoch && event.call->form != Form::Fence) || !event.flag) return {};
    return {true, (event.key & 1) != 0, (event.key & 2) != 0, (event.key & 4) != 0, (event.key & 8) != 0};
  }
  void store_in(Event& event) const {
    event.flag = is_known;
    event.key = (is_exclusive ? 1 : 0) | (no_check ? 2 : 0) | (no_precede ? 4 : 0) | (no_succeed ? 8 : 0);
  }
};

/// Whether a reduction's operation is the program's own. Libraries take other algorithms for those.
inline bool has_user_operation(const Event& event) { return event.call->form == Form::Reduce && event.flag; }
inline void note_user_operation(Event& event) { event.flag = event.call->form == Form::Reduce; }

/// Whether the data of a one-sided call lies in one piece.
struct AccessLayout {
  bool is_known = false; ///< False in a trace that does not say.
  bool origin_has_gaps = false;
  bool target_has_gaps = false;

  static AccessLayout of(const Event& event) {
    if (event.call->action != Action::OneSided || !event.flag) return {};
    return {true, (event.key & 1) != 0, (event.key & 2) != 0};
  }
  void store_in(Event& event) const {
    event.flag = is_known;
    event.key = (origin_has_gaps ? 1 : 0) | (target_has_gaps ? 2 : 0);
  }
};

/// One block of a neighborhood collective.
struct Neighbor {
  static constexpr std::size_t kWidth = 2;

  Rank rank = kNoPeer; ///< In the communicator.
  std::int64_t bytes = 0;

  static Neighbor at(const std::int64_t* numbers) { return {static_cast<Rank>(numbers[0]), numbers[1]}; }
  void append_to(std::vector<std::int64_t>& list) const { list.insert(list.end(), {rank, bytes}); }
};

/// Whom a neighborhood collective receives from and sends to, without MPI_PROC_NULL. The sources come first in the
/// list.
struct Neighborhood {
  bool is_known = false; ///< False in a trace that does not name neighbors.
  Records<Neighbor> sources{};
  Records<Neighbor> destinations{};

  static Neighborhood of(const Event& event) {
    const std::size_t split = Neighbor::kWidth * static_cast<std::uint32_t>(event.key);
    if (event.call->form != Form::Neighbor || !event.flag || split > event.list.size()) return {};
    return {true, Records<Neighbor>(event.list.first(split)), Records<Neighbor>(event.list.subspan(split))};
  }
  static void store_in(Event& event, std::size_t sources) {
    event.flag = true;
    event.key = static_cast<std::int32_t>(sources);
  }
};

/// MPI_Psend_init and MPI_Precv_init, and the forms of MPI_Pready.
struct Partitions {
  std::int32_t count = 0;   ///< Of the request, or those that the call marks as ready.
  std::int32_t channel = 0; ///< Such requests match only each other, in the order in which they were made. From 1.

  static Partitions of(const Event& event) {
    return event.call->has(Call::Trait::Partitioned) ? Partitions{event.key, event.color} : Partitions{};
  }
  void store_in(Event& event) const {
    event.key = count;
    event.color = channel;
  }
};

/// Whether the program will tell when this generalized request is complete. Some traces lack MPI_Grequest_complete.
inline bool awaits_signal(const Event& event) { return event.call->waits_for == Call::Wait::Program && event.flag; }
inline void note_awaits_signal(Event& event) { event.flag = true; }

} // namespace headroom::view
