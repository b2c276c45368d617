#include "description.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <string_view>

namespace headroom::capture {
namespace {

template <class Native> std::optional<Key> unless(const void* place, std::initializer_list<Native> constants) {
  const Native native = *static_cast<const Native*>(place);
  return std::ranges::count(constants, native) > 0 ? std::nullopt : std::optional(key_of(native));
}

bool has_send_side(Action action) {
  return action == Action::Send || action == Action::SendReceive || action == Action::OneSided ||
         action == Action::FileAccess || action == Action::OpenEpoch || action == Action::CloseEpoch;
}

bool has_receive_side(Action action) {
  return action == Action::Receive || action == Action::SendReceive || action == Action::Probe ||
         action == Action::MatchProbe || action == Action::MatchedReceive;
}

} // namespace

int tag_of(const char* string_tag) {
  constexpr unsigned kLeastTagBound = 32767;
  unsigned hash = 0;
  for (const char letter : std::string_view(string_tag != nullptr ? string_tag : ""))
    hash = (hash * 31 + static_cast<unsigned char>(letter)) % kLeastTagBound;
  return static_cast<int>(hash);
}

Rank peer_of(int rank) {
  if (rank == MPI_PROC_NULL) return kNoPeer;
  if (rank == MPI_ANY_SOURCE) return kAnySource;
  return rank >= 0 ? rank : INT32_MAX; // Any other negative rank is as wrong as one that is too large.
}

std::optional<Key> key_at(Kind kind, const void* place) {
  switch (kind) {
    case Kind::Communicator: return unless<MPI_Comm>(place, {MPI_COMM_NULL});
    case Kind::Window: return unless<MPI_Win>(place, {MPI_WIN_NULL});
    case Kind::File: return unless<MPI_File>(place, {MPI_FILE_NULL});
    case Kind::Request: return unless<MPI_Request>(place, {MPI_REQUEST_NULL});
    case Kind::Message: return unless<MPI_Message>(place, {MPI_MESSAGE_NULL, MPI_MESSAGE_NO_PROC});
    case Kind::Datatype: return unless<MPI_Datatype>(place, {MPI_DATATYPE_NULL});
    case Kind::Group: return unless<MPI_Group>(place, {MPI_GROUP_NULL, MPI_GROUP_EMPTY});
    case Kind::Operation: return unless<MPI_Op>(place, {MPI_OP_NULL});
    case Kind::Info: return unless<MPI_Info>(place, {MPI_INFO_NULL});
    case Kind::ErrorHandler:
      return unless<MPI_Errhandler>(place, {MPI_ERRHANDLER_NULL, MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN});
    case Kind::Keyval: return unless<int>(place, {MPI_KEYVAL_INVALID});
    default: return std::nullopt;
  }
}

Description::Description(Sink& sink, const Call& call, const Arguments& given)
    : event{.call = &call, .rank = sink.rank}, list(sink.spare_arrays.list), requests(sink.spare_arrays.requests),
      spent(sink.spare_arrays.spent), sink_(sink), given_(given) {}

Handle Description::known(Kind kind, Key key) {
  const Handle handle = sink_.handles.find(kind, key);
  if (handle == kNoHandle) unknown = kind;
  return handle;
}

Handle Description::communicator(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return kWorld;
  return comm == MPI_COMM_SELF ? kSelf : known(Kind::Communicator, key_of(comm));
}

Handle Description::datatype(MPI_Datatype type) {
  return sink_.is_predefined(type) ? kNoHandle : known(Kind::Datatype, key_of(type));
}

void Description::look_up_handles() {
  if (given_.comm) event.on = communicator(*given_.comm);
  if (given_.win) event.on = known(Kind::Window, key_of(*given_.win));
  if (given_.file) event.on = known(Kind::File, key_of(*given_.file));
  for (const auto& group : {given_.group, given_.other_group})
    if (group && *group != MPI_GROUP_EMPTY) known(Kind::Group, key_of(*group));
  // A collective ignores some of its datatypes on some ranks, and those may be anything.
  // So may the origin of an accumulation without an operation.
  if (given_.datatype && !(given_.op == MPI_NO_OP && given_.send.datatype))
    event.send.datatype = event.receive.datatype = datatype(*given_.datatype);
  if (event.call->action != Action::Collective) {
    if (given_.send.datatype && !given_.datatype) event.send.datatype = datatype(*given_.send.datatype);
    if (given_.receive.datatype) event.receive.datatype = datatype(*given_.receive.datatype);
  }
  for (MPI_Count i = 0; given_.types != nullptr && i < given_.count; ++i) list.push_back(datatype(given_.types[i]));
  if (given_.requests != nullptr) look_up_requests();
  // It is not in the table if the program has freed it, or while another thread waits for it.
  if (const Handle request = given_.one_request ? sink_.handles.find(Kind::Request, key_of(*given_.one_request)) : 0)
    list.push_back(request);
  for (MPI_Count i = 0; given_.requests_seen != nullptr && i < given_.count; ++i)
    if (const Handle request = sink_.handles.find(Kind::Request, key_of(given_.requests_seen[i])))
      list.push_back(request);
  if (given_.freed != nullptr && unknown == Kind::None) look_up_freed();
}

void Description::look_up_requests() {
  const auto count = static_cast<std::size_t>(std::max<MPI_Count>(given_.count.value_or(1), 0));
  requests.reserve(count);
  list.reserve(3 * count);
  for (const MPI_Request request : std::span(given_.requests, count)) {
    const Handle handle = request == MPI_REQUEST_NULL ? kNoHandle : sink_.handles.take(Kind::Request, key_of(request));
    if (handle != kNoHandle) list.push_back(handle);
    if (handle == kNoHandle && request != MPI_REQUEST_NULL) unknown = Kind::Request;
    requests.push_back({key_of(request), handle});
  }
}

void Description::restore_requests() {
  for (const auto& [key, handle] : requests)
    if (handle != kNoHandle) sink_.handles.assign(Kind::Request, key, handle);
}

void Description::look_up_freed() {
  const auto key = key_at(event.call->kind, given_.freed);
  if (!key) return;
  freed = *key;
  event.handle = sink_.handles.find(event.call->kind, freed);
  if (event.handle == kNoHandle) unknown = event.call->kind;
}

void Description::describe() {
  const Action action = event.call->action;
  if (given_.made != nullptr) event.handle = sink_.handles.reserve();
  if (given_.request != nullptr) event.request = sink_.handles.reserve();
  event.variable = key_of(given_.made != nullptr ? given_.made : given_.request);
  event.size = given_.size;
  event.address = action != Action::AttachBuffer ? key_of(given_.address) : 0;

  if (action == Action::Make && given_.datatype) list.push_back(event.send.datatype);
  if (action == Action::Make) std::erase(list, kNoHandle);
  if (action == Action::OpenEpoch || event.call->form == Form::Fence) describe_epoch();
  if (action == Action::AttachBuffer) view::AttachedBuffer{given_.size, MPI_BSEND_OVERHEAD}.store_in(event);
  if (action == Action::Construct) given_.comm ? describe_constructor() : describe_group_constructor();
  if (event.call->has(Call::Trait::Partitioned))
    view::Partitions{given_.partitions + given_.last_partition - given_.first_partition}.store_in(event);
  if (action == Action::Collective) describe_collective();
  if (action == Action::OneSided) {
    describe_access();
  } else if (has_send_side(action)) {
    describe_side(event.send, given_.send, event.send.datatype);
  } else if (action != Action::Collective) {
    event.send.datatype = kNoHandle;
  }
  if (has_receive_side(action)) {
    describe_side(event.receive, given_.receive, event.receive.datatype);
    if (event.receive.tag == MPI_ANY_TAG) event.receive.tag = kAnyTag;
    view::note_wildcard(event);
  } else if (action != Action::Collective && action != Action::OneSided) {
    event.receive.datatype = kNoHandle;
  }
  event.list = list;
}

void Description::describe_access() {
  Side side = given_.send;
  side.datatype = given_.op == MPI_NO_OP ? given_.receive.datatype.value_or(*given_.datatype) : *given_.datatype;
  describe_side(event.send, side, event.send.datatype);
  if (unknown != Kind::None) return;
  const auto has_gaps = [&](const std::optional<MPI_Datatype>& type) {
    return type && *type != MPI_DATATYPE_NULL && !sink_.is_predefined(*type) && sink_.has_gaps(*type);
  };
  view::AccessLayout{true, given_.op != MPI_NO_OP && has_gaps(given_.datatype), has_gaps(given_.receive.datatype)}
      .store_in(event);
}

void Description::describe_side(Transfer& transfer, const Side& side, Handle handle) {
  const auto type = side.datatype ? side.datatype : given_.datatype;
  transfer = {.peer = side.peer ? peer_of(*side.peer) : kNoPeer,
              .tag = side.tag.value_or(given_.tag),
              .datatype = handle,
              .count = side.count.value_or(given_.count.value_or(type && !side.counts ? 1 : 0)) * given_.partitions,
              .element_size = type && unknown == Kind::None ? sink_.size_of(*type) : 0};
}

/// With a datatype for each peer, counts become bytes.
void Description::describe_blocks(Transfer& transfer, const Side& side, int blocks) {
  transfer.blocks = static_cast<std::uint32_t>(blocks);
  transfer.count = 0;
  if (side.datatypes != nullptr) transfer.element_size = 1;
  for (int i = 0; i < blocks; ++i) {
    list.push_back(side.counts[i] *
                   (side.datatypes != nullptr && side.counts[i] != 0 ? sink_.size_of(side.datatypes[i]) : 1));
    transfer.count += list.back();
  }
  for (int i = 0; i < blocks; ++i) list.push_back(side.displacements ? side.displacements[i] : 0);
}

void Description::describe_collective() {
  const Form form = event.call->form;
  if (!given_.comm || form == Form::Barrier || unknown != Kind::None) return;
  const CommShape shape = sink_.shape_of(*given_.comm);
  Rank root = given_.send.peer ? peer_of(*given_.send.peer) : kNoPeer;
  if (shape.inter && given_.send.peer == MPI_ROOT) root = kIsRoot;
  const bool is_root = root == (shape.inter ? kIsRoot : shape.rank);
  const bool is_leaf = !shape.inter || root >= 0;
  const bool sends = form == Form::Scatter ? is_root : form != Form::Gather || is_leaf;
  const bool receives = form == Form::Gather ? is_root : form != Form::Scatter || is_leaf;
  describe_sides(shape, sends, receives);
  if (form == Form::ReduceScatter) event.send.count = event.receive.count * (event.receive.blocks > 0 ? 1 : shape.size);
  event.send.peer = root;
  if (given_.op && sink_.handles.find(Kind::Operation, key_of(*given_.op)) != kNoHandle)
    view::note_user_operation(event);
  if (form == Form::Neighbor) describe_neighbors();
}

void Description::describe_neighbors() {
  const auto describe_blocks_of = [&](const std::vector<int>& ranks, const Side& side, const Transfer& transfer) {
    for (std::int64_t i = 0; const int rank : ranks) {
      const std::int64_t count = side.counts ? side.counts[i] : transfer.count;
      const std::int64_t size =
          side.datatypes != nullptr && count != 0 ? sink_.size_of(side.datatypes[i]) : transfer.element_size;
      if (rank != MPI_PROC_NULL) view::Neighbor{rank, count * size}.append_to(list);
      ++i;
    }
  };
  const Neighbors neighbors = sink_.neighbors_of(*given_.comm);
  describe_blocks_of(neighbors.sources, given_.receive, event.receive);
  view::Neighborhood::store_in(event, list.size() / view::Neighbor::kWidth);
  describe_blocks_of(neighbors.destinations, given_.send, event.send);
}

void Description::describe_epoch() {
  const auto asserts = [&](int mode) { return (given_.assertion & mode) != 0; };
  view::EpochMode{true, given_.lock_type == MPI_LOCK_EXCLUSIVE, asserts(MPI_MODE_NOCHECK), asserts(MPI_MODE_NOPRECEDE),
                  asserts(MPI_MODE_NOSUCCEED)}
      .store_in(event);
  if (given_.group)
    for (const int rank : sink_.members_of(*given_.group, INT_MAX)) list.push_back(rank);
}

void Description::describe_sides(const CommShape& shape, bool sends, bool receives) {
  const Form form = event.call->form;
  const bool one_type = given_.datatype.has_value();
  const auto describe_if = [&](bool used, Transfer& transfer, const Side& side) {
    if (!used || (!one_type && side.buffer == MPI_IN_PLACE)) return false;
    describe_side(transfer, side, side.datatype ? datatype(*side.datatype) : transfer.datatype);
    const int blocks = form == Form::ReduceScatter ? shape.size : shape.peers;
    if (side.counts && form != Form::Neighbor) describe_blocks(transfer, side, blocks);
    return true;
  };
  const bool sent = describe_if(sends, event.send, given_.send);
  const bool received = describe_if(receives, event.receive, given_.receive);
  // In place, a rank's own share is that of the other side.
  const auto mirror = [&](Transfer& missing, const Transfer& other) {
    missing = other;
    missing.blocks = 0;
    if (other.blocks > 0 && form != Form::Alltoall) missing.count = list[static_cast<std::size_t>(shape.rank)];
  };
  if (sends && !sent) mirror(event.send, event.receive);
  if (receives && !received) mirror(event.receive, event.send);
}

void Description::describe_constructor() {
  if (unknown != Kind::None) return;
  const CommShape shape = sink_.shape_of(*given_.comm);
  const Form form = event.call->form;
  view::Split split{0, given_.key.value_or(shape.rank), given_.reorder != 0};
  if (given_.color) split.color = *given_.color == MPI_UNDEFINED ? kNoColor : *given_.color;
  if (given_.split_type) split.color = *given_.split_type == MPI_UNDEFINED ? kNoColor : kNodeColor;
  if (form == Form::Merge) split.key = split.key != 0 ? 1 : 0;
  describe_members(shape, split);
  split.store_in(event);
  event.send.tag = given_.tag;

  if (form == Form::Shared && given_.info && *given_.info != MPI_INFO_NULL)
    view::SharedWindow{sink_.is_hint_true(*given_.info, "alloc_shared_noncontig")}.store_in(event);
  if (form != Form::Intercommunicator) return;
  view::Leaders leaders{split.color, kNoPeer, given_.tag};
  if (leaders.local == shape.rank && communicator(*given_.peer_comm) != kNoHandle)
    leaders.remote = sink_.world_rank_of(*given_.peer_comm, given_.send.peer.value_or(0));
  leaders.store_in(event);
}

/// A communicator from a group alone is made as MPI_Comm_create_group makes one from MPI_COMM_WORLD.
void Description::describe_group_constructor() {
  if (unknown != Kind::None) return;
  event.on = kWorld;
  view::Split split;
  describe_members({}, split);
  split.store_in(event);
  event.send.tag = tag_of(given_.string_tag);
}

/// Gives the callers of a constructor that takes a topology or a group the colors of an equivalent split.
void Description::describe_members(const CommShape& shape, view::Split& split) {
  if (given_.dims != nullptr || given_.nodes || (event.call->form == Form::Topology && given_.count)) {
    const int* last = given_.dims + std::max<MPI_Count>(given_.count.value_or(0), 0);
    const std::int64_t members =
        given_.nodes.value_or(std::accumulate(given_.dims, last, std::int64_t{1}, std::multiplies{}));
    split.color = shape.rank < members ? 0 : kNoColor;
  }
  if (given_.remain_dims != nullptr) {
    const int* remains = given_.remain_dims;
    for (const auto& [extent, coordinate] : sink_.grid_of(*given_.comm))
      if (*remains++ == 0) split.color = split.color * extent + coordinate;
  }
  if (given_.group) {
    split.key = sink_.rank_in(*given_.group);
    const bool whole = event.call->form == Form::CreateGroup;
    const std::vector<int> members = sink_.members_of(*given_.group, whole ? INT_MAX : 1);
    if (whole) list.assign(members.begin(), members.end());
    // Ranks may give different groups, as long as those are disjoint.
    split.color = split.key == MPI_UNDEFINED ? kNoColor : shape.inter ? 0 : members.front();
  }
}

} // namespace headroom::capture
