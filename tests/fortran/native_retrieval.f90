! What only Fortran has in a retrieval: single precision, leading dimensions, and assignment.
module retrieval_cases
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64, real32
  use exoflow
  implicit none

  ! A straight line through three points, in arrays with room to spare.
  integer, parameter :: ny = 3, nx = 2, my = 7, mx = 4
  real(real32), parameter :: times(ny) = [0, 1, 2], sigma = 0.25
  ! The integral of the Gaussian likelihood, over the prior's area of 100.
  real(real32), parameter :: true_ln_z = -log(sqrt(48 * atan(1.0)) * sigma * 100)

  type(exoflow_config) :: config
  type(exoflow_prior) :: prior
  type(exoflow_observation) :: seen
  integer :: line_ld = my

contains

  include 'check.inc'

  subroutine stretch(dim, cube, theta)
    integer, intent(in) :: dim
    real(real32), intent(in) :: cube(dim)
    real(real32), intent(inout) :: theta(dim)

    theta = 10 * cube - 5
  end subroutine stretch

  ! Like many legacy models, it fills its Jacobian whether or not that is wanted.
  recursive subroutine line(kind, theta, y, derived, slopes, ld, reply)
    integer, intent(in) :: kind, ld
    real(real32), intent(in) :: theta(*)
    real(real32), intent(inout) :: y(*), derived(*), slopes(ld, *)
    integer, intent(inout) :: reply

    if (ld /= line_ld .or. kind == EXOFLOW_GRADIENTS) reply = EXOFLOW_STOP
    y(:ny) = theta(1) + theta(2) * times
    derived(1) = theta(1) + theta(2)
    slopes(:ny, 1) = 1
    slopes(:ny, 2) = times
  end subroutine line

  subroutine set_up(retrieval)
    type(exoflow_retrieval), intent(inout) :: retrieval

    call retrieval%create(prior, seen, config)
    call retrieval%set_derived_count(1)
    call retrieval%offer_jacobians(my)
  end subroutine set_up

  subroutine callbacks_and_loops_agree()
    integer, parameter :: room = 6
    real(real32), parameter :: signalling = transfer(int(z'7F800001', int32), 1.0)
    type(exoflow_retrieval) :: called, asked
    type(exoflow_posterior) :: first, second
    real(real32) :: theta(nx, room), y(my, room), derived(1, room), k(my, mx, room)
    real(real32) :: errors(nx), ln_z, error, ln_factor, mean, sd, ess, chi_squared
    character(:), allocatable :: words
    integer(int64) :: calls
    integer :: count, kind, point, reply, verdict, stat

    call set_up(called)
    call called%check_derivatives_32(line, errors, [0.4, 0.7], stat)
    call check(stat == EXOFLOW_OK .and. all(errors < 1e-3), 'the derivative check')
    call called%run_callback_32(line, reentrant=.true., stat=stat)
    call called%posterior(first)
    call first%evidence(ln_z, error)
    call first%moments('derived_0', mean, sd)
    call check(stat == EXOFLOW_OK .and. abs(ln_z - true_ln_z) < 0.2, 'ln Z in single precision')
    call check(abs(mean - 2) < 0.05, 'a derived value')

    call set_up(asked)
    k = signalling
    do
      call asked%ask(theta, count, kind=kind)
      if (count <= 0) exit
      do point = 1, count
        call line(kind, theta(:, point), y(:, point), derived(:, point), k(:, :, point), my, reply)
      end do
      call asked%tell(y(:ny, :count), derived=derived(:, :count), jacobians=k(:, :, :count))
    end do
    call asked%calls(EXOFLOW_JACOBIANS, calls)
    call check(count == 0 .and. calls > 0, 'Jacobians with unset padding are taken')
    call asked%progress(calls, ess, chi_squared)
    call check(ess >= 200 .and. chi_squared < 1, 'progress')
    call asked%posterior(second)
    call first%bayes_factor(second, ln_factor, error, verdict)
    call check(abs(ln_factor) < tiny(ln_factor) .and. error > 0, 'both give the same ln Z')
    call first%comparison(second, 1000.0, words)
    call check(index(words, 'decisive') > 0, 'prior odds')

    call first%free()
    call second%free()
    call called%free()
    call asked%free()
  end subroutine callbacks_and_loops_agree

  subroutine the_same_model_simulates()
    type(exoflow_config) :: run
    type(exoflow_flow) :: direct, from_shard
    real(real32) :: condition(2 * ny, 1), draws(nx, 2)
    integer :: stat

    line_ld = ny
    call run%create('training = { simulations = 200, epochs = 1, sigmas = 0.25 }')
    call direct%train_on_callback_32(prior, line, ny, 1, run, stat=stat)
    call check(stat == EXOFLOW_OK, 'training in single precision')
    call prior%simulate_32(line, ny, 1, 'single.shard', 0, 1, run)
    call run%update("training.tables = 'single.shard'")
    call from_shard%train_on_tables(run)
    call from_shard%measure(reshape(times, [ny, 1]), 1, condition, stat)
    call check(stat == EXOFLOW_OK .and. all(abs(condition(:ny, 1) - times) < 3), 'a measurement')
    call direct%sample(condition(:, 1), 1, draws(:, :1))
    call from_shard%sample(condition(:, 1), 1, draws(:, 2:))
    call check(all(abs(draws(:, 1) - draws(:, 2)) < tiny(draws)), 'a shard gives the same flow')
    line_ld = my

    call from_shard%free()
    call direct%free()
    call run%free()
  end subroutine the_same_model_simulates

  subroutine mistakes_are_named()
    type(exoflow_retrieval) :: retrieval, other
    real(real32) :: theta(nx, 500), y(ny, 1), derived(1, 1), k(ny, nx, 1)
    real(real32), allocatable :: ended(:, :)
    integer(int64), allocatable :: ids(:)
    integer, allocatable :: ends(:)
    character(200) :: why
    integer :: count, stat

    call set_up(retrieval)
    call retrieval%set_names(EXOFLOW_PARAMETERS, ['one'], errmsg=why)
    call check(index(why, 'names has 1') == 1, 'too few names')
    call retrieval%interruptions(ended, ids, ends)
    call check(all(shape(ended) == [nx, 0]), 'no interruptions')
    call retrieval%ask(theta(:1, :), count, errmsg=why)
    call check(count == -1 .and. index(why, 'theta has 1') == 1, 'a short point')
    call retrieval%ask(theta, count)
    call retrieval%ask(theta, count, stat=stat)
    call check(stat == EXOFLOW_PENDING .and. count == -1, 'an owed batch is not the end')
    y = 1
    derived = 1
    k = 1
    call retrieval%tell(y, derived=derived, jacobians=k, errmsg=why)
    call check(index(why, 'jacobians has 3') == 1, 'another leading dimension')

    other = retrieval
    retrieval = retrieval
    call other%recall(stat)
    call check(stat == EXOFLOW_INVALID_ARGUMENT, 'an assigned retrieval is empty')
    call other%free()
    call retrieval%recall(stat)
    call check(stat == EXOFLOW_OK, 'and its source lives on')
    call retrieval%free()
  end subroutine mistakes_are_named

  subroutine single_precision_problems_work()
    type(exoflow_prior) :: parts(5)
    type(exoflow_observation) :: inflated
    real(real32) :: lower(5), upper(5), theta(5, 400), gradient(ny), gradients(ny, 1)
    integer :: part

    call parts(1)%uniform([1.0], [2.0])
    call parts(2)%log_uniform([1.0], [100.0])
    call parts(3)%gaussian([3.0], [0.1])
    call parts(4)%gaussian([4.0], [0.1], [3.0], [5.0])
    call parts(5)%gaussian([5.0], reshape([0.01], [1, 1]))
    do part = 2, size(parts)
      call parts(1)%join(parts(part))
    end do
    call parts(1)%bounds(lower, upper)
    call parts(1)%sample(1, theta)
    call check(all(abs([lower(4), upper(:2)] - [3, 2, 100]) < 1e-4), 'bounds')
    theta(2, :) = log10(theta(2, :))
    call check(all(abs(sum(theta, 2) / 400 - [1.5, 1.0, 3.0, 4.0, 5.0]) < 0.1), 'their means')
    call parts%free()

    call seen%ln_likelihood_gradient(times, gradient)
    call check(all(abs(gradient - 1 / sigma**2) < 1e-4), 'the gradient of ln L')
    inflated = seen
    call inflated%with_inflation(1.99, 2.01)
    call inflated%ln_likelihood_gradient(reshape(times, [ny, 1]), gradients)
    call check(all(abs(gradients(:, 1) / gradient - 0.25) < 0.01), 'the same with doubled errors')
    call inflated%free()
  end subroutine single_precision_problems_work

  recursive subroutine tent(theta, ln_l, derived, reply)
    real(real32), intent(in) :: theta(*)
    real(real32), intent(inout) :: ln_l, derived(*)
    integer, intent(inout) :: reply

    derived(1) = abs(theta(1)) + abs(theta(2))
    ln_l = -2 * derived(1)
    reply = EXOFLOW_FINE
  end subroutine tent

  subroutine a_single_precision_likelihood_works()
    type(exoflow_retrieval) :: retrieval
    type(exoflow_posterior) :: posterior
    real(real32) :: theta(nx, 2), ln_z, error, mean, sd
    integer :: count, stat

    call retrieval%of_likelihood(prior, config)
    call retrieval%set_names(EXOFLOW_DERIVED, ['distance'])
    call retrieval%run_likelihood_32(tent, reentrant=.true.)
    call retrieval%posterior(posterior)
    call posterior%evidence(ln_z, error)
    call posterior%moments('distance', mean, sd)
    call check(abs(ln_z - log(0.01)) < 0.2 .and. abs(mean - 1) < 0.15, 'the tent is found')

    call retrieval%create(prior, seen)
    call retrieval%ask(theta, count)
    call retrieval%tell(times, stat=stat)
    call check(stat == EXOFLOW_INVALID_ARGUMENT, 'ln L cannot pass for a prediction')
    call posterior%free()
    call retrieval%free()
  end subroutine a_single_precision_likelihood_works

end module retrieval_cases

program native_retrieval
  use retrieval_cases
  implicit none

  call config%create('retrieval.target_ess = 200')
  call config%update('threads = 2')
  call prior%from_transform_32(stretch, nx)
  call seen%create(1 + times, spread(sigma, 1, ny))

  call callbacks_and_loops_agree()
  call the_same_model_simulates()
  call mistakes_are_named()
  call single_precision_problems_work()
  call a_single_precision_likelihood_works()

  call seen%free()
  call prior%free()
  call config%free()
end program native_retrieval
