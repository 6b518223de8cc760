"""
Bayesian exoplanet retrieval with normalising flows, over the C library `libexoflow`.

A point is a vector, and a batch is a matrix with one point in each column. Every failure throws
an [`ExoflowError`](@ref). Objects are freed by the garbage collector, or at once by `finalize`.
"""
module Exoflow

using Serialization: AbstractSerializer, Serialization

export Config, ExoflowError, Flow, Model, Observation, Posterior, Prior, Retrieval
export builtin_flow, elbo, ess, evaluate, evaluate_derived, evidence, explanation, ln_density,
    ln_likelihood, moments, posterior, quantiles, rejection, resample, sample_prior, samples,
    update!, verdict
export import_flow
export gaussian_prior, log_uniform_prior, uniform_prior
export bayes_factor, comparison, ln_likelihood_gradient, with_inflation
export ask!, check_derivatives, extend!, interruptions, recall!, run!, skip!, tell!
export Calibration, calibrate, calibration_error
export autocorrelation, hellinger, highest_density, leakage, mixing, region_map, width_68
export ln_posteriors, provenance, write_csv, write_draws, write_getdist, write_multinest
export write_summary

include("library.jl")

include("calls.jl")
include("callbacks.jl")
include("config.jl")
include("model.jl")
include("observation.jl")
include("prior.jl")
include("posterior.jl")
include("export.jl")
include("yardsticks.jl")
include("flow.jl")
include("training.jl")
include("simulation.jl")
include("calibration.jl")
include("retrieval.jl")
include("ask_tell.jl")
include("runs.jl")

end
