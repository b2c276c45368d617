#include "communicator.hpp"

#include "duplication.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/own_calls.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

constexpr const char* kHardwareKey = "mpi_hw_resource_type";
constexpr auto kCommunicatorHints = std::to_array<Hint>({{"mpi_assert_no_any_tag", "false"},
                                                         {"mpi_assert_no_any_source", "false"},
                                                         {"mpi_assert_exact_length", "false"},
                                                         {"mpi_assert_allow_overtaking", "false"}});

Communicator& adopt(const Membership& seat, MPI_Comm parent, MPI_Comm* place) {
  auto* made = new Communicator(seat, MPI_COMM_NULL);
  made->handler = communicator(parent).handler;
  *place = reinterpret_cast<MPI_Comm>(made);
  return *made;
}

void destroy(MPI_Comm* comm) {
  const std::unique_ptr<Communicator> freed(&communicator(std::exchange(*comm, MPI_COMM_NULL)));
  freed->free_native();
  if (freed->info != MPI_INFO_NULL) PMPI_Info_free(&freed->info);
}

int inherit(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm) {
  Communicator& made = communicator(*newcomm);
  made.topology = communicator(comm).topology;
  Comm_set_info(*newcomm, info);
  const int error = me().keyvals.copy(communicator(comm).attributes, comm, made.attributes);
  if (error != MPI_SUCCESS) {
    me().keyvals.clear(made.attributes, *newcomm);
    destroy(newcomm);
  }
  return error;
}

int compare(const std::vector<Rank>& a, const std::vector<Rank>& b) {
  if (a == b) return MPI_CONGRUENT;
  const auto sorted = [](std::vector<Rank> ranks) {
    std::ranges::sort(ranks);
    return ranks;
  };
  return sorted(a) == sorted(b) ? MPI_SIMILAR : MPI_UNEQUAL;
}

} // namespace

Communicator::Communicator(const Membership& seat, MPI_Comm native) : native_(native) {
  const auto first_side = static_cast<int>(seat.context->sides[0]->ranks.size());
  group = seat.context->sides[seat.member < first_side ? 0 : 1];
  rank = seat.member < first_side ? seat.member : seat.member - first_side;
}

MPI_Comm Communicator::native() {
  if (native_ != MPI_COMM_NULL) return native_;
  // SMPI's MPI_Comm_create involves only the new members.
  MPI_Group members = group_of(group->ranks);
  PMPI_Comm_create(MPI_COMM_WORLD, members, &native_);
  return native_;
}

void Communicator::free_native() {
  if (native_ != MPI_COMM_NULL) PMPI_Comm_free(&native_);
}

Communicator& communicator(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return *me().world;
  return comm == MPI_COMM_SELF ? *me().self : *reinterpret_cast<Communicator*>(comm);
}

MPI_Group group_of(const std::vector<Rank>& ranks) {
  // As ranges, because SMPI's MPI_Group_incl compares every rank with every other.
  std::vector<std::array<int, 3>> ranges;
  for (const Rank rank : ranks)
    if (!ranges.empty() && ranges.back()[1] + 1 == rank)
      ranges.back()[1] = rank;
    else
      ranges.push_back({rank, rank, 1});
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Group_range_incl(me().world_group(), static_cast<int>(ranges.size()), reinterpret_cast<int(*)[3]>(ranges.data()),
                        &group);
  return group;
}

MPI_Group Process::world_group() {
  static MPI_Group everyone = MPI_GROUP_NULL;
  if (everyone == MPI_GROUP_NULL) PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
  return everyone;
}

capture::Shape Process::shape_of(MPI_Comm comm) {
  const Communicator& known = communicator(comm);
  return {known.rank, known.size(), known.is_inter() ? static_cast<int>(known.group->remote.size()) : known.size(),
          known.is_inter()};
}

Rank Process::world_rank_of(MPI_Comm comm, int peer) {
  const Group& group = *communicator(comm).group;
  const std::vector<Rank>& peers = group.remote.empty() ? group.ranks : group.remote;
  return peer >= 0 && std::cmp_less(peer, peers.size()) ? peers[static_cast<std::size_t>(peer)] : kNoPeer;
}

int construct(MPI_Comm parent, MPI_Comm* made) {
  Process& process = me();
  *made = MPI_COMM_NULL;
  if (const int error = process.wait_for_call(); error != MPI_SUCCESS) return error;
  const ObjectRecord* record = run().judge.state().objects.find(process.rank, process.level().event->handle);
  if (record == nullptr) return MPI_SUCCESS;
  Communicator& adopted = adopt(record->membership, parent, made);
  if (!run().job.generated_platform) adopted.native();
  return MPI_SUCCESS;
}

int Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) { return Comm_dup_with_info(comm, MPI_INFO_NULL, newcomm); }

int Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm) {
  const int error = construct(comm, newcomm);
  return error != MPI_SUCCESS ? error : inherit(comm, info, newcomm);
}

