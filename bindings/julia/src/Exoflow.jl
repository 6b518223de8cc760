"""
Bayesian exoplanet retrieval with normalising flows, over the C library `libexoflow`.

A point is a vector, and a batch is a matrix with one point in each column. Every failure throws
an [`ExoflowError`](@ref). Objects are freed by the garbage collector, or at once by `finalize`.
"""
module Exoflow

using Serialization: AbstractSerializer, Serialization

export Config, ExoflowError, Flow, Model, Observation, Posterior
export builtin_flow, elbo, ess, evaluate, evaluate_derived, evidence, explanation, ln_density,
    ln_likelihood, moments, posterior, quantiles, rejection, resample, sample_prior, samples,
    update!, verdict

include("library.jl")

include("calls.jl")
include("config.jl")
include("model.jl")
include("observation.jl")
include("posterior.jl")
include("flow.jl")
include("training.jl")

end
