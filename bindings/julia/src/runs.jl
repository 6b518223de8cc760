function watch(user_data::Ptr{Cvoid}, stage::Cstring, calls::Int64, ess::Float64, chi_squared)
    return shielded(user_data) do watcher
        watcher((; stage = unsafe_string(stage), calls, ess, chi_squared)) === false
    end
end

"""
    run!(retrieval, model::Model; progress = nothing)
    run!(f, retrieval; progress = nothing)

Call a built-in model or your own until the run has finished or spent its budget, and return the
retrieval. After an error or a stop, the same call goes on with nothing lost.

`f(theta)` returns `y`, or `(; y, derived)`, or `nothing` to reject the point. Without an
observation, `y` is the number ln L. If derivatives were offered, it is also called as
`f(theta, :jacobians)` or `f(theta, :gradients)`, and then adds `jacobian` or `gradient` to that
tuple. It runs in a plain loop over [`ask!`](@ref) and [`tell!`](@ref), one point at a time.

`progress((; stage, calls, ess, chi_squared))` is called before each batch and at the end. It stops
the run with `EXOFLOW_STOPPED` by returning `false`.
"""
function run!(run::Retrieval, model::Model; progress = nothing)
    with_callback(C.@exoflow_progress_callback(watch), progress) do callback, user_data
        check(C.exoflow_retrieval_run_with_progress(run, model, callback, user_data))
    end
    return run
end

const CANCELLED = "the progress callback asked to stop; call again to go on"

function run!(f, run::Retrieval; progress = nothing)
    recall!(run)
    while true
        (; kind, waiting) = batch!(run)
        is_cancelled = !isnothing(progress) && progress(Exoflow.progress(run)) === false
        waiting == 0 && return run
        is_cancelled && throw(ExoflowError(C.EXOFLOW_STOPPED, CANCELLED))
        try
            serve(f, run, kind, waiting)
        finally
            # Else a checkpoint would take an error in `f` for the death of the process.
            recall!(run)
        end
    end
end

# One point is out at a time, so a checkpoint knows where a host died.
function serve(f::F, run::Retrieval, kind::Symbol, waiting::Integer) where {F}
    counts, id, asked = sizes(run), [0], Ref{Int64}()
    for _ in 1:waiting
        theta = Vector{Float64}(undef, counts.parameters)
        check(C.exoflow_retrieval_ask_points(run, theta, length(theta), id, 1, asked))
        answer = @something answer_of(f, theta, kind) rejection_of(counts, kind)
        tell_points(run, counts, kind, id, answer)
    end
end

# Unlike `skip!`, this counts as a call of its kind.
function rejection_of((; parameters, observables, derived), kind::Symbol)
    gradient, jacobian = zeros(parameters), zeros(observables, kind == :jacobians ? parameters : 0)
    return (; y = fill(NaN, observables), derived = zeros(derived), gradient, jacobian)
end

function answer_of(f::F, theta::Vector{Float64}, kind::Symbol) where {F}
    answer = kind == :values ? f(theta) : f(theta, kind)
    isnothing(answer) && return nothing
    absent = (derived = nothing, gradient = nothing, jacobian = nothing)
    return merge(absent, answer isa NamedTuple ? answer : (; y = answer))
end

function answer_check(user_data::Ptr{Cvoid}, code::Int32, theta, y, _, derivatives)
    return shielded(user_data) do (f, counts, lengths)
        kind = kind_named(code)
        answer = answer_of(f, copy(unsafe_wrap(Array, theta, counts.parameters)), kind)
        isnothing(answer) && return C.EXOFLOW_REJECT
        found = slopes(counts, kind, answer.gradient, answer.jacobian)
        store("y", answer.y, y, counts.observables)
        store("slopes", found, derivatives, lengths[kind])
        return C.EXOFLOW_FINE
    end
end

"""
    check_derivatives(f, retrieval; cube = []) -> (; errors, fault)

Compare the derivatives that were offered with finite differences of `f`, which is as in
[`run!`](@ref), at a point of the prior's unit cube or near its centre. `errors` has each
parameter's relative error. `fault` names the worst, and is `nothing` if all are within 2 %.
"""
function check_derivatives(f, run::Retrieval; cube::Values = Float64[])
    counts = sizes(run)
    lengths = map(kind -> output(Int64, C.exoflow_retrieval_slopes_len, run, kind), KINDS)
    errors = fill(NaN, counts.parameters)
    callback = C.@exoflow_model_callback(answer_check)
    fault = with_callback(callback, (f, counts, lengths)) do model, user_data
        arrays = (dense(cube), length(cube), errors, length(errors))
        status = C.exoflow_retrieval_check_derivatives(run, model, user_data, arrays...)
        status == C.EXOFLOW_NUMERICAL_ERROR ? last_error() : check(status)
    end
    return (; errors, fault)
end
