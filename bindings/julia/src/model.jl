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
brief(model::Model) = listed(names(model)) * " → " * listed(names(model, :observables))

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

const VALUES_PER_BIN = 2

"""
    Exoflow.bins(model) -> (; wavelengths_um, full_widths_um)

The bin of each observable of a spectrum. The width is 0 for a channel whose table gives none.
"""
function bins(model::Model)
    table = output_array((VALUES_PER_BIN, width(model, :observables)), C.exoflow_model_bins, model)
    wavelengths_um, full_widths_um = map(collect, eachrow(table))
    return (; wavelengths_um, full_widths_um)
end

"""
    Exoflow.warnings(model)

What a user should know of the model, such as where its prior reaches beyond its opacity tables, as
a vector of strings.
"""
function warnings(model::Model)
    return readlines(IOBuffer(output_text(C.exoflow_model_warnings, model)))
end

"""
    evaluate(model, theta)

The observables of one point, or of each column. An unphysical point gives NaN; see
[`rejection`](@ref). A model with no free parameter takes the one point `Float64[]`.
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
    Exoflow.vjp(model, theta, cotangent) -> (; y, gradient)

As [`evaluate`](@ref), with the exact gradient of `sum(cotangent .* y)` at each point. `cotangent`
has the shape of `y`, and `gradient` that of `theta`.
"""
function vjp(model::Model, theta::Points, cotangent::Points)
    input = points("theta", theta, width(model, :parameters))
    weights = points("cotangent", cotangent, width(model, :observables))
    y = Array{Float64}(undef, shape_like(theta, width(model, :observables)))
    arguments = (model, input, length(input), weights, length(weights), y, length(y))
    return (; y, gradient = output_array(size(theta), C.exoflow_model_vjp, arguments...))
end

"""
    Exoflow.jacobian(model, theta) -> (; y, jacobian)

As [`evaluate`](@ref), with every derivative: `jacobian[parameter, observable]` for one point, and
`jacobian[parameter, observable, point]` for a batch. Each column is one observable's gradient, so
this is the transpose of the usual matrix.
"""
function jacobian(model::Model, theta::Points)
    input = points("theta", theta, width(model, :parameters))
    y = Array{Float64}(undef, shape_like(theta, width(model, :observables)))
    shape = (width(model, :parameters), size(y)...)
    arguments = (model, input, length(input), y, length(y))
    return (; y, jacobian = output_array(shape, C.exoflow_model_jacobian, arguments...))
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
    Exoflow.profile_levels(model)

An atmosphere's number of layers, or a suggestion for an interior.
"""
profile_levels(model::Model) = output(Int64, C.exoflow_model_profile_levels, model)

"""
    Exoflow.profile(model, theta; levels = Exoflow.profile_levels(model))

One planet's state from the centre out, with a level in each column and the rows
`names(model, :profile)`. Only an interior lets you choose `levels`.
"""
function profile(
    model::Model, theta::AbstractVector{<:Real}; levels::Integer = profile_levels(model)
)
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
