"""
    Flow(path)
    Flow(bytes)

A trained network, from a weight file or from its contents. See also [`builtin_flow`](@ref) and
[`Exoflow.train`](@ref).

A `condition` is one vector for all points, or a matrix with a column for each. Its rows are
`names(flow, :conditions)`.
"""
mutable struct Flow <: Handle{C.exoflow_flow}
    pointer::Ptr{C.exoflow_flow}
    Flow(pointer::Ptr{C.exoflow_flow}) = new(pointer)
end

Flow(path::AbstractString) = make(Flow, C.exoflow_flow_load, path)

function Flow(bytes::AbstractVector{UInt8})
    return make(Flow, C.exoflow_flow_from_bytes, convert(Vector{UInt8}, bytes), length(bytes))
end

"""
    builtin_flow(name)

A network that comes with the library. There is one, `"interior"`.
"""
builtin_flow(name::AbstractString) = make(Flow, C.exoflow_flow_builtin, name)

"""
    import_flow(path; config = nothing)

A flow that FrEIA or zuko trained, from a `.pt` or safetensors file. The config's `[import]` table
states what the file does not.
"""
function import_flow(path::AbstractString; config::OptionalConfig = nothing)
    return make(Flow, C.exoflow_flow_import, path, optional(config))
end

Base.copy(flow::Flow) = make(Flow, C.exoflow_flow_copy, flow)
free(pointer::Ptr{C.exoflow_flow}) = C.exoflow_flow_free(pointer)
brief(flow::Flow) = listed(names(flow)) * " | " * listed(names(flow, :observables))

"""
    Exoflow.save(flow, path)

Write a weight file. A file at `path` is replaced whole, or not at all.
"""
save(flow::Flow, path::AbstractString) = check(C.exoflow_flow_save(flow, path))

width(flow::Flow, group::Symbol) = output(Int64, C.exoflow_flow_count, flow, group_code(group))

"""
    names(flow, group = :parameters)

The names of a flow's `:parameters`, `:observables` or `:conditions`.
"""
function Base.names(flow::Flow, group::Symbol = :parameters)
    return output_texts(width(flow, group), C.exoflow_flow_name, flow, group_code(group))
end

function units(flow::Flow, group::Symbol = :parameters)
    return output_texts(width(flow, group), C.exoflow_flow_unit, flow, group_code(group))
end

"""
    Exoflow.ranges(flow, group = :parameters)

The least and greatest value in training of each of the `:parameters` or `:observables`.
"""
function ranges(flow::Flow, group::Symbol = :parameters)
    range(index) = output_pair(Float64, C.exoflow_flow_range, flow, group_code(group), index - 1)
    return map(range, 1:width(flow, group))
end

"All that the weight file says of the flow, as JSON."
description(flow::Flow) = output_text(C.exoflow_flow_description, flow)

"""
    posterior(flow, observation; model = nothing, config = nothing, predictive = nothing)

The [`Posterior`](@ref) of an observation. With a model it is corrected by importance sampling, and
has an evidence. Without, it is the network's own, and unverified.

A flow that was trained on exact observables needs their density as `predictive`, from
[`Exoflow.train_predictive`](@ref), unless the config names its file.
"""
function posterior(
    flow::Flow,
    observation::Observation;
    model::Union{Model,Nothing} = nothing,
    config::OptionalConfig = nothing,
    predictive::Union{Flow,Nothing} = nothing,
)
    arguments = (observation, optional(model), optional(config))
    isnothing(predictive) && return make(Posterior, C.exoflow_flow_posterior, flow, arguments...)
    return make(Posterior, C.exoflow_flow_posterior_with_predictive, flow, predictive, arguments...)
end

"The arguments that every evaluation of the network starts with."
function conditioned(flow::Flow, condition::Points, config::OptionalConfig)
    values = points("condition", condition, width(flow, :conditions))
    return (flow, optional(config), values, length(values))
end

"""
    Exoflow.sample(flow, condition, count; seed, config = nothing)

The network's own draws, one in each column. Nothing checks them; [`posterior`](@ref) does.
"""
function sample(
    flow::Flow,
    condition::Points,
    count::Integer;
    seed::Integer,
    config::OptionalConfig = nothing,
)
    shape = (width(flow, :parameters), count)
    return output_array(shape, C.exoflow_flow_sample, conditioned(flow, condition, config)..., seed)
end

"""
    Exoflow.bounds(flow, condition = []; margin, config = nothing) -> (; lower, upper)

A box around the central 99.8 % of the flow's draws, as a narrower prior for another sampler. Each
end is widened by `margin` times the width, and cut to the flow's prior.
"""
function bounds(
    flow::Flow, condition::Values = Float64[]; margin::Real, config::OptionalConfig = nothing
)
    lower = Vector{Float64}(undef, width(flow, :parameters))
    arguments = (conditioned(flow, condition, config)..., margin, lower)
    return (; lower, upper = output_array(size(lower), C.exoflow_flow_bounds, arguments...))
end

"""
    ln_density(flow, condition, theta; config = nothing)

The log density of one point, or of each column. It is `-Inf` outside the prior.
"""
function ln_density(flow::Flow, condition::Points, theta::Points; config::OptionalConfig = nothing)
    input = points("theta", theta, width(flow, :parameters))
    arguments = (conditioned(flow, condition, config)..., input, length(input))
    values = output_array((size(theta, 2),), C.exoflow_flow_ln_density, arguments...)
    return per_point(theta, values)
end

"""
    Exoflow.forward(flow, condition, theta; config = nothing) -> (; points, ln_det)

Map parameters to the latent space, with ln |det dz/dtheta|.
"""
function forward(flow::Flow, condition::Points, theta::Points; config::OptionalConfig = nothing)
    input = points("theta", theta, width(flow, :parameters))
    return transform(C.exoflow_flow_forward, conditioned(flow, condition, config), input)
end

"""
    Exoflow.inverse(flow, condition, z; config = nothing) -> (; points, ln_det)

Map latent points to parameters, with ln |det dtheta/dz|.
"""
function inverse(flow::Flow, condition::Points, z::Points; config::OptionalConfig = nothing)
    input = points("z", z, width(flow, :parameters))
    return transform(C.exoflow_flow_inverse, conditioned(flow, condition, config), input)
end

function transform(call, leading::Tuple, input::VecOrMat{Float64})
    mapped = similar(input)
    arguments = (leading..., input, length(input), mapped, length(mapped))
    ln_det = per_point(input, output_array((size(input, 2),), call, arguments...))
    return (; points = mapped, ln_det)
end
