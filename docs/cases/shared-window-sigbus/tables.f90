! Builds one shared table after another, and frees none. All ranks are on one node.
! Usage: tables INTEGERS TABLES [untouched]
program tables
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use mpi
  implicit none
  integer :: rank, ranks, window, unit, k, count, error
  integer(MPI_ADDRESS_KIND) :: n, bytes
  integer, pointer :: table(:)
  type(c_ptr) :: base
  character(32) :: word

  call MPI_Init(error)
  call get_command_argument(1, word); read (word, *) n
  call get_command_argument(2, word); read (word, *) count
  call get_command_argument(3, word)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

  do k = 1, count
    bytes = 0
    if (rank == 0) bytes = 4*n
    call MPI_Win_allocate_shared(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, error) ! made here
    call MPI_Win_shared_query(window, 0, bytes, unit, base, error)
    call c_f_pointer(base, table, [n])
    if (word /= 'untouched') table(n*rank/ranks + 1:n*(rank + 1)/ranks) = k ! fails here
    call MPI_Win_fence(0, window, error)
  end do

  if (rank == 0) print '(i0, a)', count, ' tables were built'
  call MPI_Finalize(error)
end program
