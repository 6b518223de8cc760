! exoflow for Fortran 2008: derived types over the C API, which exoflow.h documents.
! Compile exoflow_c.f90 first. Generated from bindings/fortran/src by `make generate`; do not edit.
!
! - A batch has one point in each column. Arrays are real32 or real64, and may be sections.
! - Each procedure ends in the optional stat and errmsg. A failure never stops the program: it sets
!   those, and gives NaN, -1 or empty text.
! - Every variable that was made or assigned is freed by its own free, which may be repeated.
! - No callback has an assumed shape or an optional argument, so any EXTERNAL procedure can be one.
!
! The types and the callbacks' interfaces come first. Then come their procedures, and last the
! real32 forms, which only convert.
module exoflow
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, c_funloc, &
      c_funptr, c_int32_t, c_int64_t, c_loc, c_null_char, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
  use exoflow_c
  implicit none
  private

  public :: EXOFLOW_OK, EXOFLOW_INVALID_ARGUMENT, EXOFLOW_INVALID_CONFIG, EXOFLOW_IO_ERROR, &
      EXOFLOW_INVALID_FILE, EXOFLOW_OUT_OF_MEMORY, EXOFLOW_UNAVAILABLE, EXOFLOW_NUMERICAL_ERROR, &
      EXOFLOW_INTERNAL_ERROR, EXOFLOW_PENDING, EXOFLOW_STOPPED, EXOFLOW_CHECKPOINT_MISMATCH, &
      EXOFLOW_CHECKPOINT_LOCKED
  public :: EXOFLOW_TRUSTED, EXOFLOW_UNVERIFIED, EXOFLOW_NOT_CONVERGED, EXOFLOW_MISFIT, &
      EXOFLOW_OUT_OF_RANGE, EXOFLOW_INCOMPLETE
  public :: EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES, EXOFLOW_DERIVED, EXOFLOW_PROFILE, &
      EXOFLOW_CONDITIONS, EXOFLOW_COLUMNS
  public :: EXOFLOW_VALUES, EXOFLOW_GRADIENTS, EXOFLOW_JACOBIANS
  public :: EXOFLOW_FINE, EXOFLOW_REJECT, EXOFLOW_STOP
  public :: EXOFLOW_VERSION_NUMBER, exoflow_version, exoflow_message, exoflow_calibration_error_of
  public :: exoflow_host_model, exoflow_host_model_32, exoflow_transform, exoflow_transform_32, &
      exoflow_watcher, exoflow_progress, exoflow_training_watcher, exoflow_host_likelihood, &
      exoflow_host_likelihood_32

  ! Made from its bits, since arithmetic that gives it would trap.
  real(real64), parameter :: not_a_number = transfer(int(z'7FF8000000000000', int64), 1.0_real64)

  !> Enough for most texts, so that they take one call.
  integer(int64), parameter :: first_text_room = 2048

  type, abstract :: holder
    !> For the module exoflow_c. It is null until the object is made, and once it is freed.
    type(c_ptr) :: handle = c_null_ptr
    !> What the last assignment replaced. In a(2:3) = a(1:2), a later element still needs it.
    type(c_ptr), private :: displaced = c_null_ptr
  contains
    procedure(free_holder), deferred :: free
  end type holder

  abstract interface
    impure elemental subroutine free_holder(self)
      import :: holder
      class(holder), intent(inout) :: self
    end subroutine free_holder
  end interface

  !> Receives a text from C, and grows until it fits.
  type :: text_buffer
    character(:, kind=c_char), allocatable :: chars
    integer(int64) :: room = 0, length = first_text_room
    integer(c_int32_t) :: status = EXOFLOW_OK
  end type text_buffer

  !> Options, as TOML.
  type, extends(holder), public :: exoflow_config
  contains
    procedure :: create => config_create
    procedure :: load => config_load
    procedure :: update => config_update
    procedure :: free => config_free
    generic :: assignment(=) => config_assign
    procedure, private :: config_assign
  end type exoflow_config

  !> A forward model.
  type, extends(holder), public :: exoflow_model
  contains
    procedure :: create => model_create
    procedure :: count => model_count
    procedure :: names => model_names
    procedure :: units => model_units
    procedure :: warnings => model_warnings
    procedure :: profile_levels => model_profile_levels
    procedure :: simulate => model_simulate
    procedure :: free => model_free
    generic :: bins => model_bins, model_bins_32
    generic :: evaluate => model_evaluate, model_evaluate_32, model_evaluate_point, &
        model_evaluate_point_32
    generic :: vjp => model_vjp, model_vjp_32, model_vjp_point, model_vjp_point_32
    generic :: jacobian => model_jacobian, model_jacobian_32, model_jacobian_point, &
        model_jacobian_point_32
    generic :: rejection => model_rejection, model_rejection_32
    generic :: profile => model_profile, model_profile_32
    generic :: sample_prior => model_sample_prior, model_sample_prior_32
    generic :: assignment(=) => model_assign
    procedure, private :: model_bins, model_bins_32, model_evaluate, model_evaluate_32, &
        model_evaluate_point, model_evaluate_point_32, model_vjp, model_vjp_32, model_vjp_point, &
        model_vjp_point_32, model_jacobian, model_jacobian_32, model_jacobian_point, &
        model_jacobian_point_32, model_rejection, model_rejection_32, model_profile, &
        model_profile_32, model_sample_prior, model_sample_prior_32, model_assign
  end type exoflow_model

  !> What is known of the parameters beforehand. Each array has an element for each of them.
  type, extends(holder), public :: exoflow_prior
  contains
    procedure :: of_model => prior_of_model
    procedure :: from_transform => prior_from_transform
    procedure :: from_transform_32 => prior_from_transform_32
    procedure :: join => prior_join
    procedure :: count => prior_count
    procedure :: simulate => prior_simulate
    procedure :: simulate_32 => prior_simulate_32
    procedure :: free => prior_free
    generic :: uniform => prior_uniform, prior_uniform_32
    generic :: log_uniform => prior_log_uniform, prior_log_uniform_32
    generic :: gaussian => prior_gaussian, prior_gaussian_32, prior_truncated, prior_truncated_32, &
        prior_correlated, prior_correlated_32
    generic :: bounds => prior_bounds, prior_bounds_32
    generic :: sample => prior_sample, prior_sample_32
    generic :: assignment(=) => prior_assign
    procedure, private :: prior_uniform, prior_uniform_32, prior_log_uniform, &
        prior_log_uniform_32, prior_gaussian, prior_gaussian_32, prior_truncated, &
        prior_truncated_32, prior_correlated, prior_correlated_32, prior_bounds, prior_bounds_32, &
        prior_sample, prior_sample_32, prior_assign
  end type exoflow_prior

  abstract interface
    !> Maps a point inside the unit cube to the parameters.
    subroutine exoflow_transform(dim, cube, theta)
      import :: real64
      integer, intent(in) :: dim
      real(real64), intent(in) :: cube(dim)
      real(real64), intent(inout) :: theta(dim)
    end subroutine exoflow_transform

    subroutine exoflow_transform_32(dim, cube, theta)
      import :: real32
      integer, intent(in) :: dim
      real(real32), intent(in) :: cube(dim)
      real(real32), intent(inout) :: theta(dim)
    end subroutine exoflow_transform_32
  end interface

  !> A prior outlives the call that makes it, so the bits of these are themselves its user data.
  type :: mapper
    procedure(exoflow_transform), pointer, nopass :: transform => null()
  end type mapper

  type :: mapper_32
    procedure(exoflow_transform_32), pointer, nopass :: transform => null()
  end type mapper_32

  !> Measured values with independent, asymmetric or correlated Gaussian errors.
  type, extends(holder), public :: exoflow_observation
  contains
    procedure :: load => observation_load
    procedure :: count => observation_count
    procedure :: free => observation_free
    generic :: create => observation_independent, observation_independent_32, &
        observation_asymmetric, observation_asymmetric_32, observation_correlated, &
        observation_correlated_32
    generic :: values => observation_values, observation_values_32
    generic :: ln_likelihood => observation_ln_likelihood, observation_ln_likelihood_32, &
        observation_ln_likelihood_point, observation_ln_likelihood_point_32
    generic :: ln_likelihood_gradient => observation_gradient, observation_gradient_32, &
        observation_gradient_point, observation_gradient_point_32
    generic :: with_inflation => observation_with_inflation, observation_with_inflation_32
    generic :: assignment(=) => observation_assign
    procedure, private :: observation_independent, observation_independent_32, &
        observation_asymmetric, observation_asymmetric_32, observation_correlated, &
        observation_correlated_32, observation_values, observation_values_32, &
        observation_ln_likelihood, observation_ln_likelihood_32, observation_ln_likelihood_point, &
        observation_ln_likelihood_point_32, observation_gradient, observation_gradient_32, &
        observation_gradient_point, observation_gradient_point_32, observation_with_inflation, &
        observation_with_inflation_32, observation_assign
  end type exoflow_observation

  !> Weighted draws, with the evidence and a verdict.
  type, extends(holder), public :: exoflow_posterior
  contains
    procedure :: load => posterior_load
    procedure :: save => posterior_save
    procedure :: shape => posterior_shape
    procedure :: names => posterior_names
    procedure :: units => posterior_units
    procedure :: column => posterior_column
    procedure :: model_calls => posterior_model_calls
    procedure :: verdict => posterior_verdict
    procedure :: explanation => posterior_explanation
    procedure :: report => posterior_report
    procedure :: free => posterior_free
    generic :: quantiles => posterior_quantiles, posterior_quantiles_32
    generic :: moments => posterior_moments, posterior_moments_32
    generic :: samples => posterior_samples, posterior_samples_32
    generic :: ln_posteriors => posterior_ln_posteriors, posterior_ln_posteriors_32
    generic :: resample => posterior_resample, posterior_resample_32
    generic :: evidence => posterior_evidence, posterior_evidence_32
    generic :: elbo => posterior_elbo, posterior_elbo_32
    generic :: ess => posterior_ess, posterior_ess_32
    generic :: bayes_factor => posterior_bayes_factor, posterior_bayes_factor_32
    generic :: comparison => posterior_comparison, posterior_comparison_32
    generic :: assignment(=) => posterior_assign
    ! Files for other tools, and what it was made with.
    procedure :: write_csv => posterior_write_csv
    procedure :: write_draws => posterior_write_draws
    procedure :: write_getdist => posterior_write_getdist
    procedure :: write_multinest => posterior_write_multinest
    procedure :: write_summary => posterior_write_summary
    procedure :: library_version => posterior_library_version
    procedure :: seed => posterior_seed
    procedure :: config => posterior_config
    ! Yardsticks.
    generic :: mode => posterior_mode, posterior_mode_32
    generic :: width_68 => posterior_width_68, posterior_width_68_32
    generic :: rank => posterior_rank, posterior_rank_32
    generic :: hellinger => posterior_hellinger, posterior_hellinger_32, &
        posterior_hellinger_to_draws, posterior_hellinger_to_draws_32
    generic :: highest_density => posterior_highest_density, posterior_highest_density_32
    generic :: region_map => posterior_region_map, posterior_region_map_32
    procedure :: chains => posterior_chains
    generic :: mixing => posterior_mixing, posterior_mixing_32
    generic :: autocorrelation => posterior_autocorrelation, posterior_autocorrelation_32
    generic :: leakage => posterior_leakage, posterior_leakage_32
    procedure, private :: posterior_quantiles, posterior_quantiles_32, posterior_moments, &
        posterior_moments_32, posterior_samples, posterior_samples_32, posterior_ln_posteriors, &
        posterior_ln_posteriors_32, posterior_resample, posterior_resample_32, posterior_evidence, &
        posterior_evidence_32, posterior_elbo, posterior_elbo_32, posterior_ess, posterior_ess_32, &
        posterior_bayes_factor, posterior_bayes_factor_32, posterior_comparison, &
        posterior_comparison_32, posterior_assign, posterior_mode, posterior_mode_32, &
        posterior_width_68, posterior_width_68_32, posterior_rank, posterior_rank_32, &
        posterior_hellinger, posterior_hellinger_32, posterior_hellinger_to_draws, &
        posterior_hellinger_to_draws_32, posterior_highest_density, posterior_highest_density_32, &
        posterior_region_map, posterior_region_map_32, posterior_mixing, posterior_mixing_32, &
        posterior_autocorrelation, posterior_autocorrelation_32, posterior_leakage, &
        posterior_leakage_32
  end type exoflow_posterior

  !> A trained network.
  type, extends(holder), public :: exoflow_flow
  contains
    procedure :: builtin => flow_builtin
    procedure :: load => flow_load
    procedure :: import => flow_import
    procedure :: from_bytes => flow_from_bytes
    procedure :: save => flow_save
    procedure :: names => flow_names
    procedure :: units => flow_units
    procedure :: description => flow_description
    procedure :: posterior => flow_posterior
    procedure :: train_on_callback => flow_train_on_callback
    procedure :: train_on_callback_32 => flow_train_on_callback_32
    procedure :: train_on_tables => flow_train_on_tables
    procedure :: train_predictive_on_tables => flow_train_predictive_on_tables
    procedure :: free => flow_free
    generic :: train => flow_train, flow_train_32, flow_train_on_model
    generic :: ranges => flow_ranges, flow_ranges_32
    generic :: sample => flow_sample, flow_sample_32
    generic :: bounds => flow_bounds, flow_bounds_32
    generic :: ln_density => flow_ln_density, flow_ln_density_32
    generic :: forward => flow_forward, flow_forward_32
    generic :: inverse => flow_inverse, flow_inverse_32
    generic :: assignment(=) => flow_assign
    ! The density p(y) of exact observables, and calibration.
    generic :: train_predictive => flow_train_predictive, flow_train_predictive_32, &
        flow_train_predictive_on_model
    generic :: measure => flow_measure, flow_measure_32
    generic :: calibrate => flow_calibrate, flow_calibrate_32
    procedure, private :: flow_train, flow_train_32, flow_train_on_model, flow_ranges, &
        flow_ranges_32, flow_sample, flow_sample_32, flow_bounds, flow_bounds_32, flow_ln_density, &
        flow_ln_density_32, flow_forward, flow_forward_32, flow_inverse, flow_inverse_32, &
        flow_assign, flow_train_predictive, flow_train_predictive_32, &
        flow_train_predictive_on_model, flow_measure, flow_measure_32, flow_calibrate, &
        flow_calibrate_32
  end type exoflow_flow

  abstract interface
    !> Called after each epoch of training. False ends it, with the best weights so far.
    logical function exoflow_progress(epoch, training_loss, validation_loss)
      import :: real64
      integer, intent(in) :: epoch
      real(real64), intent(in) :: training_loss, validation_loss
    end function exoflow_progress
  end interface

  !> Carries a Fortran procedure through C.
  type :: reporter
    procedure(exoflow_progress), pointer, nopass :: progress => null()
  end type reporter

  abstract interface
    !> Called early in each stage of a simulation or a training, after each epoch, and about once a
    !> second. False ends it with the best weights so far, or else with EXOFLOW_STOPPED.
    logical function exoflow_training_watcher(stage, share_done, epoch, training_loss, &
        validation_loss)
      import :: real64
      character(*), intent(in) :: stage
      real(real64), intent(in) :: share_done, training_loss, validation_loss
      integer, intent(in) :: epoch
    end function exoflow_training_watcher
  end interface

  !> How a flow fares on held-out rows. exoflow.h lists the figures.
  type, extends(holder), public :: exoflow_calibration
  contains
    procedure :: names => calibration_names
    procedure :: shape => calibration_shape
    procedure :: report => calibration_report
    procedure :: free => calibration_free
    generic :: values => calibration_values, calibration_values_32, calibration_list, &
        calibration_list_32
    generic :: assignment(=) => calibration_assign
    procedure, private :: calibration_values, calibration_values_32, calibration_list, &
        calibration_list_32, calibration_assign
  end type exoflow_calibration

  !> The median calibration error of any engine, from the ranks of simulations from the prior.
  interface exoflow_calibration_error_of
    module procedure calibration_error_of, calibration_error_of_32
  end interface exoflow_calibration_error_of

  !> A run that finds the posterior and the evidence of any model. It cannot be copied.
  type, extends(holder), public :: exoflow_retrieval
  contains
    procedure :: create => retrieval_create
    procedure :: of_likelihood => retrieval_of_likelihood
    procedure :: free => retrieval_free
    ! What a host declares before the start.
    procedure :: set_names => retrieval_set_names
    procedure :: set_derived_count => retrieval_set_derived_count
    procedure :: offer_jacobians => retrieval_offer_jacobians
    procedure :: offer_gradients => retrieval_offer_gradients
    ! Runs. A generic name cannot tell two kinds of callback apart.
    procedure :: run => retrieval_run
    procedure :: run_callback => retrieval_run_callback
    procedure :: run_callback_32 => retrieval_run_callback_32
    procedure :: run_likelihood => retrieval_run_likelihood
    procedure :: run_likelihood_32 => retrieval_run_likelihood_32
    procedure :: check_derivatives => retrieval_check_derivatives
    procedure :: check_derivatives_32 => retrieval_check_derivatives_32
    procedure :: extend => retrieval_extend
    ! Ask and tell.
    generic :: ask => retrieval_ask, retrieval_ask_32
    generic :: tell => retrieval_tell, retrieval_tell_32, retrieval_tell_ln_l, &
        retrieval_tell_ln_l_32
    procedure :: batch => retrieval_batch
    procedure :: recall => retrieval_recall
    generic :: interruptions => retrieval_interruptions, retrieval_interruptions_32
    procedure :: skip => retrieval_skip
    ! What it reports.
    procedure :: count => retrieval_count
    procedure :: calls => retrieval_calls
    procedure :: rejected => retrieval_rejected
    generic :: accepted_share => retrieval_accepted_share, retrieval_accepted_share_32
    procedure :: stage => retrieval_stage
    generic :: progress => retrieval_progress, retrieval_progress_32
    procedure :: posterior => retrieval_posterior
    procedure :: flow => retrieval_flow
    generic :: assignment(=) => retrieval_assign
    procedure, private :: retrieval_ask, retrieval_ask_32, retrieval_tell, retrieval_tell_32, &
        retrieval_tell_ln_l, retrieval_tell_ln_l_32, retrieval_interruptions, &
        retrieval_interruptions_32, retrieval_accepted_share, retrieval_accepted_share_32, &
        retrieval_progress, retrieval_progress_32, retrieval_assign
  end type exoflow_retrieval

  abstract interface
    !> Fills y and the declared derived values for the point theta. If kind is EXOFLOW_JACOBIANS,
    !> it sets slopes(i, j) to d y(i) / d theta(j); if EXOFLOW_GRADIENTS, slopes(j, 1) to
    !> d ln L / d theta(j). reply arrives as EXOFLOW_FINE, and may be set to EXOFLOW_REJECT or
    !> EXOFLOW_STOP.
    subroutine exoflow_host_model(kind, theta, y, derived, slopes, ld, reply)
      import :: real64
      integer, intent(in) :: kind, ld
      real(real64), intent(in) :: theta(*)
      real(real64), intent(inout) :: y(*), derived(*), slopes(ld, *)
      integer, intent(inout) :: reply
    end subroutine exoflow_host_model

    subroutine exoflow_host_model_32(kind, theta, y, derived, slopes, ld, reply)
      import :: real32
      integer, intent(in) :: kind, ld
      real(real32), intent(in) :: theta(*)
      real(real32), intent(inout) :: y(*), derived(*), slopes(ld, *)
      integer, intent(inout) :: reply
    end subroutine exoflow_host_model_32

    !> Gives ln L at the point theta, and fills the declared derived values. reply is as above.
    subroutine exoflow_host_likelihood(theta, ln_l, derived, reply)
      import :: real64
      real(real64), intent(in) :: theta(*)
      real(real64), intent(inout) :: ln_l, derived(*)
      integer, intent(inout) :: reply
    end subroutine exoflow_host_likelihood

    subroutine exoflow_host_likelihood_32(theta, ln_l, derived, reply)
      import :: real32
      real(real32), intent(in) :: theta(*)
      real(real32), intent(inout) :: ln_l, derived(*)
      integer, intent(inout) :: reply
    end subroutine exoflow_host_likelihood_32

    !> Called before each batch of a retrieval and at its end. False stops it with EXOFLOW_STOPPED.
    logical function exoflow_watcher(stage, calls, ess, chi_squared)
      import :: real64
      character(*), intent(in) :: stage
      integer, intent(in) :: calls
      real(real64), intent(in) :: ess, chi_squared
    end function exoflow_watcher
  end interface

  !> Carries Fortran procedures through C, with the sizes, which a callback cannot ask for.
  type :: host
    procedure(exoflow_host_model), pointer, nopass :: model => null()
    procedure(exoflow_host_model_32), pointer, nopass :: model_32 => null()
    procedure(exoflow_host_likelihood), pointer, nopass :: likelihood => null()
    procedure(exoflow_host_likelihood_32), pointer, nopass :: likelihood_32 => null()
    procedure(exoflow_watcher), pointer, nopass :: watcher => null()
    procedure(exoflow_training_watcher), pointer, nopass :: training_watcher => null()
    integer :: parameters = 0, observables = 0, derived = 0
    !> The leading dimension of a Jacobian, or 0 if none was offered.
    integer :: ld = 0
  end type host

