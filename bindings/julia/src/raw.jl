# The C API of exoflow, one to one; exoflow.h documents it.
# Generated from src/capi by `make generate`; do not edit.

const EXOFLOW_OK = Int32(0)
const EXOFLOW_INVALID_ARGUMENT = Int32(1)
const EXOFLOW_INVALID_CONFIG = Int32(2)
const EXOFLOW_IO_ERROR = Int32(3)
const EXOFLOW_INVALID_FILE = Int32(4)
const EXOFLOW_OUT_OF_MEMORY = Int32(5)
const EXOFLOW_UNAVAILABLE = Int32(6)
const EXOFLOW_NUMERICAL_ERROR = Int32(7)
const EXOFLOW_INTERNAL_ERROR = Int32(8)
const EXOFLOW_PENDING = Int32(9)
const EXOFLOW_STOPPED = Int32(10)
const EXOFLOW_CHECKPOINT_MISMATCH = Int32(11)
const EXOFLOW_CHECKPOINT_LOCKED = Int32(12)
const EXOFLOW_VERSION_MAJOR = Int32(0)
const EXOFLOW_VERSION_MINOR = Int32(3)
const EXOFLOW_VERSION_PATCH = Int32(1)
const EXOFLOW_VERSION_NUMBER = Int32(3001)
const EXOFLOW_ABI_VERSION = Int32(1)
const EXOFLOW_PARAMETERS = Int32(0)
const EXOFLOW_OBSERVABLES = Int32(1)
const EXOFLOW_DERIVED = Int32(2)
const EXOFLOW_PROFILE = Int32(3)
const EXOFLOW_CONDITIONS = Int32(4)
const EXOFLOW_COLUMNS = Int32(5)
const EXOFLOW_TRUSTED = Int32(0)
const EXOFLOW_UNVERIFIED = Int32(1)
const EXOFLOW_NOT_CONVERGED = Int32(2)
const EXOFLOW_MISFIT = Int32(3)
const EXOFLOW_OUT_OF_RANGE = Int32(4)
const EXOFLOW_INCOMPLETE = Int32(5)
const EXOFLOW_VALUES = Int32(0)
const EXOFLOW_GRADIENTS = Int32(1)
const EXOFLOW_JACOBIANS = Int32(2)
const EXOFLOW_FINE = Int32(0)
const EXOFLOW_REJECT = Int32(1)
const EXOFLOW_STOP = Int32(2)

struct exoflow_calibration end
struct exoflow_config end
struct exoflow_flow end
struct exoflow_model end
struct exoflow_observation end
struct exoflow_posterior end
struct exoflow_prior end
struct exoflow_retrieval end

macro exoflow_prior_callback(f)
    esc(:(@cfunction($f, Int32, (Ptr{Cvoid}, Ptr{Float64}, Int64, Ptr{Float64},))))
end

macro exoflow_training_callback(f)
    esc(:(@cfunction($f, Int32, (Ptr{Cvoid}, Cstring, Float64, Int64, Float64, Float64,))))
end

macro exoflow_model_callback(f)
    esc(:(@cfunction($f, Int32, (Ptr{Cvoid}, Int32, Ptr{Float64}, Ptr{Float64}, Ptr{Float64}, Ptr{Float64},))))
end

macro exoflow_epoch_callback(f)
    esc(:(@cfunction($f, Int32, (Ptr{Cvoid}, Int64, Float64, Float64,))))
end

macro exoflow_progress_callback(f)
    esc(:(@cfunction($f, Int32, (Ptr{Cvoid}, Cstring, Int64, Float64, Float64,))))
end

function exoflow_version()
    @ccall library.exoflow_version(
    )::Int32
end

function exoflow_last_error(buffer, buffer_len)
    @ccall library.exoflow_last_error(
        buffer::Ptr{UInt8},
        buffer_len::Int64,
    )::Int64
end

function exoflow_set_last_error(message)
    @ccall library.exoflow_set_last_error(
        message::Cstring,
    )::Int32
end

function exoflow_check_extent(name, extent, expected)
    @ccall library.exoflow_check_extent(
        name::Cstring,
        extent::Int64,
        expected::Int64,
    )::Int32
end

function exoflow_test_panic()
    @ccall library.exoflow_test_panic(
    )::Int32
end

function exoflow_config_new(toml, out_config)
    @ccall library.exoflow_config_new(
        toml::Cstring,
        out_config::Ref{Ptr{exoflow_config}},
    )::Int32
end

function exoflow_config_load(path, out_config)
    @ccall library.exoflow_config_load(
        path::Cstring,
        out_config::Ref{Ptr{exoflow_config}},
    )::Int32
end

function exoflow_config_update(config, toml)
    @ccall library.exoflow_config_update(
        config::Ptr{exoflow_config},
        toml::Cstring,
    )::Int32
end

function exoflow_config_copy(config, out_config)
    @ccall library.exoflow_config_copy(
        config::Ptr{exoflow_config},
        out_config::Ref{Ptr{exoflow_config}},
    )::Int32
end

function exoflow_config_free(config)
    @ccall library.exoflow_config_free(
        config::Ptr{exoflow_config},
    )::Cvoid
end

function exoflow_model_new(config, out_model)
    @ccall library.exoflow_model_new(
        config::Ptr{exoflow_config},
        out_model::Ref{Ptr{exoflow_model}},
    )::Int32
