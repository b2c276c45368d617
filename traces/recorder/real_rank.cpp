#include "real_rank.hpp"

#include "traces/capture/calls.hpp"
#include "traces/capture/description.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <numeric>

namespace headroom::recorder {
namespace {

/// "Open MPI v4.1.4", without what follows it.
std::string library_version() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  text.resize(text.find_first_of(std::string_view(",\n\0", 3)));
  std::ranges::replace(text, '\t', ' ');
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }), text.end());
  return text;
}

std::int32_t tag_bound(MPI_Comm comm) {
  int* bound = nullptr;
  int found = 0;
  PMPI_Comm_get_attr(comm, MPI_TAG_UB, static_cast<void*>(&bound), &found);
  return found != 0 ? *bound : 0;
}

bool errors_return(MPI_Comm comm) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  PMPI_Comm_get_errhandler(comm, &handler);
  const bool returns = handler != MPI_ERRORS_ARE_FATAL;
  PMPI_Errhandler_free(&handler);
  return returns;
}

} // namespace

RealRank::RealRank(const std::string& folder, const char* library_file)
    : journal(folder, library_version(), library_file) {}

/// Asking at every call would be slow, so the handler of the last constructor stands for all.
int RealRank::admit(const Call& call, const capture::Arguments& given) {
  thread->given.push_back(&given);
  if (call.action == Action::Init) finalized_ = false;
  if (given.session) session_ = *given.session;
  // A session must not end with a group of the recorder's.
  if (call.action == Action::Finalize && world_group_ != MPI_GROUP_NULL) PMPI_Group_free(&world_group_);
  if (call.action != Action::Construct || !given.comm || finalized_) return MPI_SUCCESS;
  // A bad handle is for the program's own call to die of.
  const MPI_Comm comm = *given.comm;
  if (comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF ||
      handles.find(Kind::Communicator, capture::key_of(comm)) != kNoHandle)
    errors_return_ = errors_return(comm);
  return MPI_SUCCESS;
}

int RealRank::leave(int code) {
  thread->given.pop_back();
  return code;
}

/// Fortran bindings make keys and error handlers without the C functions, and the library has its own info objects.
int RealRank::reject(Kind kind) {
  if (kind != Kind::Keyval && kind != Kind::ErrorHandler && kind != Kind::Info && kind != Kind::Operation)
    journal.write_gap("all", "the program uses a " + std::string(name_of(kind)) +
                                 " that was freed, or is from a call that is not recorded");
  return MPI_SUCCESS;
}

int RealRank::enter(Event& event) {
  event.thread = thread->number;
  event.handled = errors_return_;
  // Where C's handles are not Fortran's integers, the binding passes a temporary of its own.
  if (std::is_pointer_v<MPI_Comm> && thread->caller == CodeOwner::Binding) event.variable = 0;
  if (event.send.tag > highest_tag_) note_tag(event.send.tag);
  if (event.call->action == Action::Init || event.call->action == Action::Finalize) note_gpu_runtime();
  if (poll_) journal.write(*std::exchange(poll_, std::nullopt));
  if (event.call->has(Call::Trait::JoinsOtherJob))
    journal.write_gap("other-jobs", "the processes that " + std::string(event.call->name) +
                                        " brings in, and the messages to and from them, are not recorded");
  other_jobs_.leave_out(event);
  if (event.call->has(Call::Trait::ByHardware) && !splits_by_node(*thread->given.back())) {
    thread->split = event;
    return MPI_SUCCESS;
  }
  if (std::exchange(polling_, false) && event.call->timing == Timing::Polling) {
    poll_list_.assign(event.list.begin(), event.list.end());
    poll_.emplace(event).list = poll_list_;
  } else {
    journal.write(event);
  }
  return MPI_SUCCESS;
}

