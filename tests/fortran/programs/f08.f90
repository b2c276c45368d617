! What mpi_f08 adds, on three ranks.
program modern
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  procedure(MPI_User_function) :: larger
  type(MPI_Comm) :: comm
  type(MPI_Request) :: pending(2)
  type(MPI_Status) :: statuses(2)
  type(MPI_Op) :: op
  type(c_ptr) :: detached
  integer, target :: attached(100)
  integer, asynchronous :: got(2, 2)
  integer :: rank, count, code, largest, row(3, 3)
  character(MPI_MAX_OBJECT_NAME) :: name
  character(5) :: word

  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_WORLD, comm)
  call MPI_Comm_rank(comm, rank, code)
  call check(code == MPI_SUCCESS .and. comm /= MPI_COMM_WORLD .and. .not. comm == MPI_COMM_NULL, 'comparisons')

  call MPI_Irecv(got, 4, MPI_INTEGER, MPI_ANY_SOURCE, 3, comm, pending(1))
  call MPI_Isend(rank, 1, MPI_INTEGER, dest=mod(rank + 1, 3), tag=3, comm=comm, request=pending(2))
  call MPI_Waitall(2, pending, statuses)
  call MPI_Get_count(statuses(1), MPI_INTEGER, count)
  call check(statuses(1)%MPI_SOURCE == got(1, 1) .and. statuses(1)%MPI_TAG == 3 .and. count == 1, 'status')
  call check(pending(1) == MPI_REQUEST_NULL .and. pending(2)%MPI_VAL == MPI_REQUEST_NULL%MPI_VAL, 'null requests')

  row = rank
  call MPI_Sendrecv_replace(row(2, :), 3, MPI_INTEGER, mod(rank + 1, 3), 0, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE)
  call check(all(row(2, :) == mod(rank + 2, 3)) .and. all(row(1, :) == rank), 'a section')
  word = merge('hello', '     ', rank == 0)
  call MPI_Bcast(word, 5, MPI_CHARACTER, 0, comm)
  call MPI_Comm_set_name(comm, word)
  call MPI_Comm_get_name(comm, name, count)
  call check(name == 'hello', 'strings without ierror')

  call MPI_Op_create(larger, .true., op)
  largest = rank
  call MPI_Allreduce(MPI_IN_PLACE, largest, 1, MPI_INTEGER, op, comm)
  call check(largest == 2, 'an operation')
  call MPI_Op_free(op)

  call MPI_Buffer_attach(attached, 400)
  call MPI_Buffer_detach(detached, count)
  call check(c_associated(detached, c_loc(attached)), 'Buffer_detach gives the address')

  call size_in_older_code(comm%MPI_VAL, count)
  call check(count == 3, 'handles pass to the module mpi')
  call kept_sections()
  call MPI_Comm_free(comm)
  call strings_and_profiling_names()
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'all hold'
contains
  include 'checks.inc'

  subroutine kept_sections()
    integer, asynchronous :: sent(4, 3), received(4, 5), sums(6)
    integer :: i, left, right
    left = mod(rank + 2, 3)
    right = mod(rank + 1, 3)
    sent = reshape([(100 * rank + i, i = 1, 12)], [4, 3])
    received = -1
    call MPI_Irecv(received(1:3:2, 1:5:2), 6, MPI_INTEGER, left, 0, comm, pending(1))
    call MPI_Issend(sent(2:3, :), 6, MPI_INTEGER, right, 0, comm, pending(2))
    call MPI_Waitall(2, pending, MPI_STATUSES_IGNORE)
    call check(all(received(1:3:2, 1:5:2) == sent(2:3, :) + 100 * (left - rank)), 'sections in nonblocking calls')
    call check(all(received(2, :) == -1) .and. all(received(:, 2) == -1), 'what lies between')

    call MPI_Recv_init(received(4, 1:3), 3, MPI_INTEGER, left, 0, comm, pending(1))
    call MPI_Send_init(sent(1, :), 3, MPI_INTEGER, right, 0, comm, pending(2))
    do i = 1, 2
      sent(1, :) = [i, rank, 7]
      call MPI_Startall(2, pending)
      call MPI_Waitall(2, pending, MPI_STATUSES_IGNORE)
      call check(all(received(4, :) == [i, left, 7, -1, -1]), 'sections in persistent calls')
    end do
    call MPI_Request_free(pending(1))
    call MPI_Request_free(pending(2))

    sums = rank
    call MPI_Ibcast(sums(1:5:2), 3, MPI_INTEGER, 2, comm, pending(1))
    call MPI_Iallreduce(MPI_IN_PLACE, sums(6), 1, MPI_INTEGER, MPI_SUM, comm, pending(2))
    call MPI_Waitall(2, pending, MPI_STATUSES_IGNORE)
    call check(all(sums == [2, rank, 2, rank, 2, 3]), 'a section in a collective')
  end subroutine

  subroutine strings_and_profiling_names()
    type(MPI_Info) :: info
    character(len=8) :: text
    integer :: length
    logical :: found
    call PMPI_Info_create(info)
    call MPI_Info_set(info, 'key', 'value')
    length = 3
    call MPI_Info_get_string(info, 'key', length, text, found)
    call check(found .and. length == 5 .and. text == 'val', 'a length has no null')
    call MPI_Info_free(info)
  end subroutine
end program

subroutine larger(invec, inoutvec, len, datatype)
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  type(c_ptr), value :: invec, inoutvec
  integer :: len
  type(MPI_Datatype) :: datatype
  integer, pointer :: in(:), inout(:)
  call c_f_pointer(invec, in, [len])
  call c_f_pointer(inoutvec, inout, [len])
  if (datatype == MPI_INTEGER) inout = max(in, inout)
end subroutine

subroutine size_in_older_code(comm, ranks)
  use mpi
  implicit none
  integer :: comm, ranks, e
  call MPI_Comm_size(comm, ranks, e)
end subroutine
