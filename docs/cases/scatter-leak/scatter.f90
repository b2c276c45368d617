! Deals out work and collects the results, 200,002 times. It is correct. Usage: scatter [STEPS_BETWEEN_BARRIERS]
program scatter
  implicit none
  include 'mpif.h'
  integer, parameter :: most = 100000
  integer :: rank, ranks, i, m, error, stride = 100
  double precision, allocatable :: work(:), share(:), results(:)
  character(32) :: word

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call get_command_argument(1, word)
  if (word /= '') read (word, *) stride
  allocate (work(2*most), share(2*most), results(most), source=1d0)

  do i = 0, 200001
    if (rank == 0) m = int(abs(sin(i/100 + 1.0))*most/ranks)
    call MPI_Bcast(m, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
    call MPI_Scatter(work, 2*m, MPI_REAL8, share, 2*m, MPI_REAL8, 0, MPI_COMM_WORLD, error) ! leaks here
    call MPI_Gather(share, m, MPI_REAL8, results, m, MPI_REAL8, 0, MPI_COMM_WORLD, error)
    if (mod(i, stride) == 0) call MPI_Barrier(MPI_COMM_WORLD, error)
  end do

  if (rank == 0) print '(i0, a)', i, ' steps are done'
  call MPI_Finalize(error)
end program
