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
  HANDLE_TYPE(MPI_Session, MPI_Session_eq, MPI_Session_ne)
  HANDLE_TYPE(MPI_Win, MPI_Win_eq, MPI_Win_ne)

  interface
    subroutine MPI_Sizeof(x, size, ierror)
      type(*) :: x(..)
      integer :: size
      integer, optional :: ierror
    end subroutine
    subroutine MPI_F_sync_reg(buf)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
      type(*), target :: buf(*)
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
  ! Programs that use this module have variables of these names.
  private :: MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_File, MPI_Group, MPI_Info, MPI_Message, MPI_Op
  private :: MPI_Request, MPI_Session, MPI_Status, MPI_Win
  include 'mpi_handles.inc'

  integer(c_int), bind(C, name='mpi_status_ignore_') :: MPI_STATUS_IGNORE(MPI_STATUS_SIZE)
  integer(c_int), bind(C, name='mpi_statuses_ignore_') :: MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)

  include 'mpi_interfaces.inc'
end module

#define KEY_CALLBACKS(T, COPY, DELETE) \
  subroutine COPY(owner, keyval, extra_state, attribute_val_in, attribute_val_out, flag, ierror); import; \
    type(T) :: owner; integer :: keyval, ierror; logical :: flag; \
    integer(MPI_ADDRESS_KIND) :: extra_state, attribute_val_in, attribute_val_out; end; \
  subroutine DELETE(owner, keyval, attribute_val, extra_state, ierror); import; \
    type(T) :: owner; integer :: keyval, ierror; integer(MPI_ADDRESS_KIND) :: attribute_val, extra_state; end

#define ERROR_HANDLER(T, HANDLER) \
  subroutine HANDLER(owner, error_code); import; type(T) :: owner; integer :: error_code; end

module mpi_f08
  use headroom_mpi_base
  implicit none
  include 'mpi_f08_handles.inc'

  type(MPI_Status), bind(C, name='mpi_f08_status_ignore_') :: MPI_STATUS_IGNORE
  type(MPI_Status), bind(C, name='mpi_f08_statuses_ignore_') :: MPI_STATUSES_IGNORE(1)

  abstract interface
    subroutine MPI_User_function(invec, inoutvec, len, datatype)
      use, intrinsic :: iso_c_binding, only: c_ptr
      import
      type(c_ptr), value :: invec, inoutvec
      integer :: len
      type(MPI_Datatype) :: datatype
    end subroutine
    subroutine MPI_Grequest_query_function(extra_state, status, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      type(MPI_Status) :: status
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_free_function(extra_state, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_cancel_function(extra_state, complete, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      logical :: complete
      integer :: ierror
    end subroutine
    KEY_CALLBACKS(MPI_Comm, MPI_Comm_copy_attr_function, MPI_Comm_delete_attr_function)
    KEY_CALLBACKS(MPI_Win, MPI_Win_copy_attr_function, MPI_Win_delete_attr_function)
    KEY_CALLBACKS(MPI_Datatype, MPI_Type_copy_attr_function, MPI_Type_delete_attr_function)
    ERROR_HANDLER(MPI_Comm, MPI_Comm_errhandler_function)
    ERROR_HANDLER(MPI_Win, MPI_Win_errhandler_function)
    ERROR_HANDLER(MPI_Session, MPI_Session_errhandler_function)
    ERROR_HANDLER(MPI_File, MPI_File_errhandler_function)
  end interface

  include 'mpi_f08_interfaces.inc'
end module
