"""
    Exoflow.batch!(retrieval) -> (; kind, waiting)

What the batch in flight wants, and how many of its points have yet to be handed out. If every point
has been answered, it first moves on to the next batch.
"""
function batch!(run::Retrieval)
    kind = Ref{Int32}()
    waiting = output(Int64, C.exoflow_retrieval_batch, run, kind)
    return (; kind = kind_named(kind[]), waiting)
end

"""
    ask!(retrieval; most = typemax(Int)) -> (; theta, ids, kind)

The rest of the batch, or `most` points of it, one in each column of `theta`. `kind` is `:values`,
`:gradients` or `:jacobians`. It gives `nothing` once the run has finished or spent its budget, and
throws `EXOFLOW_PENDING` if the whole batch is owed.
"""
function ask!(run::Retrieval; most::Integer = typemax(Int))
    kind, waiting = batch!(run)
    room = min(most, max(waiting, 1))
    theta, ids = Matrix{Float64}(undef, width(run, :parameters), room), Vector{Int64}(undef, room)
    count = output(Int64, C.exoflow_retrieval_ask_points, run, theta, length(theta), ids, room)
    return count == 0 ? nothing : (; theta = theta[:, 1:count], ids = ids[1:count], kind)
end

"""
    tell!(retrieval, y; ids = [], derived = nothing, gradient = nothing, jacobian = nothing)

Answer the points `ids` in any order, or else the oldest that are owed, with a column of `y` for
each. A NaN rejects its point. A batch that wants derivatives needs `gradient[parameter, point]` or
`jacobian[observable, parameter, point]`. Without an observation, `y` is a vector of ln L.
"""
function tell!(
    run::Retrieval,
    y::Points;
    ids::AbstractVector{<:Integer} = Int64[],
    derived::Union{Points,Nothing} = nothing,
    gradient::Union{Points,Nothing} = nothing,
    jacobian::Union{AbstractArray{<:Real},Nothing} = nothing,
)
    kind = isnothing(gradient) && isnothing(jacobian) ? :values : batch!(run).kind
    counts = sizes(run)
    is_one_value_a_point = y isa AbstractVector && counts.observables == 1
    answer = (; y = is_one_value_a_point ? reshape(y, 1, :) : y, derived, gradient, jacobian)
    tell_points(run, counts, kind, convert(Vector{Int64}, ids), answer)
    return run
end

function tell_points(run::Retrieval, counts::NamedTuple, kind::Symbol, ids::Vector{Int64}, answer)
    y = points("y", answer.y isa Real ? [answer.y] : answer.y, counts.observables)
    derived = given("derived", answer.derived, counts.derived)
    found = slopes(counts, kind, answer.gradient, answer.jacobian)
    arrays = (y, length(y), derived, length(derived), found, length(found))
    return check(C.exoflow_retrieval_tell_points(run, ids, length(ids), arrays...))
end

function sizes(run::Retrieval)
    groups = (:parameters, :observables, :derived)
    return NamedTuple{groups}(map(group -> width(run, group), groups))
end

const NO_VALUES = Float64[]

given(name::String, values::Points, width::Integer) = points(name, values, width)
given(::String, ::Nothing, ::Integer) = NO_VALUES

"The derivatives that this kind of call wants, once their shape has been checked."
function slopes(counts::NamedTuple, kind::Symbol, gradient, jacobian)
    kind == :gradients && return given("gradient", gradient, counts.parameters)
    (kind == :values || isnothing(jacobian)) && return NO_VALUES
    check(C.exoflow_check_extent("jacobian", size(jacobian, 1), counts.observables))
    check(C.exoflow_check_extent("jacobian[1, :]", size(jacobian, 2), counts.parameters))
    return dense(jacobian)
end

"""
    recall!(retrieval)

Take back every point that is owed, to hand it out again, as after a worker was lost.
"""
function recall!(run::Retrieval)
    check(C.exoflow_retrieval_recall(run))
    return run
end

"""
    interruptions(retrieval)

The points that earlier processes took and never answered, by the checkpoint, each as
`(; theta, id, times)`. A scheduler's kill explains `times == 1`, and hardly more.
"""
function interruptions(run::Retrieval)
    return map(1:output(Int64, C.exoflow_retrieval_interruptions, run)) do index
        theta = Vector{Float64}(undef, width(run, :parameters))
        arguments = (run, index - 1, theta, length(theta))
        id, times = output_pair(Int64, C.exoflow_retrieval_interruption, arguments...)
        (; theta, id, times)
    end
end

"""
    skip!(retrieval, id)

Reject an unanswered point without a call of the model.
"""
function skip!(run::Retrieval, id::Integer)
    check(C.exoflow_retrieval_skip(run, id))
    return run
end