bool RealRank::splits_by_node(const capture::Arguments& given) {
  if (given.split_type == MPI_COMM_TYPE_SHARED) return true;
  return given.split_type == MPI_UNDEFINED ||
         (given.info != MPI_INFO_NULL && hint(*given.info, "mpi_hw_resource_type") == "mpi_shared_memory");
}

void RealRank::write_split(Event entered, Event completed) {
  const MPI_Comm made = completed.failed ? MPI_COMM_NULL : *static_cast<MPI_Comm*>(thread->given.back()->made);
  entered.color = completed.color = made != MPI_COMM_NULL ? world_rank_of(made, 0) : kNoColor;
  journal.write(entered);
  journal.write(completed);
}

// As the three steps that MPICH takes.
void RealRank::write_intercomm_from_groups(const capture::Arguments& given, const capture::Caller& caller) {
  const std::optional<capture::Key> made = capture::key_at(Kind::Communicator, given.made);
  if (!made) return;
  const std::vector<int> ranks = members_of(*given.group, INT32_MAX);
  const std::vector<std::int64_t> members(ranks.begin(), ranks.end());
  const Handle local = handles.reserve();
  const SiteId site = site_of(caller);
  const int tag = capture::tag_of(given.string_tag);
  const int own = rank_in(*given.group);
  write_both({.call = &calls::Comm_create_from_group,
              .site = site,
              .on = kWorld,
              .handle = local,
              .send = {.tag = tag},
              .color = ranks.front(),
              .key = own,
              .list = members});
  Event joining{.call = &calls::Intercomm_create,
                .site = site,
                .on = local,
                .handle = handles.reserve(),
                .key = own,
                .variable = capture::key_of(given.made)};
  view::Leaders{*given.color,
                own == *given.color ? members_of(*given.other_group, *given.send.peer + 1).back() : kNoPeer, tag}
      .store_in(joining);
  write_both(joining);
  handles.assign(Kind::Communicator, *made, joining.handle);
  write_both({.call = &calls::Comm_free, .site = site, .handle = local});
  handles.give_back(local);
}

void RealRank::complete(const Event& event) {
  if (const std::optional<Event> split = std::exchange(thread->split, std::nullopt)) return write_split(*split, event);
  polling_ = event.failed && event.call->timing == Timing::Polling;
  const std::optional<Event> poll = std::exchange(poll_, std::nullopt);
  if (poll && polling_ && poll->thread == event.thread) return;
  if (poll) journal.write(*poll);
  journal.write(event);
  if (event.call->action == Action::Init && !event.failed) name_rank();
  if (event.call->action == Action::Init) gpus_.newly_loaded();
  if (event.call->action == Action::ReadTagBound && tag_bound_ == 0 && !event.failed)
    tag_bound_ = tag_bound(thread->given.back()->comm.value_or(MPI_COMM_WORLD));
  finalized_ = finalized_ || event.call->action == Action::Finalize;
}

void RealRank::note_gpu_runtime() {
  if (const std::string name = gpus_.newly_loaded(); !name.empty())
    journal.write_gap(gpu::kResource, gpu::why_unjudged(name));
}

/// PETSc, for one, counts its tags down from the bound. Such tags say nothing about a library with another bound.
void RealRank::note_tag(std::int32_t tag) {
  if (std::exchange(highest_tag_, tag) < tag_bound_ / 2 && tag <= tag_bound_ && tag > tag_bound_ - tag_bound_ / 16)
    journal.write_gap("tags", "the program counts them down from the recorded library's MPI_TAG_UB", true);
}

/// A spawned process has a world of its own, and stays without a rank.
void RealRank::name_rank() {
  MPI_Comm parent = MPI_COMM_NULL;
  if (const MPI_Session* session = thread->given.back()->new_session)
    session_ = *session;
  else
    PMPI_Comm_get_parent(&parent);
  int size = 0;
  PMPI_Group_size(world_group(), &size);
  if (parent == MPI_COMM_NULL) journal.log.set_rank(rank_in(world_group()), size);
}

