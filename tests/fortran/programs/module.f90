! Each kind of argument of the module mpi, on three ranks.
module callbacks
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: big = 2_MPI_ADDRESS_KIND**40
  integer(MPI_ADDRESS_KIND) :: deleted = 0
  integer :: handled_on = MPI_COMM_NULL, handled_code = MPI_SUCCESS, reduced_type = MPI_DATATYPE_NULL
contains
  subroutine add_and_one(in, inout, length, datatype)
    integer :: length, datatype, in(length), inout(length)
    inout = in + inout + 1
    reduced_type = datatype
  end subroutine
  subroutine note_error(comm, code)
    integer :: comm, code
    handled_on = comm
    handled_code = code
  end subroutine
  subroutine add_state(comm, keyval, state, in, out, keep, ierror)
    integer :: comm, keyval, ierror
    integer(MPI_ADDRESS_KIND) :: state, in, out
    logical :: keep
    out = in + state
    keep = comm == MPI_COMM_WORLD
    ierror = MPI_SUCCESS
  end subroutine
  subroutine note_deletion(comm, keyval, value, state, ierror)
    integer :: comm, keyval, ierror
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted = value
    ierror = MPI_SUCCESS
  end subroutine
  subroutine query(state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), ierror
    call MPI_Status_set_cancelled(status, .false., ierror)
    call MPI_Status_set_elements(status, MPI_INTEGER, int(state), ierror)
  end subroutine
  subroutine release(state, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: ierror
    state = -1
    ierror = MPI_SUCCESS
  end subroutine
  subroutine cancel(state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: ierror
    ierror = MPI_SUCCESS
  end subroutine
end module

program kinds_of_arguments
  use, intrinsic :: iso_c_binding
  use callbacks
  implicit none
  integer :: rank, e, status(MPI_STATUS_SIZE)

  call MPI_Init(e)
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank, ierror=e)
  call requests
  call collectives
  call strings
  call attributes
  call errors
  call addresses
  call windows
  call topologies
  call generalized
  call MPI_Finalize(e)
  if (rank == 0) print '(a)', 'all hold'
contains
  include 'checks.inc'

  subroutine requests
    integer :: pending(3), got, index, count, indices(3), statuses(MPI_STATUS_SIZE, 3), first, i
    logical :: done
    pending = MPI_REQUEST_NULL
    call MPI_Irecv(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, pending(2), e)
    call MPI_Send(rank, 1, MPI_INTEGER, mod(rank + 1, 3), 7, MPI_COMM_WORLD, e)
    call MPI_Waitany(3, pending, index, status, e)
    call check(index == 2 .and. pending(2) == MPI_REQUEST_NULL, 'Waitany counts from 1')
    call check(status(MPI_SOURCE) == got .and. status(MPI_TAG) == 7, 'status')
    call MPI_Testany(3, pending, index, done, MPI_STATUS_IGNORE, e)
    call check(done .and. index == MPI_UNDEFINED, 'Testany of none') ! MPICH 4.0.2 departs from the standard here.
    call MPI_Recv_init(got, 1, MPI_INTEGER, 0, 8, MPI_COMM_SELF, pending(3), e)
    first = pending(3)
    call MPI_Start(pending(3), e)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, 8, MPI_COMM_SELF, e)
    call MPI_Waitsome(3, pending, count, indices, statuses, e)
    call check(count == 1 .and. indices(1) == 3 .and. statuses(MPI_TAG, 1) == 8, 'Waitsome')
    call check(pending(3) == first, 'a persistent request stays')
    call MPI_Request_free(pending(3), e)
    do i = 1, 100
      call MPI_Irecv(got, 1, MPI_INTEGER, 0, 9, MPI_COMM_SELF, pending(1), e)
      if (i == 1) first = pending(1)
      call check(abs(pending(1) - first) < 10, 'numbers are used again')
      call MPI_Send(i, 1, MPI_INTEGER, 0, 9, MPI_COMM_SELF, e)
      call MPI_Waitall(3, pending, MPI_STATUSES_IGNORE, e)
    end do
    call check(got == 100 .and. all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'ignored statuses')
  end subroutine

  subroutine collectives
    integer :: total, op, sent(3), got(3), bytes, comm
    logical :: all_true
    complex(8) :: z
    total = rank
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    call check(total == 3, 'in place')
    call MPI_Allreduce(rank /= 1, all_true, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, e)
    call check(.not. all_true, 'logical and')
    call MPI_Allreduce((0d0, 1d0), z, 1, MPI_COMPLEX16, MPI_PROD, MPI_COMM_WORLD, e)
    call check(abs(z - (0d0, -1d0)) < 1d-12, 'complex product')
    call MPI_Op_create(add_and_one, .true., op, e)
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call MPI_Reduce_local(0, total, 1, MPI_INTEGER, op, e)
    call check(total == 6 .and. reduced_type == MPI_INTEGER, 'an operation')
    call MPI_Op_free(op, e)
    sent = 10 * rank + [0, 1, 2]
    call MPI_Alltoallw(sent, [1, 1, 1], [0, 4, 8], spread(MPI_INTEGER, 1, 3), &
                       got, [1, 1, 1], [0, 4, 8], spread(MPI_INTEGER, 1, 3), MPI_COMM_WORLD, e)
    call check(all(got == rank + [0, 10, 20]), 'arrays of datatypes')
    call MPI_Comm_split(MPI_COMM_WORLD, MPI_UNDEFINED, 0, comm, e)
    call check(comm == MPI_COMM_NULL, 'no colour')
    call MPI_Sizeof(sent, bytes, e)
    call check(bytes == 4, 'Sizeof')
  end subroutine

  subroutine strings
    character(MPI_MAX_OBJECT_NAME) :: name
    character(12) :: value
    integer :: length, info
    logical :: found
    name = repeat('x', len(name))
    call MPI_Comm_set_name(MPI_COMM_SELF, 'just me   ', e)
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, e)
    call check(name == 'just me' .and. length == 7, 'padding')
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' a value  ', e)
    call MPI_Info_get(info, 'key', len(value), value, found, e)
    call check(found .and. value == 'a value', 'info loses its blanks')
    call MPI_Info_get(info, 'other', len(value), value, found, e)
    call check(.not. found .and. value == 'a value', 'a missing key')
    call MPI_Info_free(info, e)
  end subroutine

  subroutine attributes
    integer(MPI_ADDRESS_KIND) :: value
    integer :: key, old_key, dropped, copy, narrow(2)
    logical :: found
    value = -1
    narrow = -1
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
    call MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, narrow(1), found, e)
    call check(found .and. value == 268435455 .and. all(narrow == [268435455, -1]), 'the tag bound of MPICH 4.0.2')
    call MPI_Comm_create_keyval(add_state, note_deletion, key, big, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, dropped, big, e)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, old_key, 0, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, big + 1, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, dropped, big, e)
    call MPI_Attr_put(MPI_COMM_WORLD, old_key, -5, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)
    call MPI_Comm_get_attr(copy, key, value, found, e)
    call check(found .and. value == 2 * big + 1, 'a copied attribute')
    call MPI_Attr_get(copy, old_key, narrow(1), found, e)
    call check(found .and. all(narrow == [-5, -1]), 'an attribute of MPI-1')
    call MPI_Comm_get_attr(copy, dropped, value, found, e)
    call check(.not. found, 'an attribute that is not copied')
    call MPI_Comm_free(copy, e)
    call check(copy == MPI_COMM_NULL .and. deleted == 2 * big + 1, 'a deleted attribute')
  end subroutine

  subroutine errors
    integer :: comm, handler, code, class, length
    character(MPI_MAX_ERROR_STRING) :: text
    call MPI_Comm_dup(MPI_COMM_SELF, comm, e)
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(comm, handler, e)
    call MPI_Send(rank, 1, MPI_INTEGER, 5, 0, comm, code)
    call MPI_Error_class(code, class, e)
    call check(class == MPI_ERR_RANK .and. handled_on == comm .and. handled_code == code, 'an error handler')
    call MPI_Error_string(code, text, length, e)
    call check(length > 0 .and. length == len_trim(text), 'an error string')
    call MPI_Errhandler_free(handler, e)
    call MPI_Comm_free(comm, e)
  end subroutine

  subroutine addresses
    integer, volatile :: values(4)
    integer :: got(2), datatype, extent(2), integers(2), types(1)
    integer(MPI_ADDRESS_KIND) :: places(2)
    values = [1, 2, 3, 4]
    call MPI_Get_address(values(2), places(1), e)
    call MPI_Get_address(values(4), places(2), e)
    call check(MPI_Aint_diff(places(2), places(1)) == 8, 'addresses')
    call MPI_Type_create_hindexed(2, [1, 1], places, MPI_INTEGER, datatype, e)
    call MPI_Type_commit(datatype, e)
    call MPI_Sendrecv(MPI_BOTTOM, 1, datatype, 0, 0, got, 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE, e)
    call check(all(got == [2, 4]), 'MPI_BOTTOM')
    call MPI_Type_free(datatype, e)
    extent = -1
    call MPI_Type_struct(2, [1, 1], [0, 8], [MPI_INTEGER, MPI_INTEGER], datatype, e)
    call MPI_Type_extent(datatype, extent(1), e)
    call check(all(extent == [12, -1]), 'displacements of MPI-1')
    call MPI_Type_free(datatype, e)
    call MPI_Type_contiguous(2, MPI_DOUBLE_PRECISION, datatype, e)
    call MPI_Type_get_contents(datatype, 1, 0, 1, integers, places, types, e)
    call check(types(1) == MPI_DOUBLE_PRECISION, 'a predefined component')
    call MPI_Type_free(datatype, e)
  end subroutine

  subroutine windows
    integer(MPI_ADDRESS_KIND) :: address, bytes, value
    type(c_ptr) :: base
    integer, pointer :: cell
    integer :: win, unit, attached(100)
    logical :: found
    bytes = 4
    call MPI_Win_allocate_shared(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, e)
    call c_f_pointer(base, cell)
    cell = 100 + rank
    call MPI_Win_fence(0, win, e)
    call MPI_Win_shared_query(win, 2, bytes, unit, address, e)
    call c_f_pointer(transfer(address, base), cell)
    call check(cell == 102 .and. bytes == 4 .and. unit == 4, 'a shared window')
    call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, e)
    call check(value == transfer(base, value), 'the base')
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, e)
    call check(value == 4, 'the size')
    call MPI_Win_free(win, e)
    call MPI_Alloc_mem(bytes, MPI_INFO_NULL, base, e)
    call c_f_pointer(base, cell)
    call MPI_Free_mem(cell, e)
    call MPI_Buffer_attach(attached, 400, e)
    address = 17
    call MPI_Buffer_detach(address, unit, e)
    call check(unit == 400 .and. address == 17, 'Buffer_detach leaves its first argument')
  end subroutine

  subroutine topologies
    integer :: comm, dims(2), coords(2), in, out
    logical :: periods(2), weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [3, 1], [.true., .false.], .false., comm, e)
    call MPI_Cart_get(comm, 2, dims, periods, coords, e)
    call MPI_Topo_test(comm, in, e)
    call check(in == MPI_CART .and. periods(1) .and. .not. periods(2) .and. coords(1) == rank, 'a grid')
    call MPI_Comm_free(comm, e)
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [mod(rank + 2, 3)], MPI_UNWEIGHTED, 1, [mod(rank + 1, 3)], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., comm, e)
    call MPI_Dist_graph_neighbors_count(comm, in, out, weighted, e)
    call check(in == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(comm, e)
  end subroutine

  subroutine generalized
    integer(MPI_ADDRESS_KIND), volatile :: state
    integer :: request, count
    state = 6
    call MPI_Grequest_start(query, release, cancel, state, request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    call check(count == 6 .and. state == -1, 'a generalized request')
  end subroutine
end program
