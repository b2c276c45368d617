! MPI inside parallel regions: from the master thread, or with an argument from all.
program hybrid
  use mpi_f08
  use omp_lib
  implicit none
  integer :: rank, provided, threads, total
  character(20) :: name

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  write (name, '(a,i0)') 'out.', rank
  open (10, file=name)
  threads = 0
  !$omp parallel num_threads(3)
  !$omp atomic
  threads = threads + 1
  !$omp barrier
  if (omp_get_thread_num() == 0 .or. command_argument_count() > 0) then
    call MPI_Allreduce(threads, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD) ! in the region
  end if
  write (10, '(i0)') rank
  !$omp end parallel
  if (rank == 0) print '(i0)', total
  call MPI_Finalize()
end program
