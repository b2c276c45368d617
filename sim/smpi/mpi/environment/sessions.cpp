// Sessions, their process sets, and communicators that are made from groups alone.
#include "info.hpp"
#include "session.hpp"
#include "sim/smpi/intercepted_calls.hpp"
#include "sim/smpi/mpi/communicators/communicator.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "traces/capture/description.hpp"

#include <boost/algorithm/string/predicate.hpp>

namespace headroom::smpi {
namespace {

struct ProcessSet {
  std::string_view name;
  MPI_Comm members;
};
constexpr auto kProcessSets =
    std::to_array<ProcessSet>({{"mpi://WORLD", MPI_COMM_WORLD}, {"mpi://SELF", MPI_COMM_SELF}});

const ProcessSet* process_set(const char* name) {
  for (const ProcessSet& set : kProcessSets)
    if (name != nullptr && boost::iequals(set.name, name)) return &set;
  return nullptr;
}

int adopt_settings(MPI_Comm comm, MPI_Info info, MPI_Errhandler handler) {
  if (comm == MPI_COMM_NULL) return MPI_SUCCESS;
  communicator(comm).handler = handler;
  return Comm_set_info(comm, info);
}

} // namespace

int Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
  if (session == nullptr) return MPI_ERR_ARG;
  Session made{errhandler};
  if (const Info* hints = find_info(info); hints != nullptr && hints->find("thread_level") != nullptr)
    for (const char* level : {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED"})
      if (*hints->find("thread_level") == level) made.thread_level = level;
  *session = me().objects.sessions.add(std::make_shared<Session>(made));
  return start_library();
}

int Session_finalize(MPI_Session* session) {
  if (session == nullptr || !me().objects.sessions.find(*session)) return me().reject(Kind::Session);
  me().objects.sessions.remove(*session);
  run().transport.copy_sends_of(me().rank); // Their buffers may go before they are received.
  return MPI_SUCCESS;
}

int Session_get_info(MPI_Session session, MPI_Info* info_used) {
  Info hints;
  hints.set("thread_level", me().objects.sessions[session].thread_level);
  return give_info(std::move(hints), info_used);
}

int Session_get_num_psets(MPI_Session /*session*/, MPI_Info /*info*/, int* npset_names) {
  return give(npset_names, static_cast<int>(kProcessSets.size()));
}

int Session_get_nth_pset(MPI_Session /*session*/, MPI_Info /*info*/, int n, int* pset_len, char* pset_name) {
  if (n < 0 || n >= std::ssize(kProcessSets) || pset_len == nullptr || *pset_len < 0) return MPI_ERR_ARG;
  const std::string_view name = kProcessSets.at(static_cast<std::size_t>(n)).name;
  if (*pset_len > 0) pset_name[name.copy(pset_name, static_cast<std::size_t>(*pset_len) - 1)] = '\0';
  return give(pset_len, static_cast<int>(name.size()) + 1);
}

int Session_get_pset_info(MPI_Session /*session*/, const char* pset_name, MPI_Info* info) {
  const ProcessSet* set = process_set(pset_name);
  if (set == nullptr) return MPI_ERR_ARG;
  Info facts;
  facts.set("mpi_size", std::to_string(communicator(set->members).size()));
  return give_info(std::move(facts), info);
}

int Group_from_session_pset(MPI_Session /*session*/, const char* pset_name, MPI_Group* newgroup) {
  const ProcessSet* set = process_set(pset_name);
  return set != nullptr ? Comm_group(set->members, newgroup) : MPI_ERR_ARG;
}

int Comm_create_from_group(MPI_Group group, const char* /*stringtag*/, MPI_Info info, MPI_Errhandler errhandler,
                           MPI_Comm* newcomm) {
  if (group == MPI_GROUP_EMPTY) return give(newcomm, MPI_COMM_NULL);
  const int error = construct(MPI_COMM_WORLD, newcomm);
  return error != MPI_SUCCESS ? error : adopt_settings(*newcomm, info, errhandler);
}

// In the three steps that MPICH takes.
int Intercomm_create_from_groups(MPI_Group local_group, int local_leader, MPI_Group remote_group, int remote_leader,
                                 const char* stringtag, MPI_Info info, MPI_Errhandler errhandler,
                                 MPI_Comm* newintercomm) {
  if (local_group == MPI_GROUP_EMPTY || remote_group == MPI_GROUP_EMPTY) return give(newintercomm, MPI_COMM_NULL);
  const std::vector<int> remote = me().members_of(remote_group, INT32_MAX);
  if (remote_leader < 0 || remote_leader >= std::ssize(remote)) return MPI_ERR_RANK;
  MPI_Comm local = MPI_COMM_NULL;
  int error = intercepted::Comm_create_from_group(local_group, stringtag, info, errhandler, &local, HEADROOM_CALLER);
  if (error != MPI_SUCCESS) return error;
  error = intercepted::Intercomm_create(local, local_leader, MPI_COMM_WORLD,
                                        remote[static_cast<std::size_t>(remote_leader)], capture::tag_of(stringtag),
                                        newintercomm, HEADROOM_CALLER);
  intercepted::Comm_free(&local, HEADROOM_CALLER);
  return error != MPI_SUCCESS ? error : adopt_settings(*newintercomm, info, errhandler);
}

} // namespace headroom::smpi
