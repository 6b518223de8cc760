! Prints what tests/c/fixtures.c prints.
module fixture_cases
  use, intrinsic :: iso_fortran_env, only: int8, int64, real64
  use exoflow
  implicit none

  real(real64), parameter :: k2_111b(4) = [5.29d0, 1.82d0, 1.82d0, 2.51d0]
  real(real64), parameter :: sigma(4) = [0.765d0, 0.10d0, 0.43d0, 0.74d0]
  real(real64), parameter :: condition(8, 1) = reshape([k2_111b, sigma], [8, 1])
  real(real64), parameter :: earth(6) = [1.0d0, 0.325d0, 0.0d0, 0.0d0, 0.423d0, 0.519d0]
  integer, parameter :: layers = 4, derived_columns = 2, profile_columns = 5

  type(exoflow_config) :: config
  type(exoflow_model) :: model
  type(exoflow_flow) :: flow
  character(:), allocatable :: text
  character(20), allocatable :: labels(:)
  character(500) :: why
  integer :: stat

  real(real64), parameter :: line_y(3) = [1, 2, 3], nan = transfer(-1_int64, 1.0d0)
  !> Longer than the line, as a legacy code's arrays are.
  integer, parameter :: line_ld = 5
  type(exoflow_observation) :: line_data
  real(real64) :: slope_error = 0
  integer :: batches = 0
  logical :: stops_at_once = .false.

