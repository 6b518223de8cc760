program batch
  use, intrinsic :: iso_fortran_env, only: real64
  use exoflow
  implicit none

  integer, parameter :: points = 10000, repeats = 6, calls = 4
  integer, parameter :: spectra = 200, free = 8, bins = 17
  real(real64), parameter :: condition(8) = &
      [5.29d0, 1.82d0, 1.82d0, 2.51d0, 0.765d0, 0.10d0, 0.43d0, 0.74d0]
  real(real64) :: theta(6, points), y(4, points), draws(6, points)
  real(real64) :: atmospheres(free, spectra), gradient(free, spectra)
  real(real64) :: depths(bins, spectra), cotangent(bins, spectra)
  real(real64) :: times(calls + 1, repeats)
  type(exoflow_config) :: config
  type(exoflow_model) :: model, eclipse
  type(exoflow_flow) :: flow
  integer :: round, stat(calls)

  call config%create("model.kind = 'interior'")
  call model%create(config)
  call flow%builtin('interior')
  call model%sample_prior(1, theta)
  call config%load('examples/wasp43b.toml')
  call eclipse%create(config)
  call eclipse%sample_prior(1, atmospheres)
  call eclipse%evaluate(atmospheres, cotangent)
  do round = 1, repeats
    call cpu_time(times(1, round))
    call model%evaluate(theta, y, stat=stat(1))
    call cpu_time(times(2, round))
    call flow%sample(condition, 1, draws, stat=stat(2))
    call cpu_time(times(3, round))
    call eclipse%evaluate(atmospheres, depths, stat=stat(3))
    call cpu_time(times(4, round))
    call eclipse%vjp(atmospheres, cotangent, depths, gradient, stat=stat(4))
    call cpu_time(times(5, round))
    if (any(stat /= 0)) error stop
  end do
  print *, minval(times(2:, :) - times(:calls, :), dim=2)
end program batch
