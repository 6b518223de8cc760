"""
    Model(config)
    Model(toml)

The forward model of a config's `[model]` table.
"""
mutable struct Model <: Handle{C.exoflow_model}
    pointer::Ptr{C.exoflow_model}
    Model(pointer::Ptr{C.exoflow_model}) = new(pointer)
end

Model(config::Config) = make(Model, C.exoflow_model_new, config)
Model(toml::AbstractString) = Model(Config(toml))

Base.copy(model::Model) = make(Model, C.exoflow_model_copy, model)
free(pointer::Ptr{C.exoflow_model}) = C.exoflow_model_free(pointer)
brief(model::Model) = join(names(model), ", ") * " → " * join(names(model, :observables), ", ")

width(model::Model, group::Symbol) = output(Int64, C.exoflow_model_count, model, group_code(group))

"""
    names(model, group = :parameters)

The names of a model's `:parameters`, `:observables`, `:derived` or `:profile` columns.
"""
function Base.names(model::Model, group::Symbol = :parameters)
    return output_texts(width(model, group), C.exoflow_model_name, model, group_code(group))
end

"""
    Exoflow.units(object, [group])

The units that go with `names(object, group)`. A pure number has an empty one.
"""
function units(model::Model, group::Symbol = :parameters)
    return output_texts(width(model, group), C.exoflow_model_unit, model, group_code(group))
end

"""
    evaluate(model, theta)

The observables of one point, or of each column. An unphysical point gives NaN; see
[`rejection`](@ref).
"""
function evaluate(model::Model, theta::Points)
    input = points("theta", theta, width(model, :parameters))
    shape = shape_like(theta, width(model, :observables))
    return output_array(shape, C.exoflow_model_evaluate, model, input, length(input))
end

"""
    evaluate_derived(model, theta) -> (; y, derived)

As [`evaluate`](@ref), with the derived values too.
"""
function evaluate_derived(model::Model, theta::Points)
    input = points("theta", theta, width(model, :parameters))
    y = Array{Float64}(undef, shape_like(theta, width(model, :observables)))
    shape = shape_like(theta, width(model, :derived))
    arguments = (model, input, length(input), y, length(y))
    return (; y, derived = output_array(shape, C.exoflow_model_evaluate_derived, arguments...))
end

"""
    rejection(model, theta)

Why one point is unphysical, or `nothing` if it is fine.
"""
function rejection(model::Model, theta::AbstractVector{<:Real})
    reason = output_text(C.exoflow_model_rejection, model, dense(theta), length(theta))
    return isempty(reason) ? nothing : reason
end

"""
    Exoflow.profile(model, theta; levels = 100)

One planet's state from the centre out, with a level in each column and the rows
`names(model, :profile)`.
"""
function profile(model::Model, theta::AbstractVector{<:Real}; levels::Integer = 100)
    shape = (width(model, :profile), levels)
    return output_array(shape, C.exoflow_model_profile, model, dense(theta), length(theta))
end

"""
    sample_prior(model, count; seed)

Draws from the model's own prior, one in each column.
"""
function sample_prior(model::Model, count::Integer; seed::Integer)
    shape = (width(model, :parameters), count)
    return output_array(shape, C.exoflow_model_sample_prior, model, seed)
end
