! The dayside of WASP-43 b: a model beside the data, with ln L and its gradient.
!
! Run it from the folder that holds examples/.
program wasp43b
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use exoflow
  implicit none

  call compare()

contains

  subroutine compare()
    real(real64), parameter :: ppm = 1d6
    ! Four temperatures in K, and log10 of the mixing ratios of H2O, CO, CO2 and CH4.
    real(real64), parameter :: theta(*) = &
        [1900d0, 1500d0, 1620d0, 1600d0, -4.3d0, -5.4d0, -8d0, -10d0]
    type(exoflow_config) :: config
    type(exoflow_model) :: model
    type(exoflow_observation) :: dayside
    real(real64), allocatable :: wavelengths_um(:), full_widths_um(:), depths(:), cotangent(:)
    real(real64), allocatable :: measured(:), sigma_minus(:), sigma_plus(:)
    real(real64) :: ln_l, gradient(size(theta))
    character(:), allocatable :: warnings
    character(20), allocatable :: names(:)
    character(300) :: why
    integer :: stat, bins, row

    call config%load('examples/wasp43b.toml', stat, why)
    if (stat == 0) call model%create(config, stat, why)
    if (stat == 0) call dayside%load(config, stat, why)
    call stop_on_failure(stat, why)
    call model%warnings(warnings)
    if (warnings /= '') write (error_unit, '(a)') warnings

    call model%count(EXOFLOW_OBSERVABLES, bins)
    allocate(wavelengths_um(bins), full_widths_um(bins), depths(bins), cotangent(bins))
    allocate(measured(bins), sigma_minus(bins), sigma_plus(bins))
    call model%bins(wavelengths_um, full_widths_um)
    call dayside%values(measured, sigma_minus, sigma_plus)
    call model%evaluate(theta, depths, stat=stat, errmsg=why)
    call stop_on_failure(stat, why)
    call dayside%ln_likelihood(depths, ln_l)

    ! The vjp carries d ln L / d depth back to the parameters. These errors are symmetric.
    cotangent = (measured - depths) / sigma_plus**2
    call model%vjp(theta, cotangent, depths, gradient, stat, why)
    call stop_on_failure(stat, why)

    print '(a)', ' centre/um  width/um  data/ppm error/ppm model/ppm'
    do row = 1, bins
      print '(2f10.4, 3f10.1)', wavelengths_um(row), full_widths_um(row), ppm * measured(row), &
          ppm * sigma_plus(row), ppm * depths(row)
    end do
    print '(/, a, f0.2, a)', 'ln L ', ln_l, ', with the gradient'
    call model%names(EXOFLOW_PARAMETERS, names)
    print '(a, es10.2)', (names(row), gradient(row), row = 1, size(names))

    call dayside%free()
    call model%free()
    call config%free()
  end subroutine compare

  subroutine stop_on_failure(stat, why)
    integer, intent(in) :: stat
    character(*), intent(in) :: why

    if (stat == 0) return
    write (error_unit, '(2a)') 'exoflow: ', trim(why)
    error stop
  end subroutine stop_on_failure

end program wasp43b