SiteId RealRank::site_of(const capture::Caller& caller) {
  return journal.site_of(thread->stacks, caller, thread->script.bytes);
}

capture::CommShape RealRank::shape_of(MPI_Comm comm) {
  capture::CommShape shape;
  int inter = 0;
  PMPI_Comm_rank(comm, &shape.rank);
  PMPI_Comm_size(comm, &shape.size);
  PMPI_Comm_test_inter(comm, &inter);
  shape.inter = inter != 0;
  shape.peers = shape.size;
  if (shape.inter) PMPI_Comm_remote_size(comm, &shape.peers);
  return shape;
}

Rank RealRank::world_rank_of(MPI_Comm comm, int peer) {
  const capture::CommShape shape = shape_of(comm);
  if (peer < 0 || peer >= shape.peers) return INT32_MAX;
  MPI_Group group = MPI_GROUP_NULL;
  (shape.inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
  int in_world = 0;
  PMPI_Group_translate_ranks(group, 1, &peer, world_group(), &in_world);
  PMPI_Group_free(&group);
  return in_world;
}

std::vector<std::pair<int, int>> RealRank::grid_of(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  int count = 0;
  PMPI_Topo_test(comm, &topology);
  if (topology != MPI_CART || PMPI_Cartdim_get(comm, &count) != MPI_SUCCESS) return {};
  std::vector<int> extents(static_cast<std::size_t>(count) + 1);
  std::vector<int> periods = extents;
  std::vector<int> coordinates = extents;
  PMPI_Cart_get(comm, count, extents.data(), periods.data(), coordinates.data());
  std::vector<std::pair<int, int>> grid;
  for (std::size_t i = 0; i + 1 < extents.size(); ++i) grid.emplace_back(extents[i], coordinates[i]);
  return grid;
}

capture::Neighbors RealRank::neighbors_of(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(comm, &topology);
  capture::Neighbors neighbors;
  std::vector<int>& sources = neighbors.sources;
  int count = 0;
  if (topology == MPI_DIST_GRAPH) {
    int outgoing = 0;
    int weighted = 0;
    PMPI_Dist_graph_neighbors_count(comm, &count, &outgoing, &weighted);
    // Sources, destinations and the weights of both. One entry more keeps a list that is empty from being null.
    std::array<std::vector<int>, 4> lists;
    lists.fill(std::vector<int>(static_cast<std::size_t>(std::max(count, outgoing)) + 1));
    PMPI_Dist_graph_neighbors(comm, count, lists[0].data(), lists[2].data(), outgoing, lists[1].data(),
                              lists[3].data());
    return {{lists[0].begin(), lists[0].begin() + count}, {lists[1].begin(), lists[1].begin() + outgoing}};
  }
  if (topology == MPI_GRAPH) {
    const int own = shape_of(comm).rank;
    PMPI_Graph_neighbors_count(comm, own, &count);
    sources.resize(static_cast<std::size_t>(count));
    if (count > 0) PMPI_Graph_neighbors(comm, own, count, sources.data());
  } else if (topology == MPI_CART) {
    PMPI_Cartdim_get(comm, &count);
    sources.resize(2 * static_cast<std::size_t>(count));
    for (std::size_t axis = 0; 2 * axis < sources.size(); ++axis)
      PMPI_Cart_shift(comm, static_cast<int>(axis), 1, &sources[2 * axis], &sources[2 * axis + 1]);
  }
  neighbors.destinations = sources;
  return neighbors;
}

std::vector<int> RealRank::members_of(MPI_Group group, int most) {
  int size = 0;
  PMPI_Group_size(group, &size);
  std::vector<int> ranks(static_cast<std::size_t>(std::min(size, most)));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> in_world(ranks.size());
  if (!ranks.empty())
    PMPI_Group_translate_ranks(group, static_cast<int>(ranks.size()), ranks.data(), world_group(), in_world.data());
  std::ranges::replace(in_world, MPI_UNDEFINED, INT32_MAX); // A process of another job.
  return in_world;
}

int RealRank::rank_in(MPI_Group group) {
  int own = MPI_UNDEFINED;
  PMPI_Group_rank(group, &own);
  return own;
}

std::string RealRank::hint(MPI_Info info, const char* key) {
  std::array<char, 32> value{};
  int found = 0;
  PMPI_Info_get(info, key, static_cast<int>(value.size()) - 1, value.data(), &found);
  return found != 0 ? value.data() : "";
}

bool RealRank::is_hint_true(MPI_Info info, const char* key) { return hint(info, key) == "true"; }

bool RealRank::is_truncation(int error_code) {
  int error_class = MPI_SUCCESS;
  PMPI_Error_class(error_code, &error_class);
  return error_class == MPI_ERR_TRUNCATE;
}

std::int64_t RealRank::size_of(MPI_Datatype datatype) {
  MPI_Count size = 0;
  if (datatype != MPI_DATATYPE_NULL) PMPI_Type_size_x(datatype, &size);
  return size;
}

bool RealRank::has_gaps(MPI_Datatype datatype) {
  MPI_Count lowest = 0;
  MPI_Count extent = 0;
  MPI_Count true_extent = 0;
  PMPI_Type_get_extent_x(datatype, &lowest, &extent);
  PMPI_Type_get_true_extent_x(datatype, &lowest, &true_extent);
  return extent != true_extent || extent != size_of(datatype);
}

MPI_Group RealRank::world_group() {
  if (world_group_ != MPI_GROUP_NULL) return world_group_;
  int has_world = 0;
  int has_lost_world = 0;
  PMPI_Initialized(&has_world);
  PMPI_Finalized(&has_lost_world);
  if (has_world != 0 && has_lost_world == 0)
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group_);
  else
    PMPI_Group_from_session_pset(session_, "mpi://WORLD", &world_group_);
  return world_group_;
}

