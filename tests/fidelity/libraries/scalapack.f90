! scalapack STEPS LEAK: solves a dense system on a new process grid in each step.
! The mistake is to omit blacs_gridexit.
program dense_solves
  use, intrinsic :: iso_fortran_env, only: output_unit
  implicit none
  integer, parameter :: order = 16, block_size = 4
  integer :: rank, ranks, step, steps
  logical :: leak

  steps = argument(1)
  leak = argument(2) /= 0
  call blacs_pinfo(rank, ranks)

  do step = 1, steps
    if (rank == 0) then
      print '(a, i0)', 'step ', step
      flush (output_unit)
    end if
    call solve(diagonal=2d0*order + step)
  end do

  call blacs_exit(0)

contains

  integer function argument(position)
    integer, intent(in) :: position
    character(16) :: text
    call get_command_argument(position, text)
    read (text, *) argument
  end function

  subroutine solve(diagonal)
    double precision, intent(in) :: diagonal
    double precision :: matrix(order, order), solution(order)
    integer :: grid, matrix_layout(9), solution_layout(9), pivots(order + block_size), info

    call blacs_get(-1, 0, grid)
    call blacs_gridinit(grid, 'R', 1, ranks)
    call descinit(matrix_layout, order, order, block_size, block_size, 0, 0, grid, order, info)
    call descinit(solution_layout, order, 1, block_size, block_size, 0, 0, grid, order, info)
    call pdlaset('A', order, order, 1d0, diagonal, matrix, 1, 1, matrix_layout)
    solution = 1
    call pdgesv(order, 1, matrix, 1, 1, matrix_layout, pivots, solution, 1, 1, solution_layout, info)
    if (info /= 0) error stop 'pdgesv failed'
    if (.not. leak) call blacs_gridexit(grid)
  end subroutine
end program
