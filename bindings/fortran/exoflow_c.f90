! The C API of exoflow, one to one; exoflow.h documents it. Most programs want the module exoflow.
! Generated from src/capi by `make generate`; do not edit.
module exoflow_c
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_funptr, c_int32_t, c_int64_t, c_ptr
  implicit none
  private :: c_char, c_double, c_funptr, c_int32_t, c_int64_t, c_ptr

  integer(c_int32_t), parameter :: EXOFLOW_OK = 0
  integer(c_int32_t), parameter :: EXOFLOW_INVALID_ARGUMENT = 1
  integer(c_int32_t), parameter :: EXOFLOW_INVALID_CONFIG = 2
  integer(c_int32_t), parameter :: EXOFLOW_IO_ERROR = 3
  integer(c_int32_t), parameter :: EXOFLOW_INVALID_FILE = 4
  integer(c_int32_t), parameter :: EXOFLOW_OUT_OF_MEMORY = 5
  integer(c_int32_t), parameter :: EXOFLOW_UNAVAILABLE = 6
  integer(c_int32_t), parameter :: EXOFLOW_NUMERICAL_ERROR = 7
  integer(c_int32_t), parameter :: EXOFLOW_INTERNAL_ERROR = 8
  integer(c_int32_t), parameter :: EXOFLOW_PENDING = 9
  integer(c_int32_t), parameter :: EXOFLOW_STOPPED = 10
  integer(c_int32_t), parameter :: EXOFLOW_CHECKPOINT_MISMATCH = 11
  integer(c_int32_t), parameter :: EXOFLOW_CHECKPOINT_LOCKED = 12
  integer(c_int32_t), parameter :: EXOFLOW_VERSION_MAJOR = 0
  integer(c_int32_t), parameter :: EXOFLOW_VERSION_MINOR = 3
  integer(c_int32_t), parameter :: EXOFLOW_VERSION_PATCH = 1
  integer(c_int32_t), parameter :: EXOFLOW_VERSION_NUMBER = 3001
  integer(c_int32_t), parameter :: EXOFLOW_ABI_VERSION = 1
  integer(c_int32_t), parameter :: EXOFLOW_PARAMETERS = 0
  integer(c_int32_t), parameter :: EXOFLOW_OBSERVABLES = 1
  integer(c_int32_t), parameter :: EXOFLOW_DERIVED = 2
  integer(c_int32_t), parameter :: EXOFLOW_PROFILE = 3
  integer(c_int32_t), parameter :: EXOFLOW_CONDITIONS = 4
  integer(c_int32_t), parameter :: EXOFLOW_COLUMNS = 5
  integer(c_int32_t), parameter :: EXOFLOW_TRUSTED = 0
  integer(c_int32_t), parameter :: EXOFLOW_UNVERIFIED = 1
  integer(c_int32_t), parameter :: EXOFLOW_NOT_CONVERGED = 2
  integer(c_int32_t), parameter :: EXOFLOW_MISFIT = 3
  integer(c_int32_t), parameter :: EXOFLOW_OUT_OF_RANGE = 4
  integer(c_int32_t), parameter :: EXOFLOW_INCOMPLETE = 5
  integer(c_int32_t), parameter :: EXOFLOW_VALUES = 0
  integer(c_int32_t), parameter :: EXOFLOW_GRADIENTS = 1
  integer(c_int32_t), parameter :: EXOFLOW_JACOBIANS = 2
  integer(c_int32_t), parameter :: EXOFLOW_FINE = 0
  integer(c_int32_t), parameter :: EXOFLOW_REJECT = 1
  integer(c_int32_t), parameter :: EXOFLOW_STOP = 2

  abstract interface

    function exoflow_prior_callback(user_data, cube, dim, theta) bind(c)
      import
      type(c_ptr), value :: user_data
      real(c_double), intent(in) :: cube(*)
      integer(c_int64_t), value :: dim
      real(c_double), intent(inout) :: theta(*)
      integer(c_int32_t) :: exoflow_prior_callback
    end function exoflow_prior_callback

    function exoflow_training_callback(user_data, stage, share_done, epoch, training_loss, &
        validation_loss) bind(c)
      import
      type(c_ptr), value :: user_data
      character(kind=c_char), intent(in) :: stage(*)
      real(c_double), value :: share_done
      integer(c_int64_t), value :: epoch
      real(c_double), value :: training_loss
      real(c_double), value :: validation_loss
      integer(c_int32_t) :: exoflow_training_callback
    end function exoflow_training_callback

    function exoflow_model_callback(user_data, kind, theta, y, derived, slopes) bind(c)
      import
      type(c_ptr), value :: user_data
      integer(c_int32_t), value :: kind
      real(c_double), intent(in) :: theta(*)
      real(c_double), intent(inout) :: y(*)
      real(c_double), intent(inout) :: derived(*)
      real(c_double), intent(inout) :: slopes(*)
      integer(c_int32_t) :: exoflow_model_callback
    end function exoflow_model_callback

    function exoflow_epoch_callback(user_data, epoch, training_loss, validation_loss) bind(c)
      import
      type(c_ptr), value :: user_data
      integer(c_int64_t), value :: epoch
      real(c_double), value :: training_loss
      real(c_double), value :: validation_loss
      integer(c_int32_t) :: exoflow_epoch_callback
    end function exoflow_epoch_callback

    function exoflow_progress_callback(user_data, stage, calls, ess, chi_squared) bind(c)
      import
      type(c_ptr), value :: user_data
      character(kind=c_char), intent(in) :: stage(*)
      integer(c_int64_t), value :: calls
      real(c_double), value :: ess
      real(c_double), value :: chi_squared
      integer(c_int32_t) :: exoflow_progress_callback
    end function exoflow_progress_callback

  end interface

  interface

    function exoflow_version() bind(c)
      import
      integer(c_int32_t) :: exoflow_version
    end function exoflow_version

    function exoflow_last_error(buffer, buffer_len) bind(c)
      import
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t) :: exoflow_last_error
    end function exoflow_last_error

    function exoflow_set_last_error(message) bind(c)
      import
      character(kind=c_char), intent(in) :: message(*)
      integer(c_int32_t) :: exoflow_set_last_error
    end function exoflow_set_last_error

    function exoflow_check_extent(name, extent, expected) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: extent
      integer(c_int64_t), value :: expected
      integer(c_int32_t) :: exoflow_check_extent
    end function exoflow_check_extent

    function exoflow_test_panic() bind(c)
      import
      integer(c_int32_t) :: exoflow_test_panic
    end function exoflow_test_panic

    function exoflow_config_new(toml, out_config) bind(c)
      import
      character(kind=c_char), intent(in) :: toml(*)
      type(c_ptr), intent(inout) :: out_config
      integer(c_int32_t) :: exoflow_config_new
    end function exoflow_config_new

    function exoflow_config_load(path, out_config) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(inout) :: out_config
      integer(c_int32_t) :: exoflow_config_load
    end function exoflow_config_load

    function exoflow_config_update(config, toml) bind(c)
      import
      type(c_ptr), value :: config
      character(kind=c_char), intent(in) :: toml(*)
      integer(c_int32_t) :: exoflow_config_update
    end function exoflow_config_update

    function exoflow_config_copy(config, out_config) bind(c)
      import
      type(c_ptr), value :: config
      type(c_ptr), intent(inout) :: out_config
      integer(c_int32_t) :: exoflow_config_copy
    end function exoflow_config_copy

    subroutine exoflow_config_free(config) bind(c)
      import
      type(c_ptr), value :: config
    end subroutine exoflow_config_free

    function exoflow_model_new(config, out_model) bind(c)
      import
      type(c_ptr), value :: config
      type(c_ptr), intent(inout) :: out_model
      integer(c_int32_t) :: exoflow_model_new
    end function exoflow_model_new

    function exoflow_model_count(model, group, out_count) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int32_t), value :: group
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_model_count
    end function exoflow_model_count

    function exoflow_model_name(model, group, index, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_model_name
    end function exoflow_model_name

    function exoflow_model_unit(model, group, index, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_model_unit
    end function exoflow_model_unit

    function exoflow_model_bins(model, bins, bins_len) bind(c)
      import
      type(c_ptr), value :: model
      real(c_double), intent(inout) :: bins(*)
      integer(c_int64_t), value :: bins_len
      integer(c_int32_t) :: exoflow_model_bins
    end function exoflow_model_bins

    function exoflow_model_warnings(model, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: model
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_model_warnings
    end function exoflow_model_warnings

    function exoflow_model_evaluate(model, theta, theta_len, y, y_len) bind(c)
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(inout) :: y(*)
      integer(c_int64_t), value :: y_len
      integer(c_int32_t) :: exoflow_model_evaluate
    end function exoflow_model_evaluate

    function exoflow_model_evaluate_derived(model, theta, theta_len, y, y_len, derived, &
        derived_len) bind(c)
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(inout) :: y(*)
      integer(c_int64_t), value :: y_len
      real(c_double), intent(inout) :: derived(*)
      integer(c_int64_t), value :: derived_len
      integer(c_int32_t) :: exoflow_model_evaluate_derived
    end function exoflow_model_evaluate_derived

    function exoflow_model_rejection(model, theta, theta_len, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_model_rejection
    end function exoflow_model_rejection

    function exoflow_model_profile_levels(model, out_levels) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int64_t), intent(inout) :: out_levels
      integer(c_int32_t) :: exoflow_model_profile_levels
    end function exoflow_model_profile_levels

    function exoflow_model_profile(model, theta, theta_len, profile, profile_len) bind(c)
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(inout) :: profile(*)
      integer(c_int64_t), value :: profile_len
      integer(c_int32_t) :: exoflow_model_profile
    end function exoflow_model_profile

    function exoflow_model_sample_prior(model, seed, theta, theta_len) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int64_t), value :: seed
      real(c_double), intent(inout) :: theta(*)
      integer(c_int64_t), value :: theta_len
      integer(c_int32_t) :: exoflow_model_sample_prior
    end function exoflow_model_sample_prior

    function exoflow_model_copy(model, out_model) bind(c)
      import
      type(c_ptr), value :: model
      type(c_ptr), intent(inout) :: out_model
      integer(c_int32_t) :: exoflow_model_copy
    end function exoflow_model_copy

    subroutine exoflow_model_free(model) bind(c)
      import
      type(c_ptr), value :: model
    end subroutine exoflow_model_free

    function exoflow_model_vjp(model, theta, theta_len, cotangent, cotangent_len, y, y_len, &
        gradient, gradient_len) bind(c)
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(in) :: cotangent(*)
      integer(c_int64_t), value :: cotangent_len
      real(c_double), intent(inout) :: y(*)
      integer(c_int64_t), value :: y_len
      real(c_double), intent(inout) :: gradient(*)
      integer(c_int64_t), value :: gradient_len
      integer(c_int32_t) :: exoflow_model_vjp
    end function exoflow_model_vjp

    function exoflow_model_jacobian(model, theta, theta_len, y, y_len, jacobian, &
        jacobian_len) bind(c)
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(inout) :: y(*)
      integer(c_int64_t), value :: y_len
      real(c_double), intent(inout) :: jacobian(*)
      integer(c_int64_t), value :: jacobian_len
      integer(c_int32_t) :: exoflow_model_jacobian
    end function exoflow_model_jacobian

    function exoflow_prior_uniform(lower, upper, dim, out_prior) bind(c)
      import
      real(c_double), intent(in) :: lower(*)
      real(c_double), intent(in) :: upper(*)
      integer(c_int64_t), value :: dim
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_uniform
    end function exoflow_prior_uniform

    function exoflow_prior_log_uniform(lower, upper, dim, out_prior) bind(c)
      import
      real(c_double), intent(in) :: lower(*)
      real(c_double), intent(in) :: upper(*)
      integer(c_int64_t), value :: dim
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_log_uniform
    end function exoflow_prior_log_uniform

    function exoflow_prior_gaussian(mean, sd, dim, out_prior) bind(c)
      import
      real(c_double), intent(in) :: mean(*)
      real(c_double), intent(in) :: sd(*)
      integer(c_int64_t), value :: dim
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_gaussian
    end function exoflow_prior_gaussian

    function exoflow_prior_truncated_gaussian(mean, sd, lower, upper, dim, out_prior) bind(c)
      import
      real(c_double), intent(in) :: mean(*)
      real(c_double), intent(in) :: sd(*)
      real(c_double), intent(in) :: lower(*)
      real(c_double), intent(in) :: upper(*)
      integer(c_int64_t), value :: dim
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_truncated_gaussian
    end function exoflow_prior_truncated_gaussian

    function exoflow_prior_correlated_gaussian(mean, dim, covariance, covariance_len, &
        out_prior) bind(c)
      import
      real(c_double), intent(in) :: mean(*)
      integer(c_int64_t), value :: dim
      real(c_double), intent(in) :: covariance(*)
      integer(c_int64_t), value :: covariance_len
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_correlated_gaussian
    end function exoflow_prior_correlated_gaussian

    function exoflow_prior_of_model(model, out_prior) bind(c)
      import
      type(c_ptr), value :: model
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_of_model
    end function exoflow_prior_of_model

    function exoflow_prior_from_transform(transform, user_data, dim, out_prior) bind(c)
      import
      type(c_funptr), value :: transform
      type(c_ptr), value :: user_data
      integer(c_int64_t), value :: dim
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_from_transform
    end function exoflow_prior_from_transform

    function exoflow_prior_join(prior, next, out_prior) bind(c)
      import
      type(c_ptr), value :: prior
      type(c_ptr), value :: next
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_join
    end function exoflow_prior_join

    function exoflow_prior_count(prior, out_count) bind(c)
      import
      type(c_ptr), value :: prior
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_prior_count
    end function exoflow_prior_count

    function exoflow_prior_bounds(prior, bounds, bounds_len) bind(c)
      import
      type(c_ptr), value :: prior
      real(c_double), intent(inout) :: bounds(*)
      integer(c_int64_t), value :: bounds_len
      integer(c_int32_t) :: exoflow_prior_bounds
    end function exoflow_prior_bounds

    function exoflow_prior_sample(prior, seed, theta, theta_len) bind(c)
      import
      type(c_ptr), value :: prior
      integer(c_int64_t), value :: seed
      real(c_double), intent(inout) :: theta(*)
      integer(c_int64_t), value :: theta_len
      integer(c_int32_t) :: exoflow_prior_sample
    end function exoflow_prior_sample

    function exoflow_prior_copy(prior, out_prior) bind(c)
      import
      type(c_ptr), value :: prior
      type(c_ptr), intent(inout) :: out_prior
      integer(c_int32_t) :: exoflow_prior_copy
    end function exoflow_prior_copy

    subroutine exoflow_prior_free(prior) bind(c)
      import
      type(c_ptr), value :: prior
    end subroutine exoflow_prior_free

    function exoflow_observation_new(y, sigma, len, out_observation) bind(c)
      import
      real(c_double), intent(in) :: y(*)
      real(c_double), intent(in) :: sigma(*)
      integer(c_int64_t), value :: len
      type(c_ptr), intent(inout) :: out_observation
      integer(c_int32_t) :: exoflow_observation_new
    end function exoflow_observation_new

    function exoflow_observation_asymmetric(y, sigma_minus, sigma_plus, len, &
        out_observation) bind(c)
      import
      real(c_double), intent(in) :: y(*)
      real(c_double), intent(in) :: sigma_minus(*)
      real(c_double), intent(in) :: sigma_plus(*)
      integer(c_int64_t), value :: len
      type(c_ptr), intent(inout) :: out_observation
      integer(c_int32_t) :: exoflow_observation_asymmetric
    end function exoflow_observation_asymmetric

    function exoflow_observation_correlated(y, y_len, covariance, covariance_len, &
        out_observation) bind(c)
      import
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      real(c_double), intent(in) :: covariance(*)
      integer(c_int64_t), value :: covariance_len
      type(c_ptr), intent(inout) :: out_observation
      integer(c_int32_t) :: exoflow_observation_correlated
    end function exoflow_observation_correlated

    function exoflow_observation_load(config, out_observation) bind(c)
      import
      type(c_ptr), value :: config
      type(c_ptr), intent(inout) :: out_observation
      integer(c_int32_t) :: exoflow_observation_load
    end function exoflow_observation_load

    function exoflow_observation_with_inflation(observation, lower, upper, &
        out_observation) bind(c)
      import
      type(c_ptr), value :: observation
      real(c_double), value :: lower
      real(c_double), value :: upper
      type(c_ptr), intent(inout) :: out_observation
      integer(c_int32_t) :: exoflow_observation_with_inflation
    end function exoflow_observation_with_inflation

    function exoflow_observation_values(observation, values, values_len) bind(c)
      import
      type(c_ptr), value :: observation
      real(c_double), intent(inout) :: values(*)
      integer(c_int64_t), value :: values_len
      integer(c_int32_t) :: exoflow_observation_values
    end function exoflow_observation_values

    function exoflow_observation_count(observation, out_count) bind(c)
      import
      type(c_ptr), value :: observation
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_observation_count
    end function exoflow_observation_count

    function exoflow_observation_ln_likelihood(observation, y, y_len, ln_likelihood, &
        ln_likelihood_len) bind(c)
      import
      type(c_ptr), value :: observation
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      real(c_double), intent(inout) :: ln_likelihood(*)
      integer(c_int64_t), value :: ln_likelihood_len
      integer(c_int32_t) :: exoflow_observation_ln_likelihood
    end function exoflow_observation_ln_likelihood

    function exoflow_observation_ln_likelihood_gradient(observation, y, y_len, gradient, &
        gradient_len) bind(c)
      import
      type(c_ptr), value :: observation
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      real(c_double), intent(inout) :: gradient(*)
      integer(c_int64_t), value :: gradient_len
      integer(c_int32_t) :: exoflow_observation_ln_likelihood_gradient
    end function exoflow_observation_ln_likelihood_gradient

    function exoflow_observation_copy(observation, out_observation) bind(c)
      import
      type(c_ptr), value :: observation
      type(c_ptr), intent(inout) :: out_observation
      integer(c_int32_t) :: exoflow_observation_copy
    end function exoflow_observation_copy

    subroutine exoflow_observation_free(observation) bind(c)
      import
      type(c_ptr), value :: observation
    end subroutine exoflow_observation_free

    function exoflow_posterior_shape(posterior, out_draws, out_columns) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), intent(inout) :: out_draws
      integer(c_int64_t), intent(inout) :: out_columns
      integer(c_int32_t) :: exoflow_posterior_shape
    end function exoflow_posterior_shape

    function exoflow_posterior_count(posterior, group, out_count) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int32_t), value :: group
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_posterior_count
    end function exoflow_posterior_count

    function exoflow_posterior_column(posterior, name, out_column) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), intent(inout) :: out_column
      integer(c_int32_t) :: exoflow_posterior_column
    end function exoflow_posterior_column

    function exoflow_posterior_name(posterior, group, index, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_posterior_name
    end function exoflow_posterior_name

    function exoflow_posterior_unit(posterior, group, index, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_posterior_unit
    end function exoflow_posterior_unit

    function exoflow_posterior_quantiles(posterior, column, levels, len, values) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), intent(in) :: levels(*)
      integer(c_int64_t), value :: len
      real(c_double), intent(inout) :: values(*)
      integer(c_int32_t) :: exoflow_posterior_quantiles
    end function exoflow_posterior_quantiles

    function exoflow_posterior_moments(posterior, column, out_mean, out_sd) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), intent(inout) :: out_mean
      real(c_double), intent(inout) :: out_sd
      integer(c_int32_t) :: exoflow_posterior_moments
    end function exoflow_posterior_moments

    function exoflow_posterior_samples(posterior, samples, samples_len) bind(c)
      import
      type(c_ptr), value :: posterior
      real(c_double), intent(inout) :: samples(*)
      integer(c_int64_t), value :: samples_len
      integer(c_int32_t) :: exoflow_posterior_samples
    end function exoflow_posterior_samples

    function exoflow_posterior_weights(posterior, weights, weights_len) bind(c)
      import
      type(c_ptr), value :: posterior
      real(c_double), intent(inout) :: weights(*)
      integer(c_int64_t), value :: weights_len
      integer(c_int32_t) :: exoflow_posterior_weights
    end function exoflow_posterior_weights

    function exoflow_posterior_ln_posteriors(posterior, values, values_len) bind(c)
      import
      type(c_ptr), value :: posterior
      real(c_double), intent(inout) :: values(*)
      integer(c_int64_t), value :: values_len
      integer(c_int32_t) :: exoflow_posterior_ln_posteriors
    end function exoflow_posterior_ln_posteriors

    function exoflow_posterior_resample(posterior, seed, draws, draws_len) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: seed
      real(c_double), intent(inout) :: draws(*)
      integer(c_int64_t), value :: draws_len
      integer(c_int32_t) :: exoflow_posterior_resample
    end function exoflow_posterior_resample

    function exoflow_posterior_evidence(posterior, out_ln_z, out_error) bind(c)
      import
      type(c_ptr), value :: posterior
      real(c_double), intent(inout) :: out_ln_z
      real(c_double), intent(inout) :: out_error
      integer(c_int32_t) :: exoflow_posterior_evidence
    end function exoflow_posterior_evidence

    function exoflow_posterior_elbo(posterior, out_elbo, out_error) bind(c)
      import
      type(c_ptr), value :: posterior
      real(c_double), intent(inout) :: out_elbo
      real(c_double), intent(inout) :: out_error
      integer(c_int32_t) :: exoflow_posterior_elbo
    end function exoflow_posterior_elbo

    function exoflow_posterior_ess(posterior, out_ess) bind(c)
      import
      type(c_ptr), value :: posterior
      real(c_double), intent(inout) :: out_ess
      integer(c_int32_t) :: exoflow_posterior_ess
    end function exoflow_posterior_ess

    function exoflow_posterior_model_calls(posterior, out_calls) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), intent(inout) :: out_calls
      integer(c_int32_t) :: exoflow_posterior_model_calls
    end function exoflow_posterior_model_calls

    function exoflow_posterior_verdict(posterior, out_verdict) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int32_t), intent(inout) :: out_verdict
      integer(c_int32_t) :: exoflow_posterior_verdict
    end function exoflow_posterior_verdict

    function exoflow_posterior_explanation(posterior, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_posterior_explanation
    end function exoflow_posterior_explanation

    function exoflow_posterior_report(posterior, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_posterior_report
    end function exoflow_posterior_report

    function exoflow_posterior_bayes_factor(posterior, other, out_ln_factor, out_error, &
        out_verdict) bind(c)
      import
      type(c_ptr), value :: posterior
      type(c_ptr), value :: other
      real(c_double), intent(inout) :: out_ln_factor
      real(c_double), intent(inout) :: out_error
      integer(c_int32_t), intent(inout) :: out_verdict
      integer(c_int32_t) :: exoflow_posterior_bayes_factor
    end function exoflow_posterior_bayes_factor

    function exoflow_posterior_comparison(posterior, other, prior_odds, buffer, buffer_len, &
        out_len) bind(c)
      import
      type(c_ptr), value :: posterior
      type(c_ptr), value :: other
      real(c_double), value :: prior_odds
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_posterior_comparison
    end function exoflow_posterior_comparison

    function exoflow_posterior_save(posterior, path) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int32_t) :: exoflow_posterior_save
    end function exoflow_posterior_save

    function exoflow_posterior_load(path, out_posterior) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(inout) :: out_posterior
      integer(c_int32_t) :: exoflow_posterior_load
    end function exoflow_posterior_load

    function exoflow_posterior_copy(posterior, out_posterior) bind(c)
      import
      type(c_ptr), value :: posterior
      type(c_ptr), intent(inout) :: out_posterior
      integer(c_int32_t) :: exoflow_posterior_copy
    end function exoflow_posterior_copy

    subroutine exoflow_posterior_free(posterior) bind(c)
      import
      type(c_ptr), value :: posterior
    end subroutine exoflow_posterior_free

    function exoflow_posterior_write_csv(posterior, path) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int32_t) :: exoflow_posterior_write_csv
    end function exoflow_posterior_write_csv

    function exoflow_posterior_write_draws(posterior, path, count, seed) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int64_t), value :: count
      integer(c_int64_t), value :: seed
      integer(c_int32_t) :: exoflow_posterior_write_draws
    end function exoflow_posterior_write_draws

    function exoflow_posterior_write_getdist(posterior, root) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(in) :: root(*)
      integer(c_int32_t) :: exoflow_posterior_write_getdist
    end function exoflow_posterior_write_getdist

    function exoflow_posterior_write_multinest(posterior, root, config) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(in) :: root(*)
      type(c_ptr), value :: config
      integer(c_int32_t) :: exoflow_posterior_write_multinest
    end function exoflow_posterior_write_multinest

    function exoflow_posterior_write_summary(posterior, path) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int32_t) :: exoflow_posterior_write_summary
    end function exoflow_posterior_write_summary

    function exoflow_posterior_library_version(posterior, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_posterior_library_version
    end function exoflow_posterior_library_version

    function exoflow_posterior_seed(posterior, out_seed) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), intent(inout) :: out_seed
      integer(c_int32_t) :: exoflow_posterior_seed
    end function exoflow_posterior_seed

    function exoflow_posterior_config(posterior, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: posterior
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_posterior_config
    end function exoflow_posterior_config

    function exoflow_posterior_mode(posterior, column, out_mode) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), intent(inout) :: out_mode
      integer(c_int32_t) :: exoflow_posterior_mode
    end function exoflow_posterior_mode

    function exoflow_posterior_width_68(posterior, column, out_width) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), intent(inout) :: out_width
      integer(c_int32_t) :: exoflow_posterior_width_68
    end function exoflow_posterior_width_68

    function exoflow_posterior_rank(posterior, column, truth, out_rank) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), value :: truth
      real(c_double), intent(inout) :: out_rank
      integer(c_int32_t) :: exoflow_posterior_rank
    end function exoflow_posterior_rank

    function exoflow_posterior_hellinger(posterior, column, other, other_column, &
        out_distance) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      type(c_ptr), value :: other
      integer(c_int64_t), value :: other_column
      real(c_double), intent(inout) :: out_distance
      integer(c_int32_t) :: exoflow_posterior_hellinger
    end function exoflow_posterior_hellinger

    function exoflow_posterior_hellinger_to_draws(posterior, column, draws, len, &
        out_distance) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), intent(in) :: draws(*)
      integer(c_int64_t), value :: len
      real(c_double), intent(inout) :: out_distance
      integer(c_int32_t) :: exoflow_posterior_hellinger_to_draws
    end function exoflow_posterior_hellinger_to_draws

    function exoflow_posterior_highest_density(posterior, column, level, intervals, intervals_len, &
        out_count) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), value :: level
      real(c_double), intent(inout) :: intervals(*)
      integer(c_int64_t), value :: intervals_len
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_posterior_highest_density
    end function exoflow_posterior_highest_density

    function exoflow_posterior_region_map(posterior, column, other_column, side, bounds, &
        bounds_len, levels, levels_len) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      integer(c_int64_t), value :: other_column
      integer(c_int64_t), value :: side
      real(c_double), intent(inout) :: bounds(*)
      integer(c_int64_t), value :: bounds_len
      real(c_double), intent(inout) :: levels(*)
      integer(c_int64_t), value :: levels_len
      integer(c_int32_t) :: exoflow_posterior_region_map
    end function exoflow_posterior_region_map

    function exoflow_posterior_chains(posterior, out_count, out_steps) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int64_t), intent(inout) :: out_steps
      integer(c_int32_t) :: exoflow_posterior_chains
    end function exoflow_posterior_chains

    function exoflow_posterior_mixing(posterior, column, out_time, out_r_hat) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), intent(inout) :: out_time
      real(c_double), intent(inout) :: out_r_hat
      integer(c_int32_t) :: exoflow_posterior_mixing
    end function exoflow_posterior_mixing

    function exoflow_posterior_autocorrelation(posterior, column, values, len) bind(c)
      import
      type(c_ptr), value :: posterior
      integer(c_int64_t), value :: column
      real(c_double), intent(inout) :: values(*)
      integer(c_int64_t), value :: len
      integer(c_int32_t) :: exoflow_posterior_autocorrelation
    end function exoflow_posterior_autocorrelation

    function exoflow_flow_builtin(name, out_flow) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_builtin
    end function exoflow_flow_builtin

    function exoflow_flow_load(path, out_flow) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_load
    end function exoflow_flow_load

    function exoflow_flow_from_bytes(bytes, bytes_len, out_flow) bind(c)
      import
      type(c_ptr), value :: bytes
      integer(c_int64_t), value :: bytes_len
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_from_bytes
    end function exoflow_flow_from_bytes

    function exoflow_flow_import(path, config, out_flow) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), value :: config
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_import
    end function exoflow_flow_import

    function exoflow_flow_save(flow, path) bind(c)
      import
      type(c_ptr), value :: flow
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int32_t) :: exoflow_flow_save
    end function exoflow_flow_save

    function exoflow_flow_count(flow, group, out_count) bind(c)
      import
      type(c_ptr), value :: flow
      integer(c_int32_t), value :: group
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_flow_count
    end function exoflow_flow_count

    function exoflow_flow_name(flow, group, index, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: flow
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_flow_name
    end function exoflow_flow_name

    function exoflow_flow_unit(flow, group, index, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: flow
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_flow_unit
    end function exoflow_flow_unit

    function exoflow_flow_range(flow, group, index, out_lower, out_upper) bind(c)
      import
      type(c_ptr), value :: flow
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      real(c_double), intent(inout) :: out_lower
      real(c_double), intent(inout) :: out_upper
      integer(c_int32_t) :: exoflow_flow_range
    end function exoflow_flow_range

    function exoflow_flow_description(flow, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: flow
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_flow_description
    end function exoflow_flow_description

    function exoflow_flow_posterior(flow, observation, model, config, out_posterior) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: observation
      type(c_ptr), value :: model
      type(c_ptr), value :: config
      type(c_ptr), intent(inout) :: out_posterior
      integer(c_int32_t) :: exoflow_flow_posterior
    end function exoflow_flow_posterior

    function exoflow_flow_sample(flow, config, condition, condition_len, seed, theta, &
        theta_len) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: config
      real(c_double), intent(in) :: condition(*)
      integer(c_int64_t), value :: condition_len
      integer(c_int64_t), value :: seed
      real(c_double), intent(inout) :: theta(*)
      integer(c_int64_t), value :: theta_len
      integer(c_int32_t) :: exoflow_flow_sample
    end function exoflow_flow_sample

    function exoflow_flow_bounds(flow, config, condition, condition_len, margin, lower, upper, &
        dim) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: config
      real(c_double), intent(in) :: condition(*)
      integer(c_int64_t), value :: condition_len
      real(c_double), value :: margin
      real(c_double), intent(inout) :: lower(*)
      real(c_double), intent(inout) :: upper(*)
      integer(c_int64_t), value :: dim
      integer(c_int32_t) :: exoflow_flow_bounds
    end function exoflow_flow_bounds

    function exoflow_flow_ln_density(flow, config, condition, condition_len, theta, theta_len, &
        ln_density, ln_density_len) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: config
      real(c_double), intent(in) :: condition(*)
      integer(c_int64_t), value :: condition_len
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(inout) :: ln_density(*)
      integer(c_int64_t), value :: ln_density_len
      integer(c_int32_t) :: exoflow_flow_ln_density
    end function exoflow_flow_ln_density

    function exoflow_flow_forward(flow, config, condition, condition_len, theta, theta_len, z, &
        z_len, ln_det, ln_det_len) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: config
      real(c_double), intent(in) :: condition(*)
      integer(c_int64_t), value :: condition_len
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(inout) :: z(*)
      integer(c_int64_t), value :: z_len
      real(c_double), intent(inout) :: ln_det(*)
      integer(c_int64_t), value :: ln_det_len
      integer(c_int32_t) :: exoflow_flow_forward
    end function exoflow_flow_forward

    function exoflow_flow_inverse(flow, config, condition, condition_len, z, z_len, theta, &
        theta_len, ln_det, ln_det_len) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: config
      real(c_double), intent(in) :: condition(*)
      integer(c_int64_t), value :: condition_len
      real(c_double), intent(in) :: z(*)
      integer(c_int64_t), value :: z_len
      real(c_double), intent(inout) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(inout) :: ln_det(*)
      integer(c_int64_t), value :: ln_det_len
      integer(c_int32_t) :: exoflow_flow_inverse
    end function exoflow_flow_inverse

    function exoflow_flow_copy(flow, out_flow) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_copy
    end function exoflow_flow_copy

    subroutine exoflow_flow_free(flow) bind(c)
      import
      type(c_ptr), value :: flow
    end subroutine exoflow_flow_free

    function exoflow_model_simulate(model, config, shard, shards, path, progress, &
        user_data) bind(c)
      import
      type(c_ptr), value :: model
      type(c_ptr), value :: config
      integer(c_int64_t), value :: shard
      integer(c_int64_t), value :: shards
      character(kind=c_char), intent(in) :: path(*)
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      integer(c_int32_t) :: exoflow_model_simulate
    end function exoflow_model_simulate

    function exoflow_prior_simulate(prior, model, observables, derived, config, shard, shards, &
        path, progress, user_data) bind(c)
      import
      type(c_ptr), value :: prior
      type(c_funptr), value :: model
      integer(c_int64_t), value :: observables
      integer(c_int64_t), value :: derived
      type(c_ptr), value :: config
      integer(c_int64_t), value :: shard
      integer(c_int64_t), value :: shards
      character(kind=c_char), intent(in) :: path(*)
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      integer(c_int32_t) :: exoflow_prior_simulate
    end function exoflow_prior_simulate

    function exoflow_flow_train_on_tables(config, progress, user_data, out_flow) bind(c)
      import
      type(c_ptr), value :: config
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_train_on_tables
    end function exoflow_flow_train_on_tables

    function exoflow_flow_train_predictive_on_tables(config, progress, user_data, &
        out_flow) bind(c)
      import
      type(c_ptr), value :: config
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_train_predictive_on_tables
    end function exoflow_flow_train_predictive_on_tables

    function exoflow_flow_train_on_callback(prior, model, observables, derived, config, progress, &
        user_data, out_flow) bind(c)
      import
      type(c_ptr), value :: prior
      type(c_funptr), value :: model
      integer(c_int64_t), value :: observables
      integer(c_int64_t), value :: derived
      type(c_ptr), value :: config
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_train_on_callback
    end function exoflow_flow_train_on_callback

    function exoflow_flow_measure(flow, y, y_len, seed, condition, condition_len) bind(c)
      import
      type(c_ptr), value :: flow
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      integer(c_int64_t), value :: seed
      real(c_double), intent(inout) :: condition(*)
      integer(c_int64_t), value :: condition_len
      integer(c_int32_t) :: exoflow_flow_measure
    end function exoflow_flow_measure

    function exoflow_flow_train(config, theta, theta_len, y, y_len, count, progress, user_data, &
        out_flow) bind(c)
      import
      type(c_ptr), value :: config
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      integer(c_int64_t), value :: count
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_train
    end function exoflow_flow_train

    function exoflow_flow_train_on_model(model, config, progress, user_data, out_flow) bind(c)
      import
      type(c_ptr), value :: model
      type(c_ptr), value :: config
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_train_on_model
    end function exoflow_flow_train_on_model

    function exoflow_flow_train_predictive(config, y, y_len, count, progress, user_data, &
        out_flow) bind(c)
      import
      type(c_ptr), value :: config
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      integer(c_int64_t), value :: count
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_train_predictive
    end function exoflow_flow_train_predictive

    function exoflow_flow_train_predictive_on_model(model, config, progress, user_data, &
        out_flow) bind(c)
      import
      type(c_ptr), value :: model
      type(c_ptr), value :: config
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_flow_train_predictive_on_model
    end function exoflow_flow_train_predictive_on_model

    function exoflow_flow_posterior_with_predictive(flow, predictive, observation, model, config, &
        out_posterior) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: predictive
      type(c_ptr), value :: observation
      type(c_ptr), value :: model
      type(c_ptr), value :: config
      type(c_ptr), intent(inout) :: out_posterior
      integer(c_int32_t) :: exoflow_flow_posterior_with_predictive
    end function exoflow_flow_posterior_with_predictive

    function exoflow_posterior_leakage(posterior, out_observables, out_parameters) bind(c)
      import
      type(c_ptr), value :: posterior
      real(c_double), intent(inout) :: out_observables
      real(c_double), intent(inout) :: out_parameters
      integer(c_int32_t) :: exoflow_posterior_leakage
    end function exoflow_posterior_leakage

    function exoflow_flow_calibrate(flow, model, config, condition, condition_len, theta, &
        theta_len, out_calibration) bind(c)
      import
      type(c_ptr), value :: flow
      type(c_ptr), value :: model
      type(c_ptr), value :: config
      real(c_double), intent(in) :: condition(*)
      integer(c_int64_t), value :: condition_len
      real(c_double), intent(in) :: theta(*)
      integer(c_int64_t), value :: theta_len
      type(c_ptr), intent(inout) :: out_calibration
      integer(c_int32_t) :: exoflow_flow_calibrate
    end function exoflow_flow_calibrate

    function exoflow_calibration_count(calibration, out_count) bind(c)
      import
      type(c_ptr), value :: calibration
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_calibration_count
    end function exoflow_calibration_count

    function exoflow_calibration_name(calibration, index, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: calibration
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_calibration_name
    end function exoflow_calibration_name

    function exoflow_calibration_shape(calibration, figure, out_rows, out_columns) bind(c)
      import
      type(c_ptr), value :: calibration
      character(kind=c_char), intent(in) :: figure(*)
      integer(c_int64_t), intent(inout) :: out_rows
      integer(c_int64_t), intent(inout) :: out_columns
      integer(c_int32_t) :: exoflow_calibration_shape
    end function exoflow_calibration_shape

    function exoflow_calibration_values(calibration, figure, values, values_len) bind(c)
      import
      type(c_ptr), value :: calibration
      character(kind=c_char), intent(in) :: figure(*)
      real(c_double), intent(inout) :: values(*)
      integer(c_int64_t), value :: values_len
      integer(c_int32_t) :: exoflow_calibration_values
    end function exoflow_calibration_values

    function exoflow_calibration_report(calibration, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: calibration
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_calibration_report
    end function exoflow_calibration_report

    function exoflow_calibration_copy(calibration, out_calibration) bind(c)
      import
      type(c_ptr), value :: calibration
      type(c_ptr), intent(inout) :: out_calibration
      integer(c_int32_t) :: exoflow_calibration_copy
    end function exoflow_calibration_copy

    subroutine exoflow_calibration_free(calibration) bind(c)
      import
      type(c_ptr), value :: calibration
    end subroutine exoflow_calibration_free

    function exoflow_calibration_error(ranks, len, out_error) bind(c)
      import
      real(c_double), intent(in) :: ranks(*)
      integer(c_int64_t), value :: len
      real(c_double), intent(inout) :: out_error
      integer(c_int32_t) :: exoflow_calibration_error
    end function exoflow_calibration_error

    function exoflow_retrieval_new(prior, observation, config, out_retrieval) bind(c)
      import
      type(c_ptr), value :: prior
      type(c_ptr), value :: observation
      type(c_ptr), value :: config
      type(c_ptr), intent(inout) :: out_retrieval
      integer(c_int32_t) :: exoflow_retrieval_new
    end function exoflow_retrieval_new

    function exoflow_retrieval_set_derived_count(retrieval, count) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), value :: count
      integer(c_int32_t) :: exoflow_retrieval_set_derived_count
    end function exoflow_retrieval_set_derived_count

    function exoflow_retrieval_set_name(retrieval, group, index, name, unit) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t), value :: group
      integer(c_int64_t), value :: index
      character(kind=c_char), intent(in) :: name(*)
      character(kind=c_char), intent(in) :: unit(*)
      integer(c_int32_t) :: exoflow_retrieval_set_name
    end function exoflow_retrieval_set_name

    function exoflow_retrieval_offer_jacobians(retrieval, observable_stride, &
        parameter_stride) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), value :: observable_stride
      integer(c_int64_t), value :: parameter_stride
      integer(c_int32_t) :: exoflow_retrieval_offer_jacobians
    end function exoflow_retrieval_offer_jacobians

    function exoflow_retrieval_offer_gradients(retrieval) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t) :: exoflow_retrieval_offer_gradients
    end function exoflow_retrieval_offer_gradients

    function exoflow_retrieval_extend(retrieval, target_ess, max_model_calls) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), value :: target_ess
      integer(c_int64_t), value :: max_model_calls
      integer(c_int32_t) :: exoflow_retrieval_extend
    end function exoflow_retrieval_extend

    function exoflow_retrieval_count(retrieval, group, out_count) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t), value :: group
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_retrieval_count
    end function exoflow_retrieval_count

    function exoflow_retrieval_slopes_len(retrieval, kind, out_len) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t), value :: kind
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_retrieval_slopes_len
    end function exoflow_retrieval_slopes_len

    function exoflow_retrieval_calls(retrieval, kind, out_count) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t), value :: kind
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_retrieval_calls
    end function exoflow_retrieval_calls

    function exoflow_retrieval_rejected(retrieval, out_count) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_retrieval_rejected
    end function exoflow_retrieval_rejected

    function exoflow_retrieval_accepted_share(retrieval, out_share, out_error) bind(c)
      import
      type(c_ptr), value :: retrieval
      real(c_double), intent(inout) :: out_share
      real(c_double), intent(inout) :: out_error
      integer(c_int32_t) :: exoflow_retrieval_accepted_share
    end function exoflow_retrieval_accepted_share

    function exoflow_retrieval_progress(retrieval, out_calls, out_ess, out_chi_squared) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), intent(inout) :: out_calls
      real(c_double), intent(inout) :: out_ess
      real(c_double), intent(inout) :: out_chi_squared
      integer(c_int32_t) :: exoflow_retrieval_progress
    end function exoflow_retrieval_progress

    function exoflow_retrieval_stage(retrieval, buffer, buffer_len, out_len) bind(c)
      import
      type(c_ptr), value :: retrieval
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_int64_t), value :: buffer_len
      integer(c_int64_t), intent(inout) :: out_len
      integer(c_int32_t) :: exoflow_retrieval_stage
    end function exoflow_retrieval_stage

    function exoflow_retrieval_posterior(retrieval, out_posterior) bind(c)
      import
      type(c_ptr), value :: retrieval
      type(c_ptr), intent(inout) :: out_posterior
      integer(c_int32_t) :: exoflow_retrieval_posterior
    end function exoflow_retrieval_posterior

    function exoflow_retrieval_flow(retrieval, out_flow) bind(c)
      import
      type(c_ptr), value :: retrieval
      type(c_ptr), intent(inout) :: out_flow
      integer(c_int32_t) :: exoflow_retrieval_flow
    end function exoflow_retrieval_flow

    subroutine exoflow_retrieval_free(retrieval) bind(c)
      import
      type(c_ptr), value :: retrieval
    end subroutine exoflow_retrieval_free

    function exoflow_retrieval_ask(retrieval, theta, theta_len, out_count) bind(c)
      import
      type(c_ptr), value :: retrieval
      real(c_double), intent(inout) :: theta(*)
      integer(c_int64_t), value :: theta_len
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_retrieval_ask
    end function exoflow_retrieval_ask

    function exoflow_retrieval_ask_points(retrieval, theta, theta_len, ids, ids_len, &
        out_count) bind(c)
      import
      type(c_ptr), value :: retrieval
      real(c_double), intent(inout) :: theta(*)
      integer(c_int64_t), value :: theta_len
      integer(c_int64_t), intent(inout) :: ids(*)
      integer(c_int64_t), value :: ids_len
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_retrieval_ask_points
    end function exoflow_retrieval_ask_points

    function exoflow_retrieval_batch(retrieval, out_kind, out_waiting) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t), intent(inout) :: out_kind
      integer(c_int64_t), intent(inout) :: out_waiting
      integer(c_int32_t) :: exoflow_retrieval_batch
    end function exoflow_retrieval_batch

    function exoflow_retrieval_tell(retrieval, y, y_len) bind(c)
      import
      type(c_ptr), value :: retrieval
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      integer(c_int32_t) :: exoflow_retrieval_tell
    end function exoflow_retrieval_tell

    function exoflow_retrieval_tell_points(retrieval, ids, ids_len, y, y_len, derived, &
        derived_len, slopes, slopes_len) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), intent(in) :: ids(*)
      integer(c_int64_t), value :: ids_len
      real(c_double), intent(in) :: y(*)
      integer(c_int64_t), value :: y_len
      real(c_double), intent(in) :: derived(*)
      integer(c_int64_t), value :: derived_len
      real(c_double), intent(in) :: slopes(*)
      integer(c_int64_t), value :: slopes_len
      integer(c_int32_t) :: exoflow_retrieval_tell_points
    end function exoflow_retrieval_tell_points

    function exoflow_retrieval_recall(retrieval) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t) :: exoflow_retrieval_recall
    end function exoflow_retrieval_recall

    function exoflow_retrieval_interruptions(retrieval, out_count) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), intent(inout) :: out_count
      integer(c_int32_t) :: exoflow_retrieval_interruptions
    end function exoflow_retrieval_interruptions

    function exoflow_retrieval_interruption(retrieval, index, theta, theta_len, out_id, &
        out_times) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), value :: index
      real(c_double), intent(inout) :: theta(*)
      integer(c_int64_t), value :: theta_len
      integer(c_int64_t), intent(inout) :: out_id
      integer(c_int64_t), intent(inout) :: out_times
      integer(c_int32_t) :: exoflow_retrieval_interruption
    end function exoflow_retrieval_interruption

    function exoflow_retrieval_skip(retrieval, id) bind(c)
      import
      type(c_ptr), value :: retrieval
      integer(c_int64_t), value :: id
      integer(c_int32_t) :: exoflow_retrieval_skip
    end function exoflow_retrieval_skip

    function exoflow_retrieval_run(retrieval, model) bind(c)
      import
      type(c_ptr), value :: retrieval
      type(c_ptr), value :: model
      integer(c_int32_t) :: exoflow_retrieval_run
    end function exoflow_retrieval_run

    function exoflow_retrieval_run_with_progress(retrieval, model, progress, user_data) bind(c)
      import
      type(c_ptr), value :: retrieval
      type(c_ptr), value :: model
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      integer(c_int32_t) :: exoflow_retrieval_run_with_progress
    end function exoflow_retrieval_run_with_progress

    function exoflow_retrieval_run_callback(retrieval, model, progress, user_data) bind(c)
      import
      type(c_ptr), value :: retrieval
      type(c_funptr), value :: model
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      integer(c_int32_t) :: exoflow_retrieval_run_callback
    end function exoflow_retrieval_run_callback

    function exoflow_retrieval_run_reentrant(retrieval, model, progress, user_data) bind(c)
      import
      type(c_ptr), value :: retrieval
      type(c_funptr), value :: model
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      integer(c_int32_t) :: exoflow_retrieval_run_reentrant
    end function exoflow_retrieval_run_reentrant

    function exoflow_retrieval_check_derivatives(retrieval, model, user_data, cube, cube_len, &
        errors, errors_len) bind(c)
      import
      type(c_ptr), value :: retrieval
      type(c_funptr), value :: model
      type(c_ptr), value :: user_data
      real(c_double), intent(in) :: cube(*)
      integer(c_int64_t), value :: cube_len
      real(c_double), intent(inout) :: errors(*)
      integer(c_int64_t), value :: errors_len
      integer(c_int32_t) :: exoflow_retrieval_check_derivatives
    end function exoflow_retrieval_check_derivatives

  end interface
end module exoflow_c
