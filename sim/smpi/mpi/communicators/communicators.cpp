#include "communicator.hpp"

#include "duplication.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/smpi/mpi/groups/groups.hpp"
#include "sim/smpi/mpi/point_to_point/request.hpp"
#include "sim/smpi/own_calls.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi {
namespace {

constexpr const char* kHardwareKey = "mpi_hw_resource_type";
constexpr auto kCommunicatorHints = std::to_array<KnownHint>({{"mpi_assert_no_any_tag", "false"},
                                                              {"mpi_assert_no_any_source", "false"},
                                                              {"mpi_assert_exact_length", "false"},
                                                              {"mpi_assert_allow_overtaking", "false"}});

Communicator& add_communicator(const Membership& membership, MPI_Comm parent, MPI_Comm* place) {
  const auto made = std::make_shared<Communicator>(membership);
  made->handler = communicator(parent).handler;
  *place = me().objects.communicators.add(made);
  return *made;
}

void destroy(MPI_Comm* comm) { me().objects.communicators.remove(*comm)->free_in_smpi(); }

int inherit(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm) {
  Communicator& made = communicator(*newcomm);
  made.topology = communicator(comm).topology;
  Comm_set_info(*newcomm, info);
  const int error = me().keyvals.copy(communicator(comm).attributes, number_of(comm), made.attributes);
  if (error != MPI_SUCCESS) {
    me().keyvals.clear(made.attributes, number_of(*newcomm));
    destroy(newcomm);
  }
  return error;
}

} // namespace

Communicator::Communicator(const Membership& membership, native::SmpiCommunicator in_smpi)
    : group(membership.group()), rank(membership.local_rank()), in_smpi_(in_smpi) {}

native::SmpiCommunicator Communicator::in_smpi() {
  if (in_smpi_.handle == nullptr) me().suspend([&] { in_smpi_ = native::create_communicator(group->ranks); });
  return in_smpi_;
}

void Communicator::free_in_smpi() {
  if (in_smpi_.handle != nullptr) me().suspend([&] { native::free_communicator(std::exchange(in_smpi_, {})); });
}

Communicator* find_communicator(MPI_Comm comm) {
  const HandleTables& objects = me().objects;
  if (comm == MPI_COMM_WORLD) return objects.world.get();
  return (comm == MPI_COMM_SELF ? objects.self : objects.communicators.find(comm)).get();
}

Communicator& communicator(MPI_Comm comm) {
  Communicator* found = find_communicator(comm);
  HEADROOM_INVARIANT(found != nullptr, "a handle is checked before it is used");
  return *found;
}

capture::CommShape Process::shape_of(MPI_Comm comm) {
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
  const ObjectRecord* record = process.record_of(process.active_call().event->handle);
  if (record == nullptr) return MPI_SUCCESS;
  Communicator& added = add_communicator(record->membership, parent, made);
  // All members are here now. Later, making SMPI's communicator would hold a root until the others had come.
  if (run().network->prefers_smpi()) added.in_smpi();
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
  add_communicator(me().record_of(me().active_call().event->on)->membership, comm, newcomm);
  const int error = inherit(comm, info, newcomm);
  if (error == MPI_SUCCESS) new_request(request).duplication = present_duplication();
  return error;
}

int Comm_create(MPI_Comm comm, MPI_Group /*group*/, MPI_Comm* newcomm) { return construct(comm, newcomm); }
int Comm_create_group(MPI_Comm comm, MPI_Group /*group*/, int /*tag*/, MPI_Comm* newcomm) {
  return construct(comm, newcomm);
}
int Comm_split(MPI_Comm comm, int /*color*/, int /*key*/, MPI_Comm* newcomm) { return construct(comm, newcomm); }

std::int32_t hardware_color(const capture::Arguments& given) {
  if (given.split_type == MPI_UNDEFINED) return kNoColor;
  if (given.split_type == kSplitByCore) return me().rank;
  if (given.split_type == MPI_COMM_TYPE_HW_GUIDED) {
    const Info* hints = find_info(given.info.value_or(MPI_INFO_NULL));
    const std::string* resource = hints != nullptr ? hints->find(kHardwareKey) : nullptr;
    if (resource == nullptr) return kNoColor;
    const std::string name = lowered(resource->substr(resource->rfind('/') + 1));
    const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::count(names, name) > 0;
    };
    if (is_one_of(
            {"core", "cpu", "pu", "hwthread", "l1cache", "l1dcache", "l1ucache", "l2cache", "l2dcache", "l2ucache"}))
      return me().rank;
    return is_one_of({"mpi_shared_memory", "machine", "node", "host", "package", "socket", "numa", "numanode",
                      "l3cache", "l3ucache"})
               ? kNodeColor
               : kNoColor;
  }
  if (given.split_type != MPI_COMM_TYPE_HW_UNGUIDED) return kNodeColor;
  // Only strict subsets count, and programs split until there is none.
  const auto is_elsewhere = [](Rank rank) { return run().machine.node(rank) != run().machine.node(me().rank); };
  return std::ranges::any_of(communicator(*given.comm).group->ranks, is_elsewhere) ? kNodeColor : kNoColor;
}

int Comm_split_type(MPI_Comm comm, int split_type, int /*key*/, MPI_Info info, MPI_Comm* newcomm) {
  const int error = construct(comm, newcomm);
  if (split_type == MPI_COMM_TYPE_HW_UNGUIDED && *newcomm != MPI_COMM_NULL && info != MPI_INFO_NULL)
    find_info(info)->set(kHardwareKey, "mpi_shared_memory");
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
  if (const int error = me().keyvals.clear(communicator(*comm).attributes, number_of(*comm)); error != MPI_SUCCESS)
    return error;
  // MPI_Comm_disconnect may wait here.
  if (const int error = me().wait_for_call(); error != MPI_SUCCESS) return error;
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
  *group = new_local_group(communicator(comm).group, communicator(comm).rank);
  return MPI_SUCCESS;
}

int Comm_remote_group(MPI_Comm comm, MPI_Group* group) {
  if (!communicator(comm).is_inter()) return MPI_ERR_COMM;
  *group = new_remote_group(communicator(comm).group);
  return MPI_SUCCESS;
}

int Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int* result) {
  if (find_communicator(comm2) == nullptr) return MPI_ERR_COMM;
  const Group& a = *communicator(comm1).group;
  const Group& b = *communicator(comm2).group;
  const int local = compare_members(a.ranks, b.ranks);
  const int remote = compare_members(a.remote, b.remote);
  const int members = local == MPI_IDENT || remote == MPI_UNEQUAL ? remote : local;
  *result = comm1 == comm2 ? MPI_IDENT : members == MPI_IDENT ? MPI_CONGRUENT : members;
  return MPI_SUCCESS;
}

int Comm_set_info(MPI_Comm comm, MPI_Info info) {
  communicator(comm).hints.add(info);
  return MPI_SUCCESS;
}
int Comm_get_info(MPI_Comm comm, MPI_Info* info_used) {
  return give_info(communicator(comm).hints.restricted_to(kCommunicatorHints), info_used);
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
