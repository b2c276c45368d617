/* Sessions without MPI_Init. With an argument, it makes communicators from a group until there is no id left. */
#include "check.h"

static int handled;
static void count_error(MPI_Session* session, int* code, ...) { handled += *code == MPI_ERR_OTHER; }

static void check_process_sets(MPI_Session session) {
  int sets, length = 0, has_world = 0, flag;
  char name[MPI_MAX_PSET_NAME_LEN], text[16];
  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
  for (int i = 0; i < sets; ++i, length = 0) {
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &length, name);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &length, name);
    has_world += strcmp(name, "mpi://WORLD") == 0;
  }
  CHECK(sets >= 2 && has_world == 1);
  MPI_Info facts;
  MPI_Session_get_pset_info(session, "mpi://SELF", &facts);
  MPI_Info_get(facts, "mpi_size", sizeof text - 1, text, &flag);
  CHECK(flag && atoi(text) == 1);
  MPI_Info_free(&facts);
}

static void check_halves(MPI_Group all) {
  MPI_Group halves[2];
  MPI_Comm across;
  int evens[1][3] = {{0, size - 1, 2}}, remote, sum;
  MPI_Group_range_incl(all, 1, evens, &halves[0]);
  MPI_Group_range_excl(all, 1, evens, &halves[1]);
  MPI_Intercomm_create_from_groups(halves[rank % 2], 0, halves[1 - rank % 2], 0, "halves", MPI_INFO_NULL,
                                   MPI_ERRORS_ARE_FATAL, &across);
  MPI_Comm_remote_size(across, &remote);
  MPI_Allreduce((int[]){1}, &sum, 1, MPI_INT, MPI_SUM, across);
  CHECK(remote == (size + rank % 2) / 2 && sum == remote);
  MPI_Comm_free(&across);
  for (int i = 0; i < 2; ++i) MPI_Group_free(&halves[i]);
}

int main(int argc, char** argv) {
  MPI_Session session;
  MPI_Errhandler handler;
  MPI_Group all;
  MPI_Comm comm;
  int flag, sum;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Session_create_errhandler(count_error, &handler);
  MPI_Session_set_errhandler(session, handler);
  MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
  MPI_Errhandler_free(&handler);
  MPI_Initialized(&flag);
  CHECK(handled == 1 && !flag);
  check_process_sets(session);

  MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
  MPI_Group_rank(all, &rank);
  MPI_Group_size(all, &size);
  for (int i = 0; i < (argc > 1 ? atoi(argv[1]) : 1); ++i)
    MPI_Comm_create_from_group(all, "everyone", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm); /* takes an id */
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
  CHECK(sum == size * (size - 1) / 2);
  check_halves(all);
  MPI_Comm_free(&comm);
  MPI_Group_free(&all);
  MPI_Session_finalize(&session);
  CHECK(session == MPI_SESSION_NULL);
  if (rank == 0 && faults == 0) puts("right");
  return faults != 0;
}
