! Ends with STOP, with a code if it has an argument.
program stops
  implicit none
  include 'mpif.h'
  integer :: error, rank

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Finalize(error)
  print '(a, i0)', 'stopping ', rank
  if (command_argument_count() > 0) stop 1
  stop
end program
