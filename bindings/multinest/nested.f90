! exoflow for Fortran codes that call MultiNest's nestRun. Compile this with your own compiler, and
! link with -lmultinest or -lmultinest_mpi. docs/multinest.md says what each argument does.
module Nested
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: nestRun

  type, bind(c) :: host
    type(c_funptr) :: loglike, dumper
    type(c_ptr) :: context
  end type host

  ! How the callbacks are called. They may leave out the last arguments.
  abstract interface
    subroutine host_loglike(cube, ndims, npar, lnew, context)
      import
      integer :: ndims, npar, context
      real(c_double) :: cube(npar), lnew
    end subroutine host_loglike

    subroutine host_dumper(nsamples, nlive, npar, phys_live, posterior, param_constr, &
        max_loglike, log_z, ins_log_z, log_z_error, context)
      import
      integer :: nsamples, nlive, npar, context
      real(c_double), pointer :: phys_live(:, :), posterior(:, :), param_constr(:)
      real(c_double) :: max_loglike, log_z, ins_log_z, log_z_error
    end subroutine host_dumper
  end interface

  interface
    subroutine exoflow_multinest_run(importance, multimodal, nlive, tolerance, ndims, npar, &
        clustered, max_modes, update_interval, least_mode_log_z, root, seed, wraps, feedback, &
        resume, outfile, init_mpi, log_zero, max_iterations, loglike, dumper, context, &
        is_stopped) bind(c)
      import
      integer(c_int), value :: importance, multimodal, nlive, ndims, npar, clustered, max_modes, &
          update_interval, seed, feedback, resume, outfile, init_mpi, max_iterations
      real(c_double), value :: tolerance, least_mode_log_z, log_zero
      character(kind=c_char), intent(in) :: root(*)
      integer(c_int), intent(in) :: wraps(*)
      type(c_funptr), value :: loglike, dumper
      type(c_ptr), value :: context, is_stopped
    end subroutine exoflow_multinest_run
  end interface

contains

  ! The callbacks have no interface here, since legacy codes declare theirs in many ways.
  subroutine nestRun(IS, mmodal, ceff, nlive, tol, efr, ndims, nPar, nCdims, maxModes, updInt, &
      Ztol, root, seed, pWrap, fb, resume, outfile, initMPI, logZero, maxIter, loglike, dumper, &
      context)
    logical, intent(in) :: IS, mmodal, ceff, fb, resume, outfile, initMPI
    integer, intent(in) :: nlive, ndims, nPar, nCdims, maxModes, updInt, seed, pWrap(*), maxIter
    real(c_double), intent(in) :: tol, efr, Ztol, logZero
    character(*), intent(in) :: root
    external :: loglike, dumper
    integer, target :: context
    type(host), target :: caller

    ! They steer only nested sampling. This keeps a compiler from warning of them.
    associate (unused_flag => ceff, unused_number => efr)
    end associate

    caller = host(c_funloc(loglike), c_funloc(dumper), c_loc(context))
    call exoflow_multinest_run(flag(IS), flag(mmodal), int(nlive, c_int), tol, int(ndims, c_int), &
        int(nPar, c_int), int(nCdims, c_int), int(maxModes, c_int), int(updInt, c_int), Ztol, &
        trim(root)//c_null_char, int(seed, c_int), int(pWrap(:ndims), c_int), flag(fb), &
        flag(resume), flag(outfile), flag(initMPI), logZero, int(maxIter, c_int), &
        c_funloc(call_loglike), c_funloc(call_dumper), c_loc(caller), c_null_ptr)
  end subroutine nestRun

  pure function flag(is_set)
    logical, intent(in) :: is_set
    integer(c_int) :: flag

    flag = merge(1_c_int, 0_c_int, is_set)
  end function flag

  subroutine call_loglike(cube, ndims, npar, lnew, address) bind(c, name="exoflow_nested_loglike")
    integer(c_int), intent(in) :: ndims, npar
    real(c_double), intent(inout) :: cube(npar), lnew
    type(c_ptr), value :: address
    type(host), pointer :: caller
    integer, pointer :: context
    procedure(host_loglike), pointer :: loglike
    integer :: counts(2)

    call c_f_pointer(address, caller)
    call c_f_pointer(caller%context, context)
    call c_f_procpointer(caller%loglike, loglike)
    counts = [ndims, npar]
    call loglike(cube, counts(1), counts(2), lnew, context)
  end subroutine call_loglike

  subroutine call_dumper(nsamples, nlive, npar, phys_live, posterior, param_constr, max_loglike, &
      log_z, ins_log_z, log_z_error, address) bind(c, name="exoflow_nested_dumper")
    integer(c_int), intent(in) :: nsamples, nlive, npar
    type(c_ptr), intent(in) :: phys_live, posterior, param_constr
    real(c_double), intent(inout) :: max_loglike, log_z, ins_log_z, log_z_error
    type(c_ptr), value :: address
    type(host), pointer :: caller
    integer, pointer :: context
    procedure(host_dumper), pointer :: dumper
    real(c_double), pointer :: best_draws(:, :), draws(:, :), constraints(:)
    integer :: counts(3)

    call c_f_pointer(address, caller)
    call c_f_pointer(caller%context, context)
    call c_f_procpointer(caller%dumper, dumper)
    call c_f_pointer(phys_live, best_draws, [int(nlive), npar + 1])
    call c_f_pointer(posterior, draws, [int(nsamples), npar + 2])
    call c_f_pointer(param_constr, constraints, [4*npar])
    counts = [nsamples, nlive, npar]
    call dumper(counts(1), counts(2), counts(3), best_draws, draws, constraints, max_loglike, &
        log_z, ins_log_z, log_z_error, context)
  end subroutine call_dumper
end module Nested
