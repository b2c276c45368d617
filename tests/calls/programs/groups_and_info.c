#include "check.h"

#include <unistd.h>

/* The ranks of MPI_COMM_WORLD that a group holds, in its order. Frees the group. */
static int* members_of(MPI_Group group) {
  static int members[8];
  const int own[] = {0, 1, 2, 3, 4};
  int count;
  MPI_Group world;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_size(group, &count);
  MPI_Group_translate_ranks(group, count, own, world, members);
  members[count] = -1;
  MPI_Group_free(&world);
  MPI_Group_free(&group);
  return members;
}

static void groups(void) {
  MPI_Group world, some, others, made;
  int result;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 3, (int[]){4, 0, 2}, &some);
  MPI_Group_range_incl(world, 1, (int[][3]){{3, 0, -1}}, &others);
  MPI_Group_union(some, others, &made);
  MPI_Group_compare(made, world, &result);
  CHECK(result == MPI_SIMILAR);
  CHECK_INTS(members_of(made), 4, 0, 2, 3, 1, -1);
  MPI_Group_intersection(others, some, &made);
  CHECK_INTS(members_of(made), 2, 0, -1);
  MPI_Group_difference(others, some, &made);
  CHECK_INTS(members_of(made), 3, 1, -1);
  MPI_Group_range_excl(world, 1, (int[][3]){{0, 4, 2}}, &made);
  CHECK_INTS(members_of(made), 1, 3, -1);
  MPI_Group_difference(some, world, &made);
  CHECK(made == MPI_GROUP_EMPTY);
  MPI_Group_rank(some, &result);
  CHECK(result == (rank == 4 ? 0 : rank == 0 ? 1 : rank == 2 ? 2 : MPI_UNDEFINED));
  CHECK_ERROR(MPI_Group_incl(world, 1, (int[]){5}, &made), MPI_ERR_RANK);
  MPI_Group_free(&others);
  MPI_Group_free(&some);
  MPI_Group_free(&world);
}

static void info_objects(void) {
  MPI_Info info, copy;
  char text[MPI_MAX_INFO_KEY + 1];
  int found, count;
  MPI_Info_create(&info);
  MPI_Info_set(info, "zebra", "striped");
  MPI_Info_set(info, "ant", "small");
  MPI_Info_set(info, "zebra", "black and white");
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(info, "zebra");
  MPI_Info_get_nkeys(info, &count);
  CHECK(count == 1);
  MPI_Info_get_nthkey(copy, 0, text);
  CHECK(strcmp(text, "zebra") == 0);
  count = sizeof text;
  MPI_Info_get_string(copy, "zebra", &count, text, &found);
  CHECK(found && count == 16 && strcmp(text, "black and white") == 0);
  CHECK_ERROR(MPI_Info_delete(info, "zebra"), MPI_ERR_INFO_NOKEY);
  MPI_Info_free(&copy);
  MPI_Info_free(&info);
  CHECK(info == MPI_INFO_NULL);
}

/* MPI_Wtime lets other ranks run, and they have other working folders. */
static void working_folder(void) {
  char folder[8];
  CHECK(chdir(rank % 2 ? "/" : "/usr") == 0);
  MPI_Barrier(WORLD);
  for (int i = 0; i < 3; ++i) {
    MPI_Wtime();
    CHECK(getcwd(folder, sizeof folder) && strcmp(folder, rank % 2 ? "/" : "/usr") == 0);
  }
}

int main(void) {
  begin();
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  groups();
  info_objects();
  working_folder();
  return end();
}
