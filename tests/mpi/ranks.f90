! Fits a straight line on a communicator of the host's own. Rank 0 prints the bits of ln Z.
module line_model
  use, intrinsic :: iso_c_binding
  use exoflow_c, only: EXOFLOW_FINE
  implicit none
  real(c_double), parameter :: times(3) = [0, 1, 2]
contains
  function line(user_data, kind, theta, y, derived, slopes) bind(c)
    type(c_ptr), value :: user_data
    integer(c_int32_t), value :: kind
    real(c_double), intent(in) :: theta(*)
    real(c_double), intent(inout) :: y(*), derived(*), slopes(*)
    integer(c_int32_t) :: line
    y(1:3) = theta(1) + theta(2)*times
    line = EXOFLOW_FINE
  end function line
end module line_model

program ranks
  use, intrinsic :: iso_c_binding
  use mpi
  use exoflow_c
  use exoflow_mpi
  use line_model
  implicit none
  real(c_double), parameter :: lower(2) = -5, upper(2) = 5
  real(c_double), parameter :: y(3) = [1, 2, 3], sigma(3) = 0.1_c_double
  ! The integral of the Gaussian likelihood, over the prior's area.
  real(c_double), parameter :: two_pi = 8*atan(1.0_c_double)
  real(c_double), parameter :: true_ln_z = -log(sqrt(6*two_pi)*sigma(1)*100)
  type(c_ptr) :: prior, observation, retrieval, posterior
  real(c_double) :: ln_z, error
  integer(c_int32_t) :: rank
  integer :: world_rank, reversed, ierror

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, world_rank, ierror)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, reversed, ierror)
  call check(exoflow_prior_uniform(lower, upper, 2_c_int64_t, prior))
  call check(exoflow_observation_new(y, sigma, 3_c_int64_t, observation))
  call check(exoflow_retrieval_new(prior, observation, c_null_ptr, retrieval))
  call check(exoflow_mpi_run(retrieval, reversed, c_funloc(line), c_null_funptr, c_null_ptr, rank))
  if (rank == 0) then
    call check(exoflow_retrieval_posterior(retrieval, posterior))
    call check(exoflow_posterior_evidence(posterior, ln_z, error))
    if (abs(ln_z - true_ln_z) > 0.1) error stop "ln Z is wrong"
    print "(z16)", transfer(ln_z, 0_c_int64_t)
  end if
  call exoflow_mpi_finalize()
  call MPI_Finalize(ierror)
contains
  subroutine check(status)
    integer(c_int32_t), intent(in) :: status
    if (status /= EXOFLOW_OK) error stop "a call failed"
  end subroutine check
end program ranks
