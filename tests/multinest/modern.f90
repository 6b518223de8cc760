! A host whose callbacks are module procedures, with the dumper's arrays as pointers. It writes no
! files, so all that it learns comes through the dumper.
module model
  implicit none
  double precision, parameter :: pi = 4*atan(1d0)
  double precision :: ln_z = 0
contains
  ! A peak of width 0.1 on the seam of a periodic axis. It counts its calls in the context.
  subroutine loglike(cube, ndims, npar, lnew, context)
    integer :: ndims, npar, context
    double precision :: cube(npar), lnew

    context = context + 1
    cube(2) = cube(1) - nint(cube(1))
    lnew = -0.5d0*(cube(2)/0.1d0)**2 + ndims
  end subroutine loglike

  subroutine dumper(nsamples, nlive, npar, phys_live, posterior, param_constr, max_loglike, &
      log_z, ins_log_z, log_z_error, context)
    integer :: nsamples, nlive, npar, context
    double precision, pointer :: phys_live(:, :), posterior(:, :), param_constr(:)
    double precision :: max_loglike, log_z, ins_log_z, log_z_error

    if (any(shape(phys_live) /= [nlive, npar + 1])) error stop 'physLive has the wrong shape'
    if (any(shape(posterior) /= [nsamples, npar + 2])) error stop 'posterior has the wrong shape'
    if (size(param_constr) /= 4*npar .or. context < nsamples) error stop 'a count is wrong'
    if (abs(sum(posterior(:, 4)) - 1) > 1d-9) error stop 'the weights are wrong'
    if (abs(sum(posterior(:, 4)*posterior(:, 2)) - param_constr(2)) > 1d-9) error stop 'the mean'
    if (maxval(posterior(:, 3)) /= max_loglike) error stop 'ln L'
    if (phys_live(1, 3) /= max_loglike) error stop 'ln L'
    if (ins_log_z /= log_z .or. log_z_error < 0) error stop 'ln Z is wrong'
    ln_z = log_z
  end subroutine dumper
end module model

program modern
  use Nested, only: nestRun
  use model
  implicit none
  integer :: calls = 0

  call nestRun(.true., .true., .false., 100, 0.5d0, 0.8d0, 1, 2, 1, 10, 1000, -1d90, 'unused/', 3, &
      [1], .false., .true., .false., .false., -1d90, 0, loglike, dumper, calls)
  if (calls < 1000) error stop 'the context did not come through'
  if (abs(ln_z - 1 - log(0.1d0*sqrt(2*pi))) > 0.1d0) error stop 'ln Z is off'
end program modern
