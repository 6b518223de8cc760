! The dayside of WASP-43 b: its temperatures and gases, from Hubble's and Spitzer's eclipses.
!
! Run it from the folder that holds examples/.
program wasp43b
  use, intrinsic :: iso_fortran_env, only: error_unit
  use exoflow
  implicit none

  call retrieve()

contains

  subroutine retrieve()
    type(exoflow_config) :: config
    type(exoflow_model) :: model
    type(exoflow_prior) :: prior
    type(exoflow_observation) :: dayside
    type(exoflow_retrieval) :: retrieval
    type(exoflow_posterior) :: posterior
    character(:), allocatable :: warnings, report
    character(300) :: why
    integer :: stat

    call config%load('examples/wasp43b.toml', stat, why)
    if (stat == 0) call model%create(config, stat, why)
    if (stat == 0) call prior%of_model(model, stat, why)
    if (stat == 0) call dayside%load(config, stat, why)
    if (stat == 0) call retrieval%create(prior, dayside, config, stat, why)
    if (stat == 0) call retrieval%run(model, stat=stat, errmsg=why)
    if (stat == 0) call retrieval%posterior(posterior, stat, why)
    if (stat /= 0) then
      write (error_unit, '(2a)') 'exoflow: ', trim(why)
      error stop
    end if

    call model%warnings(warnings)
    if (warnings /= '') write (error_unit, '(a)') warnings
    call posterior%report(report)
    print '(a)', report

    call posterior%free()
    call retrieval%free()
    call dayside%free()
    call prior%free()
    call model%free()
    call config%free()
  end subroutine retrieve

end program wasp43b