int Comm_idup(MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request) {
  return Comm_idup_with_info(comm, MPI_INFO_NULL, newcomm, request);
}

int Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm, MPI_Request* request) {
  adopt(run().judge.state().objects.find(me().rank, me().level().event->on)->membership, comm, newcomm);
  const int error = inherit(comm, info, newcomm);
  if (error == MPI_SUCCESS) new_request(request).duplication = present_duplication();
  return error;
}

int Comm_create(MPI_Comm comm, MPI_Group /*group*/, MPI_Comm* newcomm) { return construct(comm, newcomm); }
int Comm_create_group(MPI_Comm comm, MPI_Group /*group*/, int /*tag*/, MPI_Comm* newcomm) {
  return construct(comm, newcomm);
}
int Comm_split(MPI_Comm comm, int /*color*/, int /*key*/, MPI_Comm* newcomm) { return construct(comm, newcomm); }

bool finds_hardware(const capture::Arguments& given) {
  if (given.split_type == MPI_COMM_TYPE_HW_GUIDED) return has_hint(given.info.value_or(MPI_INFO_NULL), kHardwareKey);
  if (given.split_type != MPI_COMM_TYPE_HW_UNGUIDED) return true;
  // Only strict subsets count, and programs split until there is none.
  return std::ranges::any_of(communicator(*given.comm).group->ranks,
                             [](Rank rank) { return run().machine.node(rank) != run().machine.node(me().rank); });
}

int Comm_split_type(MPI_Comm comm, int split_type, int /*key*/, MPI_Info info, MPI_Comm* newcomm) {
  const int error = construct(comm, newcomm);
  if (split_type == MPI_COMM_TYPE_HW_UNGUIDED && *newcomm != MPI_COMM_NULL && info != MPI_INFO_NULL)
    PMPI_Info_set(info, kHardwareKey, "mpi_shared_memory");
  return error;
}

int Intercomm_merge(MPI_Comm intercomm, int /*high*/, MPI_Comm* newintracomm) {
  return construct(intercomm, newintracomm);
}

int Intercomm_create(MPI_Comm local_comm, int /*local_leader*/, MPI_Comm /*peer_comm*/, int /*remote_leader*/,
                     int /*tag*/, MPI_Comm* newintercomm) {
  return construct(local_comm, newintercomm);
}

int Comm_free(MPI_Comm* comm) {
  if (const int error = me().keyvals.clear(communicator(*comm).attributes, *comm); error != MPI_SUCCESS) return error;
  destroy(comm);
  return MPI_SUCCESS;
}

int Comm_disconnect(MPI_Comm* comm) { return Comm_free(comm); }

int Comm_rank(MPI_Comm comm, int* rank) {
  *rank = communicator(comm).rank;
  return MPI_SUCCESS;
}

int Comm_size(MPI_Comm comm, int* size) {
  *size = communicator(comm).size();
  return MPI_SUCCESS;
}

int Comm_remote_size(MPI_Comm comm, int* size) {
  *size = static_cast<int>(communicator(comm).group->remote.size());
  return *size > 0 ? MPI_SUCCESS : MPI_ERR_COMM;
}

int Comm_test_inter(MPI_Comm comm, int* flag) {
  *flag = static_cast<int>(communicator(comm).is_inter());
  return MPI_SUCCESS;
}

int Comm_group(MPI_Comm comm, MPI_Group* group) {
  *group = group_of(communicator(comm).group->ranks);
  return MPI_SUCCESS;
}

int Comm_remote_group(MPI_Comm comm, MPI_Group* group) {
  if (!communicator(comm).is_inter()) return MPI_ERR_COMM;
  *group = group_of(communicator(comm).group->remote);
  return MPI_SUCCESS;
}

int Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int* result) {
  if (comm2 == MPI_COMM_NULL) return MPI_ERR_COMM;
  const Group& a = *communicator(comm1).group;
  const Group& b = *communicator(comm2).group;
  const int local = compare(a.ranks, b.ranks);
  const int remote = compare(a.remote, b.remote);
  *result = comm1 == comm2 ? MPI_IDENT : local == MPI_CONGRUENT || remote == MPI_UNEQUAL ? remote : local;
  return MPI_SUCCESS;
}

int Comm_set_info(MPI_Comm comm, MPI_Info info) { return add_hints(communicator(comm).info, info); }
int Comm_get_info(MPI_Comm comm, MPI_Info* info_used) {
  return copy_hints(communicator(comm).info, kCommunicatorHints, info_used);
}
int Comm_set_name(MPI_Comm comm, const char* comm_name) { return set_name(communicator(comm).name, comm_name); }
int Comm_get_name(MPI_Comm comm, char* comm_name, int* resultlen) {
  return give_text(communicator(comm).name, comm_name, resultlen);
}

int Comm_get_parent(MPI_Comm* parent) {
  *parent = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

} // namespace headroom::smpi
