subroutine check(holds, what)
  logical, intent(in) :: holds
  character(*), intent(in) :: what

  if (holds) return
  write (error_unit, '(2a)') 'does not hold: ', what
  error stop
end subroutine check
