#include <mpi.h>

typedef struct {
  MPI_Comm comm; // A ring of all ranks.
  int left, right;
} Mesh;

typedef struct {
  long out, from_left, from_right;
  MPI_Request requests[4];
} Halo;

void mesh_build(Mesh* mesh, int generation);
void mesh_destroy(Mesh* mesh);

void halo_connect(Halo* halo, const Mesh* mesh);
long halo_relax(Halo* halo, long value);
void halo_disconnect(Halo* halo);

long residual(const Mesh* mesh, long value);
void checkpoint(const Mesh* mesh, long value);
