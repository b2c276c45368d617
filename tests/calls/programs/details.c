/* Small things that programs count on, and in which SMPI differs from real libraries. */
#include "check.h"

#include <unistd.h>

static void grids(void) {
  int plane[2] = {0}, box[4] = {0, 3, 0, 0};
  MPI_Dims_create(180, 2, plane);
  CHECK_INTS(plane, 15, 12);
  MPI_Dims_create(3 * 360, 4, box);
  CHECK_INTS(box, 10, 3, 6, 6);
}

static void statuses(void) {
  MPI_Status status = {.MPI_ERROR = MPI_ERR_DIMS};
  MPI_Count count = 0;
  MPI_Probe(MPI_PROC_NULL, 0, WORLD, &status);
  CHECK(status.MPI_ERROR == MPI_ERR_DIMS && status.MPI_SOURCE == MPI_PROC_NULL);
  MPI_Status_set_elements_x(&status, MPI_BYTE, 0x7654321ff1234567);
  MPI_Get_elements_x(&status, MPI_BYTE, &count);
  CHECK(count == 0x7654321ff1234567);
}

static void no_edges_are_still_weighted(void) {
  MPI_Comm graph;
  int in, out, weighted = 0;
  MPI_Dist_graph_create(WORLD, 0, NULL, NULL, NULL, NULL, MPI_INFO_NULL, 0, &graph);
  MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
  CHECK(weighted);
  MPI_Comm_free(&graph);
}

static void closing_waits_for_all(void) {
  MPI_File file;
  MPI_Offset bytes = 0;
  MPI_File_open(WORLD, "closed", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  if (rank == 1) usleep(1000);
  if (rank == 1) MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_File_open(MPI_COMM_SELF, "closed", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  MPI_File_get_size(file, &bytes);
  CHECK(bytes == sizeof rank);
  MPI_File_close(&file);
}

static void persistent_collectives_start_in_any_order(void) {
  int values[2];
  MPI_Request requests[3];
  for (int i = 0; i < 2; i++) MPI_Bcast_init(&values[i], 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &requests[i]);
  MPI_Barrier_init(WORLD, MPI_INFO_NULL, &requests[2]);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 2; i++) values[i] = rank == 0 ? 10 * round + i : -1;
    if (rank % 2 == 0) MPI_Barrier(WORLD);
    for (int i = 0; i < 3; i++) MPI_Start(&requests[(rank + round + i) % 3]);
    if (rank % 2 == 1) MPI_Barrier(WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK_INTS(values, 10 * round, 10 * round + 1);
  }
  for (int i = 0; i < 3; i++) MPI_Request_free(&requests[i]);
}

static int free_own_key(MPI_Comm comm, int key, void* value, void* state) { return MPI_Comm_free_keyval(&key); }

static void a_key_in_use_can_be_freed_again(void) {
  MPI_Comm copies[2];
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_own_key, &key, NULL);
  for (int i = 0; i < 2; i++) MPI_Comm_dup(WORLD, &copies[i]);
  for (int i = 0; i < 2; i++) MPI_Comm_set_attr(copies[i], key, NULL);
  for (int i = 0; i < 2; i++) CHECK(MPI_Comm_free(&copies[i]) == MPI_SUCCESS);
}

static void splits_by_hardware_end(void) {
  MPI_Comm node, part;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, MPI_INFO_NULL, &part);
  CHECK(part == MPI_COMM_NULL);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_split_type(node, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &part);
  CHECK(part == MPI_COMM_NULL);
  MPI_Comm_free(&node);
}

static int says(MPI_Info info, const char* key, const char* wanted) {
  char value[32] = "";
  int found;
  MPI_Info_get(info, key, sizeof value - 1, value, &found);
  return strcmp(value, wanted) == 0;
}

static void hints_are_those_in_use(void) {
  MPI_Comm node;
  MPI_Info given, used;
  MPI_Win window;
  MPI_Aint bytes;
  int unit, member;
  void* base;
  MPI_Info_create(&given);
  MPI_Info_set(given, "unheard_of", "true");
  MPI_Info_set(given, "mpi_assert_no_any_tag", "true");
  MPI_Info_set(given, "alloc_shared_noncontig", "true");
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &member);
  MPI_Win_allocate_shared(member == 0 ? 0 : 8, 1, given, node, &base, &window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &base);
  CHECK(bytes == 0 && base == NULL);
  MPI_Win_get_info(window, &used);
  CHECK(says(used, "alloc_shared_noncontig", "true") && says(used, "accumulate_ops", "same_op_no_op"));
  CHECK(says(used, "unheard_of", ""));
  MPI_Info_free(&used);
  MPI_Win_free(&window);

  MPI_Comm_set_info(node, given);
  MPI_Comm_get_info(node, &used);
  CHECK(says(used, "mpi_assert_no_any_tag", "true") && says(used, "mpi_assert_no_any_source", "false"));
  CHECK(says(used, "unheard_of", ""));
  MPI_Info_free(&used);
  MPI_Info_free(&given);
  MPI_Comm_free(&node);
}

static int view_with(int mode, int first_length, int first_place, int second_place) {
  MPI_File file;
  MPI_Datatype tile;
  MPI_Type_indexed(2, (int[]){first_length, 1}, (int[]){first_place, second_place}, MPI_INT, &tile);
  MPI_Type_commit(&tile);
  MPI_File_open(WORLD, "closed", mode, MPI_INFO_NULL, &file);
  const int code = MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
  MPI_File_close(&file);
  MPI_Type_free(&tile);
  return code;
}

static void views_ascend(void) {
  CHECK_ERROR(view_with(MPI_MODE_RDWR, 2, 0, 2), MPI_SUCCESS);
  CHECK_ERROR(view_with(MPI_MODE_RDONLY, 1, 3, 0), MPI_ERR_IO);
  CHECK_ERROR(view_with(MPI_MODE_RDWR, 3, 0, 1), MPI_ERR_IO);
  CHECK_ERROR(view_with(MPI_MODE_RDONLY, 3, 0, 1), MPI_SUCCESS);
}

int main(void) {
  char name[MPI_MAX_OBJECT_NAME];
  int length;
  MPI_Info environment;
  begin();
  grids();
  statuses();
  no_edges_are_still_weighted();
  closing_waits_for_all();
  views_ascend();
  persistent_collectives_start_in_any_order();
  a_key_in_use_can_be_freed_again();
  splits_by_hardware_end();
  hints_are_those_in_use();
  MPI_Type_get_name(MPI_INTEGER, name, &length);
  CHECK(strcmp(name, "MPI_INTEGER") == 0);
  const int failed = end();
  MPI_Info_create_env(0, NULL, &environment);
  return failed || MPI_Info_free(&environment);
}
