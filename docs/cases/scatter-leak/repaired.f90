! The same work with sends of its own, which this library does not leak. An upgrade is the better repair.
program repaired
  implicit none
  include 'mpif.h'
  integer, parameter :: most = 100000
  integer :: rank, ranks, i, m, peer, error
  double precision, allocatable :: work(:), share(:), results(:)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  allocate (work(2*most), share(2*most), results(most), source=1d0)

  do i = 0, 200001
    m = int(abs(sin(i/100 + 1.0))*most/ranks)
    if (rank == 0) then
      do peer = 1, ranks - 1
        call MPI_Send(work(2*m*peer + 1), 2*m, MPI_REAL8, peer, 0, MPI_COMM_WORLD, error)
      end do
      results(:m) = work(:m)
      do peer = 1, ranks - 1
        call MPI_Recv(results(m*peer + 1), m, MPI_REAL8, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
      end do
    else
      call MPI_Recv(share, 2*m, MPI_REAL8, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
      call MPI_Send(share, m, MPI_REAL8, 0, 1, MPI_COMM_WORLD, error)
    end if
  end do

  if (rank == 0) print '(i0, a)', i, ' steps are done'
  call MPI_Finalize(error)
end program
