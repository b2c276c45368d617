! Makes one communicator and one broadcast through each of Fortran's three interfaces, and a table of datatypes.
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
  type(MPI_Datatype) :: types(40)
  integer :: value, i
  call MPI_Init()
  call with_header()
  call with_module()
  call MPI_Comm_dup(MPI_COMM_WORLD, copy) ! modern
  call MPI_Bcast(value, 1, MPI_INTEGER, 0, copy)
  do i = 1, size(types)
    call MPI_Type_dup(MPI_INTEGER, types(i))
  end do
  call MPI_Finalize()
end program
