"""
    Retrieval(prior, observation; config = nothing, parameters = [], derived = [],
              jacobians = false, gradients = false)
    Retrieval(prior; config = nothing, parameters = [], derived = [])

A run that finds the posterior and the evidence of any model, through [`run!`](@ref), or
[`ask!`](@ref) and [`tell!`](@ref). It takes one call at a time. `finalize` lets go of its
checkpoint at once. Without an observation, your model's `y` is ln L itself.

The keywords after `config` describe your own model. `parameters` and `derived` hold a `name` or a
`name => unit` for each value. `jacobians` offers the usual matrix, `[observable, parameter]`, and
`gradients` the gradient of ln L; see [`ln_likelihood_gradient`](@ref).
"""
mutable struct Retrieval <: Handle{C.exoflow_retrieval}
    pointer::Ptr{C.exoflow_retrieval}
    # Those of its prior.
    transforms::Vector{Base.RefValue{Any}}
    Retrieval(pointer::Ptr{C.exoflow_retrieval}) = new(pointer, [])
end

function Retrieval(
    prior::Prior,
    observation::Union{Observation,Nothing} = nothing;
    config::OptionalConfig = nothing,
    parameters = (),
    derived = (),
    jacobians::Bool = false,
    gradients::Bool = false,
)
    run = make(Retrieval, C.exoflow_retrieval_new, prior, optional(observation), optional(config))
    append!(run.transforms, prior.transforms)
    if !isempty(parameters)
        check(C.exoflow_check_extent("parameters", length(parameters), length(prior)))
    end
    check(C.exoflow_retrieval_set_derived_count(run, length(derived)))
    set_names(run, :parameters, parameters)
    set_names(run, :derived, derived)
    jacobians && check(C.exoflow_retrieval_offer_jacobians(run, 1, width(run, :observables)))
    gradients && check(C.exoflow_retrieval_offer_gradients(run))
    return run
end

function set_names(run::Retrieval, group::Symbol, labels)
    for (index, label) in enumerate(labels)
        name, unit = label isa Pair ? label : (label, "")
        arguments = (run, group_code(group), index - 1, String(name), String(unit))
        check(C.exoflow_retrieval_set_name(arguments...))
    end
end

Base.copy(::Retrieval) = throw(ArgumentError("a Retrieval cannot be copied; give it a checkpoint"))
free(pointer::Ptr{C.exoflow_retrieval}) = C.exoflow_retrieval_free(pointer)
brief(run::Retrieval) = "$(progress(run).stage), $(progress(run).calls) calls"

function width(run::Retrieval, group::Symbol)
    return output(Int64, C.exoflow_retrieval_count, run, group_code(group))
end

const KINDS = (
    values = C.EXOFLOW_VALUES, gradients = C.EXOFLOW_GRADIENTS, jacobians = C.EXOFLOW_JACOBIANS
)

kind_named(code::Int32) = findfirst(==(code), KINDS)::Symbol

"""
    extend!(retrieval; target_ess = 0, max_model_calls = 0)

Raise the target or the budget; 0 keeps one. The next ask or run goes on, and repeats no evaluation.
"""
function extend!(run::Retrieval; target_ess::Integer = 0, max_model_calls::Integer = 0)
    check(C.exoflow_retrieval_extend(run, target_ess, max_model_calls))
    return run
end

"""
    Exoflow.calls(retrieval) -> (; values, gradients, jacobians)

The answered calls of each kind, with those from before a restart.
"""
calls(run::Retrieval) = map(kind -> output(Int64, C.exoflow_retrieval_calls, run, kind), KINDS)

"The number of calls whose point was rejected or skipped."
rejected(run::Retrieval) = output(Int64, C.exoflow_retrieval_rejected, run)

"""
    Exoflow.accepted_share(retrieval) -> (; value, error)

The share of the prior that the model does not reject, from the scalar method.
"""
accepted_share(run::Retrieval) = estimate(C.exoflow_retrieval_accepted_share, run)

"""
    Exoflow.progress(retrieval) -> (; stage, calls, ess, chi_squared)

Where the run stands after its last whole batch.
"""
function progress(run::Retrieval)
    count, size = Ref{Int64}(), Ref{Float64}()
    chi_squared = output(Float64, C.exoflow_retrieval_progress, run, count, size)
    stage = output_text(C.exoflow_retrieval_stage, run)
    return (; stage, calls = count[], ess = size[], chi_squared)
end

"""
    posterior(retrieval)

The result so far. Its verdict is `:not_converged` until the run has finished.
"""
posterior(run::Retrieval) = make(Posterior, C.exoflow_retrieval_posterior, run)

"""
    Flow(retrieval)

The flow that a variational retrieval has fitted. Its condition is `Float64[]`.
"""
Flow(run::Retrieval) = make(Flow, C.exoflow_retrieval_flow, run)
