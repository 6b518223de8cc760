"""
    Posterior(path)

Weighted draws, with the evidence and a verdict, from [`posterior`](@ref) or from a file that
[`Exoflow.save`](@ref) wrote. It displays as a table of quantiles. `size` gives its columns and its
draws.
"""
mutable struct Posterior <: Handle{C.exoflow_posterior}
    pointer::Ptr{C.exoflow_posterior}
    Posterior(pointer::Ptr{C.exoflow_posterior}) = new(pointer)
end

Posterior(path::AbstractString) = make(Posterior, C.exoflow_posterior_load, path)

"""
    Exoflow.save(result, path)

Write all of a posterior. A file at `path` is replaced whole, or not at all.
"""
save(result::Posterior, path::AbstractString) = check(C.exoflow_posterior_save(result, path))

Base.copy(result::Posterior) = make(Posterior, C.exoflow_posterior_copy, result)
free(pointer::Ptr{C.exoflow_posterior}) = C.exoflow_posterior_free(pointer)
brief(result::Posterior) = "$(size(result)[2]) draws, $(verdict(result))"

function Base.show(io::IO, ::MIME"text/plain", result::Posterior)
    result.pointer == C_NULL && return show(io, result)
    print(io, output_text(C.exoflow_posterior_report, result))
end

Base.size(result::Posterior) = reverse(output_pair(Int64, C.exoflow_posterior_shape, result))
Base.size(result::Posterior, dimension::Integer) = size(result)[dimension]

function width(result::Posterior, group::Symbol)
    return output(Int64, C.exoflow_posterior_count, result, group_code(group))
end

"""
    names(result, group = :columns)

The names of all of a posterior's `:columns`, or of its `:parameters` or `:derived` values.
"""
function Base.names(result::Posterior, group::Symbol = :columns)
    return output_texts(width(result, group), C.exoflow_posterior_name, result, group_code(group))
end

function units(result::Posterior, group::Symbol = :columns)
    return output_texts(width(result, group), C.exoflow_posterior_unit, result, group_code(group))
end

const Name = Union{AbstractString,Symbol}

column_from_zero(result::Posterior, name::Name) =
    output(Int64, C.exoflow_posterior_column, result, String(name))

"""
    quantiles(result, name, levels)

The weighted quantiles of the quantity `name`, at one level or several.
"""
function quantiles(result::Posterior, name::Name, levels::Values)
    values = Vector{Float64}(undef, length(levels))
    column = column_from_zero(result, name)
    check(C.exoflow_posterior_quantiles(result, column, dense(levels), length(levels), values))
    return values
end

quantiles(result::Posterior, name::Name, level::Real) = only(quantiles(result, name, [level]))

"""
    moments(result, name) -> (; mean, sd)

The weighted mean and standard deviation of the quantity `name`.
"""
function moments(result::Posterior, name::Name)
    column = column_from_zero(result, name)
    mean, sd = output_pair(Float64, C.exoflow_posterior_moments, result, column)
    return (; mean, sd)
end

"""
    samples(result) -> (; draws, weights)

All draws, one in each column with the rows `names(result)`, and their weights.
"""
function samples(result::Posterior)
    draws = output_array(size(result), C.exoflow_posterior_samples, result)
    weights = output_array((size(draws, 2),), C.exoflow_posterior_weights, result)
    return (; draws, weights)
end

"""
    ln_posteriors(result)

Each draw's ln(L × prior density).
"""
function ln_posteriors(result::Posterior)
    return output_array((size(result, 2),), C.exoflow_posterior_ln_posteriors, result)
end

"""
    resample(result, count; seed)

Equally weighted draws, one in each column.
"""
function resample(result::Posterior, count::Integer; seed::Integer)
    return output_array((size(result)[1], count), C.exoflow_posterior_resample, result, seed)
end

estimate(call, handle::Handle) = NamedTuple{(:value, :error)}(output_pair(Float64, call, handle))

"""
    evidence(result) -> (; value, error)

ln Z and its standard error.
"""
evidence(result::Posterior) = estimate(C.exoflow_posterior_evidence, result)

"""
    elbo(result) -> (; value, error)

The ELBO, a lower bound on ln Z, and its standard error.
"""
elbo(result::Posterior) = estimate(C.exoflow_posterior_elbo, result)

"The effective sample size."
ess(result::Posterior) = output(Float64, C.exoflow_posterior_ess, result)

"The number of points that the model evaluated."
model_calls(result::Posterior) = output(Int64, C.exoflow_posterior_model_calls, result)

const VERDICTS = Dict(
    C.EXOFLOW_TRUSTED => :trusted,
    C.EXOFLOW_UNVERIFIED => :unverified,
    C.EXOFLOW_NOT_CONVERGED => :not_converged,
    C.EXOFLOW_MISFIT => :misfit,
    C.EXOFLOW_OUT_OF_RANGE => :out_of_range,
    C.EXOFLOW_INCOMPLETE => :incomplete,
)

"""
    verdict(result)

`:trusted`, or a reason for doubt: `:unverified`, `:not_converged`, `:misfit`, `:out_of_range` or
`:incomplete`. A reason that only a later library knows is `:doubtful`.
"""
verdict(result::Posterior) = verdict_named(output(Int32, C.exoflow_posterior_verdict, result))

verdict_named(code::Int32) = get(VERDICTS, code, :doubtful)

"The verdict in words, with its reason and any remedy."
explanation(result::Posterior) = output_text(C.exoflow_posterior_explanation, result)

"""
    bayes_factor(result, other) -> (; ln_factor, error, verdict)

The ln Z of `result` less that of `other`, with its standard error. `verdict` is `:trusted`, or the
first that doubts either ln Z.
"""
function bayes_factor(result::Posterior, other::Posterior)
    ln_factor, error = Ref{Float64}(), Ref{Float64}()
    code = output(Int32, C.exoflow_posterior_bayes_factor, result, other, ln_factor, error)
    return (ln_factor = ln_factor[], error = error[], verdict = verdict_named(code))
end

"""
    comparison(result, other; prior_odds = 1)

The [`bayes_factor`](@ref) in words, on Jeffreys' scale. `prior_odds` is how much likelier the model
of `result` was beforehand.
"""
function comparison(result::Posterior, other::Posterior; prior_odds::Real = 1)
    return output_text(C.exoflow_posterior_comparison, result, other, prior_odds)
end
