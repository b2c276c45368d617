! The modules mpi and mpi_f08. They only declare: the variables and procedures are in libheadroom-smpi.

#define HANDLE_TYPE(T, EQ, NE) \
  type, bind(C) :: T; integer(c_int) :: MPI_VAL; end type; \
  interface operator(==); elemental logical function EQ(a, b); import; type(T), intent(in) :: a, b; end; end interface; \
  interface operator(/=); elemental logical function NE(a, b); import; type(T), intent(in) :: a, b; end; end interface

! What the two have in common.
module headroom_mpi_base
  use, intrinsic :: iso_c_binding, only: c_char, c_int
  implicit none
  private :: c_char, c_int
  include 'constants.inc'

  integer(c_int), bind(C, name='mpi_bottom_') :: MPI_BOTTOM
  integer(c_int), bind(C, name='mpi_in_place_') :: MPI_IN_PLACE
  integer(c_int), bind(C, name='mpi_unweighted_') :: MPI_UNWEIGHTED(1)
  integer(c_int), bind(C, name='mpi_weights_empty_') :: MPI_WEIGHTS_EMPTY(1)
  integer(c_int), bind(C, name='mpi_errcodes_ignore_') :: MPI_ERRCODES_IGNORE(1)
  character(kind=c_char), bind(C, name='mpi_argv_null_') :: MPI_ARGV_NULL(1)
  character(kind=c_char), bind(C, name='mpi_argvs_null_') :: MPI_ARGVS_NULL(1, 1)

  type, bind(C) :: MPI_Status
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
    integer(c_int) :: internal(MPI_STATUS_SIZE - 3)
  end type

  HANDLE_TYPE(MPI_Comm, MPI_Comm_eq, MPI_Comm_ne)
  HANDLE_TYPE(MPI_Datatype, MPI_Datatype_eq, MPI_Datatype_ne)
  HANDLE_TYPE(MPI_Errhandler, MPI_Errhandler_eq, MPI_Errhandler_ne)
  HANDLE_TYPE(MPI_File, MPI_File_eq, MPI_File_ne)
  HANDLE_TYPE(MPI_Group, MPI_Group_eq, MPI_Group_ne)
  HANDLE_TYPE(MPI_Info, MPI_Info_eq, MPI_Info_ne)
  HANDLE_TYPE(MPI_Message, MPI_Message_eq, MPI_Message_ne)
  HANDLE_TYPE(MPI_Op, MPI_Op_eq, MPI_Op_ne)
  HANDLE_TYPE(MPI_Request, MPI_Request_eq, MPI_Request_ne)
  HANDLE_TYPE(MPI_Win, MPI_Win_eq, MPI_Win_ne)

  interface
    subroutine MPI_Sizeof(x, size, ierror)
      type(*) :: x(..)
      integer :: size
      integer, optional :: ierror
    end subroutine
    subroutine MPI_F_sync_reg(buf)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
      type(*) :: buf(*)
    end subroutine
    subroutine MPI_Status_f2f08(f_status, f08_status, ierror)
      import
      integer :: f_status(MPI_STATUS_SIZE)
      type(MPI_Status) :: f08_status
      integer, optional :: ierror
    end subroutine
    subroutine MPI_Status_f082f(f08_status, f_status, ierror)
      import
      type(MPI_Status) :: f08_status
      integer :: f_status(MPI_STATUS_SIZE)
      integer, optional :: ierror
    end subroutine
  end interface
end module

module mpi
  use, intrinsic :: iso_c_binding, only: c_int
  use headroom_mpi_base
  implicit none
  private :: c_int
  include 'mpi_handles.inc'

  integer(c_int), bind(C, name='mpi_status_ignore_') :: MPI_STATUS_IGNORE(MPI_STATUS_SIZE)
  integer(c_int), bind(C, name='mpi_statuses_ignore_') :: MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)

  include 'mpi_interfaces.inc'
end module

module mpi_f08
  use headroom_mpi_base
  implicit none
  include 'mpi_f08_handles.inc'

  type(MPI_Status), bind(C, name='mpi_f08_status_ignore_') :: MPI_STATUS_IGNORE
  type(MPI_Status), bind(C, name='mpi_f08_statuses_ignore_') :: MPI_STATUSES_IGNORE(1)

  include 'mpi_f08_interfaces.inc'
end module
