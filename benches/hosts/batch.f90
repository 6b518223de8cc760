program batch
  use, intrinsic :: iso_fortran_env, only: real64
  use exoflow
  implicit none

  integer, parameter :: points = 10000, repeats = 6
  real(real64), parameter :: condition(8) = &
      [5.29d0, 1.82d0, 1.82d0, 2.51d0, 0.765d0, 0.10d0, 0.43d0, 0.74d0]
  real(real64) :: theta(6, points), y(4, points), draws(6, points)
  real(real64) :: times(3, repeats)
  type(exoflow_config) :: config
  type(exoflow_model) :: model
  type(exoflow_flow) :: flow
  integer :: round, stat(2)

  call config%create("model.kind = 'interior'")
  call model%create(config)
  call flow%builtin('interior')
  call model%sample_prior(1, theta)
  do round = 1, repeats
    call cpu_time(times(1, round))
    call model%evaluate(theta, y, stat=stat(1))
    call cpu_time(times(2, round))
    call flow%sample(condition, 1, draws, stat=stat(2))
    call cpu_time(times(3, round))
    if (any(stat /= 0)) error stop
  end do
  print *, minval(times(2:, :) - times(:2, :), dim=2)
end program batch
