! The interior of K2-111 b: its posterior and evidence.
program k2_111b
  use, intrinsic :: iso_fortran_env, only: error_unit
  use exoflow
  implicit none

  call characterise()

contains

  subroutine characterise()
    type(exoflow_config) :: config
    type(exoflow_model) :: model
    type(exoflow_flow) :: flow
    type(exoflow_observation) :: planet
    type(exoflow_posterior) :: posterior
    character(:), allocatable :: report
    character(300) :: why
    integer :: stat, verdict

    call config%create("model.kind = 'interior'", stat, why)
    if (stat == 0) call model%create(config, stat, why)
    if (stat == 0) call flow%builtin('interior', stat, why)

    ! Mass and radius in Earth units, Si/Fe and Mg/Fe.
    if (stat == 0) call planet%create([5.29d0, 1.82d0, 1.82d0, 2.51d0], &
                                      [0.765d0, 0.10d0, 0.43d0, 0.74d0], stat, why)
    if (stat == 0) call flow%posterior(planet, posterior, model=model, stat=stat, errmsg=why)
    if (stat /= 0) then
      write (error_unit, '(2a)') 'exoflow: ', trim(why)
      error stop
    end if

    call posterior%report(report)
    print '(a)', report
    call posterior%verdict(verdict)

    call posterior%free()
    call planet%free()
    call flow%free()
    call model%free()
    call config%free()
    if (verdict /= EXOFLOW_TRUSTED) error stop
  end subroutine characterise

end program k2_111b
