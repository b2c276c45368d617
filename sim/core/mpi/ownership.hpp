// Which objects are alive, and who keeps them so.
#pragma once

#include "activity.hpp"
#include "model_set.hpp"
#include "stored_event.hpp"

#include <boost/container/deque.hpp>
#include <boost/smart_ptr/local_shared_ptr.hpp>

#include <array>
#include <deque>
#include <map>
#include <memory>

namespace headroom {

struct CollectiveOp;
struct WindowEpochs;
using CollectiveOpPtr = boost::local_shared_ptr<CollectiveOp>;

/// What all members of one communicator, window or file share.
struct CommContext {
  std::uint64_t serial = 0;
  std::array<std::shared_ptr<const Group>, 2> sides{}; ///< An intercommunicator has two, mirrored.
  /// The collectives that some member has yet to enter, and how many came before those.
  boost::container::deque<CollectiveOpPtr> open{};
  std::uint64_t closed = 0;
  std::vector<std::uint64_t> prepared{};  ///< By member: the persistent collectives that it has made.
  std::shared_ptr<WindowEpochs> epochs{}; ///< Of a window, from its first epoch on.
};

using CommContextPtr = boost::local_shared_ptr<CommContext>; // Every request holds one, and atomic counts are slow.

/// One rank's place among the members of a communicator, window or file.
struct Membership {
  CommContextPtr context{};
  int member = 0; ///< Counted over the first side, then the second.

  [[nodiscard]] int side() const { return member < std::ssize(context->sides[0]->ranks) ? 0 : 1; }
  [[nodiscard]] const std::shared_ptr<const Group>& group() const { return context->sides[side()]; }
  /// As MPI_Comm_rank gives it.
  [[nodiscard]] Rank local_rank() const {
    return side() == 0 ? member : member - static_cast<Rank>(context->sides[0]->ranks.size());
  }
};

/// One rank's place in one collective call.
struct CollectiveMember {
  CollectiveOpPtr operation{};
  int member = 0;
};

/// What a blocking call or a request has begun.
struct PendingWork {
  std::array<ObjectId, 2> transfers{kNoObject, kNoObject}; ///< The implicit requests of its receive and of its send.
  CollectiveMember collective{};
  LibraryWaits library_waits = LibraryWaits::Yes;
};

inline constexpr MessageId kNoMessage = UINT32_MAX;

/// What a rank has done with the lasting objects from one call site, including those that are gone.
struct SiteObjects {
  std::int64_t made = 0;
  std::int64_t alive = 0;
  std::int64_t most_alive = 0;
  std::int64_t reused = 0;   ///< How many were used again after many newer ones had been made.
  std::int64_t last_use = 0; ///< Of any of them, in the rank's calls.
  Origin last_freed_by{};
  bool freed_in_finalize = false; ///< That call was made from inside MPI_Finalize.

  [[nodiscard]] bool are_old_ones_used() const { return 4 * reused >= most_alive; }
};

/// An object, with what only the core needs to know of it.
struct ObjectRecord : Object {
  std::uint32_t references = 0;
  bool pins = false;                 ///< It has edges in the ownership graph.
  bool announced = false;            ///< The models have had its `on_create`.
  bool pending = false;              ///< A send or receive that is not finished. That is a reference too.
  bool stalled = false;              ///< A receive that the network has no room for yet.
  bool is_on_network = false;        ///< A receive that a message from another node can match, if some model cares.
  bool is_posted_on_network = false; ///< Such a one, while it waits for that message.
  bool is_started = false;           ///< A persistent request between MPI_Start and the call that ends it.
  bool awaits_signal = false;        ///< A request before its MPI_Grequest_complete, or its last MPI_Pready.
  bool bad = false;                  ///< The library returned it in place of an error.
  MessageId message = kNoMessage;    ///< Of a pending send, or of a matched probe.
  std::int32_t tag = 0;              ///< Of a send or receive.
  std::int32_t channel = 0;          ///< Of a partitioned one.
  std::int32_t unready_partitions = 0;
  std::int64_t call_index = 0;    ///< Of its origin.
  std::int64_t made_at = 0;       ///< In the rank's calls.
  SiteObjects* of_site = nullptr; ///< Null for a message, and for a request that is not persistent.
  std::uint32_t old_from = 0;     ///< Once its call site has made so many, a use of it is a reuse.
  std::uint32_t reused_at = 0;    ///< When it was first reused, if it has been. Both may wrap, which does no harm.
  std::uint64_t variable = 0;
  std::uint64_t collectives = 0; ///< How many this rank has entered on it.
  std::uint64_t sequence = 0;    ///< Of a receive, among all sends and receives of the run.
  std::uint64_t wildcard = 0;    ///< This is its rank's Nth receive from any source.
  Membership membership{};
  PendingWork work{};
  std::unique_ptr<StoredEvent> persistent{}; ///< What MPI_Start repeats.
};

class Ownership {
 public:
  Ownership(const ModelSet& models, const Activities& activities);
  ~Ownership();

  /// With one reference, for its handle or its call. The models learn of it at `announce`.
  ObjectRecord& make(Kind kind, const Event& event);
  void announce(ObjectRecord& record);
  /// `holder` keeps `held` alive, unless the profile says that it does not.
  void pin(const ObjectRecord& holder, ObjectRecord* held);
  void release(ObjectId id);

  void bind(Handle handle, const ObjectRecord& record);
  /// The program lets go of a handle.
  void unbind(Rank rank, Handle handle);

  /// The program passes a handle to a call.
  void note_use(Rank rank, Handle handle) {
    ObjectRecord* record = find(rank, handle);
    if (record == nullptr || record->of_site == nullptr) return;
    SiteObjects& of_site = *record->of_site;
    of_site.last_use = activities_[rank].calls;
    if (of_site.made < record->old_from || record->reused_at != 0) return;
    record->reused_at = static_cast<std::uint32_t>(of_site.last_use);
    ++of_site.reused;
  }
  /// Null if that call has made no lasting object on the rank.
  [[nodiscard]] const SiteObjects* objects_of_site(Rank rank, const Origin& origin) const;

  [[nodiscard]] ObjectRecord* find(Rank rank, Handle handle) {
    const auto& table = handles_[static_cast<std::size_t>(rank)];
    return handle < table.size() ? table[handle] : nullptr;
  }
  [[nodiscard]] const ObjectRecord* find(Rank rank, Handle handle) const {
    return const_cast<Ownership*>(this)->find(rank, handle);
  }
  ObjectRecord& operator[](ObjectId id) { return *by_id_[id]; }
  const ObjectRecord& operator[](ObjectId id) const { return *by_id_[id]; }

  [[nodiscard]] std::vector<ObjectId> held_by(ObjectId holder) const;
  /// Every record; those without references are unused.
  [[nodiscard]] const std::deque<ObjectRecord>& records() const { return records_; }

 private:
  struct Graph;

  const ModelSet& models_;
  const Activities& activities_;
  std::unique_ptr<Graph> graph_; ///< An edge from each holder to what it pins. Vertices are object ids.
  std::deque<ObjectRecord> records_;
  std::vector<ObjectRecord*> by_id_;
  std::vector<ObjectId> unused_;
  std::vector<std::vector<ObjectRecord*>> handles_;
  std::map<std::tuple<Rank, SiteId, const Call*>, SiteObjects> site_objects_;
};

} // namespace headroom
