#include "solver.h"

// Every generation of the mesh puts the ranks on the ring in another order.
void mesh_build(Mesh* mesh, int generation) {
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, 0, generation % 2 == 0 ? rank : -rank, &mesh->comm);
  MPI_Comm_rank(mesh->comm, &rank);
  mesh->left = (rank + size - 1) % size;
  mesh->right = (rank + 1) % size;
}

void mesh_destroy(Mesh* mesh) { MPI_Comm_free(&mesh->comm); }

long residual(const Mesh* mesh, long value) {
  MPI_Comm own;
  MPI_Comm_dup(mesh->comm, &own);
  long largest;
  MPI_Allreduce(&value, &largest, 1, MPI_LONG, MPI_MAX, own);
  MPI_Comm_free(&own);
  return largest;
}
