! Makes one communicator and one broadcast through each of Fortran's three interfaces.
subroutine with_header()
  implicit none
  include 'mpif.h'
  integer :: copy, value, error
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error) ! header
  call MPI_Bcast(value, 1, MPI_INTEGER, 0, copy, error)
end subroutine

subroutine with_module()
  use mpi
  implicit none
  integer :: copy, value, error
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error) ! module
  call MPI_Bcast(value, 1, MPI_INTEGER, 0, copy, error)
end subroutine

program interfaces
  use mpi_f08
  implicit none
  type(MPI_Comm) :: copy
  integer :: value
  call MPI_Init()
  call with_header()
  call with_module()
  call MPI_Comm_dup(MPI_COMM_WORLD, copy) ! modern
  call MPI_Bcast(value, 1, MPI_INTEGER, 0, copy)
  call MPI_Finalize()
end program
