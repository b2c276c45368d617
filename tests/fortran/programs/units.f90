! All ranks use the same unit numbers, read one file, and draw from one seed.
program units
  use mpi_f08
  implicit none
  integer :: rank, given, unclosed, i, length
  real :: mine, roots
  logical :: opened
  character(20) :: name

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Barrier(MPI_COMM_WORLD)
  inquire (10, opened=opened)
  call check(.not. opened, 'a unit is closed until this rank opens it')
  write (name, '(a,i0)') 'out.', rank
  open (10, file=name)
  open (11, file='input', action='read')
  open (newunit=unclosed, file=trim(name)//'.unclosed')
  do i = 1, 2
    call MPI_Barrier(MPI_COMM_WORLD)
    read (11, *) given
    write (10, '(i0)') given + rank
  end do
  close (10)
  write (unclosed, '(a)') 'kept'
  print '(a,i0)', 'sum ', sum_of(rank) ! Other ranks print while this statement is open.

  call random_seed(size=length)
  call random_seed(put=[(i, i=1, length)])
  call MPI_Barrier(MPI_COMM_WORLD)
  call random_number(mine)
  roots = mine
  call MPI_Bcast(roots, 1, MPI_REAL, 0, MPI_COMM_WORLD)
  call check(mine == roots, 'one seed gives one sequence')
  call MPI_Finalize()
contains
  include 'checks.inc'

  integer function sum_of(value)
    integer :: value
    call MPI_Allreduce(value, sum_of, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  end function
end program