bool RealRank::is_predefined(MPI_Datatype datatype) {
  if (predefined_.contains(datatype)) return true;
  if (handles.find(Kind::Datatype, capture::key_of(datatype)) != kNoHandle || components_in(datatype) > 0) return false;
  predefined_.insert(datatype);
  return true;
}

/// A library with the large-count form refuses the other for a large type, and it may be newer or older than mpi.h.
int RealRank::components_in(MPI_Datatype datatype) {
  using Large = int(MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*);
  static auto* const large = reinterpret_cast<Large*>(dlsym(RTLD_DEFAULT, "PMPI_Type_get_envelope_c"));
  std::array<int, 4> counts{};
  std::array<MPI_Count, 4> large_counts{};
  if (large == nullptr) PMPI_Type_get_envelope(datatype, counts.data(), &counts[1], &counts[3], &counts[2]);
  if (large != nullptr)
    large(datatype, large_counts.data(), &large_counts[1], &large_counts[2], &large_counts[3], &counts[2]);
  return counts[3] + static_cast<int>(large_counts[3]);
}

void RealRank::write_both(Event event) {
  enter(event);
  event.phase = Phase::Complete;
  complete(event);
}

void RealRank::note_block(const capture::Caller& caller, void* block, std::size_t bytes) {
  if (finalized_) return;
  const Handle handle = handles.reserve();
  handles.assign(Kind::Memory, capture::key_of(block), handle);
  write_both(
      {.call = &calls::malloc, .site = site_of(caller), .handle = handle, .size = static_cast<std::int64_t>(bytes)});
}

void RealRank::forget_block(void* block) {
  const Handle handle = handles.take(Kind::Memory, capture::key_of(block));
  if (handle == kNoHandle || finalized_) return;
  write_both({.call = &calls::free, .handle = handle});
  handles.give_back(handle);
}

} // namespace headroom::recorder
