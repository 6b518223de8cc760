! What only Fortran has: sections, single precision, padded text, optional stat, and assignment.
module native_cases
  use, intrinsic :: iso_fortran_env, only: error_unit, int8, int32, int64, real32, real64
  use exoflow
  implicit none

  real(real32), parameter :: k2_111b(4) = [5.29, 1.82, 1.82, 2.51]
  real(real32), parameter :: sigma(4) = [0.765, 0.10, 0.43, 0.74]

  ! The sizes of examples/wasp43b.toml.
  integer, parameter :: free = 8, bins = 17, batch = 3

  type(exoflow_config) :: config
  type(exoflow_model) :: model, eclipse
  type(exoflow_flow) :: flow
  type(exoflow_observation) :: planet, dayside

contains

  include 'check.inc'

  ! By bits, since comparing a NaN would trap.
  logical function same(first, second)
    real(real64), intent(in) :: first(:), second(:)

    same = all(transfer(first, [0_int64]) == transfer(second, [0_int64]))
  end function same

  logical function is_nan(value)
    real(real32), intent(in) :: value

    is_nan = ibits(transfer(value, 0_int32), 22, 9) == 511
  end function is_nan

  logical function agree(narrow, wide)
    real(real32), intent(in) :: narrow(:)
    real(real64), intent(in) :: wide(:)

    agree = all(abs(narrow - wide) <= epsilon(narrow) * abs(wide) + tiny(narrow))
  end function agree

  subroutine sections_work()
    real(real64) :: table(9, 8), outputs(8, 4), theta(6, 4), y(4, 4)

    table = 0
    outputs = 7
    call model%sample_prior(3, theta)
    call model%sample_prior(3, table(2:7, ::2))
    call model%evaluate(theta, y)
    call model%evaluate(table(2:7, ::2), outputs(::2, 4:1:-1))
    call check(same([y], [outputs(::2, 4:1:-1)]), 'a section gives what a whole array gives')
    call check(all(abs(outputs(2::2, :) - 7) < 1d-30), 'the gaps of a section are untouched')
  end subroutine sections_work

  subroutine single_precision_works()
    real(real32) :: theta(6, 3), y(4, 3), derived(8, 3), point(4), profile(6, 8), ln_l(3)
    real(real32) :: condition(8, 1), z(6, 3), back(6, 3), ln_det(3), ln_q(3), lower(6), upper(6)
    real(real64) :: wide(4, 3)
    type(exoflow_observation) :: other
    type(exoflow_flow) :: trained
    character(:), allocatable :: reason

    call model%sample_prior(3, theta)
    call model%evaluate(theta, y, derived)
    call model%evaluate(real(theta, real64), wide)
    call check(all(abs(y / wide - 1) < 1e-7) .and. abs(derived(1, 2) - y(2, 2)) < 1e-7, 'evaluate')
    call model%evaluate([2.0, 0.4, 0.6, 0.5, 1.0 / 3, 2.0 / 3], point)
    call check(.not. is_nan(point(2)), 'fractions that add up to one but for rounding')
    call model%profile(theta(:, 1), profile)
    call check(abs(profile(1, 8) / y(2, 1) - 1) < 2e-4, 'profile')
    call model%rejection(-theta(:, 1), reason)
    call check(index(reason, 'm_tot') == 1, 'rejection')

    call other%create(y(:, 1), sigma, sigma)
    call other%ln_likelihood(y, ln_l)
    call check(maxloc(ln_l, 1) == 1, 'an asymmetric likelihood')
    call other%create(y(:2, 2), reshape([1.0, 0.1, 0.1, 1.0], [2, 2]))
    call other%ln_likelihood(y(:2, :), ln_l)
    call check(maxloc(ln_l, 1) == 2, 'a correlated likelihood')
    call model%evaluate([1.0, 0.0, 0.0, 0.0, 0.5, 0.5], y(:, 1))
    call planet%ln_likelihood(y, ln_l)
    call check(ln_l(1) <= -huge(1.0), 'a value too large for single precision does not trap')
    call model%evaluate(theta, y)
    call other%free()

    condition(:, 1) = [k2_111b, sigma]
    call flow%sample(condition(:, 1), 1, theta)
    call flow%ln_density(condition, theta, ln_q)
    call flow%forward(condition, theta, z, ln_det)
    call check(all(abs(ln_q - ln_det + sum(z**2, 1) / 2 + 5.5136) < 1e-3), 'ln_density')
    call flow%inverse(condition, z, back, ln_det)
    call check(all(abs(back - theta) < 1e-4), 'a round trip')
    call flow%ranges(EXOFLOW_PARAMETERS, lower, upper)
    call check(abs(lower(1) - 0.5) + abs(upper(3) - 0.7) < 1e-6, 'ranges')
    call flow%bounds(condition(:, 1), 0.0, lower, upper)
    call check(abs(lower(1) + upper(1) - 2 * k2_111b(1)) < 1 .and. lower(1) > 2, 'bounds')
    call trained%train(theta, y, config)
    call trained%sample(y(:, 1), 1, back)
    call check(.not. is_nan(back(1, 1)), 'train')
    call trained%free()
  end subroutine single_precision_works

  subroutine single_precision_posteriors_work()
    type(exoflow_posterior) :: posterior
    real(real32) :: median(1), mean, sd, ln_z, elbo, error, ess, draws(14, 500)
    real(real32), allocatable :: samples(:, :), weights(:)
    integer :: count, columns
    character(12) :: padded_name

    padded_name = 'w_vol'
    call flow%posterior(planet, posterior, model, config)
    call posterior%quantiles(padded_name, [0.5], median)
    call posterior%moments(padded_name, mean, sd)
    call posterior%evidence(ln_z, error)
    call posterior%elbo(elbo, error)
    call posterior%ess(ess)
    call posterior%resample(1, draws)
    call posterior%shape(count, columns)
    allocate(samples(columns, count), weights(count))
    call posterior%samples(samples, weights)
    call check(abs(median(1) - 0.26) < 0.03 .and. abs(sd - 0.156) < 0.02, 'the water of K2-111 b')
    call check(abs(ln_z + 6.02) < 0.05 .and. elbo < ln_z + 0.02 .and. ess >= 500, 'its evidence')
    call check(abs(sum(samples(3, :) * weights) - mean) < 1e-5, 'samples and weights')
    call check(abs(sum(draws(3, :)) / 500 - mean) < 0.03, 'resample')
    call posterior%free()
  end subroutine single_precision_posteriors_work

  subroutine single_precision_yardsticks_work()
    type(exoflow_config) :: run
    type(exoflow_prior) :: prior
    type(exoflow_observation) :: seen
    type(exoflow_retrieval) :: retrieval
    type(exoflow_posterior) :: chains
    real(real32) :: theta(2, 8), figures(10), bounds(2, 2), levels(4, 4)
    real(real64) :: wide(10), wide_bounds(2, 2), wide_levels(4, 4)
    real(real32), allocatable :: intervals(:, :)
    real(real64), allocatable :: wide_intervals(:, :)
    character(200) :: why
    integer :: count

    call run%create("retrieval = { method = 'metropolis', target_ess = 200 }")
    call prior%uniform([-8.0, -8.0], [8.0, 8.0])
    call seen%create([0.0, 1.0], [1.0, 0.5])
    call retrieval%create(prior, seen, run)
    call retrieval%set_names(EXOFLOW_PARAMETERS, ['x', 'y'])
    do
      call retrieval%ask(theta, count)
      if (count <= 0) exit
      call retrieval%tell(theta(:, :count))
    end do
    call retrieval%posterior(chains)

    call chains%mode('x', figures(1))
    call chains%mode('x', wide(1))
    call chains%width_68('x', figures(2))
    call chains%width_68('x', wide(2))
    call chains%rank('x', 0.5, figures(3))
    call chains%rank('x', 0.5d0, wide(3))
    call chains%hellinger('x', chains, 'y', figures(4))
    call chains%hellinger('x', chains, 'y', wide(4))
    call chains%hellinger('x', [-1.0, 0.0, 2.0], figures(5))
    call chains%hellinger('x', [-1d0, 0d0, 2d0], wide(5))
    call chains%mixing('x', figures(6), figures(7))
    call chains%mixing('x', wide(6), wide(7))
    call chains%autocorrelation('x', figures(8:))
    call chains%autocorrelation('x', wide(8:))
    call check(agree(figures, wide), 'the yardsticks of a column')
    call chains%highest_density('y', 0.75, intervals)
    call chains%highest_density('y', 0.75d0, wide_intervals)
    call check(size(intervals) == 2 .and. agree([intervals], [wide_intervals]), 'highest_density')
    call chains%region_map('x', 'y', bounds, levels)
    call chains%region_map('x', 'y', wide_bounds, wide_levels)
    call check(agree([bounds, levels], [wide_bounds, wide_levels]), 'region_map')

    call chains%region_map('x', 'y', bounds, levels(:3, :), errmsg=why)
    call check(index(why, 'levels has 3') == 1 .and. is_nan(bounds(1, 1)), 'a map is square')
    call chains%highest_density('z', 0.75, intervals)
    call check(size(intervals) == 0, 'a failure gives no interval')
    call chains%free()
    call retrieval%free()
    call seen%free()
    call prior%free()
    call run%free()
  end subroutine single_precision_yardsticks_work

  subroutine single_precision_exact_flows_work()
    type(exoflow_config) :: run
    type(exoflow_model) :: never_made
    type(exoflow_flow) :: exact, predictive
    type(exoflow_posterior) :: posterior
    type(exoflow_calibration) :: calibration
    real(real32) :: theta(6, 50), y(4, 50), shares(2), ranks(6, 3), transposed(3, 6), errors(6)
    real(real32) :: error
    real(real64) :: wide_shares(2), wide_ranks(6, 3)
    character(200) :: why

    run = config
    call run%update('network = { blocks = 2, hidden = [8] }')
    call run%update('calibration.draws = 16')
    call model%sample_prior(1, theta)
    call model%evaluate(theta, y)
    call exact%train(theta, y, run)
    call predictive%train_predictive(y, run)
    call exact%posterior(planet, posterior, config=run, predictive=predictive)
    call posterior%leakage(shares(1), shares(2))
    call posterior%leakage(wide_shares(1), wide_shares(2))
    call check(agree(shares, wide_shares), 'leakage')

    call exact%calibrate(real(y(:, :3), real64), real(theta(:, :3), real64), calibration, &
        config=run)
    call calibration%values('ranks', wide_ranks)
    call exact%calibrate(y(:, :3), theta(:, :3), calibration, config=run)
    call calibration%values('ranks', ranks)
    call check(agree([ranks], [wide_ranks]), 'calibrate')
    call calibration%values('calibration_error', errors)
    call exoflow_calibration_error_of(ranks(2, :), error)
    call check(abs(error - errors(2)) < 1e-6, 'the calibration error of ranks')

    call calibration%values('ranks', transposed, errmsg=why)
    call check(index(why, 'values has 3') == 1 .and. is_nan(transposed(1, 1)), 'transposed ranks')
    call exact%calibrate(y, theta, calibration, never_made, errmsg=why)
    call check(index(why, 'model is null') == 1, 'a freed model is not taken for none')
    call calibration%free()
    call posterior%free()
    call predictive%free()
    call exact%free()
    call run%free()
  end subroutine single_precision_exact_flows_work

  subroutine derivatives_take_sections_and_points()
    real(real64) :: theta(free, batch), cotangent(bins, batch), y(bins, batch)
    real(real64) :: gradient(free, batch), jacobian(free, bins, batch)
    real(real64) :: spaced(2 * free, bins, batch), by_rows(batch, free)

    call eclipse%sample_prior(1, theta)
    call eclipse%evaluate(theta, cotangent)
    call eclipse%vjp(theta, cotangent, y, gradient)
    call eclipse%jacobian(theta, y, jacobian)
    call check(norm2(matmul(jacobian(:, :, 2), cotangent(:, 2)) - gradient(:, 2)) &
        < 1d-4 * norm2(gradient(:, 2)), 'a Jacobian has a row for each parameter')

    spaced = 7
    call eclipse%jacobian(theta(:, batch:1:-1), y, spaced(::2, :, batch:1:-1))
    call check(same([spaced(::2, :, :)], [jacobian]), 'a Jacobian into a section')
    call eclipse%vjp(theta(:, ::2), cotangent(:, ::2), y(:, ::2), spaced(::2, 1, ::2))
    call check(same([spaced(::2, 1, ::2)], [gradient(:, ::2)]), 'gradients into a section')
    call check(all(abs(spaced(2::2, :, :) - 7) < 1d-30), 'their gaps are untouched')

    call eclipse%vjp(theta(:, 2), cotangent(:, 2), y(:, 2), by_rows(2, :))
    call check(same(by_rows(2, :), gradient(:, 2)), 'the gradient of one point')
    call eclipse%jacobian(theta(:, 2), y(:, 2), spaced(::2, :, 1))
    call check(same([spaced(::2, :, 1)], [jacobian(:, :, 2)]), 'the Jacobian of one point')
  end subroutine derivatives_take_sections_and_points

  subroutine single_precision_spectra_work()
    real(real32) :: theta(free, batch), cotangent(bins, batch), y(bins, batch), ln_l
    real(real32) :: gradient(free, batch), jacobian(free, bins, batch), columns(bins, 3)
    real(real64) :: wide_y(bins, batch), wide_ln_l(batch), wide_columns(bins, 3)
    real(real64) :: wide_gradient(free, batch), wide_jacobian(free, bins, batch)

    call eclipse%sample_prior(1, theta)
    call eclipse%evaluate(theta, cotangent)
    call eclipse%vjp(real(theta, real64), real(cotangent, real64), wide_y, wide_gradient)
    call eclipse%vjp(theta, cotangent, y, gradient)
    call check(agree([y, gradient], [wide_y, wide_gradient]), 'vjp')
    call eclipse%vjp(theta(:, 2), cotangent(:, 2), y(:, 1), gradient(:, 1))
    call check(agree([y(:, 1), gradient(:, 1)], [wide_y(:, 2), wide_gradient(:, 2)]), 'one vjp')

    call eclipse%jacobian(real(theta, real64), wide_y, wide_jacobian)
    call eclipse%jacobian(theta, y, jacobian)
    call check(agree([y, jacobian], [wide_y, wide_jacobian]), 'jacobian')
    call eclipse%jacobian(theta(:, 2), y(:, 1), jacobian(:, :, 1))
    call check(agree([jacobian(:, :, 1)], [wide_jacobian(:, :, 2)]), 'one jacobian')

    call dayside%ln_likelihood(real(y, real64), wide_ln_l)
    call dayside%ln_likelihood(y(:, 2), ln_l)
    call check(agree([ln_l], wide_ln_l(2:2)), 'the likelihood of one prediction')
    call dayside%values(wide_columns(:, 1), wide_columns(:, 2), wide_columns(:, 3))
    call dayside%values(columns(:, 1), columns(:, 2), columns(:, 3))
    call check(agree([columns], [wide_columns]), 'values')
    call eclipse%bins(wide_columns(:, 1), wide_columns(:, 2))
    call eclipse%bins(columns(:, 1), columns(:, 2))
    call check(agree([columns], [wide_columns]), 'bins')
  end subroutine single_precision_spectra_work

  subroutine shapes_of_spectra_are_checked()
    type(exoflow_observation) :: never_made
    real(real32) :: theta(free, batch), y(bins, batch), gradient(free, batch), columns(bins, 3)
    real(real32) :: by_bins(batch, bins), by_points(batch, free)
    real(real32) :: transposed(bins, free, batch), points_second(free, batch, bins)
    character(200) :: why
    integer :: count

    call eclipse%sample_prior(1, theta)
    by_bins = 1
    call eclipse%vjp(theta, by_bins, y, gradient, errmsg=why)
    call check(index(why, 'cotangent has 3') == 1, 'a transposed cotangent')
    call check(is_nan(y(1, 1)) .and. is_nan(gradient(1, 1)), 'a failed vjp gives NaN')
    call eclipse%vjp(theta, transpose(by_bins), y, by_points, errmsg=why)
    call check(index(why, 'gradient has 3') == 1, 'a transposed gradient')
    call eclipse%jacobian(theta, y, transposed, errmsg=why)
    call check(index(why, 'jacobian has 17') == 1, 'a transposed Jacobian')
    call check(is_nan(y(1, 1)) .and. is_nan(transposed(1, 1, 1)), 'a failed jacobian gives NaN')
    call eclipse%jacobian(theta, y, points_second, errmsg=why)
    call check(index(why, 'jacobian(1, :, :) has 3') == 1, 'a Jacobian with its points second')

    call eclipse%bins(columns(:, 1), columns(2:, 2), errmsg=why)
    call check(index(why, 'full_widths_um has 16') == 1 .and. is_nan(columns(1, 1)), 'short bins')
    call dayside%values(columns(:, 1), columns(:, 2), columns(2:, 3), errmsg=why)
    call check(index(why, 'sigma_plus has 16') == 1 .and. is_nan(columns(1, 2)), 'short values')

    call eclipse%count(EXOFLOW_PARAMETERS, count)
    call check(count == free, 'the count of a model')
    call dayside%count(count)
    call check(count == bins, 'the count of an observation')
    call never_made%count(count)
    call check(count == -1, 'the count of nothing')
  end subroutine shapes_of_spectra_are_checked

  subroutine failures_never_stop_the_program()
    type(exoflow_model) :: never_made
    type(exoflow_config) :: no_config
    type(exoflow_posterior) :: posterior
    real(real32) :: transposed(2, 6), y(4, 2)
    character(:), allocatable :: message
    character(9) :: short
    integer :: stat, verdict

    transposed = 0.3
    call model%evaluate(transposed, y, stat=stat, errmsg=short)
    call check(stat == EXOFLOW_INVALID_ARGUMENT .and. short == 'theta has', 'a transposed batch')
    call model%evaluate(transposed, y)
    call exoflow_message(message)
    call check(is_nan(y(1, 1)) .and. index(message, 'must have 6') > 0, 'NaN without stat')

    call flow%posterior(planet, posterior, config=config)
    call flow%posterior(planet, posterior, config=no_config, stat=stat)
    call posterior%verdict(verdict)
    call check(stat /= 0 .and. verdict == EXOFLOW_UNVERIFIED, 'with stat, the old object is kept')
    call flow%posterior(planet, posterior, never_made)
    call posterior%verdict(verdict)
    call check(verdict == -1, 'without stat, it is not taken for the new')
  end subroutine failures_never_stop_the_program

  subroutine lifetimes_are_forgiving()
    type(exoflow_flow) :: flows(3)
    type(exoflow_model) :: other_model
    type(exoflow_config) :: other_config
    integer(int8), allocatable :: bytes(:)
    real(real32) :: draw(6, 1)
    character(200) :: padded_path
    integer :: round, unit, length, stat

    padded_path = 'saved.safetensors'
    call flow%save(padded_path)
    inquire (file=padded_path, size=length)
    allocate(bytes(length))
    open (newunit=unit, file=padded_path, access='stream', action='read')
    read (unit) bytes
    close (unit)
    do round = 1, 5
      call flows(1)%load(padded_path)
      call flows(2)%from_bytes(bytes)
    end do

    flows(3) = flows(2)
    flows(1) = flows(2)
    flows(1) = flows(1)
    call flows(2)%load(padded_path)
    flows = flows(3:1:-1)
    flows(2:3) = flows(1:2)
    call flows(3)%sample([k2_111b, sigma], 1, draw, stat=stat)
    call check(stat == EXOFLOW_OK, 'an array can be reordered')
    call flows(2)%free()
    call flows(2)%free()
    call flows(1)%sample([k2_111b, sigma], 1, draw, stat=stat)
    call check(stat == EXOFLOW_OK, 'an assigned flow outlives its source')
    flows(1) = flows(2)
    call flows(1)%sample([k2_111b, sigma], 1, draw, stat=stat)
    call check(stat == EXOFLOW_INVALID_ARGUMENT, 'a freed flow is refused')
    call flows%free()

    other_config = config
    call other_config%update('model.surface_temperature_k = 200')
    call other_model%create(config, stat)
    call check(stat == EXOFLOW_OK, 'an assigned config is a copy')
    other_model = model
    call other_model%free()
    call other_config%free()
  end subroutine lifetimes_are_forgiving

  subroutine threads_share_handles()
    real(real64) :: ln_z(4)
    integer :: sharer

    !$omp parallel do num_threads(4)
    do sharer = 1, size(ln_z)
      ln_z(sharer) = evidence()
    end do
    call check(same(ln_z(2:), ln_z(:3)), 'threads agree')
  end subroutine threads_share_handles

  real(real64) function evidence() result(ln_z)
    type(exoflow_posterior) :: posterior
    character(:), allocatable :: explanation
    real(real64) :: error

    call flow%posterior(planet, posterior, model, config)
    call posterior%evidence(ln_z, error)
    call posterior%explanation(explanation)
    call check(index(explanation, 'trusted') == 1, 'a verdict on a thread')
    call posterior%free()
  end function evidence

end module native_cases

program native
  use native_cases
  implicit none

  call config%load('examples/wasp43b.toml')
  call eclipse%create(config)
  call dayside%load(config)

  call config%create("model.kind = 'interior'        ")
  call config%update('retrieval.target_ess = 500')
  call config%update('training.epochs = 1')
  call model%create(config)
  call flow%builtin('interior    ')
  call planet%create(k2_111b, sigma)

  call sections_work()
  call single_precision_works()
  call single_precision_posteriors_work()
  call single_precision_yardsticks_work()
  call single_precision_exact_flows_work()
  call derivatives_take_sections_and_points()
  call single_precision_spectra_work()
  call shapes_of_spectra_are_checked()
  call failures_never_stop_the_program()
  call lifetimes_are_forgiving()
  call threads_share_handles()

  call config%free()
  call flow%free()
  call planet%free()
  call model%free()
  call dayside%free()
  call eclipse%free()
end program native