contains

  ! --- shared -------------------------------------------------------------------------------------

  !> The message of this thread's last failure.
  subroutine exoflow_message(message)
    character(:), allocatable, intent(out) :: message
    type(text_buffer) :: text

    do while (wants_more(text))
      text%length = exoflow_last_error(text%chars, text%room)
    end do
    call take(text, message)
  end subroutine exoflow_message

  subroutine finish(status, stat, errmsg)
    integer(c_int32_t), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: message

    if (present(stat)) stat = status
    if (status /= EXOFLOW_OK .and. present(errmsg)) then
      call exoflow_message(message)
      errmsg = message
    end if
  end subroutine finish

  !> Puts a new object in place of the old. If making it failed, a caller who gave stat keeps the
  !> old one; any other would take it for the new.
  subroutine adopt(self, made, status, stat, errmsg)
    class(holder), intent(inout) :: self
    type(c_ptr), intent(in) :: made
    integer(c_int32_t), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (status == EXOFLOW_OK .or. .not. present(stat)) then
      call self%free()
      self%handle = made
    end if
    call finish(status, stat, errmsg)
  end subroutine adopt

  subroutine make_from_text(self, make, text, stat, errmsg)
    class(holder), intent(inout) :: self
    procedure(exoflow_config_new) :: make
    character(*), intent(in) :: text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = make(trim(text)//c_null_char, made)
    call adopt(self, made, status, stat, errmsg)
  end subroutine make_from_text

  subroutine make_from_handle(self, make, source, stat, errmsg)
    class(holder), intent(inout) :: self
    procedure(exoflow_model_new) :: make
    type(c_ptr), value :: source
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = make(source, made)
    call adopt(self, made, status, stat, errmsg)
  end subroutine make_from_handle

  subroutine share(self, source, copy)
    class(holder), intent(inout) :: self
    type(c_ptr), value :: source
    procedure(exoflow_model_copy) :: copy
    type(c_ptr) :: made, old

    made = c_null_ptr
    if (c_associated(source)) call finish(copy(source, made))
    old = self%handle
    self%handle = c_null_ptr
    call self%free()
    self%handle = made
    self%displaced = old
  end subroutine share

  subroutine release(self, free)
    class(holder), intent(inout) :: self
    procedure(exoflow_model_free) :: free

    call free(self%handle)
    call free(self%displaced)
    self%handle = c_null_ptr
    self%displaced = c_null_ptr
  end subroutine release

  integer(c_int32_t) function check_len(name, length, expected) result(status)
    character(*), intent(in) :: name
    integer, intent(in) :: length
    integer(int64), intent(in) :: expected

    status = EXOFLOW_OK
    if (length == expected) return
    status = exoflow_check_extent(name//c_null_char, int(length, int64), expected)
  end function check_len

  !> Unless status has already failed, checks that an array's points have a group's length.
  subroutine check_points(status, name, length, handle, group, count_group)
    integer(c_int32_t), intent(inout) :: status
    character(*), intent(in) :: name
    integer, intent(in) :: length
    type(c_ptr), intent(in) :: handle
    integer(c_int32_t), intent(in) :: group
    procedure(exoflow_model_count) :: count_group
    integer(int64) :: expected

    expected = 0
    if (status == EXOFLOW_OK) status = count_group(handle, group, expected)
    if (status == EXOFLOW_OK) status = check_len(name, length, expected)
  end subroutine check_points

  !> As check_points, for an array that must be as long as another.
  subroutine check_size(status, name, length, expected)
    integer(c_int32_t), intent(inout) :: status
    character(*), intent(in) :: name
    integer, intent(in) :: length, expected

    if (status == EXOFLOW_OK) status = check_len(name, length, int(expected, int64))
  end subroutine check_size

  subroutine get_count(handle, get, count, stat, errmsg)
    type(c_ptr), intent(in) :: handle
    procedure(exoflow_prior_count) :: get
    integer, intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: found

    found = -1
    call finish(get(handle, found), stat, errmsg)
    count = int(found)
  end subroutine get_count

  subroutine get_group_count(handle, get, group, count, stat, errmsg)
    type(c_ptr), intent(in) :: handle
    procedure(exoflow_model_count) :: get
    integer(c_int32_t), intent(in) :: group
    integer, intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: found

    found = -1
    call finish(get(handle, group, found), stat, errmsg)
    count = int(found)
  end subroutine get_group_count

  subroutine get_sizes(handle, get, first, second, stat, errmsg)
    type(c_ptr), intent(in) :: handle
    procedure(exoflow_posterior_shape) :: get
    integer, intent(out) :: first, second
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: found(2)

    found = -1
    call finish(get(handle, found(1), found(2)), stat, errmsg)
    first = int(found(1))
    second = int(found(2))
  end subroutine get_sizes

  subroutine get_pair(handle, get, first, second, stat, errmsg)
    type(c_ptr), intent(in) :: handle
    procedure(exoflow_posterior_evidence) :: get
    real(real64), intent(out) :: first, second
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    first = not_a_number
    second = not_a_number
    call finish(get(handle, first, second), stat, errmsg)
  end subroutine get_pair

  subroutine get_text(handle, get, string, stat, errmsg)
    type(c_ptr), intent(in) :: handle
    procedure(exoflow_model_warnings) :: get
    character(:), allocatable, intent(out) :: string
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(text_buffer) :: text

    do while (wants_more(text))
      text%status = get(handle, text%chars, text%room, text%length)
    end do
    call take(text, string)
    call finish(text%status, stat, errmsg)
  end subroutine get_text

  logical function wants_more(text)
    type(text_buffer), intent(inout) :: text

    wants_more = text%status == EXOFLOW_OK .and. text%length >= text%room
    if (wants_more) then
      text%room = text%length + 1
      text%chars = repeat(' ', text%room)
    end if
  end function wants_more

  subroutine take(text, string)
    type(text_buffer), intent(in) :: text
    character(:), allocatable, intent(out) :: string

    string = ''
    if (text%status == EXOFLOW_OK) string = text%chars(:text%length)
  end subroutine take

  subroutine read_c_text(chars, string)
    character(kind=c_char), intent(in) :: chars(*)
    character(:), allocatable, intent(out) :: string

    string = ''
    do while (chars(len(string) + 1) /= c_null_char)
      string = string//chars(len(string) + 1)
    end do
  end subroutine read_c_text

  !> The blank-padded names or units of a group.
  subroutine list_labels(handle, group, count_group, get_label, labels, stat, errmsg)
    type(c_ptr), intent(in) :: handle
    integer(c_int32_t), intent(in) :: group
    procedure(exoflow_model_count) :: count_group
    procedure(exoflow_model_name) :: get_label
    character(*), allocatable, intent(out) :: labels(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(len(labels) + 1, kind=c_char) :: buffer
    integer(int64) :: count, index, length
    integer(c_int32_t) :: status

    count = 0
    length = 0
    status = count_group(handle, group, count)
    allocate(labels(count))
    do index = 1, count
      status = get_label(handle, group, index - 1, buffer, len(buffer, int64), length)
      labels(index) = buffer(:scan(buffer, c_null_char) - 1)
    end do
    call finish(status, stat, errmsg)
  end subroutine list_labels

  !> Saturates where a plain conversion would overflow, and so trap. It compares bits, since
  !> comparing a NaN would trap too.
  elemental real(real32) function narrowed(value)
    real(real64), intent(in) :: value
    integer, parameter :: sign_bit = bit_size(0_int64) - 1
    integer(int64), parameter :: largest_single = transfer(real(huge(1.0_real32), real64), 0_int64)
    integer(int64), parameter :: largest_double = transfer(huge(1.0_real64), 0_int64)
    integer(int64) :: bits, magnitude

    bits = transfer(value, bits)
    magnitude = ibclr(bits, sign_bit)
    if (magnitude > largest_single .and. magnitude <= largest_double) then
      bits = bits - magnitude + largest_single
    end if
    narrowed = real(transfer(bits, value), real32)
  end function narrowed

  !> For an array that is partly unset: converting a signalling NaN would trap.
  elemental real(real64) function widened(value)
    real(real32), intent(in) :: value
    integer(int32), parameter :: infinity = int(z'7F800000', int32)
    integer, parameter :: quiet_bit = 22
    integer(int32) :: bits

    bits = transfer(value, bits)
    if (iand(bits, huge(bits)) > infinity) bits = ibset(bits, quiet_bit)
    widened = transfer(bits, value)
  end function widened

  ! --- config -------------------------------------------------------------------------------------

  !> From TOML text. Separate its lines with new_line('a'), or give each one to update.
  subroutine config_create(self, toml, stat, errmsg)
    class(exoflow_config), intent(inout) :: self
    character(*), intent(in) :: toml
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_text(self, exoflow_config_new, toml, stat, errmsg)
  end subroutine config_create

  subroutine config_load(self, path, stat, errmsg)
    class(exoflow_config), intent(inout) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_text(self, exoflow_config_load, path, stat, errmsg)
  end subroutine config_load

  !> Sets the keys that toml gives, such as 'retrieval.seed = 2', and keeps the others.
  subroutine config_update(self, toml, stat, errmsg)
    class(exoflow_config), intent(inout) :: self
    character(*), intent(in) :: toml
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_config_update(self%handle, trim(toml)//c_null_char), stat, errmsg)
  end subroutine config_update

  impure elemental subroutine config_free(self)
    class(exoflow_config), intent(inout) :: self

    call release(self, exoflow_config_free)
  end subroutine config_free

  impure elemental subroutine config_assign(self, other)
    class(exoflow_config), intent(inout) :: self
    type(exoflow_config), intent(in) :: other

    call share(self, other%handle, exoflow_config_copy)
  end subroutine config_assign

  !> To the C API a null config means the defaults, so a freed one is refused first.
  integer(c_int32_t) function handle_of_config(config, handle) result(status)
    type(exoflow_config), intent(in), optional :: config
    type(c_ptr), intent(out) :: handle

    handle = c_null_ptr
    status = EXOFLOW_OK
    if (.not. present(config)) return
    handle = config%handle
    if (.not. c_associated(handle)) status = exoflow_config_copy(c_null_ptr, handle)
  end function handle_of_config

  ! --- model --------------------------------------------------------------------------------------

  subroutine model_create(self, config, stat, errmsg)
    class(exoflow_model), intent(inout) :: self
    type(exoflow_config), intent(in) :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_handle(self, exoflow_model_new, config%handle, stat, errmsg)
  end subroutine model_create

  !> The number of columns in a group, by which to allocate arrays.
  subroutine model_count(self, group, count, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    integer, intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_group_count(self%handle, exoflow_model_count, group, count, stat, errmsg)
  end subroutine model_count

  subroutine model_names(self, group, names, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    character(*), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_labels(self%handle, group, exoflow_model_count, exoflow_model_name, names, stat, &
        errmsg)
  end subroutine model_names

  subroutine model_units(self, group, units, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    character(*), allocatable, intent(out) :: units(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_labels(self%handle, group, exoflow_model_count, exoflow_model_unit, units, stat, &
        errmsg)
  end subroutine model_units

  !> The bin of each observable of a spectrum. The width is 0 for a channel whose table gives none.
  subroutine model_bins(self, wavelengths_um, full_widths_um, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(out) :: wavelengths_um(:), full_widths_um(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer, parameter :: values_per_bin = 2
    real(real64), allocatable :: table(:, :)
    integer(c_int32_t) :: status

    allocate(table(values_per_bin, size(wavelengths_um)))
    status = EXOFLOW_OK
    call check_points(status, 'wavelengths_um', size(wavelengths_um), self%handle, &
        EXOFLOW_OBSERVABLES, exoflow_model_count)
    call check_points(status, 'full_widths_um', size(full_widths_um), self%handle, &
        EXOFLOW_OBSERVABLES, exoflow_model_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_model_bins(self%handle, table, size(table, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status == EXOFLOW_OK) then
      wavelengths_um = table(1, :)
      full_widths_um = table(2, :)
    else
      wavelengths_um = not_a_number
      full_widths_um = not_a_number
    end if
  end subroutine model_bins

  !> What a user should know of the model, a warning on each line, to print with the format '(a)'.
  !> It is empty if there is none.
  subroutine model_warnings(self, warnings, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    character(:), allocatable, intent(out) :: warnings
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_model_warnings, warnings, stat, errmsg)
  end subroutine model_warnings

  !> Checks the length of a point in theta and in y, which every evaluation has.
  integer(c_int32_t) function check_batch(model, theta_len, y_len) result(status)
    class(exoflow_model), intent(in) :: model
    integer, intent(in) :: theta_len, y_len

    status = EXOFLOW_OK
    call check_points(status, 'theta', theta_len, model%handle, EXOFLOW_PARAMETERS, &
        exoflow_model_count)
    call check_points(status, 'y', y_len, model%handle, EXOFLOW_OBSERVABLES, exoflow_model_count)
  end function check_batch

  !> An unphysical point gives a column of NaN and no error; rejection says why.
  subroutine model_evaluate(self, theta, y, derived, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:, :)
    real(real64), intent(out) :: y(:, :)
    real(real64), intent(out), optional :: derived(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = check_batch(self, size(theta, 1), size(y, 1))
    if (present(derived)) then
      call check_points(status, 'derived', size(derived, 1), self%handle, EXOFLOW_DERIVED, &
          exoflow_model_count)
      if (status == EXOFLOW_OK) then
        status = exoflow_model_evaluate_derived(self%handle, theta, size(theta, kind=int64), y, &
            size(y, kind=int64), derived, size(derived, kind=int64))
      end if
      if (status /= EXOFLOW_OK) derived = not_a_number
    else if (status == EXOFLOW_OK) then
      status = exoflow_model_evaluate(self%handle, theta, size(theta, kind=int64), y, &
          size(y, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) y = not_a_number
  end subroutine model_evaluate

  subroutine model_evaluate_point(self, theta, y, derived, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:)
    real(real64), intent(out) :: y(:)
    real(real64), intent(out), optional :: derived(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_batch(:, :), derived_batch(:, :)

    allocate(y_batch(size(y), 1))
    if (present(derived)) allocate(derived_batch(size(derived), 1))
    call model_evaluate(self, reshape(theta, [size(theta), 1]), y_batch, derived_batch, stat, &
        errmsg)
    y = y_batch(:, 1)
    if (present(derived)) derived = derived_batch(:, 1)
  end subroutine model_evaluate_point

  !> As evaluate, with the exact gradient of sum(cotangent * y) at each point. cotangent has the
  !> shape of y, and gradient that of theta.
  subroutine model_vjp(self, theta, cotangent, y, gradient, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:, :), cotangent(:, :)
    real(real64), intent(out) :: y(:, :), gradient(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = check_batch(self, size(theta, 1), size(y, 1))
    call check_points(status, 'cotangent', size(cotangent, 1), self%handle, EXOFLOW_OBSERVABLES, &
        exoflow_model_count)
    call check_points(status, 'gradient', size(gradient, 1), self%handle, EXOFLOW_PARAMETERS, &
        exoflow_model_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_model_vjp(self%handle, theta, size(theta, kind=int64), cotangent, &
          size(cotangent, kind=int64), y, size(y, kind=int64), gradient, size(gradient, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) y = not_a_number
    if (status /= EXOFLOW_OK) gradient = not_a_number
  end subroutine model_vjp

  subroutine model_vjp_point(self, theta, cotangent, y, gradient, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:), cotangent(:)
    real(real64), intent(out) :: y(:), gradient(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_batch(:, :), gradient_batch(:, :)

    allocate(y_batch(size(y), 1), gradient_batch(size(gradient), 1))
    call model_vjp(self, reshape(theta, [size(theta), 1]), &
        reshape(cotangent, [size(cotangent), 1]), y_batch, gradient_batch, stat, errmsg)
    y = y_batch(:, 1)
    gradient = gradient_batch(:, 1)
  end subroutine model_vjp_point

  !> As evaluate, with every derivative in jacobian(parameters, observables, n). Each column is one
  !> observable's gradient, so a point has the transpose of the usual matrix.
  subroutine model_jacobian(self, theta, y, jacobian, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:, :)
    real(real64), intent(out) :: y(:, :), jacobian(:, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = check_batch(self, size(theta, 1), size(y, 1))
    call check_points(status, 'jacobian', size(jacobian, 1), self%handle, EXOFLOW_PARAMETERS, &
        exoflow_model_count)
    call check_points(status, 'jacobian(1, :, :)', size(jacobian, 2), self%handle, &
        EXOFLOW_OBSERVABLES, exoflow_model_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_model_jacobian(self%handle, theta, size(theta, kind=int64), y, &
          size(y, kind=int64), jacobian, size(jacobian, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) y = not_a_number
    if (status /= EXOFLOW_OK) jacobian = not_a_number
  end subroutine model_jacobian

  subroutine model_jacobian_point(self, theta, y, jacobian, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:)
    real(real64), intent(out) :: y(:), jacobian(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_batch(:, :), jacobian_batch(:, :, :)

    allocate(y_batch(size(y), 1), jacobian_batch(size(jacobian, 1), size(jacobian, 2), 1))
    call model_jacobian(self, reshape(theta, [size(theta), 1]), y_batch, jacobian_batch, stat, &
        errmsg)
    y = y_batch(:, 1)
    jacobian = jacobian_batch(:, :, 1)
  end subroutine model_jacobian_point

  !> The reason is empty if the point is fine.
  subroutine model_rejection(self, theta, reason, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:)
    character(:), allocatable, intent(out) :: reason
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(text_buffer) :: text

    do while (wants_more(text))
      text%status = exoflow_model_rejection(self%handle, theta, size(theta, kind=int64), &
          text%chars, text%room, text%length)
    end do
    call take(text, reason)
    call finish(text%status, stat, errmsg)
  end subroutine model_rejection

  !> The columns to allocate for profile: an atmosphere's layers, or a suggestion for an interior.
  subroutine model_profile_levels(self, levels, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    integer, intent(out) :: levels
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_count(self%handle, exoflow_model_profile_levels, levels, stat, errmsg)
  end subroutine model_profile_levels

  !> Each column of profile gets one level, from the centre out. An atmosphere needs exactly
  !> profile_levels of them.
  subroutine model_profile(self, theta, profile, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real64), intent(in) :: theta(:)
    real(real64), intent(out) :: profile(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    call check_points(status, 'profile', size(profile, 1), self%handle, EXOFLOW_PROFILE, &
        exoflow_model_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_model_profile(self%handle, theta, size(theta, kind=int64), profile, &
          size(profile, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) profile = not_a_number
  end subroutine model_profile

  subroutine model_sample_prior(self, seed, theta, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    integer, intent(in) :: seed
    real(real64), intent(out) :: theta(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    call check_points(status, 'theta', size(theta, 1), self%handle, EXOFLOW_PARAMETERS, &
        exoflow_model_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_model_sample_prior(self%handle, int(seed, int64), theta, &
          size(theta, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) theta = not_a_number
  end subroutine model_sample_prior

  impure elemental subroutine model_free(self)
    class(exoflow_model), intent(inout) :: self

    call release(self, exoflow_model_free)
  end subroutine model_free

  impure elemental subroutine model_assign(self, other)
    class(exoflow_model), intent(inout) :: self
    type(exoflow_model), intent(in) :: other

    call share(self, other%handle, exoflow_model_copy)
  end subroutine model_assign

  !> To the C API a null model means "do without". Unless status has failed, refuses a freed one.
  subroutine check_model(status, model, handle)
    integer(c_int32_t), intent(inout) :: status
    type(exoflow_model), intent(in), optional :: model
    type(c_ptr), intent(out) :: handle
    integer(int64) :: count

    handle = c_null_ptr
    if (status /= EXOFLOW_OK .or. .not. present(model)) return
    handle = model%handle
    count = 0
    status = exoflow_model_count(handle, EXOFLOW_PARAMETERS, count)
  end subroutine check_model

  ! --- prior --------------------------------------------------------------------------------------

  !> For the constructors that take two arrays.
  subroutine prior_of_pair(self, make, first, second_name, second, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    procedure(exoflow_prior_uniform) :: make
    real(real64), intent(in) :: first(:), second(:)
    character(*), intent(in) :: second_name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = check_len(second_name, size(second), size(first, kind=int64))
    if (status == EXOFLOW_OK) status = make(first, second, size(first, kind=int64), made)
    call adopt(self, made, status, stat, errmsg)
  end subroutine prior_of_pair

  subroutine prior_uniform(self, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real64), intent(in) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_of_pair(self, exoflow_prior_uniform, lower, 'upper', upper, stat, errmsg)
  end subroutine prior_uniform

  !> Flat in the logarithm. The bounds and the model have the parameter itself.
  subroutine prior_log_uniform(self, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real64), intent(in) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_of_pair(self, exoflow_prior_log_uniform, lower, 'upper', upper, stat, errmsg)
  end subroutine prior_log_uniform

  subroutine prior_gaussian(self, mean, sd, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real64), intent(in) :: mean(:), sd(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_of_pair(self, exoflow_prior_gaussian, mean, 'sd', sd, stat, errmsg)
  end subroutine prior_gaussian

  !> A bound may be infinite.
  subroutine prior_truncated(self, mean, sd, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real64), intent(in) :: mean(:), sd(:), lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = EXOFLOW_OK
    call check_size(status, 'sd', size(sd), size(mean))
    call check_size(status, 'lower', size(lower), size(mean))
    call check_size(status, 'upper', size(upper), size(mean))
    if (status == EXOFLOW_OK) then
      status = exoflow_prior_truncated_gaussian(mean, sd, lower, upper, size(mean, 1, int64), made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine prior_truncated

  subroutine prior_correlated(self, mean, covariance, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real64), intent(in) :: mean(:), covariance(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = check_len('covariance', size(covariance, 1), size(mean, kind=int64))
    if (status == EXOFLOW_OK) then
      status = exoflow_prior_correlated_gaussian(mean, size(mean, kind=int64), covariance, &
          size(covariance, kind=int64), made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine prior_correlated

  subroutine prior_of_model(self, model, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    type(exoflow_model), intent(in) :: model
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_handle(self, exoflow_prior_of_model, model%handle, stat, errmsg)
  end subroutine prior_of_model

  !> An internal procedure can be the transform only until its host returns.
  subroutine prior_from_transform(self, transform, dim, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    procedure(exoflow_transform) :: transform
    integer, intent(in) :: dim
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(mapper) :: carried

    carried%transform => transform
    call prior_of_mapper(self, c_funloc(map_cube), transfer(carried, [c_null_ptr]), dim, stat, &
        errmsg)
  end subroutine prior_from_transform

  subroutine prior_from_transform_32(self, transform, dim, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    procedure(exoflow_transform_32) :: transform
    integer, intent(in) :: dim
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(mapper_32) :: carried

    carried%transform => transform
    call prior_of_mapper(self, c_funloc(map_cube_32), transfer(carried, [c_null_ptr]), dim, stat, &
        errmsg)
  end subroutine prior_from_transform_32

  subroutine prior_of_mapper(self, map, bits, dim, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    type(c_funptr), value :: map
    type(c_ptr), intent(in) :: bits(:)
    integer, intent(in) :: dim
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    if (size(bits) == 1) then
      status = exoflow_prior_from_transform(map, bits(1), int(dim, int64), made)
    else
      status = exoflow_set_last_error('the procedure pointers of this compiler are too wide; '// &
          'call exoflow_prior_from_transform of the module exoflow_c'//c_null_char)
      status = EXOFLOW_UNAVAILABLE
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine prior_of_mapper

  recursive integer(c_int32_t) function map_cube(bits, cube, dim, theta) result(reply) &
      bind(c, name='')
    type(c_ptr), value :: bits
    integer(c_int64_t), value :: dim
    real(c_double), intent(in) :: cube(dim)
    real(c_double), intent(inout) :: theta(dim)
    type(mapper) :: carried

    carried = transfer(bits, carried)
    call carried%transform(int(dim), cube, theta)
    reply = 0
  end function map_cube

  recursive integer(c_int32_t) function map_cube_32(bits, cube, dim, theta) result(reply) &
      bind(c, name='')
    type(c_ptr), value :: bits
    integer(c_int64_t), value :: dim
    real(c_double), intent(in) :: cube(dim)
    real(c_double), intent(inout) :: theta(dim)
    type(mapper_32) :: carried
    ! Rounding must not put a point on a face, where a transform may be infinite.
    real(real64), parameter :: least = tiny(1.0_real32), most = nearest(1.0_real32, -1.0_real32)
    real(real32) :: theta_32(dim)

    carried = transfer(bits, carried)
    theta_32 = narrowed(theta)
    call carried%transform(int(dim), narrowed(min(max(cube, least), most)), theta_32)
    theta = theta_32
    reply = 0
  end function map_cube_32

  !> Appends the parameters of next, which stays as it is.
  subroutine prior_join(self, next, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    type(exoflow_prior), intent(in) :: next
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = exoflow_prior_join(self%handle, next%handle, made)
    call adopt(self, made, status, stat, errmsg)
  end subroutine prior_join

  subroutine prior_count(self, count, stat, errmsg)
    class(exoflow_prior), intent(in) :: self
    integer, intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_count(self%handle, exoflow_prior_count, count, stat, errmsg)
  end subroutine prior_count

  !> They are infinite where there is none, and for a transform.
  subroutine prior_bounds(self, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(in) :: self
    real(real64), intent(out) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: table(2, size(lower))
    integer(int64) :: count
    integer(c_int32_t) :: status

    count = 0
    status = exoflow_prior_count(self%handle, count)
    call check_size(status, 'lower', size(lower), int(count))
    call check_size(status, 'upper', size(upper), int(count))
    if (status == EXOFLOW_OK) status = exoflow_prior_bounds(self%handle, table, 2 * count)
    call finish(status, stat, errmsg)
    if (status == EXOFLOW_OK) then
      lower = table(1, :)
      upper = table(2, :)
    else
      lower = not_a_number
      upper = not_a_number
    end if
  end subroutine prior_bounds

  subroutine prior_sample(self, seed, theta, stat, errmsg)
    class(exoflow_prior), intent(in) :: self
    integer, intent(in) :: seed
    real(real64), intent(out) :: theta(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: count
    integer(c_int32_t) :: status

    count = 0
    status = exoflow_prior_count(self%handle, count)
    call check_size(status, 'theta', size(theta, 1), int(count))
    if (status == EXOFLOW_OK) then
      status = exoflow_prior_sample(self%handle, int(seed, int64), theta, size(theta, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) theta = not_a_number
  end subroutine prior_sample

  impure elemental subroutine prior_free(self)
    class(exoflow_prior), intent(inout) :: self

    call release(self, exoflow_prior_free)
  end subroutine prior_free

  impure elemental subroutine prior_assign(self, other)
    class(exoflow_prior), intent(inout) :: self
    type(exoflow_prior), intent(in) :: other

    call share(self, other%handle, exoflow_prior_copy)
  end subroutine prior_assign

  ! --- observation --------------------------------------------------------------------------------

  !> A sigma of ieee_value(sigma, ieee_positive_inf) means that the value was not observed.
  subroutine observation_independent(self, y, sigma, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real64), intent(in) :: y(:), sigma(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = check_len('sigma', size(sigma, 1), size(y, kind=int64))
    if (status == EXOFLOW_OK) then
      status = exoflow_observation_new(y, sigma, size(y, kind=int64), made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine observation_independent

  subroutine observation_asymmetric(self, y, sigma_minus, sigma_plus, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real64), intent(in) :: y(:), sigma_minus(:), sigma_plus(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = check_len('sigma_minus', size(sigma_minus, 1), size(y, kind=int64))
    call check_size(status, 'sigma_plus', size(sigma_plus), size(y))
    if (status == EXOFLOW_OK) then
      status = exoflow_observation_asymmetric(y, sigma_minus, sigma_plus, size(y, kind=int64), made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine observation_asymmetric

  subroutine observation_correlated(self, y, covariance, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real64), intent(in) :: y(:), covariance(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = check_len('covariance', size(covariance, 1), size(y, kind=int64))
    if (status == EXOFLOW_OK) then
      status = exoflow_observation_correlated(y, size(y, kind=int64), covariance, &
          size(covariance, kind=int64), made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine observation_correlated

  !> The depths in the config's [[spectrum]] files, in the order of its model's bins.
  subroutine observation_load(self, config, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    type(exoflow_config), intent(in) :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_handle(self, exoflow_observation_load, config%handle, stat, errmsg)
  end subroutine observation_load

  !> The number of values, observed or not.
  subroutine observation_count(self, count, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    integer, intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_count(self%handle, exoflow_observation_count, count, stat, errmsg)
  end subroutine observation_count

  !> A value that was not observed is NaN, with infinite errors.
  subroutine observation_values(self, y, sigma_minus, sigma_plus, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real64), intent(out) :: y(:), sigma_minus(:), sigma_plus(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer, parameter :: values_per_measurement = 3
    real(real64), allocatable :: table(:, :)
    integer(int64) :: count
    integer(c_int32_t) :: status

    count = 0
    status = exoflow_observation_count(self%handle, count)
    allocate(table(values_per_measurement, count))
    if (status == EXOFLOW_OK) status = check_len('y', size(y), count)
    if (status == EXOFLOW_OK) status = check_len('sigma_minus', size(sigma_minus), count)
    if (status == EXOFLOW_OK) status = check_len('sigma_plus', size(sigma_plus), count)
    if (status == EXOFLOW_OK) then
      status = exoflow_observation_values(self%handle, table, size(table, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status == EXOFLOW_OK) then
      y = table(1, :)
      sigma_minus = table(2, :)
      sigma_plus = table(3, :)
    else
      y = not_a_number
      sigma_minus = not_a_number
      sigma_plus = not_a_number
    end if
  end subroutine observation_values

  subroutine observation_ln_likelihood(self, y, ln_likelihood, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real64), intent(in) :: y(:, :)
    real(real64), intent(out) :: ln_likelihood(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: count
    integer(c_int32_t) :: status

    count = 0
    status = exoflow_observation_count(self%handle, count)
    if (status == EXOFLOW_OK) status = check_len('y', size(y, 1), count)
    if (status == EXOFLOW_OK) then
      status = exoflow_observation_ln_likelihood(self%handle, y, size(y, kind=int64), &
          ln_likelihood, size(ln_likelihood, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) ln_likelihood = not_a_number
  end subroutine observation_ln_likelihood

  subroutine observation_ln_likelihood_point(self, y, ln_likelihood, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real64), intent(in) :: y(:)
    real(real64), intent(out) :: ln_likelihood
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: batch(1)

    call observation_ln_likelihood(self, reshape(y, [size(y), 1]), batch, stat, errmsg)
    ln_likelihood = batch(1)
  end subroutine observation_ln_likelihood_point

  !> d ln L / d y of each prediction: the cotangent that gives the gradient of ln L.
  subroutine observation_gradient(self, y, gradient, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real64), intent(in) :: y(:, :)
    real(real64), intent(out) :: gradient(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: count
    integer(c_int32_t) :: status

    count = 0
    status = exoflow_observation_count(self%handle, count)
    call check_size(status, 'y', size(y, 1), int(count))
    call check_size(status, 'gradient', size(gradient, 1), int(count))
    if (status == EXOFLOW_OK) then
      status = exoflow_observation_ln_likelihood_gradient(self%handle, y, size(y, kind=int64), &
          gradient, size(gradient, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) gradient = not_a_number
  end subroutine observation_gradient

  subroutine observation_gradient_point(self, y, gradient, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real64), intent(in) :: y(:)
    real(real64), intent(out) :: gradient(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: batch(:, :)

    allocate(batch(size(gradient), 1))
    call observation_gradient(self, reshape(y, [size(y), 1]), batch, stat, errmsg)
    gradient = batch(:, 1)
  end subroutine observation_gradient_point

  !> Gives this observation a fitted factor on every error bar, log-uniform between these bounds.
  subroutine observation_with_inflation(self, lower, upper, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real64), intent(in) :: lower, upper
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = exoflow_observation_with_inflation(self%handle, lower, upper, made)
    call adopt(self, made, status, stat, errmsg)
  end subroutine observation_with_inflation

  impure elemental subroutine observation_free(self)
    class(exoflow_observation), intent(inout) :: self

    call release(self, exoflow_observation_free)
  end subroutine observation_free

  impure elemental subroutine observation_assign(self, other)
    class(exoflow_observation), intent(inout) :: self
    type(exoflow_observation), intent(in) :: other

    call share(self, other%handle, exoflow_observation_copy)
  end subroutine observation_assign

  ! --- posterior ----------------------------------------------------------------------------------

  subroutine posterior_load(self, path, stat, errmsg)
    class(exoflow_posterior), intent(inout) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_text(self, exoflow_posterior_load, path, stat, errmsg)
  end subroutine posterior_load

  subroutine posterior_save(self, path, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_posterior_save(self%handle, trim(path)//c_null_char), stat, errmsg)
  end subroutine posterior_save

  !> The shape of samples is (columns, draws).
  subroutine posterior_shape(self, draws, columns, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer, intent(out) :: draws, columns
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_sizes(self%handle, exoflow_posterior_shape, draws, columns, stat, errmsg)
  end subroutine posterior_shape

  subroutine posterior_names(self, group, names, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    character(*), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_labels(self%handle, group, exoflow_posterior_count, exoflow_posterior_name, names, &
        stat, errmsg)
  end subroutine posterior_names

  subroutine posterior_units(self, group, units, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    character(*), allocatable, intent(out) :: units(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_labels(self%handle, group, exoflow_posterior_count, exoflow_posterior_unit, units, &
        stat, errmsg)
  end subroutine posterior_units

  !> Where a quantity stands in each draw, counted from 1.
  subroutine posterior_column(self, name, column, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    integer, intent(out) :: column
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: from_zero

    from_zero = -2
    call finish(exoflow_posterior_column(self%handle, trim(name)//c_null_char, from_zero), stat, &
        errmsg)
    column = int(from_zero) + 1
  end subroutine posterior_column

  subroutine posterior_quantiles(self, name, levels, values, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(in) :: levels(:)
    real(real64), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: column
    integer(c_int32_t) :: status

    status = find_column(self, name, column)
    if (status == EXOFLOW_OK) status = check_len('values', size(values), size(levels, kind=int64))
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_quantiles(self%handle, column, levels, size(levels, kind=int64), &
          values)
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) values = not_a_number
  end subroutine posterior_quantiles

  subroutine posterior_moments(self, name, mean, sd, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(out) :: mean, sd
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_pair_of_column(self, exoflow_posterior_moments, name, mean, sd, stat, errmsg)
  end subroutine posterior_moments

  !> All draws with their weights; shape gives the sizes.
  subroutine posterior_samples(self, samples, weights, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real64), intent(out) :: samples(:, :), weights(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    call check_points(status, 'samples', size(samples, 1), self%handle, EXOFLOW_COLUMNS, &
        exoflow_posterior_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_samples(self%handle, samples, size(samples, kind=int64))
    end if
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_weights(self%handle, weights, size(weights, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) samples = not_a_number
    if (status /= EXOFLOW_OK) weights = not_a_number
  end subroutine posterior_samples

  !> Each draw's ln(L x prior density).
  subroutine posterior_ln_posteriors(self, values, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real64), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = exoflow_posterior_ln_posteriors(self%handle, values, size(values, kind=int64))
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) values = not_a_number
  end subroutine posterior_ln_posteriors

  !> Any number of equally weighted draws.
  subroutine posterior_resample(self, seed, draws, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer, intent(in) :: seed
    real(real64), intent(out) :: draws(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    call check_points(status, 'draws', size(draws, 1), self%handle, EXOFLOW_COLUMNS, &
        exoflow_posterior_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_resample(self%handle, int(seed, int64), draws, &
          size(draws, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) draws = not_a_number
  end subroutine posterior_resample

  subroutine posterior_evidence(self, ln_z, error, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real64), intent(out) :: ln_z, error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_pair(self%handle, exoflow_posterior_evidence, ln_z, error, stat, errmsg)
  end subroutine posterior_evidence

  subroutine posterior_elbo(self, elbo, error, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real64), intent(out) :: elbo, error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_pair(self%handle, exoflow_posterior_elbo, elbo, error, stat, errmsg)
  end subroutine posterior_elbo

  subroutine posterior_ess(self, ess, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real64), intent(out) :: ess
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    ess = not_a_number
    call finish(exoflow_posterior_ess(self%handle, ess), stat, errmsg)
  end subroutine posterior_ess

  subroutine posterior_model_calls(self, calls, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer(int64), intent(out) :: calls
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    calls = -1
    call finish(exoflow_posterior_model_calls(self%handle, calls), stat, errmsg)
  end subroutine posterior_model_calls

  !> EXOFLOW_TRUSTED, or a reason for doubt.
  subroutine posterior_verdict(self, verdict, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer, intent(out) :: verdict
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: code

    code = -1
    call finish(exoflow_posterior_verdict(self%handle, code), stat, errmsg)
    verdict = code
  end subroutine posterior_verdict

  !> The verdict in words, with its reason and any remedy.
  subroutine posterior_explanation(self, explanation, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(:), allocatable, intent(out) :: explanation
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_posterior_explanation, explanation, stat, errmsg)
  end subroutine posterior_explanation

  !> A table of quantiles with the diagnostics, to print with the format '(a)'.
  subroutine posterior_report(self, report, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(:), allocatable, intent(out) :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_posterior_report, report, stat, errmsg)
  end subroutine posterior_report

  !> This ln Z less that of other. verdict is EXOFLOW_TRUSTED, or the first that doubts either.
  subroutine posterior_bayes_factor(self, other, ln_factor, error, verdict, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    type(exoflow_posterior), intent(in) :: other
    real(real64), intent(out) :: ln_factor, error
    integer, intent(out) :: verdict
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: code

    ln_factor = not_a_number
    error = not_a_number
    code = -1
    call finish(exoflow_posterior_bayes_factor(self%handle, other%handle, ln_factor, error, code), &
        stat, errmsg)
    verdict = code
  end subroutine posterior_bayes_factor

  !> The same in words, on Jeffreys' scale. prior_odds is 1 for no preference.
  subroutine posterior_comparison(self, other, prior_odds, comparison, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    type(exoflow_posterior), intent(in) :: other
    real(real64), intent(in) :: prior_odds
    character(:), allocatable, intent(out) :: comparison
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(text_buffer) :: text

    do while (wants_more(text))
      text%status = exoflow_posterior_comparison(self%handle, other%handle, prior_odds, &
          text%chars, text%room, text%length)
    end do
    call take(text, comparison)
    call finish(text%status, stat, errmsg)
  end subroutine posterior_comparison

  impure elemental subroutine posterior_free(self)
    class(exoflow_posterior), intent(inout) :: self

    call release(self, exoflow_posterior_free)
  end subroutine posterior_free

  impure elemental subroutine posterior_assign(self, other)
    class(exoflow_posterior), intent(inout) :: self
    type(exoflow_posterior), intent(in) :: other

    call share(self, other%handle, exoflow_posterior_copy)
  end subroutine posterior_assign

  !> Counted from 0, as C counts.
  integer(c_int32_t) function find_column(posterior, name, column) result(status)
    class(exoflow_posterior), intent(in) :: posterior
    character(*), intent(in) :: name
    integer(int64), intent(out) :: column

    column = 0
    status = exoflow_posterior_column(posterior%handle, trim(name)//c_null_char, column)
  end function find_column

  subroutine get_of_column(posterior, get, name, value, stat, errmsg)
    class(exoflow_posterior), intent(in) :: posterior
    procedure(exoflow_posterior_mode) :: get
    character(*), intent(in) :: name
    real(real64), intent(out) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: column
    integer(c_int32_t) :: status

    value = not_a_number
    status = find_column(posterior, name, column)
    if (status == EXOFLOW_OK) status = get(posterior%handle, column, value)
    call finish(status, stat, errmsg)
  end subroutine get_of_column

  subroutine get_pair_of_column(posterior, get, name, first, second, stat, errmsg)
    class(exoflow_posterior), intent(in) :: posterior
    procedure(exoflow_posterior_moments) :: get
    character(*), intent(in) :: name
    real(real64), intent(out) :: first, second
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: column
    integer(c_int32_t) :: status

    first = not_a_number
    second = not_a_number
    status = find_column(posterior, name, column)
    if (status == EXOFLOW_OK) status = get(posterior%handle, column, first, second)
    call finish(status, stat, errmsg)
  end subroutine get_pair_of_column

  ! --- export -------------------------------------------------------------------------------------

  !> Every draw as CSV, after a column of weights.
  subroutine posterior_write_csv(self, path, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_posterior_write_csv(self%handle, trim(path)//c_null_char), stat, errmsg)
  end subroutine posterior_write_csv

  !> The equally weighted draws of resample, as CSV.
  subroutine posterior_write_draws(self, path, count, seed, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: path
    integer, intent(in) :: count, seed
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_posterior_write_draws(self%handle, trim(path)//c_null_char, &
        int(count, int64), int(seed, int64)), stat, errmsg)
  end subroutine posterior_write_draws

  !> The files that GetDist reads, whose names start with root.
  subroutine posterior_write_getdist(self, root, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: root
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_posterior_write_getdist(self%handle, trim(root)//c_null_char), stat, errmsg)
  end subroutine posterior_write_getdist

  !> The files that MultiNest's readers parse, as the config's [multinest] says.
  subroutine posterior_write_multinest(self, root, config, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: root
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: options
    integer(c_int32_t) :: status

    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_write_multinest(self%handle, trim(root)//c_null_char, options)
    end if
    call finish(status, stat, errmsg)
  end subroutine posterior_write_multinest

  !> The means, quantiles, diagnostics, version, seed and config, as JSON.
  subroutine posterior_write_summary(self, path, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_posterior_write_summary(self%handle, trim(path)//c_null_char), stat, errmsg)
  end subroutine posterior_write_summary

  !> The release that made this result, such as '0.2.0'.
  subroutine posterior_library_version(self, version, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(:), allocatable, intent(out) :: version
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_posterior_library_version, version, stat, errmsg)
  end subroutine posterior_library_version

  subroutine posterior_seed(self, seed, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer(int64), intent(out) :: seed
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    seed = -1
    call finish(exoflow_posterior_seed(self%handle, seed), stat, errmsg)
  end subroutine posterior_seed

  !> The config that made this result, as text for a config's create.
  subroutine posterior_config(self, toml, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(:), allocatable, intent(out) :: toml
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_posterior_config, toml, stat, errmsg)
  end subroutine posterior_config

  ! --- yardsticks ---------------------------------------------------------------------------------

  !> The MAP estimate.
  subroutine posterior_mode(self, name, mode, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(out) :: mode
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_of_column(self, exoflow_posterior_mode, name, mode, stat, errmsg)
  end subroutine posterior_mode

  subroutine posterior_width_68(self, name, width, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(out) :: width
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_of_column(self, exoflow_posterior_width_68, name, width, stat, errmsg)
  end subroutine posterior_width_68

  !> The share of the weight below truth, for exoflow_calibration_error_of.
  subroutine posterior_rank(self, name, truth, rank, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(in) :: truth
    real(real64), intent(out) :: rank
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: column
    integer(c_int32_t) :: status

    rank = not_a_number
    status = find_column(self, name, column)
    if (status == EXOFLOW_OK) status = exoflow_posterior_rank(self%handle, column, truth, rank)
    call finish(status, stat, errmsg)
  end subroutine posterior_rank

  !> The distance from a quantity of other: 0 if they agree, and 1 if they are disjoint.
  subroutine posterior_hellinger(self, name, other, other_name, distance, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    type(exoflow_posterior), intent(in) :: other
    character(*), intent(in) :: other_name
    real(real64), intent(out) :: distance
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: column, other_column
    integer(c_int32_t) :: status

    distance = not_a_number
    status = find_column(self, name, column)
    if (status == EXOFLOW_OK) status = find_column(other, other_name, other_column)
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_hellinger(self%handle, column, other%handle, other_column, &
          distance)
    end if
    call finish(status, stat, errmsg)
  end subroutine posterior_hellinger

  !> The distance from another sampler's equally weighted draws.
  subroutine posterior_hellinger_to_draws(self, name, draws, distance, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(in) :: draws(:)
    real(real64), intent(out) :: distance
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: column
    integer(c_int32_t) :: status

    distance = not_a_number
    status = find_column(self, name, column)
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_hellinger_to_draws(self%handle, column, draws, &
          size(draws, kind=int64), distance)
    end if
    call finish(status, stat, errmsg)
  end subroutine posterior_hellinger_to_draws

  !> The intervals(2, n) that hold the share level of the weight at the highest density.
  subroutine posterior_highest_density(self, name, level, intervals, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(in) :: level
    real(real64), allocatable, intent(out) :: intervals(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: no_room(0)
    integer(int64) :: column, count
    integer(c_int32_t) :: status

    count = 0
    status = find_column(self, name, column)
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_highest_density(self%handle, column, level, no_room, 0_int64, &
          count)
    end if
    allocate(intervals(2, count))
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_highest_density(self%handle, column, level, intervals, &
          size(intervals, kind=int64), count)
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) intervals = not_a_number
  end subroutine posterior_highest_density

  !> For a contour plot: levels(j, i), a square, is the weight at all points denser than
  !> (x(i), y(j)). x runs evenly from bounds(1, 1) to bounds(2, 1), and y over bounds(:, 2).
  subroutine posterior_region_map(self, x_name, y_name, bounds, levels, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: x_name, y_name
    real(real64), intent(out) :: bounds(:, :), levels(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: columns(2)
    integer(c_int32_t) :: status

    status = find_column(self, x_name, columns(1))
    if (status == EXOFLOW_OK) status = find_column(self, y_name, columns(2))
    call check_size(status, 'bounds', size(bounds, 1), 2)
    call check_size(status, 'levels', size(levels, 1), size(levels, 2))
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_region_map(self%handle, columns(1), columns(2), &
          size(levels, 1, int64), bounds, size(bounds, kind=int64), levels, &
          size(levels, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) bounds = not_a_number
    if (status /= EXOFLOW_OK) levels = not_a_number
  end subroutine posterior_region_map

  !> The number of chains, and the steps of each after its burn-in. Only from Metropolis.
  subroutine posterior_chains(self, count, steps, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer, intent(out) :: count, steps
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_sizes(self%handle, exoflow_posterior_chains, count, steps, stat, errmsg)
  end subroutine posterior_chains

  !> The autocorrelation time in steps, and the split R-hat. Only from Metropolis.
  subroutine posterior_mixing(self, name, time, r_hat, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(out) :: time, r_hat
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_pair_of_column(self, exoflow_posterior_mixing, name, time, r_hat, stat, errmsg)
  end subroutine posterior_mixing

  !> At lags of 0, 1, 2 and more steps. Only from Metropolis.
  subroutine posterior_autocorrelation(self, name, values, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: column
    integer(c_int32_t) :: status

    status = find_column(self, name, column)
    if (status == EXOFLOW_OK) then
      status = exoflow_posterior_autocorrelation(self%handle, column, values, &
          size(values, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) values = not_a_number
  end subroutine posterior_autocorrelation

  !> The shares of the draws that fell outside the training range or the prior. Only from a flow
  !> that was trained on exact observables.
  subroutine posterior_leakage(self, observables, parameters, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real64), intent(out) :: observables, parameters
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_pair(self%handle, exoflow_posterior_leakage, observables, parameters, stat, errmsg)
  end subroutine posterior_leakage

  ! --- flow ---------------------------------------------------------------------------------------

  subroutine flow_builtin(self, name, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_text(self, exoflow_flow_builtin, name, stat, errmsg)
  end subroutine flow_builtin

  subroutine flow_load(self, path, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_text(self, exoflow_flow_load, path, stat, errmsg)
  end subroutine flow_load

  !> A flow that FrEIA or zuko trained. The config's [import] states what the file does not.
  subroutine flow_import(self, path, config, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    character(*), intent(in) :: path
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) status = exoflow_flow_import(trim(path)//c_null_char, options, made)
    call adopt(self, made, status, stat, errmsg)
  end subroutine flow_import

  !> From the contents of a weight file.
  subroutine flow_from_bytes(self, bytes, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    integer(int8), intent(in), contiguous, target :: bytes(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, first
    integer(c_int32_t) :: status

    made = c_null_ptr
    first = c_null_ptr
    if (size(bytes) > 0) first = c_loc(bytes(1))
    status = exoflow_flow_from_bytes(first, size(bytes, kind=int64), made)
    call adopt(self, made, status, stat, errmsg)
  end subroutine flow_from_bytes

  subroutine flow_save(self, path, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_flow_save(self%handle, trim(path)//c_null_char), stat, errmsg)
  end subroutine flow_save

  subroutine flow_names(self, group, names, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    character(*), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_labels(self%handle, group, exoflow_flow_count, exoflow_flow_name, names, stat, errmsg)
  end subroutine flow_names

  subroutine flow_units(self, group, units, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    character(*), allocatable, intent(out) :: units(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call list_labels(self%handle, group, exoflow_flow_count, exoflow_flow_unit, units, stat, errmsg)
  end subroutine flow_units

  !> The training range of each parameter, or of each observable.
  subroutine flow_ranges(self, group, lower, upper, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    real(real64), intent(out) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: index
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    call check_points(status, 'lower', size(lower, 1), self%handle, group, exoflow_flow_count)
    call check_points(status, 'upper', size(upper, 1), self%handle, group, exoflow_flow_count)
    do index = 1, size(lower)
      if (status /= EXOFLOW_OK) exit
      status = exoflow_flow_range(self%handle, group, index - 1_int64, lower(index), upper(index))
    end do
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) lower = not_a_number
    if (status /= EXOFLOW_OK) upper = not_a_number
  end subroutine flow_ranges

  !> All that the weight file says of the flow, as JSON.
  subroutine flow_description(self, description, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    character(:), allocatable, intent(out) :: description
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_flow_description, description, stat, errmsg)
  end subroutine flow_description

  !> With a model the posterior is corrected, and has an evidence. Without, it is unverified.
  !> A flow for exact observables needs their p(y) as predictive, unless the config names its file.
  subroutine flow_posterior(self, observation, posterior, model, config, predictive, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    type(exoflow_observation), intent(in) :: observation
    type(exoflow_posterior), intent(inout) :: posterior
    type(exoflow_model), intent(in), optional :: model
    type(exoflow_config), intent(in), optional :: config
    type(exoflow_flow), intent(in), optional :: predictive
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, corrector, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = handle_of_config(config, options)
    call check_model(status, model, corrector)
    if (status == EXOFLOW_OK .and. present(predictive)) then
      status = exoflow_flow_posterior_with_predictive(self%handle, predictive%handle, &
          observation%handle, corrector, options, made)
    else if (status == EXOFLOW_OK) then
      status = exoflow_flow_posterior(self%handle, observation%handle, corrector, options, made)
    end if
    call adopt(posterior, made, status, stat, errmsg)
  end subroutine flow_posterior

  !> The network's own draws. Nothing checks them; posterior does.
  subroutine flow_sample(self, condition, seed, theta, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real64), intent(in) :: condition(:)
    integer, intent(in) :: seed
    real(real64), intent(out) :: theta(:, :)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: options
    integer(c_int32_t) :: status

    status = check_flow(self, config, options, size(condition, 1), 'theta', size(theta, 1))
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_sample(self%handle, options, condition, size(condition, kind=int64), &
          int(seed, int64), theta, size(theta, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) theta = not_a_number
  end subroutine flow_sample

  !> A box around the draws, widened at each end by margin times its width.
  subroutine flow_bounds(self, condition, margin, lower, upper, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real64), intent(in) :: condition(:), margin
    real(real64), intent(out) :: lower(:), upper(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: options
    integer(c_int32_t) :: status

    status = handle_of_config(config, options)
    call check_points(status, 'condition', size(condition), self%handle, EXOFLOW_CONDITIONS, &
        exoflow_flow_count)
    call check_size(status, 'upper', size(upper), size(lower))
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_bounds(self%handle, options, condition, size(condition, kind=int64), &
          margin, lower, upper, size(lower, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) lower = not_a_number
    if (status /= EXOFLOW_OK) upper = not_a_number
  end subroutine flow_bounds

  !> Here and below, condition has one column for all points, or one for each.
  subroutine flow_ln_density(self, condition, theta, ln_density, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real64), intent(in) :: condition(:, :), theta(:, :)
    real(real64), intent(out) :: ln_density(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: options
    integer(c_int32_t) :: status

    status = check_flow(self, config, options, size(condition, 1), 'theta', size(theta, 1))
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_ln_density(self%handle, options, condition, &
          size(condition, kind=int64), theta, size(theta, kind=int64), ln_density, &
          size(ln_density, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) ln_density = not_a_number
  end subroutine flow_ln_density

  subroutine flow_forward(self, condition, theta, z, ln_det, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real64), intent(in) :: condition(:, :), theta(:, :)
    real(real64), intent(out) :: z(:, :), ln_det(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call map_points(self, exoflow_flow_forward, condition, 'theta', theta, 'z', z, ln_det, config, &
        stat, errmsg)
  end subroutine flow_forward

  subroutine flow_inverse(self, condition, z, theta, ln_det, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real64), intent(in) :: condition(:, :), z(:, :)
    real(real64), intent(out) :: theta(:, :), ln_det(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call map_points(self, exoflow_flow_inverse, condition, 'z', z, 'theta', theta, ln_det, config, &
        stat, errmsg)
  end subroutine flow_inverse

  impure elemental subroutine flow_free(self)
    class(exoflow_flow), intent(inout) :: self

    call release(self, exoflow_flow_free)
  end subroutine flow_free

  impure elemental subroutine flow_assign(self, other)
    class(exoflow_flow), intent(inout) :: self
    type(exoflow_flow), intent(in) :: other

    call share(self, other%handle, exoflow_flow_copy)
  end subroutine flow_assign

  !> Checks the config and the lengths of a condition and a point, which most calls of a flow have.
  integer(c_int32_t) function check_flow(flow, config, options, condition_len, name, point_len) &
      result(status)
    class(exoflow_flow), intent(in) :: flow
    type(exoflow_config), intent(in), optional :: config
    type(c_ptr), intent(out) :: options
    integer, intent(in) :: condition_len, point_len
    character(*), intent(in) :: name

    status = handle_of_config(config, options)
    call check_points(status, 'condition', condition_len, flow%handle, EXOFLOW_CONDITIONS, &
        exoflow_flow_count)
    call check_points(status, name, point_len, flow%handle, EXOFLOW_PARAMETERS, exoflow_flow_count)
  end function check_flow

  subroutine map_points(flow, map, condition, from_name, from, to_name, to, ln_det, config, stat, &
      errmsg)
    class(exoflow_flow), intent(in) :: flow
    procedure(exoflow_flow_forward) :: map
    real(real64), intent(in) :: condition(:, :), from(:, :)
    character(*), intent(in) :: from_name, to_name
    real(real64), intent(out) :: to(:, :), ln_det(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: options
    integer(c_int32_t) :: status

    status = check_flow(flow, config, options, size(condition, 1), from_name, size(from, 1))
    call check_size(status, to_name, size(to, 1), size(from, 1))
    if (status == EXOFLOW_OK) then
      status = map(flow%handle, options, condition, size(condition, kind=int64), from, &
          size(from, kind=int64), to, size(to, kind=int64), ln_det, size(ln_det, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) to = not_a_number
    if (status /= EXOFLOW_OK) ln_det = not_a_number
  end subroutine map_points

  ! --- training -----------------------------------------------------------------------------------

  !> Trains on the columns of theta, conditioned on those of the exact y.
  subroutine flow_train(self, theta, y, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    real(real64), intent(in) :: theta(:, :), y(:, :)
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_progress), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(reporter), target :: listener
    type(c_ptr) :: made, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    if (present(progress)) listener%progress => progress
    status = handle_of_config(config, options)
    call check_size(status, 'transpose(y)', size(y, 2), size(theta, 2))
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_train(options, theta, size(theta, kind=int64), y, size(y, kind=int64), &
          size(theta, 2, int64), c_funloc(report_epoch), c_loc(listener), made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine flow_train

  !> Trains on noisy simulations of a model, for posterior.
  subroutine flow_train_on_model(self, model, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    type(exoflow_model), intent(in) :: model
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_progress), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call train_on_model(self, exoflow_flow_train_on_model, model, config, progress, stat, errmsg)
  end subroutine flow_train_on_model

  !> Fits p(y) to the columns of a training table's y, as the predictive of posterior.
  subroutine flow_train_predictive(self, y, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    real(real64), intent(in) :: y(:, :)
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_progress), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(reporter), target :: listener
    type(c_ptr) :: made, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    if (present(progress)) listener%progress => progress
    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_train_predictive(options, y, size(y, kind=int64), size(y, 2, int64), &
          c_funloc(report_epoch), c_loc(listener), made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine flow_train_predictive

  !> Fits p(y) to simulations of a model.
  subroutine flow_train_predictive_on_model(self, model, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    type(exoflow_model), intent(in) :: model
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_progress), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call train_on_model(self, exoflow_flow_train_predictive_on_model, model, config, progress, &
        stat, errmsg)
  end subroutine flow_train_predictive_on_model

  subroutine train_on_model(flow, train, model, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: flow
    procedure(exoflow_flow_train_on_model) :: train
    type(exoflow_model), intent(in) :: model
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_progress), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(reporter), target :: listener
    type(c_ptr) :: made, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    if (present(progress)) listener%progress => progress
    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) then
      status = train(model%handle, options, c_funloc(report_epoch), c_loc(listener), made)
    end if
    call adopt(flow, made, status, stat, errmsg)
  end subroutine train_on_model

  integer(c_int32_t) function report_epoch(listener, epoch, training_loss, validation_loss) &
      result(reply) bind(c, name='')
    type(c_ptr), value :: listener
    integer(c_int64_t), value :: epoch
    real(c_double), value :: training_loss, validation_loss
    type(reporter), pointer :: carried

    reply = 0
    call c_f_pointer(listener, carried)
    if (.not. associated(carried%progress)) return
    if (.not. carried%progress(int(epoch), training_loss, validation_loss)) reply = 1
  end function report_epoch

  ! --- simulation ---------------------------------------------------------------------------------

  !> Writes part shard, counted from 0 as MPI's ranks are, of the shards parts of a training set.
  subroutine model_simulate(self, path, shard, shards, config, progress, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    character(*), intent(in) :: path
    integer, intent(in) :: shard, shards
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host), target :: carried
    type(c_ptr) :: options
    integer(c_int32_t) :: status

    if (present(progress)) carried%training_watcher => progress
    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) then
      status = exoflow_model_simulate(self%handle, options, int(shard, int64), int(shards, int64), &
          trim(path)//c_null_char, c_funloc(watch_training), c_loc(carried))
    end if
    call finish(status, stat, errmsg)
  end subroutine model_simulate

  !> As a model's simulate, for a host's. It has room for derived values, which are dropped.
  subroutine prior_simulate(self, model, observables, derived, path, shard, shards, config, &
      progress, stat, errmsg)
    class(exoflow_prior), intent(in) :: self
    procedure(exoflow_host_model) :: model
    integer, intent(in) :: observables, derived, shard, shards
    character(*), intent(in) :: path
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried = simulator(self, observables, derived, progress)
    carried%model => model
    call finish(write_shard(self, carried, path, shard, shards, config), stat, errmsg)
  end subroutine prior_simulate

  subroutine prior_simulate_32(self, model, observables, derived, path, shard, shards, config, &
      progress, stat, errmsg)
    class(exoflow_prior), intent(in) :: self
    procedure(exoflow_host_model_32) :: model
    integer, intent(in) :: observables, derived, shard, shards
    character(*), intent(in) :: path
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried = simulator(self, observables, derived, progress)
    carried%model_32 => model
    call finish(write_shard(self, carried, path, shard, shards, config), stat, errmsg)
  end subroutine prior_simulate_32

  !> Trains on what a prior's simulate would write, and keeps none of it.
  subroutine flow_train_on_callback(self, prior, model, observables, derived, config, progress, &
      stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    type(exoflow_prior), intent(in) :: prior
    procedure(exoflow_host_model) :: model
    integer, intent(in) :: observables, derived
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried = simulator(prior, observables, derived, progress)
    carried%model => model
    call train_on_host(self, prior, carried, config, stat, errmsg)
  end subroutine flow_train_on_callback

  subroutine flow_train_on_callback_32(self, prior, model, observables, derived, config, progress, &
      stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    type(exoflow_prior), intent(in) :: prior
    procedure(exoflow_host_model_32) :: model
    integer, intent(in) :: observables, derived
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried = simulator(prior, observables, derived, progress)
    carried%model_32 => model
    call train_on_host(self, prior, carried, config, stat, errmsg)
  end subroutine flow_train_on_callback_32

  !> Trains on the files of the config's training.tables: shards, text, NumPy or HDF5.
  subroutine flow_train_on_tables(self, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    type(exoflow_config), intent(in) :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call train_on_files(self, exoflow_flow_train_on_tables, config, progress, stat, errmsg)
  end subroutine flow_train_on_tables

  !> Fits p(y) to those files.
  subroutine flow_train_predictive_on_tables(self, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    type(exoflow_config), intent(in) :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call train_on_files(self, exoflow_flow_train_predictive_on_tables, config, progress, stat, &
        errmsg)
  end subroutine flow_train_predictive_on_tables

  !> Gives exact observables the error bars and noise of this flow's training, for calibrate.
  subroutine flow_measure(self, y, seed, condition, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real64), intent(in) :: y(:, :)
    integer, intent(in) :: seed
    real(real64), intent(out) :: condition(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    call check_points(status, 'y', size(y, 1), self%handle, EXOFLOW_OBSERVABLES, exoflow_flow_count)
    call check_points(status, 'condition', size(condition, 1), self%handle, EXOFLOW_CONDITIONS, &
        exoflow_flow_count)
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_measure(self%handle, y, size(y, kind=int64), int(seed, int64), &
          condition, size(condition, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) condition = not_a_number
  end subroutine flow_measure

  !> All but the model. A freed prior is left for the call that needs it to refuse.
  type(host) function simulator(prior, observables, derived, progress) result(carried)
    class(exoflow_prior), intent(in) :: prior
    integer, intent(in) :: observables, derived
    procedure(exoflow_training_watcher), optional :: progress

    call prior%count(carried%parameters)
    carried%observables = observables
    carried%derived = derived
    ! A retrieval's model that always fills its Jacobian can then simulate too.
    carried%ld = observables
    if (present(progress)) carried%training_watcher => progress
  end function simulator

  integer(c_int32_t) function write_shard(prior, carried, path, shard, shards, config) &
      result(status)
    class(exoflow_prior), intent(in) :: prior
    type(host), intent(in), target :: carried
    character(*), intent(in) :: path
    integer, intent(in) :: shard, shards
    type(exoflow_config), intent(in), optional :: config
    type(c_ptr) :: options

    status = handle_of_config(config, options)
    if (status /= EXOFLOW_OK) return
    status = exoflow_prior_simulate(prior%handle, c_funloc(serve), &
        int(carried%observables, int64), int(carried%derived, int64), options, int(shard, int64), &
        int(shards, int64), trim(path)//c_null_char, c_funloc(watch_training), c_loc(carried))
  end function write_shard

  subroutine train_on_host(flow, prior, carried, config, stat, errmsg)
    class(exoflow_flow), intent(inout) :: flow
    type(exoflow_prior), intent(in) :: prior
    type(host), intent(in), target :: carried
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_train_on_callback(prior%handle, c_funloc(serve), &
          int(carried%observables, int64), int(carried%derived, int64), options, &
          c_funloc(watch_training), c_loc(carried), made)
    end if
    call adopt(flow, made, status, stat, errmsg)
  end subroutine train_on_host

  subroutine train_on_files(flow, train, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: flow
    procedure(exoflow_flow_train_on_tables) :: train
    type(exoflow_config), intent(in) :: config
    procedure(exoflow_training_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host), target :: carried
    type(c_ptr) :: made, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    if (present(progress)) carried%training_watcher => progress
    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) then
      status = train(options, c_funloc(watch_training), c_loc(carried), made)
    end if
    call adopt(flow, made, status, stat, errmsg)
  end subroutine train_on_files

  integer(c_int32_t) function watch_training(user_data, stage, share_done, epoch, training_loss, &
      validation_loss) result(reply) bind(c, name='')
    type(c_ptr), value :: user_data
    character(kind=c_char), intent(in) :: stage(*)
    real(c_double), value :: share_done, training_loss, validation_loss
    integer(c_int64_t), value :: epoch
    type(host), pointer :: carried
    character(:), allocatable :: words

    reply = 0
    call c_f_pointer(user_data, carried)
    if (.not. associated(carried%training_watcher)) return
    call read_c_text(stage, words)
    if (carried%training_watcher(words, share_done, int(epoch), training_loss, validation_loss)) &
        return
    reply = 1
  end function watch_training

  ! --- calibration --------------------------------------------------------------------------------

  !> Judges the flow on points that it was not trained on, whose true parameters are theta. A model
  !> adds the recalculation error, at one call for each draw.
  subroutine flow_calibrate(self, condition, theta, calibration, model, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real64), intent(in) :: condition(:, :), theta(:, :)
    type(exoflow_calibration), intent(inout) :: calibration
    type(exoflow_model), intent(in), optional :: model
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, simulator, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = check_flow(self, config, options, size(condition, 1), 'theta', size(theta, 1))
    call check_model(status, model, simulator)
    if (status == EXOFLOW_OK) then
      status = exoflow_flow_calibrate(self%handle, simulator, options, condition, &
          size(condition, kind=int64), theta, size(theta, kind=int64), made)
    end if
    call adopt(calibration, made, status, stat, errmsg)
  end subroutine flow_calibrate

  !> The blank-padded names of the figures that it holds.
  subroutine calibration_names(self, names, stat, errmsg)
    class(exoflow_calibration), intent(in) :: self
    character(*), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(len(names) + 1, kind=c_char) :: buffer
    integer(int64) :: count, index, length
    integer(c_int32_t) :: status

    count = 0
    length = 0
    status = exoflow_calibration_count(self%handle, count)
    allocate(names(count))
    do index = 1, count
      status = exoflow_calibration_name(self%handle, index - 1, buffer, len(buffer, int64), length)
      names(index) = buffer(:scan(buffer, c_null_char) - 1)
    end do
    call finish(status, stat, errmsg)
  end subroutine calibration_names

  !> The shape of a figure's values is (columns, rows).
  subroutine calibration_shape(self, figure, rows, columns, stat, errmsg)
    class(exoflow_calibration), intent(in) :: self
    character(*), intent(in) :: figure
    integer, intent(out) :: rows, columns
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: counts(2)

    counts = -1
    call finish(exoflow_calibration_shape(self%handle, trim(figure)//c_null_char, counts(1), &
        counts(2)), stat, errmsg)
    rows = int(counts(1))
    columns = int(counts(2))
  end subroutine calibration_shape

  subroutine calibration_values(self, figure, values, stat, errmsg)
    class(exoflow_calibration), intent(in) :: self
    character(*), intent(in) :: figure
    real(real64), intent(out) :: values(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: rows, columns
    integer(c_int32_t) :: status

    rows = 0
    columns = 0
    status = exoflow_calibration_shape(self%handle, trim(figure)//c_null_char, rows, columns)
    if (status == EXOFLOW_OK) status = check_len('values', size(values, 1), columns)
    if (status == EXOFLOW_OK) then
      status = exoflow_calibration_values(self%handle, trim(figure)//c_null_char, values, &
          size(values, kind=int64))
    end if
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) values = not_a_number
  end subroutine calibration_values

  !> The same in one dimension, which suits a figure with one column.
  subroutine calibration_list(self, figure, values, stat, errmsg)
    class(exoflow_calibration), intent(in) :: self
    character(*), intent(in) :: figure
    real(real64), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = exoflow_calibration_values(self%handle, trim(figure)//c_null_char, values, &
        size(values, kind=int64))
    call finish(status, stat, errmsg)
    if (status /= EXOFLOW_OK) values = not_a_number
  end subroutine calibration_list

  !> A table of the figures, to print with the format '(a)'.
  subroutine calibration_report(self, report, stat, errmsg)
    class(exoflow_calibration), intent(in) :: self
    character(:), allocatable, intent(out) :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_calibration_report, report, stat, errmsg)
  end subroutine calibration_report

  impure elemental subroutine calibration_free(self)
    class(exoflow_calibration), intent(inout) :: self

    call release(self, exoflow_calibration_free)
  end subroutine calibration_free

  impure elemental subroutine calibration_assign(self, other)
    class(exoflow_calibration), intent(inout) :: self
    type(exoflow_calibration), intent(in) :: other

    call share(self, other%handle, exoflow_calibration_copy)
  end subroutine calibration_assign

  subroutine calibration_error_of(ranks, error, stat, errmsg)
    real(real64), intent(in) :: ranks(:)
    real(real64), intent(out) :: error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    error = not_a_number
    call finish(exoflow_calibration_error(ranks, size(ranks, kind=int64), error), stat, errmsg)
  end subroutine calibration_error_of

  ! --- retrieval ----------------------------------------------------------------------------------

  subroutine retrieval_create(self, prior, observation, config, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    type(exoflow_prior), intent(in) :: prior
    type(exoflow_observation), intent(in) :: observation
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, options
    integer(int64) :: count
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = handle_of_config(config, options)
    ! To the C API a null observation means "the host tells ln L", so a freed one is refused first.
    if (status == EXOFLOW_OK) status = exoflow_observation_count(observation%handle, count)
    if (status == EXOFLOW_OK) then
      status = exoflow_retrieval_new(prior%handle, observation%handle, options, made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine retrieval_create

  !> As create, for a host that tells ln L itself, as the one value of y.
  subroutine retrieval_of_likelihood(self, prior, config, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    type(exoflow_prior), intent(in) :: prior
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, options
    integer(c_int32_t) :: status

    made = c_null_ptr
    status = handle_of_config(config, options)
    if (status == EXOFLOW_OK) then
      status = exoflow_retrieval_new(prior%handle, c_null_ptr, options, made)
    end if
    call adopt(self, made, status, stat, errmsg)
  end subroutine retrieval_of_likelihood

  subroutine retrieval_set_derived_count(self, count, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer, intent(in) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_retrieval_set_derived_count(self%handle, int(count, int64)), stat, errmsg)
  end subroutine retrieval_set_derived_count

  !> Names all of EXOFLOW_PARAMETERS, or declares and names all of EXOFLOW_DERIVED.
  subroutine retrieval_set_names(self, group, names, units, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer(c_int32_t), intent(in) :: group
    character(*), intent(in) :: names(:)
    character(*), intent(in), optional :: units(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: unit
    integer :: index
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    if (present(units)) call check_size(status, 'units', size(units), size(names))
    if (status == EXOFLOW_OK .and. group == EXOFLOW_DERIVED) then
      status = exoflow_retrieval_set_derived_count(self%handle, size(names, kind=int64))
    end if
    call check_points(status, 'names', size(names), self%handle, group, exoflow_retrieval_count)
    unit = ''
    do index = 1, size(names)
      if (status /= EXOFLOW_OK) exit
      if (present(units)) unit = trim(units(index))
      status = exoflow_retrieval_set_name(self%handle, group, index - 1_int64, &
          trim(names(index))//c_null_char, unit//c_null_char)
    end do
    call finish(status, stat, errmsg)
  end subroutine retrieval_set_names

  !> The host can give the usual matrix k(ld, parameters), with k(i, j) = d y(i) / d theta(j).
  subroutine retrieval_offer_jacobians(self, ld, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer, intent(in) :: ld
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_retrieval_offer_jacobians(self%handle, 1_int64, int(ld, int64)), stat, &
        errmsg)
  end subroutine retrieval_offer_jacobians

  !> The host can give the gradient of ln L; see an observation's ln_likelihood_gradient.
  subroutine retrieval_offer_gradients(self, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_retrieval_offer_gradients(self%handle), stat, errmsg)
  end subroutine retrieval_offer_gradients

  !> Raises the target or the budget. The next ask or run goes on, and repeats no evaluation.
  subroutine retrieval_extend(self, target_ess, max_model_calls, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer, intent(in), optional :: target_ess, max_model_calls
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: limits(2)

    limits = 0
    if (present(target_ess)) limits(1) = target_ess
    if (present(max_model_calls)) limits(2) = max_model_calls
    call finish(exoflow_retrieval_extend(self%handle, limits(1), limits(2)), stat, errmsg)
  end subroutine retrieval_extend

  subroutine retrieval_count(self, group, count, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    integer, intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_group_count(self%handle, exoflow_retrieval_count, group, count, stat, errmsg)
  end subroutine retrieval_count

  !> The answered calls of EXOFLOW_VALUES, EXOFLOW_GRADIENTS or EXOFLOW_JACOBIANS.
  subroutine retrieval_calls(self, kind, calls, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    integer(c_int32_t), intent(in) :: kind
    integer(int64), intent(out) :: calls
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    calls = -1
    call finish(exoflow_retrieval_calls(self%handle, kind, calls), stat, errmsg)
  end subroutine retrieval_calls

  subroutine retrieval_rejected(self, calls, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    integer(int64), intent(out) :: calls
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    calls = -1
    call finish(exoflow_retrieval_rejected(self%handle, calls), stat, errmsg)
  end subroutine retrieval_rejected

  !> The share of the prior that the model does not reject, from the scalar method.
  subroutine retrieval_accepted_share(self, share, error, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    real(real64), intent(out) :: share, error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_pair(self%handle, exoflow_retrieval_accepted_share, share, error, stat, errmsg)
  end subroutine retrieval_accepted_share

  subroutine retrieval_stage(self, stage, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    character(:), allocatable, intent(out) :: stage
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_text(self%handle, exoflow_retrieval_stage, stage, stat, errmsg)
  end subroutine retrieval_stage

  !> Where the run stands after its last whole batch.
  subroutine retrieval_progress(self, calls, ess, chi_squared, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    integer(int64), intent(out) :: calls
    real(real64), intent(out) :: ess, chi_squared
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    calls = -1
    ess = not_a_number
    chi_squared = not_a_number
    call finish(exoflow_retrieval_progress(self%handle, calls, ess, chi_squared), stat, errmsg)
  end subroutine retrieval_progress

  !> The result so far.
  subroutine retrieval_posterior(self, posterior, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    type(exoflow_posterior), intent(inout) :: posterior
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_handle(posterior, exoflow_retrieval_posterior, self%handle, stat, errmsg)
  end subroutine retrieval_posterior

  !> The flow that a variational retrieval has fitted. Its condition has the size 0.
  subroutine retrieval_flow(self, flow, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    type(exoflow_flow), intent(inout) :: flow
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call make_from_handle(flow, exoflow_retrieval_flow, self%handle, stat, errmsg)
  end subroutine retrieval_flow

  impure elemental subroutine retrieval_free(self)
    class(exoflow_retrieval), intent(inout) :: self

    call release(self, exoflow_retrieval_free)
  end subroutine retrieval_free

  !> There is no copy to give, and a shared handle would be freed twice. So self is left empty.
  impure elemental subroutine retrieval_assign(self, other)
    class(exoflow_retrieval), intent(inout) :: self
    type(exoflow_retrieval), intent(in) :: other

    if (.not. c_associated(self%handle, other%handle)) call self%free()
  end subroutine retrieval_assign

  ! --- ask_tell -----------------------------------------------------------------------------------

  !> What the batch in flight wants, and how many of its points have yet to be handed out.
  subroutine retrieval_batch(self, kind, waiting, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer, intent(out) :: kind, waiting
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: code
    integer(int64) :: found

    code = -1
    found = -1
    call finish(exoflow_retrieval_batch(self%handle, code, found), stat, errmsg)
    kind = code
    waiting = int(found)
  end subroutine retrieval_batch

  !> Fills the first count columns of theta. count is 0 only once the run has finished or spent its
  !> budget: with EXOFLOW_PENDING, as with a failure, it is -1.
  subroutine retrieval_ask(self, theta, count, ids, kind, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real64), intent(out) :: theta(:, :)
    integer, intent(out) :: count
    integer(int64), intent(out), optional :: ids(:)
    integer, intent(out), optional :: kind
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: waiting, given
    integer(c_int32_t) :: status, code

    theta = not_a_number
    if (present(ids)) ids = -1
    status = EXOFLOW_OK
    call check_points(status, 'theta', size(theta, 1), self%handle, EXOFLOW_PARAMETERS, &
        exoflow_retrieval_count)
    if (present(ids)) call check_size(status, 'ids', size(ids), size(theta, 2))
    code = -1
    if (status == EXOFLOW_OK .and. present(kind)) then
      status = exoflow_retrieval_batch(self%handle, code, waiting)
    end if
    given = -1
    if (status == EXOFLOW_OK .and. present(ids)) then
      status = exoflow_retrieval_ask_points(self%handle, theta, size(theta, kind=int64), ids, &
          size(ids, kind=int64), given)
    else if (status == EXOFLOW_OK) then
      status = exoflow_retrieval_ask(self%handle, theta, size(theta, kind=int64), given)
    end if
    call finish(status, stat, errmsg)
    count = merge(int(given), -1, status == EXOFLOW_OK)
    if (present(kind)) kind = merge(int(code), -1, status == EXOFLOW_OK)
  end subroutine retrieval_ask

  !> Answers the points ids, or else the oldest that are owed. A NaN in y rejects its point. Of
  !> gradients(parameters, n) and jacobians(ld, parameters or more, n), only the one wanted is read.
  subroutine retrieval_tell(self, y, ids, derived, gradients, jacobians, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real64), intent(in) :: y(:, :)
    integer(int64), intent(in), optional :: ids(:)
    real(real64), intent(in), optional :: derived(:, :), gradients(:, :), jacobians(:, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: status

    status = EXOFLOW_OK
    call check_points(status, 'y', size(y, 1), self%handle, EXOFLOW_OBSERVABLES, &
        exoflow_retrieval_count)
    if (status == EXOFLOW_OK) then
      if (present(ids) .or. present(derived) .or. present(gradients) .or. present(jacobians)) then
        status = tell_points(self, y, ids, derived, gradients, jacobians)
      else
        status = exoflow_retrieval_tell(self%handle, y, size(y, kind=int64))
      end if
    end if
    call finish(status, stat, errmsg)
  end subroutine retrieval_tell

  !> The same without an observation. NaN and minus infinity reject their points.
  subroutine retrieval_tell_ln_l(self, ln_l, ids, derived, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real64), intent(in) :: ln_l(:)
    integer(int64), intent(in), optional :: ids(:)
    real(real64), intent(in), optional :: derived(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call retrieval_tell(self, reshape(ln_l, [1, size(ln_l)]), ids, derived, stat=stat, &
        errmsg=errmsg)
  end subroutine retrieval_tell_ln_l

  integer(c_int32_t) function tell_points(self, y, ids, derived, gradients, jacobians) &
      result(status)
    class(exoflow_retrieval), intent(inout) :: self
    real(real64), intent(in) :: y(:, :)
    integer(int64), intent(in), optional :: ids(:)
    real(real64), intent(in), optional :: derived(:, :), gradients(:, :), jacobians(:, :, :)
    type(host) :: sizes
    integer(int64), allocatable :: numbers(:)
    real(real64), allocatable :: extras(:), slopes(:)
    integer :: kind, waiting

    allocate(numbers(0), extras(0), slopes(0))
    status = measure(self, sizes)
    if (present(ids)) numbers = ids
    if (present(derived)) then
      call check_size(status, 'derived', size(derived, 1), sizes%derived)
      extras = reshape(derived, [size(derived, kind=int64)])
    end if
    kind = EXOFLOW_VALUES
    if (status == EXOFLOW_OK .and. (present(gradients) .or. present(jacobians))) then
      call self%batch(kind, waiting)
    end if
    if (present(gradients) .and. kind == EXOFLOW_GRADIENTS) then
      call check_size(status, 'gradients', size(gradients, 1), sizes%parameters)
      slopes = reshape(gradients, [size(gradients, kind=int64)])
    else if (present(jacobians) .and. kind == EXOFLOW_JACOBIANS) then
      call check_size(status, 'jacobians', size(jacobians, 1), sizes%ld)
      call check_size(status, 'jacobians(1, 1, :)', size(jacobians, 3), size(y, 2))
      associate (used => jacobians(:, :min(size(jacobians, 2), sizes%parameters), :))
        slopes = reshape(used, [size(used, kind=int64)])
      end associate
    end if
    if (status == EXOFLOW_OK) then
      status = exoflow_retrieval_tell_points(self%handle, numbers, size(numbers, kind=int64), y, &
          size(y, kind=int64), extras, size(extras, kind=int64), slopes, size(slopes, kind=int64))
    end if
  end function tell_points

  !> Takes back every point that is owed, to hand it out again.
  subroutine retrieval_recall(self, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_retrieval_recall(self%handle), stat, errmsg)
  end subroutine retrieval_recall

  !> The points that earlier processes took and never answered, and how many ended on each.
  subroutine retrieval_interruptions(self, theta, ids, times, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real64), allocatable, intent(out) :: theta(:, :)
    integer(int64), allocatable, intent(out) :: ids(:)
    integer, allocatable, intent(out) :: times(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(int64) :: dim, count, index, ended
    integer(c_int32_t) :: status

    dim = 0
    count = 0
    ended = 0
    status = exoflow_retrieval_count(self%handle, EXOFLOW_PARAMETERS, dim)
    if (status == EXOFLOW_OK) status = exoflow_retrieval_interruptions(self%handle, count)
    allocate(theta(dim, count), ids(count), times(count))
    do index = 1, count
      if (status /= EXOFLOW_OK) exit
      status = exoflow_retrieval_interruption(self%handle, index - 1, theta(:, index), dim, &
          ids(index), ended)
      times(index) = int(ended)
    end do
    call finish(status, stat, errmsg)
  end subroutine retrieval_interruptions

  !> Rejects an unanswered point without a call of the model.
  subroutine retrieval_skip(self, id, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    integer(int64), intent(in) :: id
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call finish(exoflow_retrieval_skip(self%handle, id), stat, errmsg)
  end subroutine retrieval_skip

  ! --- runs ---------------------------------------------------------------------------------------

  subroutine retrieval_run(self, model, progress, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    type(exoflow_model), intent(in) :: model
    procedure(exoflow_watcher), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host), target :: carried

    if (present(progress)) carried%watcher => progress
    call finish(exoflow_retrieval_run_with_progress(self%handle, model%handle, c_funloc(watch), &
        c_loc(carried)), stat, errmsg)
  end subroutine retrieval_run

  !> Calls model on this thread, one point at a time; or if reentrant, from the config's threads.
  subroutine retrieval_run_callback(self, model, progress, reentrant, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    procedure(exoflow_host_model) :: model
    procedure(exoflow_watcher), optional :: progress
    logical, intent(in), optional :: reentrant
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried%model => model
    if (present(progress)) carried%watcher => progress
    call finish(drive(self, carried, reentrant), stat, errmsg)
  end subroutine retrieval_run_callback

  subroutine retrieval_run_callback_32(self, model, progress, reentrant, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    procedure(exoflow_host_model_32) :: model
    procedure(exoflow_watcher), optional :: progress
    logical, intent(in), optional :: reentrant
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried%model_32 => model
    if (present(progress)) carried%watcher => progress
    call finish(drive(self, carried, reentrant), stat, errmsg)
  end subroutine retrieval_run_callback_32

  !> As run_callback, for a retrieval that of_likelihood has made.
  subroutine retrieval_run_likelihood(self, likelihood, progress, reentrant, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    procedure(exoflow_host_likelihood) :: likelihood
    procedure(exoflow_watcher), optional :: progress
    logical, intent(in), optional :: reentrant
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried%likelihood => likelihood
    if (present(progress)) carried%watcher => progress
    call finish(drive(self, carried, reentrant), stat, errmsg)
  end subroutine retrieval_run_likelihood

  subroutine retrieval_run_likelihood_32(self, likelihood, progress, reentrant, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    procedure(exoflow_host_likelihood_32) :: likelihood
    procedure(exoflow_watcher), optional :: progress
    logical, intent(in), optional :: reentrant
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried%likelihood_32 => likelihood
    if (present(progress)) carried%watcher => progress
    call finish(drive(self, carried, reentrant), stat, errmsg)
  end subroutine retrieval_run_likelihood_32

  !> Gives each parameter's relative error against finite differences, at a point of the prior's
  !> unit cube. One above 2 % is EXOFLOW_NUMERICAL_ERROR, and errors is then still filled.
  subroutine retrieval_check_derivatives(self, model, errors, cube, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    procedure(exoflow_host_model) :: model
    real(real64), intent(out) :: errors(:)
    real(real64), intent(in), optional :: cube(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried

    carried%model => model
    call finish(compare(self, carried, errors, cube), stat, errmsg)
  end subroutine retrieval_check_derivatives

  subroutine retrieval_check_derivatives_32(self, model, errors, cube, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    procedure(exoflow_host_model_32) :: model
    real(real32), intent(out) :: errors(:)
    real(real32), intent(in), optional :: cube(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(host) :: carried
    real(real64) :: errors_64(size(errors))
    real(real64), allocatable :: cube_64(:)

    carried%model_32 => model
    if (present(cube)) allocate(cube_64(size(cube)), source=real(cube, real64))
    call finish(compare(self, carried, errors_64, cube_64), stat, errmsg)
    errors = narrowed(errors_64)
  end subroutine retrieval_check_derivatives_32

  integer(c_int32_t) function measure(retrieval, sizes) result(status)
    class(exoflow_retrieval), intent(in) :: retrieval
    type(host), intent(inout) :: sizes
    integer(int64) :: jacobian_len

    jacobian_len = 0
    status = exoflow_retrieval_slopes_len(retrieval%handle, EXOFLOW_JACOBIANS, jacobian_len)
    if (status /= EXOFLOW_OK) return
    call retrieval%count(EXOFLOW_PARAMETERS, sizes%parameters)
    call retrieval%count(EXOFLOW_OBSERVABLES, sizes%observables)
    call retrieval%count(EXOFLOW_DERIVED, sizes%derived)
    sizes%ld = int(jacobian_len / sizes%parameters)
  end function measure

  integer(c_int32_t) function drive(retrieval, carried, reentrant) result(status)
    class(exoflow_retrieval), intent(inout) :: retrieval
    type(host), intent(inout), target :: carried
    logical, intent(in), optional :: reentrant
    logical :: is_reentrant

    is_reentrant = .false.
    if (present(reentrant)) is_reentrant = reentrant
    status = measure(retrieval, carried)
    if (status /= EXOFLOW_OK) return
    if (is_reentrant) then
      status = exoflow_retrieval_run_reentrant(retrieval%handle, c_funloc(serve), c_funloc(watch), &
          c_loc(carried))
    else
      status = exoflow_retrieval_run_callback(retrieval%handle, c_funloc(serve), c_funloc(watch), &
          c_loc(carried))
    end if
  end function drive

  integer(c_int32_t) function compare(retrieval, carried, errors, cube) result(status)
    class(exoflow_retrieval), intent(in) :: retrieval
    type(host), intent(inout), target :: carried
    real(real64), intent(out) :: errors(:)
    real(real64), intent(in), optional :: cube(:)
    real(real64), allocatable :: point(:)

    errors = not_a_number
    allocate(point(0))
    if (present(cube)) point = cube
    status = measure(retrieval, carried)
    if (status /= EXOFLOW_OK) return
    status = exoflow_retrieval_check_derivatives(retrieval%handle, c_funloc(serve), &
        c_loc(carried), point, size(point, kind=int64), errors, size(errors, kind=int64))
  end function compare

  !> Recursive, so that each thread has its own variables.
  recursive integer(c_int32_t) function serve(user_data, kind, theta, y, derived, slopes) &
      result(answer) bind(c, name='')
    type(c_ptr), value :: user_data
    integer(c_int32_t), value :: kind
    real(c_double), intent(in) :: theta(*)
    real(c_double), intent(inout) :: y(*), derived(*), slopes(*)
    type(host), pointer :: carried
    real(real64), allocatable :: slopes_64(:)
    real(real32), allocatable :: y_32(:), derived_32(:), slopes_32(:)
    integer :: ld, room, wanted, reply

    call c_f_pointer(user_data, carried)
    ! A legacy model may fill its derivatives at every call, so there is always room for them.
    room = max(carried%ld, 1) * carried%parameters
    ld = merge(carried%ld, carried%parameters, carried%ld > 0 .and. kind /= EXOFLOW_GRADIENTS)
    wanted = merge(carried%parameters, room, kind == EXOFLOW_GRADIENTS)
    if (kind == EXOFLOW_VALUES) wanted = 0
    reply = EXOFLOW_FINE
    if (associated(carried%likelihood)) then
      call carried%likelihood(theta(:carried%parameters), y(1), derived(:carried%derived), reply)
    else if (associated(carried%model)) then
      allocate(slopes_64(room), source=0.0_real64)
      call carried%model(int(kind), theta(:carried%parameters), y(:carried%observables), &
          derived(:carried%derived), slopes_64, ld, reply)
      slopes(:wanted) = slopes_64(:wanted)
    else
      allocate(y_32(carried%observables), source=narrowed(not_a_number))
      allocate(derived_32(carried%derived), source=narrowed(not_a_number))
      allocate(slopes_32(room), source=0.0_real32)
      if (associated(carried%likelihood_32)) then
        call carried%likelihood_32(narrowed(theta(:carried%parameters)), y_32(1), derived_32, reply)
      else
        call carried%model_32(int(kind), narrowed(theta(:carried%parameters)), y_32, derived_32, &
            slopes_32, ld, reply)
      end if
      y(:size(y_32)) = y_32
      derived(:size(derived_32)) = derived_32
      slopes(:wanted) = slopes_32(:wanted)
    end if
    answer = int(reply, c_int32_t)
  end function serve

  integer(c_int32_t) function watch(user_data, stage, calls, ess, chi_squared) result(reply) &
      bind(c, name='')
    type(c_ptr), value :: user_data
    character(kind=c_char), intent(in) :: stage(*)
    integer(c_int64_t), value :: calls
    real(c_double), value :: ess, chi_squared
    type(host), pointer :: carried
    character(:), allocatable :: words

    reply = 0
    call c_f_pointer(user_data, carried)
    if (.not. associated(carried%watcher)) return
    call read_c_text(stage, words)
    if (.not. carried%watcher(words, int(calls), ess, chi_squared)) reply = 1
  end function watch

  ! --- the same in single precision ---------------------------------------------------------------

  subroutine model_bins_32(self, wavelengths_um, full_widths_um, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(out) :: wavelengths_um(:), full_widths_um(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: wavelengths_um_64(:)
    real(real64), allocatable :: full_widths_um_64(:)

    allocate(wavelengths_um_64(size(wavelengths_um, 1, int64)))
    allocate(full_widths_um_64(size(full_widths_um, 1, int64)))
    call model_bins(self, wavelengths_um_64, full_widths_um_64, stat, errmsg)
    wavelengths_um = narrowed(wavelengths_um_64)
    full_widths_um = narrowed(full_widths_um_64)
  end subroutine model_bins_32

  subroutine model_evaluate_32(self, theta, y, derived, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:, :)
    real(real32), intent(out) :: y(:, :)
    real(real32), intent(out), optional :: derived(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_64(:, :)
    real(real64), allocatable :: derived_64(:, :)

    allocate(y_64(size(y, 1, int64), size(y, 2, int64)))
    if (present(derived)) allocate(derived_64(size(derived, 1, int64), size(derived, 2, int64)))
    call model_evaluate(self, widened(theta), y_64, derived_64, stat, errmsg)
    y = narrowed(y_64)
    if (present(derived)) derived = narrowed(derived_64)
  end subroutine model_evaluate_32

  subroutine model_evaluate_point_32(self, theta, y, derived, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:)
    real(real32), intent(out) :: y(:)
    real(real32), intent(out), optional :: derived(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_64(:)
    real(real64), allocatable :: derived_64(:)

    allocate(y_64(size(y, 1, int64)))
    if (present(derived)) allocate(derived_64(size(derived, 1, int64)))
    call model_evaluate_point(self, widened(theta), y_64, derived_64, stat, errmsg)
    y = narrowed(y_64)
    if (present(derived)) derived = narrowed(derived_64)
  end subroutine model_evaluate_point_32

  subroutine model_vjp_32(self, theta, cotangent, y, gradient, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:, :), cotangent(:, :)
    real(real32), intent(out) :: y(:, :), gradient(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_64(:, :)
    real(real64), allocatable :: gradient_64(:, :)

    allocate(y_64(size(y, 1, int64), size(y, 2, int64)))
    allocate(gradient_64(size(gradient, 1, int64), size(gradient, 2, int64)))
    call model_vjp(self, widened(theta), widened(cotangent), y_64, gradient_64, stat, errmsg)
    y = narrowed(y_64)
    gradient = narrowed(gradient_64)
  end subroutine model_vjp_32

  subroutine model_vjp_point_32(self, theta, cotangent, y, gradient, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:), cotangent(:)
    real(real32), intent(out) :: y(:), gradient(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_64(:)
    real(real64), allocatable :: gradient_64(:)

    allocate(y_64(size(y, 1, int64)))
    allocate(gradient_64(size(gradient, 1, int64)))
    call model_vjp_point(self, widened(theta), widened(cotangent), y_64, gradient_64, stat, &
        errmsg)
    y = narrowed(y_64)
    gradient = narrowed(gradient_64)
  end subroutine model_vjp_point_32

  subroutine model_jacobian_32(self, theta, y, jacobian, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:, :)
    real(real32), intent(out) :: y(:, :), jacobian(:, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_64(:, :)
    real(real64), allocatable :: jacobian_64(:, :, :)

    allocate(y_64(size(y, 1, int64), size(y, 2, int64)))
    allocate(jacobian_64(size(jacobian, 1, int64), size(jacobian, 2, int64), size(jacobian, 3, &
        int64)))
    call model_jacobian(self, widened(theta), y_64, jacobian_64, stat, errmsg)
    y = narrowed(y_64)
    jacobian = narrowed(jacobian_64)
  end subroutine model_jacobian_32

  subroutine model_jacobian_point_32(self, theta, y, jacobian, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:)
    real(real32), intent(out) :: y(:), jacobian(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_64(:)
    real(real64), allocatable :: jacobian_64(:, :)

    allocate(y_64(size(y, 1, int64)))
    allocate(jacobian_64(size(jacobian, 1, int64), size(jacobian, 2, int64)))
    call model_jacobian_point(self, widened(theta), y_64, jacobian_64, stat, errmsg)
    y = narrowed(y_64)
    jacobian = narrowed(jacobian_64)
  end subroutine model_jacobian_point_32

  subroutine model_rejection_32(self, theta, reason, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:)
    character(:), allocatable, intent(out) :: reason
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call model_rejection(self, widened(theta), reason, stat, errmsg)
  end subroutine model_rejection_32

  subroutine model_profile_32(self, theta, profile, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    real(real32), intent(in) :: theta(:)
    real(real32), intent(out) :: profile(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: profile_64(:, :)

    allocate(profile_64(size(profile, 1, int64), size(profile, 2, int64)))
    call model_profile(self, widened(theta), profile_64, stat, errmsg)
    profile = narrowed(profile_64)
  end subroutine model_profile_32

  subroutine model_sample_prior_32(self, seed, theta, stat, errmsg)
    class(exoflow_model), intent(in) :: self
    integer, intent(in) :: seed
    real(real32), intent(out) :: theta(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: theta_64(:, :)

    allocate(theta_64(size(theta, 1, int64), size(theta, 2, int64)))
    call model_sample_prior(self, seed, theta_64, stat, errmsg)
    theta = narrowed(theta_64)
  end subroutine model_sample_prior_32

  subroutine prior_uniform_32(self, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real32), intent(in) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_uniform(self, widened(lower), widened(upper), stat, errmsg)
  end subroutine prior_uniform_32

  subroutine prior_log_uniform_32(self, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real32), intent(in) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_log_uniform(self, widened(lower), widened(upper), stat, errmsg)
  end subroutine prior_log_uniform_32

  subroutine prior_gaussian_32(self, mean, sd, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real32), intent(in) :: mean(:), sd(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_gaussian(self, widened(mean), widened(sd), stat, errmsg)
  end subroutine prior_gaussian_32

  subroutine prior_truncated_32(self, mean, sd, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real32), intent(in) :: mean(:), sd(:), lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_truncated(self, widened(mean), widened(sd), widened(lower), widened(upper), stat, &
        errmsg)
  end subroutine prior_truncated_32

  subroutine prior_correlated_32(self, mean, covariance, stat, errmsg)
    class(exoflow_prior), intent(inout) :: self
    real(real32), intent(in) :: mean(:), covariance(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call prior_correlated(self, widened(mean), widened(covariance), stat, errmsg)
  end subroutine prior_correlated_32

  subroutine prior_bounds_32(self, lower, upper, stat, errmsg)
    class(exoflow_prior), intent(in) :: self
    real(real32), intent(out) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: lower_64(:)
    real(real64), allocatable :: upper_64(:)

    allocate(lower_64(size(lower, 1, int64)))
    allocate(upper_64(size(upper, 1, int64)))
    call prior_bounds(self, lower_64, upper_64, stat, errmsg)
    lower = narrowed(lower_64)
    upper = narrowed(upper_64)
  end subroutine prior_bounds_32

  subroutine prior_sample_32(self, seed, theta, stat, errmsg)
    class(exoflow_prior), intent(in) :: self
    integer, intent(in) :: seed
    real(real32), intent(out) :: theta(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: theta_64(:, :)

    allocate(theta_64(size(theta, 1, int64), size(theta, 2, int64)))
    call prior_sample(self, seed, theta_64, stat, errmsg)
    theta = narrowed(theta_64)
  end subroutine prior_sample_32

  subroutine observation_independent_32(self, y, sigma, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real32), intent(in) :: y(:), sigma(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call observation_independent(self, widened(y), widened(sigma), stat, errmsg)
  end subroutine observation_independent_32

  subroutine observation_asymmetric_32(self, y, sigma_minus, sigma_plus, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real32), intent(in) :: y(:), sigma_minus(:), sigma_plus(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call observation_asymmetric(self, widened(y), widened(sigma_minus), widened(sigma_plus), stat, &
        errmsg)
  end subroutine observation_asymmetric_32

  subroutine observation_correlated_32(self, y, covariance, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real32), intent(in) :: y(:), covariance(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call observation_correlated(self, widened(y), widened(covariance), stat, errmsg)
  end subroutine observation_correlated_32

  subroutine observation_values_32(self, y, sigma_minus, sigma_plus, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real32), intent(out) :: y(:), sigma_minus(:), sigma_plus(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: y_64(:)
    real(real64), allocatable :: sigma_minus_64(:)
    real(real64), allocatable :: sigma_plus_64(:)

    allocate(y_64(size(y, 1, int64)))
    allocate(sigma_minus_64(size(sigma_minus, 1, int64)))
    allocate(sigma_plus_64(size(sigma_plus, 1, int64)))
    call observation_values(self, y_64, sigma_minus_64, sigma_plus_64, stat, errmsg)
    y = narrowed(y_64)
    sigma_minus = narrowed(sigma_minus_64)
    sigma_plus = narrowed(sigma_plus_64)
  end subroutine observation_values_32

  subroutine observation_ln_likelihood_32(self, y, ln_likelihood, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real32), intent(in) :: y(:, :)
    real(real32), intent(out) :: ln_likelihood(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: ln_likelihood_64(:)

    allocate(ln_likelihood_64(size(ln_likelihood, 1, int64)))
    call observation_ln_likelihood(self, widened(y), ln_likelihood_64, stat, errmsg)
    ln_likelihood = narrowed(ln_likelihood_64)
  end subroutine observation_ln_likelihood_32

  subroutine observation_ln_likelihood_point_32(self, y, ln_likelihood, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real32), intent(in) :: y(:)
    real(real32), intent(out) :: ln_likelihood
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: ln_likelihood_64

    call observation_ln_likelihood_point(self, widened(y), ln_likelihood_64, stat, errmsg)
    ln_likelihood = narrowed(ln_likelihood_64)
  end subroutine observation_ln_likelihood_point_32

  subroutine observation_gradient_32(self, y, gradient, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real32), intent(in) :: y(:, :)
    real(real32), intent(out) :: gradient(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: gradient_64(:, :)

    allocate(gradient_64(size(gradient, 1, int64), size(gradient, 2, int64)))
    call observation_gradient(self, widened(y), gradient_64, stat, errmsg)
    gradient = narrowed(gradient_64)
  end subroutine observation_gradient_32

  subroutine observation_gradient_point_32(self, y, gradient, stat, errmsg)
    class(exoflow_observation), intent(in) :: self
    real(real32), intent(in) :: y(:)
    real(real32), intent(out) :: gradient(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: gradient_64(:)

    allocate(gradient_64(size(gradient, 1, int64)))
    call observation_gradient_point(self, widened(y), gradient_64, stat, errmsg)
    gradient = narrowed(gradient_64)
  end subroutine observation_gradient_point_32

  subroutine observation_with_inflation_32(self, lower, upper, stat, errmsg)
    class(exoflow_observation), intent(inout) :: self
    real(real32), intent(in) :: lower, upper
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call observation_with_inflation(self, widened(lower), widened(upper), stat, errmsg)
  end subroutine observation_with_inflation_32

  subroutine posterior_quantiles_32(self, name, levels, values, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(in) :: levels(:)
    real(real32), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: values_64(:)

    allocate(values_64(size(values, 1, int64)))
    call posterior_quantiles(self, name, widened(levels), values_64, stat, errmsg)
    values = narrowed(values_64)
  end subroutine posterior_quantiles_32

  subroutine posterior_moments_32(self, name, mean, sd, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(out) :: mean, sd
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: mean_64
    real(real64) :: sd_64

    call posterior_moments(self, name, mean_64, sd_64, stat, errmsg)
    mean = narrowed(mean_64)
    sd = narrowed(sd_64)
  end subroutine posterior_moments_32

  subroutine posterior_samples_32(self, samples, weights, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real32), intent(out) :: samples(:, :), weights(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: samples_64(:, :)
    real(real64), allocatable :: weights_64(:)

    allocate(samples_64(size(samples, 1, int64), size(samples, 2, int64)))
    allocate(weights_64(size(weights, 1, int64)))
    call posterior_samples(self, samples_64, weights_64, stat, errmsg)
    samples = narrowed(samples_64)
    weights = narrowed(weights_64)
  end subroutine posterior_samples_32

  subroutine posterior_ln_posteriors_32(self, values, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real32), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: values_64(:)

    allocate(values_64(size(values, 1, int64)))
    call posterior_ln_posteriors(self, values_64, stat, errmsg)
    values = narrowed(values_64)
  end subroutine posterior_ln_posteriors_32

  subroutine posterior_resample_32(self, seed, draws, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    integer, intent(in) :: seed
    real(real32), intent(out) :: draws(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: draws_64(:, :)

    allocate(draws_64(size(draws, 1, int64), size(draws, 2, int64)))
    call posterior_resample(self, seed, draws_64, stat, errmsg)
    draws = narrowed(draws_64)
  end subroutine posterior_resample_32

  subroutine posterior_evidence_32(self, ln_z, error, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real32), intent(out) :: ln_z, error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: ln_z_64
    real(real64) :: error_64

    call posterior_evidence(self, ln_z_64, error_64, stat, errmsg)
    ln_z = narrowed(ln_z_64)
    error = narrowed(error_64)
  end subroutine posterior_evidence_32

  subroutine posterior_elbo_32(self, elbo, error, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real32), intent(out) :: elbo, error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: elbo_64
    real(real64) :: error_64

    call posterior_elbo(self, elbo_64, error_64, stat, errmsg)
    elbo = narrowed(elbo_64)
    error = narrowed(error_64)
  end subroutine posterior_elbo_32

  subroutine posterior_ess_32(self, ess, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real32), intent(out) :: ess
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: ess_64

    call posterior_ess(self, ess_64, stat, errmsg)
    ess = narrowed(ess_64)
  end subroutine posterior_ess_32

  subroutine posterior_bayes_factor_32(self, other, ln_factor, error, verdict, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    type(exoflow_posterior), intent(in) :: other
    real(real32), intent(out) :: ln_factor, error
    integer, intent(out) :: verdict
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: ln_factor_64
    real(real64) :: error_64

    call posterior_bayes_factor(self, other, ln_factor_64, error_64, verdict, stat, errmsg)
    ln_factor = narrowed(ln_factor_64)
    error = narrowed(error_64)
  end subroutine posterior_bayes_factor_32

  subroutine posterior_comparison_32(self, other, prior_odds, comparison, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    type(exoflow_posterior), intent(in) :: other
    real(real32), intent(in) :: prior_odds
    character(:), allocatable, intent(out) :: comparison
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call posterior_comparison(self, other, widened(prior_odds), comparison, stat, errmsg)
  end subroutine posterior_comparison_32

  subroutine posterior_mode_32(self, name, mode, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(out) :: mode
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: mode_64

    call posterior_mode(self, name, mode_64, stat, errmsg)
    mode = narrowed(mode_64)
  end subroutine posterior_mode_32

  subroutine posterior_width_68_32(self, name, width, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(out) :: width
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: width_64

    call posterior_width_68(self, name, width_64, stat, errmsg)
    width = narrowed(width_64)
  end subroutine posterior_width_68_32

  subroutine posterior_rank_32(self, name, truth, rank, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(in) :: truth
    real(real32), intent(out) :: rank
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: rank_64

    call posterior_rank(self, name, widened(truth), rank_64, stat, errmsg)
    rank = narrowed(rank_64)
  end subroutine posterior_rank_32

  subroutine posterior_hellinger_32(self, name, other, other_name, distance, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    type(exoflow_posterior), intent(in) :: other
    character(*), intent(in) :: other_name
    real(real32), intent(out) :: distance
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: distance_64

    call posterior_hellinger(self, name, other, other_name, distance_64, stat, errmsg)
    distance = narrowed(distance_64)
  end subroutine posterior_hellinger_32

  subroutine posterior_hellinger_to_draws_32(self, name, draws, distance, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(in) :: draws(:)
    real(real32), intent(out) :: distance
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: distance_64

    call posterior_hellinger_to_draws(self, name, widened(draws), distance_64, stat, errmsg)
    distance = narrowed(distance_64)
  end subroutine posterior_hellinger_to_draws_32

  subroutine posterior_highest_density_32(self, name, level, intervals, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(in) :: level
    real(real32), allocatable, intent(out) :: intervals(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: intervals_64(:, :)

    call posterior_highest_density(self, name, widened(level), intervals_64, stat, errmsg)
    intervals = narrowed(intervals_64)
  end subroutine posterior_highest_density_32

  subroutine posterior_region_map_32(self, x_name, y_name, bounds, levels, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: x_name, y_name
    real(real32), intent(out) :: bounds(:, :), levels(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: bounds_64(:, :)
    real(real64), allocatable :: levels_64(:, :)

    allocate(bounds_64(size(bounds, 1, int64), size(bounds, 2, int64)))
    allocate(levels_64(size(levels, 1, int64), size(levels, 2, int64)))
    call posterior_region_map(self, x_name, y_name, bounds_64, levels_64, stat, errmsg)
    bounds = narrowed(bounds_64)
    levels = narrowed(levels_64)
  end subroutine posterior_region_map_32

  subroutine posterior_mixing_32(self, name, time, r_hat, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(out) :: time, r_hat
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: time_64
    real(real64) :: r_hat_64

    call posterior_mixing(self, name, time_64, r_hat_64, stat, errmsg)
    time = narrowed(time_64)
    r_hat = narrowed(r_hat_64)
  end subroutine posterior_mixing_32

  subroutine posterior_autocorrelation_32(self, name, values, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    character(*), intent(in) :: name
    real(real32), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: values_64(:)

    allocate(values_64(size(values, 1, int64)))
    call posterior_autocorrelation(self, name, values_64, stat, errmsg)
    values = narrowed(values_64)
  end subroutine posterior_autocorrelation_32

  subroutine posterior_leakage_32(self, observables, parameters, stat, errmsg)
    class(exoflow_posterior), intent(in) :: self
    real(real32), intent(out) :: observables, parameters
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: observables_64
    real(real64) :: parameters_64

    call posterior_leakage(self, observables_64, parameters_64, stat, errmsg)
    observables = narrowed(observables_64)
    parameters = narrowed(parameters_64)
  end subroutine posterior_leakage_32

  subroutine flow_train_32(self, theta, y, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    real(real32), intent(in) :: theta(:, :), y(:, :)
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_progress), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call flow_train(self, widened(theta), widened(y), config, progress, stat, errmsg)
  end subroutine flow_train_32

  subroutine flow_ranges_32(self, group, lower, upper, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    integer(c_int32_t), intent(in) :: group
    real(real32), intent(out) :: lower(:), upper(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: lower_64(:)
    real(real64), allocatable :: upper_64(:)

    allocate(lower_64(size(lower, 1, int64)))
    allocate(upper_64(size(upper, 1, int64)))
    call flow_ranges(self, group, lower_64, upper_64, stat, errmsg)
    lower = narrowed(lower_64)
    upper = narrowed(upper_64)
  end subroutine flow_ranges_32

  subroutine flow_sample_32(self, condition, seed, theta, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real32), intent(in) :: condition(:)
    integer, intent(in) :: seed
    real(real32), intent(out) :: theta(:, :)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: theta_64(:, :)

    allocate(theta_64(size(theta, 1, int64), size(theta, 2, int64)))
    call flow_sample(self, widened(condition), seed, theta_64, config, stat, errmsg)
    theta = narrowed(theta_64)
  end subroutine flow_sample_32

  subroutine flow_bounds_32(self, condition, margin, lower, upper, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real32), intent(in) :: condition(:), margin
    real(real32), intent(out) :: lower(:), upper(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: lower_64(:)
    real(real64), allocatable :: upper_64(:)

    allocate(lower_64(size(lower, 1, int64)))
    allocate(upper_64(size(upper, 1, int64)))
    call flow_bounds(self, widened(condition), widened(margin), lower_64, upper_64, config, stat, &
        errmsg)
    lower = narrowed(lower_64)
    upper = narrowed(upper_64)
  end subroutine flow_bounds_32

  subroutine flow_ln_density_32(self, condition, theta, ln_density, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real32), intent(in) :: condition(:, :), theta(:, :)
    real(real32), intent(out) :: ln_density(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: ln_density_64(:)

    allocate(ln_density_64(size(ln_density, 1, int64)))
    call flow_ln_density(self, widened(condition), widened(theta), ln_density_64, config, stat, &
        errmsg)
    ln_density = narrowed(ln_density_64)
  end subroutine flow_ln_density_32

  subroutine flow_forward_32(self, condition, theta, z, ln_det, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real32), intent(in) :: condition(:, :), theta(:, :)
    real(real32), intent(out) :: z(:, :), ln_det(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: z_64(:, :)
    real(real64), allocatable :: ln_det_64(:)

    allocate(z_64(size(z, 1, int64), size(z, 2, int64)))
    allocate(ln_det_64(size(ln_det, 1, int64)))
    call flow_forward(self, widened(condition), widened(theta), z_64, ln_det_64, config, stat, &
        errmsg)
    z = narrowed(z_64)
    ln_det = narrowed(ln_det_64)
  end subroutine flow_forward_32

  subroutine flow_inverse_32(self, condition, z, theta, ln_det, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real32), intent(in) :: condition(:, :), z(:, :)
    real(real32), intent(out) :: theta(:, :), ln_det(:)
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: theta_64(:, :)
    real(real64), allocatable :: ln_det_64(:)

    allocate(theta_64(size(theta, 1, int64), size(theta, 2, int64)))
    allocate(ln_det_64(size(ln_det, 1, int64)))
    call flow_inverse(self, widened(condition), widened(z), theta_64, ln_det_64, config, stat, &
        errmsg)
    theta = narrowed(theta_64)
    ln_det = narrowed(ln_det_64)
  end subroutine flow_inverse_32

  subroutine flow_train_predictive_32(self, y, config, progress, stat, errmsg)
    class(exoflow_flow), intent(inout) :: self
    real(real32), intent(in) :: y(:, :)
    type(exoflow_config), intent(in), optional :: config
    procedure(exoflow_progress), optional :: progress
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call flow_train_predictive(self, widened(y), config, progress, stat, errmsg)
  end subroutine flow_train_predictive_32

  subroutine flow_measure_32(self, y, seed, condition, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real32), intent(in) :: y(:, :)
    integer, intent(in) :: seed
    real(real32), intent(out) :: condition(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: condition_64(:, :)

    allocate(condition_64(size(condition, 1, int64), size(condition, 2, int64)))
    call flow_measure(self, widened(y), seed, condition_64, stat, errmsg)
    condition = narrowed(condition_64)
  end subroutine flow_measure_32

  subroutine flow_calibrate_32(self, condition, theta, calibration, model, config, stat, errmsg)
    class(exoflow_flow), intent(in) :: self
    real(real32), intent(in) :: condition(:, :), theta(:, :)
    type(exoflow_calibration), intent(inout) :: calibration
    type(exoflow_model), intent(in), optional :: model
    type(exoflow_config), intent(in), optional :: config
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call flow_calibrate(self, widened(condition), widened(theta), calibration, model, config, &
        stat, errmsg)
  end subroutine flow_calibrate_32

  subroutine calibration_values_32(self, figure, values, stat, errmsg)
    class(exoflow_calibration), intent(in) :: self
    character(*), intent(in) :: figure
    real(real32), intent(out) :: values(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: values_64(:, :)

    allocate(values_64(size(values, 1, int64), size(values, 2, int64)))
    call calibration_values(self, figure, values_64, stat, errmsg)
    values = narrowed(values_64)
  end subroutine calibration_values_32

  subroutine calibration_list_32(self, figure, values, stat, errmsg)
    class(exoflow_calibration), intent(in) :: self
    character(*), intent(in) :: figure
    real(real32), intent(out) :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: values_64(:)

    allocate(values_64(size(values, 1, int64)))
    call calibration_list(self, figure, values_64, stat, errmsg)
    values = narrowed(values_64)
  end subroutine calibration_list_32

  subroutine calibration_error_of_32(ranks, error, stat, errmsg)
    real(real32), intent(in) :: ranks(:)
    real(real32), intent(out) :: error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: error_64

    call calibration_error_of(widened(ranks), error_64, stat, errmsg)
    error = narrowed(error_64)
  end subroutine calibration_error_of_32

  subroutine retrieval_ask_32(self, theta, count, ids, kind, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real32), intent(out) :: theta(:, :)
    integer, intent(out) :: count
    integer(int64), intent(out), optional :: ids(:)
    integer, intent(out), optional :: kind
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: theta_64(:, :)

    allocate(theta_64(size(theta, 1, int64), size(theta, 2, int64)))
    call retrieval_ask(self, theta_64, count, ids, kind, stat, errmsg)
    theta = narrowed(theta_64)
  end subroutine retrieval_ask_32

  subroutine retrieval_tell_32(self, y, ids, derived, gradients, jacobians, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real32), intent(in) :: y(:, :)
    integer(int64), intent(in), optional :: ids(:)
    real(real32), intent(in), optional :: derived(:, :), gradients(:, :), jacobians(:, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: derived_64(:, :)
    real(real64), allocatable :: gradients_64(:, :)
    real(real64), allocatable :: jacobians_64(:, :, :)

    if (present(derived)) allocate(derived_64(size(derived, 1, int64), size(derived, 2, int64)), &
        source=widened(derived))
    if (present(gradients)) allocate(gradients_64(size(gradients, 1, int64), size(gradients, 2, &
        int64)), source=widened(gradients))
    if (present(jacobians)) allocate(jacobians_64(size(jacobians, 1, int64), size(jacobians, 2, &
        int64), size(jacobians, 3, int64)), source=widened(jacobians))
    call retrieval_tell(self, widened(y), ids, derived_64, gradients_64, jacobians_64, stat, &
        errmsg)
  end subroutine retrieval_tell_32

  subroutine retrieval_tell_ln_l_32(self, ln_l, ids, derived, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real32), intent(in) :: ln_l(:)
    integer(int64), intent(in), optional :: ids(:)
    real(real32), intent(in), optional :: derived(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: derived_64(:, :)

    if (present(derived)) allocate(derived_64(size(derived, 1, int64), size(derived, 2, int64)), &
        source=widened(derived))
    call retrieval_tell_ln_l(self, widened(ln_l), ids, derived_64, stat, errmsg)
  end subroutine retrieval_tell_ln_l_32

  subroutine retrieval_interruptions_32(self, theta, ids, times, stat, errmsg)
    class(exoflow_retrieval), intent(inout) :: self
    real(real32), allocatable, intent(out) :: theta(:, :)
    integer(int64), allocatable, intent(out) :: ids(:)
    integer, allocatable, intent(out) :: times(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64), allocatable :: theta_64(:, :)

    call retrieval_interruptions(self, theta_64, ids, times, stat, errmsg)
    theta = narrowed(theta_64)
  end subroutine retrieval_interruptions_32

  subroutine retrieval_accepted_share_32(self, share, error, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    real(real32), intent(out) :: share, error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: share_64
    real(real64) :: error_64

    call retrieval_accepted_share(self, share_64, error_64, stat, errmsg)
    share = narrowed(share_64)
    error = narrowed(error_64)
  end subroutine retrieval_accepted_share_32

  subroutine retrieval_progress_32(self, calls, ess, chi_squared, stat, errmsg)
    class(exoflow_retrieval), intent(in) :: self
    integer(int64), intent(out) :: calls
    real(real32), intent(out) :: ess, chi_squared
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(real64) :: ess_64
    real(real64) :: chi_squared_64

    call retrieval_progress(self, calls, ess_64, chi_squared_64, stat, errmsg)
    ess = narrowed(ess_64)
    chi_squared = narrowed(chi_squared_64)
  end subroutine retrieval_progress_32

end module exoflow
