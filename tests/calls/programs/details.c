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

int main(void) {
  char name[MPI_MAX_OBJECT_NAME];
  int length;
  MPI_Info environment;
  begin();
  grids();
  statuses();
  no_edges_are_still_weighted();
  closing_waits_for_all();
  MPI_Type_get_name(MPI_INTEGER, name, &length);
  CHECK(strcmp(name, "MPI_INTEGER") == 0);
  const int failed = end();
  MPI_Info_create_env(0, NULL, &environment);
  return failed || MPI_Info_free(&environment);
}
