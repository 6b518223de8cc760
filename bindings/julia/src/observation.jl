"""
    Observation(y, sigma)
    Observation(y, sigma_minus, sigma_plus)
    Observation(y, covariance)
    Observation(config)

Measured values with independent, asymmetric or correlated Gaussian errors. An error of `Inf` means
"not observed". A config gives the depths in its `[[spectrum]]` files, in the order of its model's
bins.
"""
mutable struct Observation <: Handle{C.exoflow_observation}
    pointer::Ptr{C.exoflow_observation}
    Observation(pointer::Ptr{C.exoflow_observation}) = new(pointer)
end

const Values = AbstractVector{<:Real}

function Observation(y::Values, sigma::Values)
    errors = points("sigma", sigma, length(y))
    return make(Observation, C.exoflow_observation_new, dense(y), errors, length(y))
end

function Observation(y::Values, sigma_minus::Values, sigma_plus::Values)
    minus = points("sigma_minus", sigma_minus, length(y))
    plus = points("sigma_plus", sigma_plus, length(y))
    return make(Observation, C.exoflow_observation_asymmetric, dense(y), minus, plus, length(y))
end

function Observation(y::Values, covariance::AbstractMatrix{<:Real})
    matrix = points("covariance", covariance, length(y))
    arguments = (dense(y), length(y), matrix, length(matrix))
    return make(Observation, C.exoflow_observation_correlated, arguments...)
end

Observation(config::Config) = make(Observation, C.exoflow_observation_load, config)

Base.copy(observation::Observation) = make(Observation, C.exoflow_observation_copy, observation)
free(pointer::Ptr{C.exoflow_observation}) = C.exoflow_observation_free(pointer)
brief(observation::Observation) = "$(width(observation)) values"

width(observation::Observation) = output(Int64, C.exoflow_observation_count, observation)

const VALUES_PER_MEASUREMENT = 3

"""
    values(observation) -> (; y, sigma_minus, sigma_plus)

The measured values, with their errors below and above. One that was not observed is NaN, with
errors of `Inf`.
"""
function Base.values(observation::Observation)
    shape = (VALUES_PER_MEASUREMENT, width(observation))
    table = output_array(shape, C.exoflow_observation_values, observation)
    y, sigma_minus, sigma_plus = map(collect, eachrow(table))
    return (; y, sigma_minus, sigma_plus)
end

"""
    ln_likelihood(observation, y)

The normalised log likelihood of one prediction, or of each column.
"""
function ln_likelihood(observation::Observation, y::Points)
    input = points("y", y, width(observation))
    arguments = (observation, input, length(input))
    values = output_array((size(y, 2),), C.exoflow_observation_ln_likelihood, arguments...)
    return per_point(y, values)
end

"""
    ln_likelihood_gradient(observation, y)

d ln L / d y, in the shape of `y`. As the cotangent of a vector-Jacobian product, it gives the
gradient of ln L by the parameters.
"""
function ln_likelihood_gradient(observation::Observation, y::Points)
    input = points("y", y, width(observation))
    arguments = (observation, input, length(input))
    return output_array(size(y), C.exoflow_observation_ln_likelihood_gradient, arguments...)
end

"""
    with_inflation(observation, lower, upper)

The same observation with an unknown factor on all of its error bars, log-uniform between these
bounds. A retrieval's posterior has it as `error_inflation`.
"""
function with_inflation(observation::Observation, lower::Real, upper::Real)
    return make(Observation, C.exoflow_observation_with_inflation, observation, lower, upper)
end
