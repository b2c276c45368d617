/* Linked before a real library, this makes one that crashes at its 101st datatype and hangs at its 51st group. */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

int MPI_Type_contiguous(int count, MPI_Datatype part, MPI_Datatype* made) {
  static int calls;
  if (++calls > 100) raise(SIGSEGV);
  return PMPI_Type_contiguous(count, part, made);
}

int MPI_Group_incl(MPI_Group group, int size, const int members[], MPI_Group* made) {
  static int calls;
  while (++calls > 50) pause();
  return PMPI_Group_incl(group, size, members, made);
}