contains

  subroutine show(label, values)
    character(*), intent(in) :: label
    real(real64), intent(in) :: values(:)

    print '(a, *(:, 1x, z16.16))', label, transfer(values, [0_int64])
  end subroutine show

  subroutine show_text(label, words)
    character(*), intent(in) :: label, words

    print '(a, 1x, a)', label, trim(words)
  end subroutine show_text

  subroutine show_failure()
    print '(a, i0, 1x, a)', 'failure ', stat, trim(why)
  end subroutine show_failure

  logical function stop_at_second_epoch(epoch, training_loss, validation_loss) result(goes_on)
    integer, intent(in) :: epoch
    real(real64), intent(in) :: training_loss, validation_loss

    call show('epoch', [real(epoch, real64), training_loss, validation_loss])
    goes_on = epoch < 2
  end function stop_at_second_epoch

  subroutine show_levels(of_model)
    type(exoflow_model), intent(in) :: of_model
    integer :: levels

    call of_model%profile_levels(levels)
    print '(a, i0)', 'levels ', levels
  end subroutine show_levels

  subroutine model_fixtures()
    use, intrinsic :: ieee_arithmetic, only: ieee_positive_inf, ieee_value
    real(real64) :: theta(6, 2), y(4, 2), derived(8, 2), profile(6, 6), ln_l(2), unseen
    real(real64) :: values(3, 4)
    type(exoflow_observation) :: observation

    call model%names(EXOFLOW_DERIVED, labels)
    call show_text('name', labels(6))
    call model%units(EXOFLOW_PROFILE, labels)
    call show_text('unit', labels(5))
    call model%sample_prior(7, theta)
    call model%evaluate(theta, y, derived)
    call model%profile(theta(:, 1), profile)
    call show('prior', [theta])
    call show('y', [y])
    call show('derived', [derived])
    call show_levels(model)
    call show('profile', [profile])
    call model%rejection([1.0d0, 0.6d0, 0.6d0, 0.0d0, 0.4d0, 0.5d0], text)
    call show_text('rejection', text)

    unseen = ieee_value(unseen, ieee_positive_inf)
    call observation%create(k2_111b, [0.5d0, 0.1d0, unseen, 0.5d0], [1.0d0, 0.2d0, unseen, 0.25d0])
    call observation%ln_likelihood(y, ln_l)
    call show('asymmetric', ln_l)
    call observation%values(values(1, :), values(2, :), values(3, :))
    call show('values', [values])
    call observation%create(k2_111b(:2), reshape([0.5d0, 0.01d0, 0.01d0, 0.04d0], [2, 2]))
    call observation%ln_likelihood(reshape(y(:, 1), [2, 2]), ln_l)
    call show('correlated', ln_l)
    call observation%free()
  end subroutine model_fixtures

  subroutine flow_fixtures()
    real(real64) :: lower(4), upper(4), theta(6, 2), z(6, 2), ln(2)

    call flow%names(EXOFLOW_CONDITIONS, labels)
    call show_text('name', labels(6))
    call flow%units(EXOFLOW_CONDITIONS, labels)
    call show_text('unit', labels(6))
    call flow%description(text)
    call show_text('description', text)
    call flow%ranges(EXOFLOW_OBSERVABLES, lower, upper)
    call show('range', [lower(2), upper(2)])
    call flow%sample(condition(:, 1), 3, theta)
    call show('sample', [theta])
    call flow%ln_density(condition, theta, ln)
    call show('ln_density', ln)
    call flow%forward(condition, theta, z, ln)
    call show('forward', [z])
    call show('ln_det', ln)
    call flow%inverse(condition, z, theta, ln)
    call show('inverse', [theta])
    call show('ln_det', ln)
  end subroutine flow_fixtures

  subroutine posterior_fixtures()
    type(exoflow_observation) :: planet
    type(exoflow_posterior) :: posterior
    real(real64) :: quantiles(3), summary(7), draws(14, 2)
    real(real64), allocatable :: samples(:, :), weights(:)
    integer :: count, columns, column, verdict
    integer(int64) :: calls

    call planet%create(k2_111b, sigma)
    call flow%posterior(planet, posterior, model, config)
    call posterior%quantiles('d_vol', [0.16d0, 0.5d0, 0.84d0], quantiles)
    call posterior%moments('d_vol', summary(1), summary(2))
    call posterior%evidence(summary(3), summary(4))
    call posterior%elbo(summary(5), summary(6))
    call posterior%ess(summary(7))
    call posterior%resample(5, draws)
    call posterior%shape(count, columns)
    call posterior%model_calls(calls)
    call posterior%verdict(verdict)
    call show('quantiles', quantiles)
    call show('summary', summary)
    call show('resample', [draws])
    print '(a, 4(1x, i0))', 'counts', count, columns, calls, verdict
    call posterior%column('d_vol', column)
    call posterior%names(EXOFLOW_COLUMNS, labels)
    call show_text('name', labels(column))
    call posterior%units(EXOFLOW_DERIVED, labels)
    call show_text('unit', labels(1))
    call posterior%report(text)
    call show_text('report', text)
    allocate(samples(columns, count), weights(count))
    call posterior%samples(samples, weights)
    call show('last draw', samples(:, count))
    call show('last weight', weights(count:))

    call flow%posterior(planet, posterior)
    call posterior%explanation(text)
    call show_text('explanation', text)
    call posterior%evidence(summary(1), summary(2), stat, why)
    call show_failure()
    call posterior%column('d_vol', column, stat, why)
    call show_failure()
    call posterior%quantiles('m_tot', [1.5d0], quantiles(:1), stat, why)
    call show_failure()
    call posterior%free()
    call planet%free()
  end subroutine posterior_fixtures

  subroutine import_fixtures()
    type(exoflow_config) :: settings
    type(exoflow_flow) :: imported
    real(real64) :: mass_and_ratio(2, 1), draw(3, 1)

    call imported%import('import/nsf.safetensors')
    call imported%sample([0.5d0], 1, mass_and_ratio)
    call show('imported', [mass_and_ratio])
    call settings%load('import/glow.toml')
    call imported%import('import/glow.pt', settings)
    call imported%sample([0.5d0, -1d0, 2d0, 0d0], 1, draw)
    call show('imported', [draw])
    call imported%import('import/glow.pt', stat=stat, errmsg=why)
    call show_failure()
    call imported%free()
    call settings%free()
  end subroutine import_fixtures

  subroutine training_fixtures()
    type(exoflow_flow) :: trained
    real(real64) :: theta(6, 50), y(4, 50), draw(6, 1)

    call model%sample_prior(1, theta)
    call model%evaluate(theta, y)
    call trained%train(theta, y, config, stop_at_second_epoch)
    call trained%save('trained.safetensors')
    call trained%load('trained.safetensors')
    call trained%sample(k2_111b, 1, draw, config)
    call show('trained', [draw])
    call trained%train(model, config)
    call trained%sample(condition(:, 1), 1, draw)
    call show('trained', [draw])
    call trained%free()
  end subroutine training_fixtures

  subroutine atmosphere_fixtures(kind)
    character(*), intent(in) :: kind
    integer, parameter :: free = 8, bins = 17, batch = 2
    real(real64), parameter :: theta(free, batch) = reshape([ &
        1900d0, 1500d0, 1620d0, 1600d0, -4.3d0, -5.4d0, -8d0, -10d0, &
        1900d0, 1500d0, 1620d0, 1600d0, 0.5d0, -5.4d0, -8d0, -10d0], [free, batch])
    type(exoflow_config) :: run
    type(exoflow_model) :: atmosphere
    type(exoflow_observation) :: planet
    real(real64), dimension(bins) :: wavelengths_um, full_widths_um, measured, minus, plus
    real(real64) :: y(bins, batch), derived(derived_columns, batch), ln_l(batch)
    real(real64) :: cotangent(bins, batch), gradient(free, batch), jacobian(free, bins, batch)
    real(real64) :: profile(profile_columns, layers), draws(free, batch)
    integer :: index

    call run%load('examples/wasp43b.toml')
    call run%update('model.layers = 4')
    call run%update('model.parameters.temperature_0_k = [50, 2900]')
    call run%update("model.kind = '"//kind//"'")
    call atmosphere%create(run)
    call planet%load(run)

    call atmosphere%warnings(text)
    print '(a)', text
    call atmosphere%bins(wavelengths_um, full_widths_um)
    call planet%values(measured, minus, plus)
    call show('wavelengths', wavelengths_um)
    call show('widths', full_widths_um)
    call show('measured', measured)
    call atmosphere%evaluate(theta, y, derived)
    call planet%ln_likelihood(y, ln_l)
    call show('y', [y])
    call show('derived', [derived])
    call show('ln_likelihood', ln_l)
    cotangent = reshape([(index, index = 1, size(cotangent))], shape(cotangent))
    call atmosphere%vjp(theta, cotangent, y, gradient)
    call show('y', [y])
    call show('gradient', [gradient])
    call atmosphere%jacobian(theta, y, jacobian)
    call show('y', [y])
    call show('jacobian', [jacobian])
    call show_levels(atmosphere)
    call atmosphere%profile(theta(:, 1), profile)
    call show('profile', [profile])
    call atmosphere%sample_prior(7, draws)
    call show('prior', [draws])
    call atmosphere%rejection(theta(:, 2), text)
    call show_text('rejection', text)

    call atmosphere%vjp(theta, cotangent(:, :1), y, gradient, stat, why)
    call show_failure()
    call atmosphere%profile(theta(:, 1), profile(:, :1), stat, why)
    call show_failure()
    call planet%free()
    call atmosphere%free()
    call run%free()
  end subroutine atmosphere_fixtures

  subroutine one_bin_fixtures(run, theta)
    type(exoflow_config), intent(in) :: run
    real(real64), intent(in) :: theta(:)
    type(exoflow_model) :: atmosphere
    real(real64) :: y(1), derived(derived_columns), profile(profile_columns, layers)
    real(real64) :: gradient(size(theta)), jacobian(size(theta), 1), draws(size(theta), 1)

    call atmosphere%create(run)
    call atmosphere%evaluate(theta, y)
    call show('y', y)
    call atmosphere%evaluate(theta, y, derived)
    call show('derived', derived)
    call atmosphere%vjp(theta, [2d0], y, gradient, stat, why)
    if (stat == EXOFLOW_OK) call show('gradient', gradient)
    call atmosphere%jacobian(theta, y, jacobian, stat, why)
    if (stat == EXOFLOW_OK) call show('jacobian', [jacobian])
    call atmosphere%profile(theta, profile)
    call show('profile', [profile])
    call atmosphere%rejection(theta, text, stat, why)
    if (stat == EXOFLOW_OK) call show_text('rejection', text)
    if (size(theta) == 0) then
      call atmosphere%sample_prior(1, draws, stat, why)
      call show_failure()
    end if
    call atmosphere%free()
  end subroutine one_bin_fixtures

  subroutine small_atmosphere_fixtures()
    type(exoflow_config) :: run
    type(exoflow_model) :: atmosphere
    type(exoflow_observation) :: observation

    call run%load('one_bin.toml')
    call one_bin_fixtures(run, [real(real64) ::])
    call run%update('model.parameters.temperature_k = [500, 1500]')
    call one_bin_fixtures(run, [1200d0])

    call observation%load(run, stat, why)
    call show_failure()
    call run%update('model.parameters.log10_vmr_NH3 = -4')
    call atmosphere%create(run, stat, why)
    call show_failure()
    call run%update("spectrum = [{ file = 'absent.txt' }]")
    call observation%load(run, stat, why)
    call show_failure()
    call run%free()
  end subroutine small_atmosphere_fixtures

  subroutine ordered(dim, cube, theta)
    integer, intent(in) :: dim
    real(real64), intent(in) :: cube(dim)
    real(real64), intent(inout) :: theta(dim)

    theta(1) = 4 * cube(1)
    theta(2) = theta(1) * cube(2)
  end subroutine ordered

  subroutine forgetful(dim, cube, theta)
    integer, intent(in) :: dim
    real(real64), intent(in) :: cube(dim)
    real(real64), intent(inout) :: theta(dim)

    theta(1) = cube(1)
  end subroutine forgetful

  subroutine prior_fixtures()
    use, intrinsic :: ieee_arithmetic, only: ieee_positive_inf, ieee_value
    real(real64), parameter :: low(2) = [1, 2], high(2) = [3, 5]
    type(exoflow_prior) :: priors(7), all
    real(real64) :: bounds(2, 18), theta(18, 2)
    integer :: index

    call priors(1)%uniform(low, high)
    call priors(2)%log_uniform(low, high)
    call priors(3)%gaussian(low, high)
    call priors(4)%gaussian(low, high, low, [4d0, ieee_value(1d0, ieee_positive_inf)])
    call priors(5)%gaussian(low, reshape([0.5d0, 0.01d0, 0.01d0, 0.04d0], [2, 2]))
    call priors(6)%from_transform(ordered, 2)
    call priors(7)%of_model(model)
    all = priors(1)
    do index = 2, size(priors)
      call all%join(priors(index))
    end do
    call priors%free()
    call all%bounds(bounds(1, :), bounds(2, :))
    call all%sample(3, theta)
    call show('bounds', [bounds])
    call show('prior', [theta])

    call all%uniform(high, low, stat, why)
    call show_failure()
    call all%gaussian(low, [1d0], stat, why)
    call show_failure()
    call all%from_transform(forgetful, 2)
    call all%sample(3, theta(:2, :1), stat, why)
    call show_failure()
    call all%free()
  end subroutine prior_fixtures

  subroutine line(kind, theta, y, derived, slopes, ld, reply)
    integer, intent(in) :: kind, ld
    real(real64), intent(in) :: theta(*)
    real(real64), intent(inout) :: y(*), derived(*), slopes(ld, *)
    integer, intent(inout) :: reply
    real(real64), parameter :: times(3) = [0, 1, 2]
    real(real64) :: pull(3)

    if (theta(1) > 3.5d0) then
      reply = EXOFLOW_REJECT
      return
    end if
    y(:3) = theta(1) + theta(2) * times
    derived(1) = theta(1) - theta(2)
    if (kind == EXOFLOW_JACOBIANS) then
      slopes(:3, 1) = 1
      slopes(:3, 2) = times + slope_error
    else if (kind == EXOFLOW_GRADIENTS) then
      call line_data%ln_likelihood_gradient(y(:3), pull)
      slopes(:2, 1) = [(pull(1) + pull(2)) + pull(3), pull(2) + 2 * pull(3)]
    end if
  end subroutine line

  logical function stop_at_third_batch(stage, calls, ess, chi_squared) result(goes_on)
    character(*), intent(in) :: stage
    integer, intent(in) :: calls
    real(real64), intent(in) :: ess, chi_squared

    call show(stage, [real(calls, real64), ess, chi_squared])
    batches = batches + 1
    goes_on = batches /= 3
  end function stop_at_third_batch

  subroutine line_retrieval(retrieval, keys)
    type(exoflow_retrieval), intent(inout) :: retrieval
    character(*), intent(in) :: keys
    type(exoflow_prior) :: prior
    type(exoflow_config) :: run

    call prior%from_transform(ordered, 2)
    call run%create('retrieval = { target_ess = 200'//keys//'}')
    call retrieval%create(prior, line_data, run)
    call retrieval%set_names(EXOFLOW_PARAMETERS, ['start', 'speed'], ['m  ', 'm/s'])
    call retrieval%set_names(EXOFLOW_DERIVED, ['before'])
    call run%free()
    call prior%free()
  end subroutine line_retrieval

  subroutine show_standing(retrieval)
    type(exoflow_retrieval), intent(in) :: retrieval
    integer(int64) :: counts(5)
    real(real64) :: values(2)

    call retrieval%calls(EXOFLOW_VALUES, counts(1))
    call retrieval%calls(EXOFLOW_GRADIENTS, counts(2))
    call retrieval%calls(EXOFLOW_JACOBIANS, counts(3))
    call retrieval%rejected(counts(4))
    call retrieval%progress(counts(5), values(1), values(2))
    call retrieval%stage(text)
    print '(a, 5(1x, i0))', 'calls', counts
    call show(text, values)
  end subroutine show_standing

  subroutine inflation_fixtures()
    real(real64), parameter :: y(3, 2) = reshape([1d0, 2.5d0, 3d0, 0d0, 2d0, 4d0], [3, 2])
    type(exoflow_observation) :: inflated
    real(real64) :: ln_l(2), gradient(3, 2)

    inflated = line_data
    call inflated%with_inflation(5d0, 0.5d0, stat, why)
    call show_failure()
    call inflated%with_inflation(0.5d0, 5d0)
    call inflated%ln_likelihood(y, ln_l)
    call inflated%ln_likelihood_gradient(y, gradient)
    call show('inflated', ln_l)
    call show('gradient', [gradient])
    call inflated%free()
  end subroutine inflation_fixtures

  subroutine comparison_fixtures(first, second)
    type(exoflow_posterior), intent(in) :: first, second
    type(exoflow_posterior) :: loaded
    real(real64) :: factor(2)
    integer :: verdict

    call second%save('line.safetensors')
    call loaded%load('line.safetensors')
    call loaded%report(text)
    call show_text('report', text)
    call first%bayes_factor(loaded, factor(1), factor(2), verdict)
    call show(merge('trusted', 'doubted', verdict == EXOFLOW_TRUSTED), factor)
    call first%comparison(loaded, 20d0, text)
    call show_text('comparison', text)
    call first%comparison(loaded, -1d0, text, stat, why)
    call show_failure()
    call loaded%load('one_bin.toml', stat, why)
    call show_failure()
    call loaded%free()
  end subroutine comparison_fixtures

  subroutine show_file(path)
    character(*), intent(in) :: path
    character(200) :: record
    integer :: unit, row

    open (newunit=unit, file=path, status='old')
    do row = 1, 2
      read (unit, '(a)') record
      call show_text(path, record)
    end do
    close (unit, status='delete')
  end subroutine show_file

  subroutine export_fixtures()
    type(exoflow_posterior) :: posterior, old
    integer(int64) :: seed

    call posterior%load('line.safetensors')
    call posterior%write_csv('line.csv  ')
    call posterior%write_draws('draws.csv  ', 5, 7)
    call posterior%write_getdist('line  ')
    call posterior%write_summary('line.json  ')
    call show_file('line.csv')
    call show_file('draws.csv')
    call show_file('line.1.txt')
    call show_file('line.json')
    call multinest_fixtures(posterior)
    call posterior%seed(seed)
    print '(a, i0)', 'seed ', seed
    call posterior%library_version(text)
    call show_text('made by', text)
    call posterior%config(text)
    call show_text('config', text)

    call old%load('posterior_v1.safetensors')
    call old%config(text, stat, why)
    call show_failure()
    call posterior%write_csv('examples', stat, why)
    call show_failure()
    call posterior%write_draws('draws.csv', 0, 7, stat, why)
    call show_failure()
    call posterior%write_getdist('examples/', stat, why)
    call show_failure()
    call posterior%write_summary('examples', stat, why)
    call show_failure()
    call old%free()
    call posterior%free()
  end subroutine export_fixtures

  subroutine multinest_fixtures(posterior)
    type(exoflow_posterior), intent(in) :: posterior
    type(exoflow_config) :: layout
    real(real64), allocatable :: ln_posteriors(:)
    integer :: count, columns

    call layout%create("multinest.layout = 'modes'")
    call posterior%write_multinest('nest-  ', layout)
    call show_file('nest-stats.dat')
    call posterior%shape(count, columns)
    allocate (ln_posteriors(count))
    call posterior%ln_posteriors(ln_posteriors)
    call show('ln posteriors', ln_posteriors(:2))
    call posterior%write_multinest('missing/', stat=stat, errmsg=why)
    call show_failure()
    call layout%free()
  end subroutine multinest_fixtures

  subroutine callback_fixtures()
    type(exoflow_retrieval) :: retrieval
    type(exoflow_posterior) :: first, extended
    real(real64) :: errors(2)

    call line_retrieval(retrieval, '')
    call retrieval%check_derivatives(line, errors, stat=stat, errmsg=why)
    call show_failure()
    call retrieval%offer_jacobians(line_ld)
    call retrieval%check_derivatives(line, errors)
    call show('errors', errors)
    slope_error = 1
    call retrieval%check_derivatives(line, errors, [0.25d0, 0.5d0], stat, why)
    call show_failure()
    call show('errors', errors)
    slope_error = 0

    call retrieval%posterior(first, stat, why)
    call show_failure()
    call retrieval%run_callback(line, stop_at_third_batch, stat=stat, errmsg=why)
    call show_failure()
    call retrieval%run_callback(line, stop_at_third_batch)
    call show_standing(retrieval)
    call retrieval%posterior(first)
    call retrieval%extend(100, stat=stat, errmsg=why)
    call show_failure()
    call retrieval%extend(2000, 200000)
    call retrieval%run_callback(line, reentrant=.true.)
    call retrieval%posterior(extended)
    call comparison_fixtures(first, extended)
    call first%free()
    call extended%free()
    call retrieval%free()
  end subroutine callback_fixtures

  subroutine checkpointed(retrieval, keys)
    type(exoflow_retrieval), intent(inout) :: retrieval
    character(*), intent(in) :: keys

    call line_retrieval(retrieval, ", checkpoint = 'line.ckpt'"//keys)
    call retrieval%offer_gradients()
  end subroutine checkpointed

  subroutine interrupt()
    type(exoflow_retrieval) :: retrieval, rival
    real(real64) :: theta(2, 2)
    integer(int64) :: ids(2)
    integer :: count, kind

    call checkpointed(retrieval, '')
    call checkpointed(rival, '')
    call retrieval%tell(reshape(line_y, [3, 1]), stat=stat, errmsg=why)
    call show_failure()
    call retrieval%ask(theta, count)
    call retrieval%recall()
    call retrieval%ask(theta, count, ids)
    call show('asked', [theta])
    call retrieval%tell(reshape(line_y, [3, 1]), ids(:1), stat=stat, errmsg=why)
    call show_failure()
    call retrieval%skip(ids(1))
    call retrieval%skip(ids(1), stat, why)
    call show_failure()
    call rival%batch(kind, count, stat, why)
    call show_failure()
    call rival%free()
    call retrieval%free()
  end subroutine interrupt

  subroutine ask_tell_fixtures()
    integer, parameter :: room = 5
    type(exoflow_retrieval) :: retrieval
    real(real64) :: theta(2, room), y(3, room), derived(1, room), gradients(2, room)
    real(real64), allocatable :: ended(:, :)
    integer(int64) :: ids(room)
    integer(int64), allocatable :: ended_ids(:)
    integer, allocatable :: times(:)
    integer :: unit, count, kind, point, reply

    open (newunit=unit, file='line.ckpt')
    close (unit, status='delete')
    call interrupt()
    call checkpointed(retrieval, ', seed = 2')
    call retrieval%ask(theta, count, stat=stat, errmsg=why)
    call show_failure()

    call checkpointed(retrieval, '')
    call retrieval%check_derivatives(line, theta(:, 1))
    call show('errors', theta(:, 1))
    call retrieval%interruptions(ended, ended_ids, times)
    print '(a, 3(1x, i0))', 'interruptions', size(times), ended_ids(1), times(1)
    call show('interrupted', ended(:, 1))
    do
      call retrieval%ask(theta, count, ids, kind)
      if (count <= 0) exit
      y = nan
      derived = 0
      gradients = 0
      do point = 1, count
        call line(kind, theta(:, point), y(:, point), derived(:, point), gradients(:, point), 2, &
            reply)
      end do
      call retrieval%tell(y(:, count:1:-1), ids(count:1:-1), derived(:, count:1:-1), &
          gradients(:, count:1:-1))
    end do
    call show_standing(retrieval)
    call retrieval%free()
  end subroutine ask_tell_fixtures

  subroutine built_in_fixtures()
    type(exoflow_config) :: run
    type(exoflow_model) :: atmosphere
    type(exoflow_prior) :: prior
    type(exoflow_observation) :: seen
    type(exoflow_retrieval) :: retrieval
    real(real64) :: y(1)

    call run%load('one_bin.toml')
    call run%update('model.parameters.temperature_k = [500, 1500]')
    call run%update('retrieval.target_ess = 200')
    call atmosphere%create(run)
    call atmosphere%evaluate([1200d0], y)
    call prior%of_model(atmosphere)
    call seen%create(y, [1d-5])
    call retrieval%create(prior, seen, run)
    call retrieval%run(model, stat=stat, errmsg=why)
    call show_failure()
    batches = 0
    call retrieval%run(atmosphere, stop_at_third_batch, stat, why)
    call show_failure()
    call retrieval%run(atmosphere)
    call show_standing(retrieval)
    call retrieval%free()
    call seen%free()
    call prior%free()
    call atmosphere%free()
    call run%free()
  end subroutine built_in_fixtures

  subroutine variational_fixtures()
    type(exoflow_config) :: run
    type(exoflow_prior) :: prior
    type(exoflow_retrieval) :: retrieval
    type(exoflow_flow) :: fitted
    real(real64) :: no_condition(0), lower(2), upper(2)

    call run%create("retrieval.method = 'variational'")
    call run%update('retrieval.variational = { layers = 2, hidden = [4] }')
    call run%update('retrieval.variational = { annealing_steps = 5, max_steps = 20 }')
    call prior%uniform([0d0, 0d0], [4d0, 4d0])
    call retrieval%create(prior, line_data, run)
    call retrieval%set_derived_count(1)
    call retrieval%offer_gradients()
    call retrieval%flow(fitted, stat, why)
    call show_failure()
    call retrieval%run_callback(line)
    call show_standing(retrieval)
    call retrieval%flow(fitted)
    call fitted%bounds(no_condition, 0.25d0, lower, upper)
    call show('lower', lower)
    call show('upper', upper)
    call fitted%bounds(no_condition, -1d0, lower, upper, stat=stat, errmsg=why)
    call show_failure()
    call fitted%free()
    call retrieval%free()
    call prior%free()
    call run%free()
  end subroutine variational_fixtures

  subroutine yardstick_fixtures(chains, other)
    type(exoflow_posterior), intent(in) :: chains, other
    real(real64) :: figures(8), bounds(2, 2), levels(4, 4), correlations(3)
    real(real64), allocatable :: intervals(:, :)
    integer :: count, steps

    call chains%mode('speed', figures(1))
    call chains%width_68('speed', figures(2))
    call chains%rank('speed', 0.875d0, figures(3))
    call chains%hellinger('speed', other, 'speed', figures(4))
    call chains%hellinger('speed', other, 'start', figures(5))
    call chains%hellinger('speed', [0.75d0, 1d0, 1.25d0, 2d0], figures(6))
    call chains%mixing('speed', figures(7), figures(8))
    call show('yardsticks', figures)
    call chains%region_map('start', 'speed', bounds, levels)
    call show('bounds', [bounds])
    call show('levels', [levels])
    call chains%autocorrelation('speed', correlations)
    call show('autocorrelation', correlations)
    call chains%chains(count, steps)
    print '(a, 2(1x, i0))', 'chains', count, steps

    call chains%hellinger('speed', other, 'absent', figures(1), stat, why)
    call show_failure()
    call chains%rank('speed', nan, figures(1), stat, why)
    call show_failure()
    call chains%hellinger('speed', [1d0, nan], figures(1), stat, why)
    call show_failure()
    call chains%highest_density('speed', 68d0, intervals, stat, why)
    call show_failure()
    call chains%region_map('start', 'speed', bounds, levels(:1, :1), stat, why)
    call show_failure()
    call other%chains(count, steps, stat, why)
    call show_failure()
    call other%mixing('speed', figures(1), figures(2), stat, why)
    call show_failure()
    call other%autocorrelation('speed', correlations, stat, why)
    call show_failure()
    call chains%leakage(figures(1), figures(2), stat, why)
    call show_failure()
  end subroutine yardstick_fixtures

  subroutine metropolis_fixtures()
    type(exoflow_retrieval) :: retrieval
    type(exoflow_posterior) :: chains, other

    call line_retrieval(retrieval, ", method = 'metropolis'")
    call retrieval%run_callback(line)
    call show_standing(retrieval)
    call retrieval%posterior(chains)
    call other%load('line.safetensors')
    call yardstick_fixtures(chains, other)
    call other%free()
    call chains%free()
    call retrieval%free()
  end subroutine metropolis_fixtures

  subroutine two_mode_fixtures()
    type(exoflow_prior) :: prior
    type(exoflow_observation) :: seen
    type(exoflow_retrieval) :: retrieval
    type(exoflow_posterior) :: posterior
    real(real64) :: theta(1, 1)
    real(real64), allocatable :: intervals(:, :)
    integer :: count

    call prior%uniform([-2d0], [2d0])
    call seen%create([1d0], [0.125d0])
    call retrieval%create(prior, seen)
    do
      call retrieval%ask(theta, count)
      if (count <= 0) exit
      call retrieval%tell(abs(theta))
    end do
    call retrieval%posterior(posterior)
    call posterior%highest_density('theta_0', 0.75d0, intervals)
    call show('intervals', [intervals])
    call posterior%free()
    call retrieval%free()
    call seen%free()
    call prior%free()
  end subroutine two_mode_fixtures

  subroutine tent(theta, ln_l, derived, reply)
    real(real64), intent(in) :: theta(*)
    real(real64), intent(inout) :: ln_l, derived(*)
    integer, intent(inout) :: reply

    ln_l = -2 * (theta(1) + abs(theta(2)))
    derived(:0) = 0
    if (theta(1) < 0) reply = EXOFLOW_REJECT
  end subroutine tent

  subroutine show_tent(retrieval)
    type(exoflow_retrieval), intent(in) :: retrieval
    type(exoflow_posterior) :: posterior
    real(real64) :: figures(4)

    call retrieval%posterior(posterior)
    call posterior%evidence(figures(1), figures(2))
    call retrieval%accepted_share(figures(3), figures(4))
    call show_standing(retrieval)
    call show('tent', figures)
    call posterior%free()
  end subroutine show_tent

  subroutine likelihood_fixtures()
    use, intrinsic :: ieee_arithmetic, only: ieee_positive_inf, ieee_value
    type(exoflow_prior) :: prior
    type(exoflow_config) :: run
    type(exoflow_retrieval) :: retrieval
    real(real64) :: theta(2, 5), ln_l(5), share, error
    integer :: count

    call prior%uniform([-4d0, -4d0], [4d0, 4d0])
    call retrieval%of_likelihood(prior)
    call retrieval%offer_gradients(stat, why)
    call show_failure()
    call retrieval%accepted_share(share, error, stat, why)
    call show_failure()
    call retrieval%run_likelihood(tent)
    call show_tent(retrieval)

    call run%create("retrieval.rejected = 'outside_prior'")
    call retrieval%of_likelihood(prior, run)
    call retrieval%ask(theta(:, :1), count)
    call retrieval%tell([ieee_value(share, ieee_positive_inf)], stat=stat, errmsg=why)
    call show_failure()
    call retrieval%recall()
    do
      call retrieval%ask(theta, count)
      if (count <= 0) exit
      associate (x => theta(1, :count), y => theta(2, :count))
        ln_l(:count) = merge(nan, -2 * (x + abs(y)), x < 0)
      end associate
      call retrieval%tell(ln_l(:count))
    end do
    call show_tent(retrieval)
    call retrieval%free()
    call run%free()
    call prior%free()
  end subroutine likelihood_fixtures

  logical function stop_after_two_epochs(stage, share_done, epoch, training_loss, validation_loss) &
      result(goes_on)
    character(*), intent(in) :: stage
    real(real64), intent(in) :: share_done, training_loss, validation_loss
    integer, intent(in) :: epoch

    goes_on = epoch /= 2 .and. .not. stops_at_once
    if (epoch == 2) call show(stage, [share_done, 2d0, training_loss, validation_loss])
    if (stops_at_once) call show_text('stage', stage)
  end function stop_after_two_epochs

  subroutine show_measured(trained)
    type(exoflow_flow), intent(in) :: trained
    real(real64) :: measured(6, 2), theta(2, 1)

    call trained%measure(reshape([line_y, line_y + 1], [3, 2]), 3, measured)
    call trained%sample(measured(:, 1), 1, theta)
    call show('measured', [measured])
    call show('trained', [theta])
  end subroutine show_measured

  subroutine simulation_fixtures()
    type(exoflow_config) :: run
    type(exoflow_prior) :: prior
    type(exoflow_flow) :: trained
    real(real64) :: no_condition(0), draw(4, 1), measured(8, 1)

    run = config
    call prior%uniform([0d0, 0d0], [4d0, 4d0])
    call trained%train_on_callback(prior, line, 3, 1, run, stop_after_two_epochs)
    call show_measured(trained)
    call prior%simulate(line, 3, 1, '0.shard  ', 0, 2, run)
    call prior%simulate(line, 3, 1, '1.shard  ', 1, 2, run)
    call run%update("training.tables = ['0.shard', '1.shard']")
    call trained%train_on_tables(run)
    call show_measured(trained)

    call model%simulate('1.shard  ', 0, 1, config)
    call trained%train_on_tables(run, stat=stat, errmsg=why)
    call show_failure()
    call run%update("training.tables = '1.shard'")
    call trained%train_predictive_on_tables(run, stop_after_two_epochs)
    call trained%sample(no_condition, 1, draw)
    call show('simulated', [draw])

    stops_at_once = .true.
    call model%simulate('0.shard', 0, 1, config, stop_after_two_epochs, stat, why)
    call show_failure()
    call prior%simulate(line, 3, 1, '0.shard', 0, 1, config, stop_after_two_epochs, stat, why)
    call show_failure()
    call model%simulate('0.shard', 2, 2, config, stat=stat, errmsg=why)
    call show_failure()
    call trained%train_on_callback(prior, line, -1, 1, stat=stat, errmsg=why)
    call show_failure()
    call trained%train_predictive_on_tables(config, stat=stat, errmsg=why)
    call show_failure()
    call flow%measure(reshape([1d0, nan, 1d0, 1d0], [4, 1]), 1, measured, stat, why)
    call show_failure()
    call trained%free()
    call prior%free()
    call run%free()
  end subroutine simulation_fixtures

  subroutine retrieval_fixtures()
    call line_data%create(line_y, [0.25d0, 0.25d0, 0.25d0])
    call inflation_fixtures()
    call callback_fixtures()
    call export_fixtures()
    call ask_tell_fixtures()
    call variational_fixtures()
    call metropolis_fixtures()
    call two_mode_fixtures()
    call likelihood_fixtures()
    call built_in_fixtures()
    call line_data%free()
  end subroutine retrieval_fixtures

  subroutine predictive_fixtures()
    type(exoflow_config) :: run
    type(exoflow_observation) :: planet
    type(exoflow_flow) :: exact, predictive, simulated
    type(exoflow_posterior) :: posterior
    real(real64) :: theta(6, 50), y(4, 50), no_condition(0), draw(4, 1), figures(4)

    call run%create('retrieval.target_ess = 100')
    call planet%create(k2_111b, sigma)
    call model%sample_prior(1, theta)
    call model%evaluate(theta, y)
    call exact%load('trained.safetensors')
    call predictive%train_predictive(y, config, stop_at_second_epoch)
    call exact%posterior(planet, posterior, config=run, predictive=predictive)
    call posterior%evidence(figures(1), figures(2))
    call posterior%leakage(figures(3), figures(4))
    call show('predictive', figures)
    call simulated%train_predictive(model, config, stop_at_second_epoch)
    call simulated%sample(no_condition, 1, draw)
    call show('simulated', [draw])

    call exact%posterior(planet, posterior, stat=stat, errmsg=why)
    call show_failure()
    call exact%posterior(planet, posterior, predictive=simulated, stat=stat, errmsg=why)
    call show_failure()
    call exact%posterior(planet, posterior, model, predictive=predictive, stat=stat, errmsg=why)
    call show_failure()
    y(2, 2) = nan
    call predictive%train_predictive(y, config, stat=stat, errmsg=why)
    call show_failure()
    call posterior%free()
    call simulated%free()
    call predictive%free()
    call exact%free()
    call planet%free()
    call run%free()
  end subroutine predictive_fixtures

  subroutine calibration_fixtures()
    type(exoflow_config) :: run
    type(exoflow_flow) :: exact
    type(exoflow_calibration) :: plain, full, copy
    real(real64) :: theta(6, 3), y(4, 3), ranks(6, 3), rmse(6), misses(4, 3), rejected(3), error
    integer :: rows, columns, index

    call run%create('calibration.draws = 16')
    call exact%load('trained.safetensors')
    call model%sample_prior(2, theta)
    call model%evaluate(theta, y)
    call exact%calibrate(y, theta, plain, config=run)
    call plain%values('ranks', ranks)
    call plain%values('rmse', rmse)
    call show('ranks', [ranks])
    call show('rmse', rmse)
    call plain%names(labels)
    print '(a, a)', ('figure ', trim(labels(index)), index = 1, size(labels))

    call flow%calibrate(condition, theta, full, model, run)
    copy = full
    call full%free()
    call copy%shape('recalculation_errors', rows, columns)
    call copy%values('recalculation_errors', misses)
    print '(a, 2(1x, i0))', 'shape', rows, columns
    call show('recalculation', [misses])
    call copy%report(text)
    call show_text('report', text)
    call exoflow_calibration_error_of([0.125d0, 0.25d0, 0.5d0, 0.625d0], error)
    call show('calibration_error', [error])

    call plain%values('rejected', rejected, stat, why)
    call show_failure()
    call plain%shape('RMSE', rows, columns, stat, why)
    call show_failure()
    call exact%calibrate(y(:, :2), theta, full, config=run, stat=stat, errmsg=why)
    call show_failure()
    call exoflow_calibration_error_of(k2_111b, error, stat, why)
    call show_failure()
    call copy%free()
    call plain%free()
    call exact%free()
    call run%free()
  end subroutine calibration_fixtures

  subroutine failing_fixtures()
    type(exoflow_observation) :: observation
    real(real64) :: y(4), wavelengths_um(4), full_widths_um(4), gradient(6), jacobian(6, 4)

    call config%create('[retrieval]'//new_line('a')//'target_es = 5', stat, why)
    call show_failure()
    call config%load('absent.toml', stat, why)
    call show_failure()
    call flow%load('absent.safetensors', stat, why)
    call show_failure()
    call flow%from_bytes(transfer('not weights', [0_int8]), stat, why)
    call show_failure()
    call flow%builtin('exterior', stat, why)
    call show_failure()
    call model%evaluate([1.0d0, 0.3d0, nan, 0.1d0, 0.4d0, 0.5d0], y, stat=stat, errmsg=why)
    call show_failure()
    call model%bins(wavelengths_um, full_widths_um, stat, why)
    call show_failure()
    call model%vjp(earth, k2_111b, y, gradient, stat, why)
    call show_failure()
    call model%jacobian(earth, y, jacobian, stat, why)
    call show_failure()
    call observation%create(k2_111b, [1.0d0, 0.0d0, 1.0d0, 1.0d0], stat, why)
    call show_failure()
    call observation%create(k2_111b, sigma(:3), stat, why)
    call show_failure()
    call config%update('model.surface_temperature_k = 400')
    call model%create(config, stat, why)
    call show_failure()
  end subroutine failing_fixtures

end module fixture_cases

program fixtures
  use fixture_cases
  implicit none

  call config%create("model.kind = 'interior'")
  call config%update('network = { blocks = 2, hidden = [8] }')
  call config%update('training = { simulations = 200, epochs = 3 }')
  call config%update('retrieval.target_ess = 3000')
  call model%create(config)
  call flow%builtin('interior')

  print '(a, i0)', 'version ', exoflow_version()
  call model_fixtures()
  call flow_fixtures()
  call posterior_fixtures()
  call import_fixtures()
  call training_fixtures()
  call atmosphere_fixtures('transit')
  call atmosphere_fixtures('eclipse')
  call small_atmosphere_fixtures()
  call prior_fixtures()
  call retrieval_fixtures()
  call simulation_fixtures()
  call predictive_fixtures()
  call calibration_fixtures()
  call failing_fixtures()

  call flow%free()
  call model%free()
  call config%free()
end program fixtures
