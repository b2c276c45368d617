/* Each round cuts the ranks into teams of neighbours, one rank further on, and makes the teams one after another.
   The report does not give the groups; these are chosen to leave its number of ids free. */
#include <mpi.h>

enum { ROUNDS = 30, TEAMS = 69, MOST_MEMBERS = 64 };

int main(int argc, char** argv) {
  static MPI_Comm teams[ROUNDS][TEAMS];
  MPI_Group world;
  int rank, ranks, members[MOST_MEMBERS];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (int round = 0; round < ROUNDS; ++round)
    for (int team = 0; team < TEAMS; ++team) {
      MPI_Group group = MPI_GROUP_EMPTY;
      int size = 0, is_member = 0;
      for (int i = team * ranks / TEAMS; i < (team + 1) * ranks / TEAMS && size < MOST_MEMBERS; ++i)
        is_member |= rank == (members[size++] = (i + round) % ranks);
      if (is_member) MPI_Group_incl(world, size, members, &group);
      MPI_Comm_create(MPI_COMM_WORLD, group, &teams[round][team]);
      if (is_member) MPI_Group_free(&group);
    }
  return MPI_Finalize();
}
