! Shared by the programs that check themselves. Their expected values hold on MPICH too.
subroutine check(holds, what)
  logical, intent(in) :: holds
  character(*), intent(in) :: what
  if (holds) return
  print '(2a)', 'wrong: ', what
  error stop 3
end subroutine
