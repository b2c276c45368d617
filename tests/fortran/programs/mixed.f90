! Handles and a status pass between Fortran and mixed.c.
program mixed
  use mpi
  implicit none
  interface
    subroutine receive_in_c(comm, datatype, request, value) bind(C)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int) :: comm, datatype, request, value
    end subroutine
    integer(c_int) function tag_in_c(status) bind(C)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int) :: status(*)
    end function
  end interface
  integer :: comm, request, status(MPI_STATUS_SIZE), e
  integer, volatile :: value

  call MPI_Init(e)
  call MPI_Comm_dup(MPI_COMM_SELF, comm, e)
  call receive_in_c(comm, MPI_INTEGER, request, value)
  call MPI_Send(42, 1, MPI_INTEGER, 0, 7, comm, e)
  call MPI_Wait(request, status, e)
  print '(i0,1x,i0)', value, tag_in_c(status)
  call MPI_Comm_free(comm, e)
  call MPI_Finalize(e)
end program
