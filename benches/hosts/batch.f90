program batch
  use, intrinsic :: iso_fortran_env, only: real64
  use exoflow
  implicit none

  integer, parameter :: points = 10000, few = 200, repeats = 4, calls = 10
  integer, parameter :: spectra = 200, free = 8, bins = 17
  real(real64), parameter :: condition(8) = &
      [5.29d0, 1.82d0, 1.82d0, 2.51d0, 0.765d0, 0.10d0, 0.43d0, 0.74d0]
  real(real64) :: theta(6, points), y(4, points), draws(6, points)
  real(real64) :: atmospheres(free, spectra), gradient(free, spectra)
  real(real64) :: depths(bins, spectra), cotangent(bins, spectra)
  real(real64) :: starts(repeats), ends(repeats)
  type(exoflow_config) :: config
  type(exoflow_model) :: model, eclipse
  type(exoflow_flow) :: flow
  type(exoflow_observation) :: planet
  type(exoflow_posterior) :: posterior
  integer :: which, round

  call config%create("model.kind = 'interior'")
  call model%create(config)
  call flow%builtin('interior')
  call model%sample_prior(1, theta)
  call config%load('examples/wasp43b.toml')
  call eclipse%create(config)
  call eclipse%sample_prior(1, atmospheres)
  call eclipse%evaluate(atmospheres, cotangent)
  call planet%create(condition(:4), condition(5:))
  do which = 1, calls
    do round = 1, repeats
      call cpu_time(starts(round))
      if (status_of_call() /= 0) error stop
      call cpu_time(ends(round))
    end do
    print *, minval(ends - starts)
  end do

contains

  integer function status_of_call() result(stat)
    integer :: each

    select case (which)
    case (1)
      call model%evaluate(theta, y, stat=stat)
    case (2)
      do each = 1, points
        call model%evaluate(theta(:, each), y(:, 1), stat=stat)
      end do
    case (3)
      call flow%sample(condition, 1, draws, stat=stat)
    case (4)
      do each = 1, few
        call flow%sample(condition, each, draws(:, :1), stat=stat)
      end do
    case (5)
      call eclipse%evaluate(atmospheres, depths, stat=stat)
    case (6)
      call eclipse%vjp(atmospheres, cotangent, depths, gradient, stat=stat)
    case (7)
      call flow%posterior(planet, posterior, model=model, stat=stat)
    case (8)
      do each = 1, few
        call posterior%quantiles('w_vol', [0.16d0, 0.5d0, 0.84d0], y(:3, 1), stat=stat)
      end do
    case (9)
      call posterior%write_csv('target/bench.csv', stat=stat)
    case default
      call flow%load('data/interior.safetensors', stat=stat)
    end select
  end function status_of_call

end program batch
