! Goes wrong on purpose, in the way that its first argument names.
module faults
  use mpi
  implicit none
contains
  subroutine leak_communicators
    integer :: comm, e
    do
      call MPI_Comm_dup(MPI_COMM_WORLD, comm, e) ! leaks
    end do
  end subroutine
end module

program endings
  use faults
  implicit none
  character(20) :: how, word
  integer :: rank, e, handle, stale, i, length
  integer, pointer :: nowhere => null()
  real(8), allocatable :: field(:)

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call get_command_argument(1, how)
  select case (how)
  case ('leak')
    call leak_communicators
  case ('crash')
    nowhere = 1 ! crashes
  case ('read')
    open (10, status='scratch')
    read (10, *) i ! meets the end
  case ('allocate')
    allocate (field(8 * 1024 * 1024))
    field = rank
    call MPI_Bcast(field, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, e)
  case ('communicator')
    call MPI_Comm_dup(MPI_COMM_WORLD, handle, e)
    stale = handle
    call MPI_Comm_free(handle, e)
    call MPI_Barrier(stale, e) ! stale communicator
  case ('request')
    call MPI_Ibarrier(MPI_COMM_WORLD, handle, e)
    stale = handle
    call MPI_Wait(handle, MPI_STATUS_IGNORE, e)
    call MPI_Wait(stale, MPI_STATUS_IGNORE, e) ! stale request
  case ('datatype')
    call MPI_Send(rank, 1, MPI_SUM, 0, 0, MPI_COMM_WORLD, e) ! no datatype
  case ('port')
    call MPI_Open_port(MPI_INFO_NULL, word, e) ! unsupported
  end select
  call MPI_Finalize(e)

  do i = 2, command_argument_count()
    call get_command_argument(i, word, length)
    if (rank == 0) print '(3a)', '[', word(:length), ']'
  end do
  if (how == 'stop') stop
  if (how == 'stop1' .and. rank == 1) stop 1 ! stops with 1
  if (how == 'error' .and. rank == 1) error stop 'gave up' ! stops in error
end program