end

function exoflow_model_count(model, group, out_count)
    @ccall library.exoflow_model_count(
        model::Ptr{exoflow_model},
        group::Int32,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_model_name(model, group, index, buffer, buffer_len, out_len)
    @ccall library.exoflow_model_name(
        model::Ptr{exoflow_model},
        group::Int32,
        index::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_model_unit(model, group, index, buffer, buffer_len, out_len)
    @ccall library.exoflow_model_unit(
        model::Ptr{exoflow_model},
        group::Int32,
        index::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_model_bins(model, bins, bins_len)
    @ccall library.exoflow_model_bins(
        model::Ptr{exoflow_model},
        bins::Ptr{Float64},
        bins_len::Int64,
    )::Int32
end

function exoflow_model_warnings(model, buffer, buffer_len, out_len)
    @ccall library.exoflow_model_warnings(
        model::Ptr{exoflow_model},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_model_evaluate(model, theta, theta_len, y, y_len)
    @ccall library.exoflow_model_evaluate(
        model::Ptr{exoflow_model},
        theta::Ptr{Float64},
        theta_len::Int64,
        y::Ptr{Float64},
        y_len::Int64,
    )::Int32
end

function exoflow_model_evaluate_derived(model, theta, theta_len, y, y_len, derived, derived_len)
    @ccall library.exoflow_model_evaluate_derived(
        model::Ptr{exoflow_model},
        theta::Ptr{Float64},
        theta_len::Int64,
        y::Ptr{Float64},
        y_len::Int64,
        derived::Ptr{Float64},
        derived_len::Int64,
    )::Int32
end

function exoflow_model_rejection(model, theta, theta_len, buffer, buffer_len, out_len)
    @ccall library.exoflow_model_rejection(
        model::Ptr{exoflow_model},
        theta::Ptr{Float64},
        theta_len::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_model_profile_levels(model, out_levels)
    @ccall library.exoflow_model_profile_levels(
        model::Ptr{exoflow_model},
        out_levels::Ref{Int64},
    )::Int32
end

function exoflow_model_profile(model, theta, theta_len, profile, profile_len)
    @ccall library.exoflow_model_profile(
        model::Ptr{exoflow_model},
        theta::Ptr{Float64},
        theta_len::Int64,
        profile::Ptr{Float64},
        profile_len::Int64,
    )::Int32
end

function exoflow_model_sample_prior(model, seed, theta, theta_len)
    @ccall library.exoflow_model_sample_prior(
        model::Ptr{exoflow_model},
        seed::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
    )::Int32
end

function exoflow_model_copy(model, out_model)
    @ccall library.exoflow_model_copy(
        model::Ptr{exoflow_model},
        out_model::Ref{Ptr{exoflow_model}},
    )::Int32
end

function exoflow_model_free(model)
    @ccall library.exoflow_model_free(
        model::Ptr{exoflow_model},
    )::Cvoid
end

function exoflow_model_vjp(model, theta, theta_len, cotangent, cotangent_len, y, y_len, gradient, gradient_len)
    @ccall library.exoflow_model_vjp(
        model::Ptr{exoflow_model},
        theta::Ptr{Float64},
        theta_len::Int64,
        cotangent::Ptr{Float64},
        cotangent_len::Int64,
        y::Ptr{Float64},
        y_len::Int64,
        gradient::Ptr{Float64},
        gradient_len::Int64,
    )::Int32
end

function exoflow_model_jacobian(model, theta, theta_len, y, y_len, jacobian, jacobian_len)
    @ccall library.exoflow_model_jacobian(
        model::Ptr{exoflow_model},
        theta::Ptr{Float64},
        theta_len::Int64,
        y::Ptr{Float64},
        y_len::Int64,
        jacobian::Ptr{Float64},
        jacobian_len::Int64,
    )::Int32
end

function exoflow_prior_uniform(lower, upper, dim, out_prior)
    @ccall library.exoflow_prior_uniform(
        lower::Ptr{Float64},
        upper::Ptr{Float64},
        dim::Int64,
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_log_uniform(lower, upper, dim, out_prior)
    @ccall library.exoflow_prior_log_uniform(
        lower::Ptr{Float64},
        upper::Ptr{Float64},
        dim::Int64,
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_gaussian(mean, sd, dim, out_prior)
    @ccall library.exoflow_prior_gaussian(
        mean::Ptr{Float64},
        sd::Ptr{Float64},
        dim::Int64,
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_truncated_gaussian(mean, sd, lower, upper, dim, out_prior)
    @ccall library.exoflow_prior_truncated_gaussian(
        mean::Ptr{Float64},
        sd::Ptr{Float64},
        lower::Ptr{Float64},
        upper::Ptr{Float64},
        dim::Int64,
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_correlated_gaussian(mean, dim, covariance, covariance_len, out_prior)
    @ccall library.exoflow_prior_correlated_gaussian(
        mean::Ptr{Float64},
        dim::Int64,
        covariance::Ptr{Float64},
        covariance_len::Int64,
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_of_model(model, out_prior)
    @ccall library.exoflow_prior_of_model(
        model::Ptr{exoflow_model},
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_from_transform(transform, user_data, dim, out_prior)
    @ccall library.exoflow_prior_from_transform(
        transform::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        dim::Int64,
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_join(prior, next, out_prior)
    @ccall library.exoflow_prior_join(
        prior::Ptr{exoflow_prior},
        next::Ptr{exoflow_prior},
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_count(prior, out_count)
    @ccall library.exoflow_prior_count(
        prior::Ptr{exoflow_prior},
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_prior_bounds(prior, bounds, bounds_len)
    @ccall library.exoflow_prior_bounds(
        prior::Ptr{exoflow_prior},
        bounds::Ptr{Float64},
        bounds_len::Int64,
    )::Int32
end

function exoflow_prior_sample(prior, seed, theta, theta_len)
    @ccall library.exoflow_prior_sample(
        prior::Ptr{exoflow_prior},
        seed::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
    )::Int32
end

function exoflow_prior_copy(prior, out_prior)
    @ccall library.exoflow_prior_copy(
        prior::Ptr{exoflow_prior},
        out_prior::Ref{Ptr{exoflow_prior}},
    )::Int32
end

function exoflow_prior_free(prior)
    @ccall library.exoflow_prior_free(
        prior::Ptr{exoflow_prior},
    )::Cvoid
end

function exoflow_observation_new(y, sigma, len, out_observation)
    @ccall library.exoflow_observation_new(
        y::Ptr{Float64},
        sigma::Ptr{Float64},
        len::Int64,
        out_observation::Ref{Ptr{exoflow_observation}},
    )::Int32
end

function exoflow_observation_asymmetric(y, sigma_minus, sigma_plus, len, out_observation)
    @ccall library.exoflow_observation_asymmetric(
        y::Ptr{Float64},
        sigma_minus::Ptr{Float64},
        sigma_plus::Ptr{Float64},
        len::Int64,
        out_observation::Ref{Ptr{exoflow_observation}},
    )::Int32
end

function exoflow_observation_correlated(y, y_len, covariance, covariance_len, out_observation)
    @ccall library.exoflow_observation_correlated(
        y::Ptr{Float64},
        y_len::Int64,
        covariance::Ptr{Float64},
        covariance_len::Int64,
        out_observation::Ref{Ptr{exoflow_observation}},
    )::Int32
end

function exoflow_observation_load(config, out_observation)
    @ccall library.exoflow_observation_load(
        config::Ptr{exoflow_config},
        out_observation::Ref{Ptr{exoflow_observation}},
    )::Int32
end

function exoflow_observation_with_inflation(observation, lower, upper, out_observation)
    @ccall library.exoflow_observation_with_inflation(
        observation::Ptr{exoflow_observation},
        lower::Float64,
        upper::Float64,
        out_observation::Ref{Ptr{exoflow_observation}},
    )::Int32
end

function exoflow_observation_values(observation, values, values_len)
    @ccall library.exoflow_observation_values(
        observation::Ptr{exoflow_observation},
        values::Ptr{Float64},
        values_len::Int64,
    )::Int32
end

function exoflow_observation_count(observation, out_count)
    @ccall library.exoflow_observation_count(
        observation::Ptr{exoflow_observation},
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_observation_ln_likelihood(observation, y, y_len, ln_likelihood, ln_likelihood_len)
    @ccall library.exoflow_observation_ln_likelihood(
        observation::Ptr{exoflow_observation},
        y::Ptr{Float64},
        y_len::Int64,
        ln_likelihood::Ptr{Float64},
        ln_likelihood_len::Int64,
    )::Int32
end

function exoflow_observation_ln_likelihood_gradient(observation, y, y_len, gradient, gradient_len)
    @ccall library.exoflow_observation_ln_likelihood_gradient(
        observation::Ptr{exoflow_observation},
        y::Ptr{Float64},
        y_len::Int64,
        gradient::Ptr{Float64},
        gradient_len::Int64,
    )::Int32
end

function exoflow_observation_copy(observation, out_observation)
    @ccall library.exoflow_observation_copy(
        observation::Ptr{exoflow_observation},
        out_observation::Ref{Ptr{exoflow_observation}},
    )::Int32
end

function exoflow_observation_free(observation)
    @ccall library.exoflow_observation_free(
        observation::Ptr{exoflow_observation},
    )::Cvoid
end

function exoflow_posterior_shape(posterior, out_draws, out_columns)
    @ccall library.exoflow_posterior_shape(
        posterior::Ptr{exoflow_posterior},
        out_draws::Ref{Int64},
        out_columns::Ref{Int64},
    )::Int32
end

function exoflow_posterior_count(posterior, group, out_count)
    @ccall library.exoflow_posterior_count(
        posterior::Ptr{exoflow_posterior},
        group::Int32,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_posterior_column(posterior, name, out_column)
    @ccall library.exoflow_posterior_column(
        posterior::Ptr{exoflow_posterior},
        name::Cstring,
        out_column::Ref{Int64},
    )::Int32
end

function exoflow_posterior_name(posterior, group, index, buffer, buffer_len, out_len)
    @ccall library.exoflow_posterior_name(
        posterior::Ptr{exoflow_posterior},
        group::Int32,
        index::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_posterior_unit(posterior, group, index, buffer, buffer_len, out_len)
    @ccall library.exoflow_posterior_unit(
        posterior::Ptr{exoflow_posterior},
        group::Int32,
        index::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_posterior_quantiles(posterior, column, levels, len, values)
    @ccall library.exoflow_posterior_quantiles(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        levels::Ptr{Float64},
        len::Int64,
        values::Ptr{Float64},
    )::Int32
end

function exoflow_posterior_moments(posterior, column, out_mean, out_sd)
    @ccall library.exoflow_posterior_moments(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        out_mean::Ref{Float64},
        out_sd::Ref{Float64},
    )::Int32
end

function exoflow_posterior_samples(posterior, samples, samples_len)
    @ccall library.exoflow_posterior_samples(
        posterior::Ptr{exoflow_posterior},
        samples::Ptr{Float64},
        samples_len::Int64,
    )::Int32
end

function exoflow_posterior_weights(posterior, weights, weights_len)
    @ccall library.exoflow_posterior_weights(
        posterior::Ptr{exoflow_posterior},
        weights::Ptr{Float64},
        weights_len::Int64,
    )::Int32
end

function exoflow_posterior_ln_posteriors(posterior, values, values_len)
    @ccall library.exoflow_posterior_ln_posteriors(
        posterior::Ptr{exoflow_posterior},
        values::Ptr{Float64},
        values_len::Int64,
    )::Int32
end

function exoflow_posterior_resample(posterior, seed, draws, draws_len)
    @ccall library.exoflow_posterior_resample(
        posterior::Ptr{exoflow_posterior},
        seed::Int64,
        draws::Ptr{Float64},
        draws_len::Int64,
    )::Int32
end

function exoflow_posterior_evidence(posterior, out_ln_z, out_error)
    @ccall library.exoflow_posterior_evidence(
        posterior::Ptr{exoflow_posterior},
        out_ln_z::Ref{Float64},
        out_error::Ref{Float64},
    )::Int32
end

function exoflow_posterior_elbo(posterior, out_elbo, out_error)
    @ccall library.exoflow_posterior_elbo(
        posterior::Ptr{exoflow_posterior},
        out_elbo::Ref{Float64},
        out_error::Ref{Float64},
    )::Int32
end

function exoflow_posterior_ess(posterior, out_ess)
    @ccall library.exoflow_posterior_ess(
        posterior::Ptr{exoflow_posterior},
        out_ess::Ref{Float64},
    )::Int32
end

function exoflow_posterior_model_calls(posterior, out_calls)
    @ccall library.exoflow_posterior_model_calls(
        posterior::Ptr{exoflow_posterior},
        out_calls::Ref{Int64},
    )::Int32
end

function exoflow_posterior_verdict(posterior, out_verdict)
    @ccall library.exoflow_posterior_verdict(
        posterior::Ptr{exoflow_posterior},
        out_verdict::Ref{Int32},
    )::Int32
end

function exoflow_posterior_explanation(posterior, buffer, buffer_len, out_len)
    @ccall library.exoflow_posterior_explanation(
        posterior::Ptr{exoflow_posterior},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_posterior_report(posterior, buffer, buffer_len, out_len)
    @ccall library.exoflow_posterior_report(
        posterior::Ptr{exoflow_posterior},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_posterior_bayes_factor(posterior, other, out_ln_factor, out_error, out_verdict)
    @ccall library.exoflow_posterior_bayes_factor(
        posterior::Ptr{exoflow_posterior},
        other::Ptr{exoflow_posterior},
        out_ln_factor::Ref{Float64},
        out_error::Ref{Float64},
        out_verdict::Ref{Int32},
    )::Int32
end

function exoflow_posterior_comparison(posterior, other, prior_odds, buffer, buffer_len, out_len)
    @ccall library.exoflow_posterior_comparison(
        posterior::Ptr{exoflow_posterior},
        other::Ptr{exoflow_posterior},
        prior_odds::Float64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_posterior_save(posterior, path)
    @ccall library.exoflow_posterior_save(
        posterior::Ptr{exoflow_posterior},
        path::Cstring,
    )::Int32
end

function exoflow_posterior_load(path, out_posterior)
    @ccall library.exoflow_posterior_load(
        path::Cstring,
        out_posterior::Ref{Ptr{exoflow_posterior}},
    )::Int32
end

function exoflow_posterior_copy(posterior, out_posterior)
    @ccall library.exoflow_posterior_copy(
        posterior::Ptr{exoflow_posterior},
        out_posterior::Ref{Ptr{exoflow_posterior}},
    )::Int32
end

function exoflow_posterior_free(posterior)
    @ccall library.exoflow_posterior_free(
        posterior::Ptr{exoflow_posterior},
    )::Cvoid
end

function exoflow_posterior_write_csv(posterior, path)
    @ccall library.exoflow_posterior_write_csv(
        posterior::Ptr{exoflow_posterior},
        path::Cstring,
    )::Int32
end

function exoflow_posterior_write_draws(posterior, path, count, seed)
    @ccall library.exoflow_posterior_write_draws(
        posterior::Ptr{exoflow_posterior},
        path::Cstring,
        count::Int64,
        seed::Int64,
    )::Int32
end

function exoflow_posterior_write_getdist(posterior, root)
    @ccall library.exoflow_posterior_write_getdist(
        posterior::Ptr{exoflow_posterior},
        root::Cstring,
    )::Int32
end

function exoflow_posterior_write_multinest(posterior, root, config)
    @ccall library.exoflow_posterior_write_multinest(
        posterior::Ptr{exoflow_posterior},
        root::Cstring,
        config::Ptr{exoflow_config},
    )::Int32
end

function exoflow_posterior_write_summary(posterior, path)
    @ccall library.exoflow_posterior_write_summary(
        posterior::Ptr{exoflow_posterior},
        path::Cstring,
    )::Int32
end

function exoflow_posterior_library_version(posterior, buffer, buffer_len, out_len)
    @ccall library.exoflow_posterior_library_version(
        posterior::Ptr{exoflow_posterior},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_posterior_seed(posterior, out_seed)
    @ccall library.exoflow_posterior_seed(
        posterior::Ptr{exoflow_posterior},
        out_seed::Ref{Int64},
    )::Int32
end

function exoflow_posterior_config(posterior, buffer, buffer_len, out_len)
    @ccall library.exoflow_posterior_config(
        posterior::Ptr{exoflow_posterior},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_posterior_mode(posterior, column, out_mode)
    @ccall library.exoflow_posterior_mode(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        out_mode::Ref{Float64},
    )::Int32
end

function exoflow_posterior_width_68(posterior, column, out_width)
    @ccall library.exoflow_posterior_width_68(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        out_width::Ref{Float64},
    )::Int32
end

function exoflow_posterior_rank(posterior, column, truth, out_rank)
    @ccall library.exoflow_posterior_rank(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        truth::Float64,
        out_rank::Ref{Float64},
    )::Int32
end

function exoflow_posterior_hellinger(posterior, column, other, other_column, out_distance)
    @ccall library.exoflow_posterior_hellinger(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        other::Ptr{exoflow_posterior},
        other_column::Int64,
        out_distance::Ref{Float64},
    )::Int32
end

function exoflow_posterior_hellinger_to_draws(posterior, column, draws, len, out_distance)
    @ccall library.exoflow_posterior_hellinger_to_draws(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        draws::Ptr{Float64},
        len::Int64,
        out_distance::Ref{Float64},
    )::Int32
end

function exoflow_posterior_highest_density(posterior, column, level, intervals, intervals_len, out_count)
    @ccall library.exoflow_posterior_highest_density(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        level::Float64,
        intervals::Ptr{Float64},
        intervals_len::Int64,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_posterior_region_map(posterior, column, other_column, side, bounds, bounds_len, levels, levels_len)
    @ccall library.exoflow_posterior_region_map(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        other_column::Int64,
        side::Int64,
        bounds::Ptr{Float64},
        bounds_len::Int64,
        levels::Ptr{Float64},
        levels_len::Int64,
    )::Int32
end

function exoflow_posterior_chains(posterior, out_count, out_steps)
    @ccall library.exoflow_posterior_chains(
        posterior::Ptr{exoflow_posterior},
        out_count::Ref{Int64},
        out_steps::Ref{Int64},
    )::Int32
end

function exoflow_posterior_mixing(posterior, column, out_time, out_r_hat)
    @ccall library.exoflow_posterior_mixing(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        out_time::Ref{Float64},
        out_r_hat::Ref{Float64},
    )::Int32
end

function exoflow_posterior_autocorrelation(posterior, column, values, len)
    @ccall library.exoflow_posterior_autocorrelation(
        posterior::Ptr{exoflow_posterior},
        column::Int64,
        values::Ptr{Float64},
        len::Int64,
    )::Int32
end

function exoflow_flow_builtin(name, out_flow)
    @ccall library.exoflow_flow_builtin(
        name::Cstring,
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_load(path, out_flow)
    @ccall library.exoflow_flow_load(
        path::Cstring,
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_from_bytes(bytes, bytes_len, out_flow)
    @ccall library.exoflow_flow_from_bytes(
        bytes::Ptr{Cvoid},
        bytes_len::Int64,
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_import(path, config, out_flow)
    @ccall library.exoflow_flow_import(
        path::Cstring,
        config::Ptr{exoflow_config},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_save(flow, path)
    @ccall library.exoflow_flow_save(
        flow::Ptr{exoflow_flow},
        path::Cstring,
    )::Int32
end

function exoflow_flow_count(flow, group, out_count)
    @ccall library.exoflow_flow_count(
        flow::Ptr{exoflow_flow},
        group::Int32,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_flow_name(flow, group, index, buffer, buffer_len, out_len)
    @ccall library.exoflow_flow_name(
        flow::Ptr{exoflow_flow},
        group::Int32,
        index::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_flow_unit(flow, group, index, buffer, buffer_len, out_len)
    @ccall library.exoflow_flow_unit(
        flow::Ptr{exoflow_flow},
        group::Int32,
        index::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_flow_range(flow, group, index, out_lower, out_upper)
    @ccall library.exoflow_flow_range(
        flow::Ptr{exoflow_flow},
        group::Int32,
        index::Int64,
        out_lower::Ref{Float64},
        out_upper::Ref{Float64},
    )::Int32
end

function exoflow_flow_description(flow, buffer, buffer_len, out_len)
    @ccall library.exoflow_flow_description(
        flow::Ptr{exoflow_flow},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_flow_posterior(flow, observation, model, config, out_posterior)
    @ccall library.exoflow_flow_posterior(
        flow::Ptr{exoflow_flow},
        observation::Ptr{exoflow_observation},
        model::Ptr{exoflow_model},
        config::Ptr{exoflow_config},
        out_posterior::Ref{Ptr{exoflow_posterior}},
    )::Int32
end

function exoflow_flow_sample(flow, config, condition, condition_len, seed, theta, theta_len)
    @ccall library.exoflow_flow_sample(
        flow::Ptr{exoflow_flow},
        config::Ptr{exoflow_config},
        condition::Ptr{Float64},
        condition_len::Int64,
        seed::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
    )::Int32
end

function exoflow_flow_bounds(flow, config, condition, condition_len, margin, lower, upper, dim)
    @ccall library.exoflow_flow_bounds(
        flow::Ptr{exoflow_flow},
        config::Ptr{exoflow_config},
        condition::Ptr{Float64},
        condition_len::Int64,
        margin::Float64,
        lower::Ptr{Float64},
        upper::Ptr{Float64},
        dim::Int64,
    )::Int32
end

function exoflow_flow_ln_density(flow, config, condition, condition_len, theta, theta_len, ln_density, ln_density_len)
    @ccall library.exoflow_flow_ln_density(
        flow::Ptr{exoflow_flow},
        config::Ptr{exoflow_config},
        condition::Ptr{Float64},
        condition_len::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
        ln_density::Ptr{Float64},
        ln_density_len::Int64,
    )::Int32
end

function exoflow_flow_forward(flow, config, condition, condition_len, theta, theta_len, z, z_len, ln_det, ln_det_len)
    @ccall library.exoflow_flow_forward(
        flow::Ptr{exoflow_flow},
        config::Ptr{exoflow_config},
        condition::Ptr{Float64},
        condition_len::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
        z::Ptr{Float64},
        z_len::Int64,
        ln_det::Ptr{Float64},
        ln_det_len::Int64,
    )::Int32
end

function exoflow_flow_inverse(flow, config, condition, condition_len, z, z_len, theta, theta_len, ln_det, ln_det_len)
    @ccall library.exoflow_flow_inverse(
        flow::Ptr{exoflow_flow},
        config::Ptr{exoflow_config},
        condition::Ptr{Float64},
        condition_len::Int64,
        z::Ptr{Float64},
        z_len::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
        ln_det::Ptr{Float64},
        ln_det_len::Int64,
    )::Int32
end

function exoflow_flow_copy(flow, out_flow)
    @ccall library.exoflow_flow_copy(
        flow::Ptr{exoflow_flow},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_free(flow)
    @ccall library.exoflow_flow_free(
        flow::Ptr{exoflow_flow},
    )::Cvoid
end

function exoflow_model_simulate(model, config, shard, shards, path, progress, user_data)
    @ccall library.exoflow_model_simulate(
        model::Ptr{exoflow_model},
        config::Ptr{exoflow_config},
        shard::Int64,
        shards::Int64,
        path::Cstring,
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
    )::Int32
end

function exoflow_prior_simulate(prior, model, observables, derived, config, shard, shards, path, progress, user_data)
    @ccall library.exoflow_prior_simulate(
        prior::Ptr{exoflow_prior},
        model::Ptr{Cvoid},
        observables::Int64,
        derived::Int64,
        config::Ptr{exoflow_config},
        shard::Int64,
        shards::Int64,
        path::Cstring,
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
    )::Int32
end

function exoflow_flow_train_on_tables(config, progress, user_data, out_flow)
    @ccall library.exoflow_flow_train_on_tables(
        config::Ptr{exoflow_config},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_train_predictive_on_tables(config, progress, user_data, out_flow)
    @ccall library.exoflow_flow_train_predictive_on_tables(
        config::Ptr{exoflow_config},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_train_on_callback(prior, model, observables, derived, config, progress, user_data, out_flow)
    @ccall library.exoflow_flow_train_on_callback(
        prior::Ptr{exoflow_prior},
        model::Ptr{Cvoid},
        observables::Int64,
        derived::Int64,
        config::Ptr{exoflow_config},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_measure(flow, y, y_len, seed, condition, condition_len)
    @ccall library.exoflow_flow_measure(
        flow::Ptr{exoflow_flow},
        y::Ptr{Float64},
        y_len::Int64,
        seed::Int64,
        condition::Ptr{Float64},
        condition_len::Int64,
    )::Int32
end

function exoflow_flow_train(config, theta, theta_len, y, y_len, count, progress, user_data, out_flow)
    @ccall library.exoflow_flow_train(
        config::Ptr{exoflow_config},
        theta::Ptr{Float64},
        theta_len::Int64,
        y::Ptr{Float64},
        y_len::Int64,
        count::Int64,
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_train_on_model(model, config, progress, user_data, out_flow)
    @ccall library.exoflow_flow_train_on_model(
        model::Ptr{exoflow_model},
        config::Ptr{exoflow_config},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_train_predictive(config, y, y_len, count, progress, user_data, out_flow)
    @ccall library.exoflow_flow_train_predictive(
        config::Ptr{exoflow_config},
        y::Ptr{Float64},
        y_len::Int64,
        count::Int64,
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_train_predictive_on_model(model, config, progress, user_data, out_flow)
    @ccall library.exoflow_flow_train_predictive_on_model(
        model::Ptr{exoflow_model},
        config::Ptr{exoflow_config},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_flow_posterior_with_predictive(flow, predictive, observation, model, config, out_posterior)
    @ccall library.exoflow_flow_posterior_with_predictive(
        flow::Ptr{exoflow_flow},
        predictive::Ptr{exoflow_flow},
        observation::Ptr{exoflow_observation},
        model::Ptr{exoflow_model},
        config::Ptr{exoflow_config},
        out_posterior::Ref{Ptr{exoflow_posterior}},
    )::Int32
end

function exoflow_posterior_leakage(posterior, out_observables, out_parameters)
    @ccall library.exoflow_posterior_leakage(
        posterior::Ptr{exoflow_posterior},
        out_observables::Ref{Float64},
        out_parameters::Ref{Float64},
    )::Int32
end

function exoflow_flow_calibrate(flow, model, config, condition, condition_len, theta, theta_len, out_calibration)
    @ccall library.exoflow_flow_calibrate(
        flow::Ptr{exoflow_flow},
        model::Ptr{exoflow_model},
        config::Ptr{exoflow_config},
        condition::Ptr{Float64},
        condition_len::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
        out_calibration::Ref{Ptr{exoflow_calibration}},
    )::Int32
end

function exoflow_calibration_count(calibration, out_count)
    @ccall library.exoflow_calibration_count(
        calibration::Ptr{exoflow_calibration},
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_calibration_name(calibration, index, buffer, buffer_len, out_len)
    @ccall library.exoflow_calibration_name(
        calibration::Ptr{exoflow_calibration},
        index::Int64,
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_calibration_shape(calibration, figure, out_rows, out_columns)
    @ccall library.exoflow_calibration_shape(
        calibration::Ptr{exoflow_calibration},
        figure::Cstring,
        out_rows::Ref{Int64},
        out_columns::Ref{Int64},
    )::Int32
end

function exoflow_calibration_values(calibration, figure, values, values_len)
    @ccall library.exoflow_calibration_values(
        calibration::Ptr{exoflow_calibration},
        figure::Cstring,
        values::Ptr{Float64},
        values_len::Int64,
    )::Int32
end

function exoflow_calibration_report(calibration, buffer, buffer_len, out_len)
    @ccall library.exoflow_calibration_report(
        calibration::Ptr{exoflow_calibration},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_calibration_copy(calibration, out_calibration)
    @ccall library.exoflow_calibration_copy(
        calibration::Ptr{exoflow_calibration},
        out_calibration::Ref{Ptr{exoflow_calibration}},
    )::Int32
end

function exoflow_calibration_free(calibration)
    @ccall library.exoflow_calibration_free(
        calibration::Ptr{exoflow_calibration},
    )::Cvoid
end

function exoflow_calibration_error(ranks, len, out_error)
    @ccall library.exoflow_calibration_error(
        ranks::Ptr{Float64},
        len::Int64,
        out_error::Ref{Float64},
    )::Int32
end

function exoflow_retrieval_new(prior, observation, config, out_retrieval)
    @ccall library.exoflow_retrieval_new(
        prior::Ptr{exoflow_prior},
        observation::Ptr{exoflow_observation},
        config::Ptr{exoflow_config},
        out_retrieval::Ref{Ptr{exoflow_retrieval}},
    )::Int32
end

function exoflow_retrieval_set_derived_count(retrieval, count)
    @ccall library.exoflow_retrieval_set_derived_count(
        retrieval::Ptr{exoflow_retrieval},
        count::Int64,
    )::Int32
end

function exoflow_retrieval_set_name(retrieval, group, index, name, unit)
    @ccall library.exoflow_retrieval_set_name(
        retrieval::Ptr{exoflow_retrieval},
        group::Int32,
        index::Int64,
        name::Cstring,
        unit::Cstring,
    )::Int32
end

function exoflow_retrieval_offer_jacobians(retrieval, observable_stride, parameter_stride)
    @ccall library.exoflow_retrieval_offer_jacobians(
        retrieval::Ptr{exoflow_retrieval},
        observable_stride::Int64,
        parameter_stride::Int64,
    )::Int32
end

function exoflow_retrieval_offer_gradients(retrieval)
    @ccall library.exoflow_retrieval_offer_gradients(
        retrieval::Ptr{exoflow_retrieval},
    )::Int32
end

function exoflow_retrieval_extend(retrieval, target_ess, max_model_calls)
    @ccall library.exoflow_retrieval_extend(
        retrieval::Ptr{exoflow_retrieval},
        target_ess::Int64,
        max_model_calls::Int64,
    )::Int32
end

function exoflow_retrieval_count(retrieval, group, out_count)
    @ccall library.exoflow_retrieval_count(
        retrieval::Ptr{exoflow_retrieval},
        group::Int32,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_slopes_len(retrieval, kind, out_len)
    @ccall library.exoflow_retrieval_slopes_len(
        retrieval::Ptr{exoflow_retrieval},
        kind::Int32,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_calls(retrieval, kind, out_count)
    @ccall library.exoflow_retrieval_calls(
        retrieval::Ptr{exoflow_retrieval},
        kind::Int32,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_rejected(retrieval, out_count)
    @ccall library.exoflow_retrieval_rejected(
        retrieval::Ptr{exoflow_retrieval},
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_accepted_share(retrieval, out_share, out_error)
    @ccall library.exoflow_retrieval_accepted_share(
        retrieval::Ptr{exoflow_retrieval},
        out_share::Ref{Float64},
        out_error::Ref{Float64},
    )::Int32
end

function exoflow_retrieval_progress(retrieval, out_calls, out_ess, out_chi_squared)
    @ccall library.exoflow_retrieval_progress(
        retrieval::Ptr{exoflow_retrieval},
        out_calls::Ref{Int64},
        out_ess::Ref{Float64},
        out_chi_squared::Ref{Float64},
    )::Int32
end

function exoflow_retrieval_stage(retrieval, buffer, buffer_len, out_len)
    @ccall library.exoflow_retrieval_stage(
        retrieval::Ptr{exoflow_retrieval},
        buffer::Ptr{UInt8},
        buffer_len::Int64,
        out_len::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_posterior(retrieval, out_posterior)
    @ccall library.exoflow_retrieval_posterior(
        retrieval::Ptr{exoflow_retrieval},
        out_posterior::Ref{Ptr{exoflow_posterior}},
    )::Int32
end

function exoflow_retrieval_flow(retrieval, out_flow)
    @ccall library.exoflow_retrieval_flow(
        retrieval::Ptr{exoflow_retrieval},
        out_flow::Ref{Ptr{exoflow_flow}},
    )::Int32
end

function exoflow_retrieval_free(retrieval)
    @ccall library.exoflow_retrieval_free(
        retrieval::Ptr{exoflow_retrieval},
    )::Cvoid
end

function exoflow_retrieval_ask(retrieval, theta, theta_len, out_count)
    @ccall library.exoflow_retrieval_ask(
        retrieval::Ptr{exoflow_retrieval},
        theta::Ptr{Float64},
        theta_len::Int64,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_ask_points(retrieval, theta, theta_len, ids, ids_len, out_count)
    @ccall library.exoflow_retrieval_ask_points(
        retrieval::Ptr{exoflow_retrieval},
        theta::Ptr{Float64},
        theta_len::Int64,
        ids::Ptr{Int64},
        ids_len::Int64,
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_batch(retrieval, out_kind, out_waiting)
    @ccall library.exoflow_retrieval_batch(
        retrieval::Ptr{exoflow_retrieval},
        out_kind::Ref{Int32},
        out_waiting::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_tell(retrieval, y, y_len)
    @ccall library.exoflow_retrieval_tell(
        retrieval::Ptr{exoflow_retrieval},
        y::Ptr{Float64},
        y_len::Int64,
    )::Int32
end

function exoflow_retrieval_tell_points(retrieval, ids, ids_len, y, y_len, derived, derived_len, slopes, slopes_len)
    @ccall library.exoflow_retrieval_tell_points(
        retrieval::Ptr{exoflow_retrieval},
        ids::Ptr{Int64},
        ids_len::Int64,
        y::Ptr{Float64},
        y_len::Int64,
        derived::Ptr{Float64},
        derived_len::Int64,
        slopes::Ptr{Float64},
        slopes_len::Int64,
    )::Int32
end

function exoflow_retrieval_recall(retrieval)
    @ccall library.exoflow_retrieval_recall(
        retrieval::Ptr{exoflow_retrieval},
    )::Int32
end

function exoflow_retrieval_interruptions(retrieval, out_count)
    @ccall library.exoflow_retrieval_interruptions(
        retrieval::Ptr{exoflow_retrieval},
        out_count::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_interruption(retrieval, index, theta, theta_len, out_id, out_times)
    @ccall library.exoflow_retrieval_interruption(
        retrieval::Ptr{exoflow_retrieval},
        index::Int64,
        theta::Ptr{Float64},
        theta_len::Int64,
        out_id::Ref{Int64},
        out_times::Ref{Int64},
    )::Int32
end

function exoflow_retrieval_skip(retrieval, id)
    @ccall library.exoflow_retrieval_skip(
        retrieval::Ptr{exoflow_retrieval},
        id::Int64,
    )::Int32
end

function exoflow_retrieval_run(retrieval, model)
    @ccall library.exoflow_retrieval_run(
        retrieval::Ptr{exoflow_retrieval},
        model::Ptr{exoflow_model},
    )::Int32
end

function exoflow_retrieval_run_with_progress(retrieval, model, progress, user_data)
    @ccall library.exoflow_retrieval_run_with_progress(
        retrieval::Ptr{exoflow_retrieval},
        model::Ptr{exoflow_model},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
    )::Int32
end

function exoflow_retrieval_run_callback(retrieval, model, progress, user_data)
    @ccall library.exoflow_retrieval_run_callback(
        retrieval::Ptr{exoflow_retrieval},
        model::Ptr{Cvoid},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
    )::Int32
end

function exoflow_retrieval_run_reentrant(retrieval, model, progress, user_data)
    @ccall library.exoflow_retrieval_run_reentrant(
        retrieval::Ptr{exoflow_retrieval},
        model::Ptr{Cvoid},
        progress::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
    )::Int32
end

function exoflow_retrieval_check_derivatives(retrieval, model, user_data, cube, cube_len, errors, errors_len)
    @ccall library.exoflow_retrieval_check_derivatives(
        retrieval::Ptr{exoflow_retrieval},
        model::Ptr{Cvoid},
        user_data::Ptr{Cvoid},
        cube::Ptr{Float64},
        cube_len::Int64,
        errors::Ptr{Float64},
        errors_len::Int64,
    )::Int32
end
