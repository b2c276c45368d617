#include "solver.h"

// Persistent requests are set up once for a mesh, and started in every step.
void halo_connect(Halo* halo, const Mesh* mesh) {
  MPI_Recv_init(&halo->from_left, 1, MPI_LONG, mesh->left, 0, mesh->comm, &halo->requests[0]);
  MPI_Recv_init(&halo->from_right, 1, MPI_LONG, mesh->right, 1, mesh->comm, &halo->requests[1]);
  MPI_Send_init(&halo->out, 1, MPI_LONG, mesh->right, 0, mesh->comm, &halo->requests[2]);
  MPI_Send_init(&halo->out, 1, MPI_LONG, mesh->left, 1, mesh->comm, &halo->requests[3]);
}

long halo_relax(Halo* halo, long value) {
  halo->out = value;
  MPI_Startall(4, halo->requests);
  MPI_Waitall(4, halo->requests, MPI_STATUSES_IGNORE);
  return (value + 2 * halo->from_left + 3 * halo->from_right) % 1000003;
}

void halo_disconnect(Halo* halo) {
  for (int i = 0; i < 4; i++) MPI_Request_free(&halo->requests[i]);
}
