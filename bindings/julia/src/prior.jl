"""
    Prior(model)
    Prior(transform, dim)

A model's own prior, or that of `theta = transform(cube)`, a map from the unit cube of `dim`
dimensions. An error in `transform` is thrown again by the call that needed it.

See also [`uniform_prior`](@ref), [`log_uniform_prior`](@ref) and [`gaussian_prior`](@ref).
`[first; second]` puts independent priors side by side, and `length` counts the parameters.
"""
mutable struct Prior <: Handle{C.exoflow_prior}
    pointer::Ptr{C.exoflow_prior}
    # The library holds their addresses, which the garbage collector cannot see.
    transforms::Vector{Base.RefValue{Any}}
    Prior(pointer::Ptr{C.exoflow_prior}) = new(pointer, [])
end

function keeping(prior::Prior, transforms...)
    push!(prior.transforms, transforms...)
    return prior
end

Prior(model::Model) = make(Prior, C.exoflow_prior_of_model, model)

function map_cube(user_data::Ptr{Cvoid}, cube::Ptr{Float64}, dim::Int64, theta::Ptr{Float64})
    return shielded(user_data) do transform
        mapped = transform(copy(unsafe_wrap(Array, cube, dim)))
        store("theta", mapped, theta, dim)
        return 0
    end
end

function Prior(transform, dim::Integer)
    box = Ref{Any}(transform)
    arguments = (C.@exoflow_prior_callback(map_cube), pointer_from_objref(box), dim)
    return keeping(make(Prior, C.exoflow_prior_from_transform, arguments...), box)
end

"A number, or an array with an element for each parameter."
const PerParameter = Union{Real,Values}

function prior_of_arrays(constructor; arrays...)
    dim = length(first(values(arrays)))
    checked = [flat(String(name), array, dim) for (name, array) in arrays]
    return make(Prior, constructor, checked..., dim)
end

"""
    uniform_prior(lower, upper)

A flat [`Prior`](@ref), from numbers for one parameter or vectors for several.
"""
function uniform_prior(lower::PerParameter, upper::PerParameter)
    return prior_of_arrays(C.exoflow_prior_uniform; lower, upper)
end

"""
    log_uniform_prior(lower, upper)

A [`Prior`](@ref) that is flat in the logarithm. The bounds and the model have the value itself.
"""
function log_uniform_prior(lower::PerParameter, upper::PerParameter)
    return prior_of_arrays(C.exoflow_prior_log_uniform; lower, upper)
end

"""
    gaussian_prior(mean, sd; lower = nothing, upper = nothing)
    gaussian_prior(mean, covariance)

A [`Prior`](@ref) of independent Gaussians, cut at any bounds that are given, or a correlated one.
"""
function gaussian_prior(mean::PerParameter, sd::PerParameter; lower = nothing, upper = nothing)
    if isnothing(lower) && isnothing(upper)
        return prior_of_arrays(C.exoflow_prior_gaussian; mean, sd)
    end
    lower = something(lower, fill(-Inf, length(mean)))
    upper = something(upper, fill(Inf, length(mean)))
    return prior_of_arrays(C.exoflow_prior_truncated_gaussian; mean, sd, lower, upper)
end

function gaussian_prior(mean::Values, covariance::AbstractMatrix{<:Real})
    matrix = points("covariance", covariance, length(mean))
    arguments = (dense(mean), length(mean), matrix, length(matrix))
    return make(Prior, C.exoflow_prior_correlated_gaussian, arguments...)
end

function Base.vcat(prior::Prior, others::Prior...)
    return foldl(others; init = prior) do before, next
        both = make(Prior, C.exoflow_prior_join, before, next)
        keeping(both, before.transforms..., next.transforms...)
    end
end

Base.copy(prior::Prior) = keeping(make(Prior, C.exoflow_prior_copy, prior), prior.transforms...)
free(pointer::Ptr{C.exoflow_prior}) = C.exoflow_prior_free(pointer)
brief(prior::Prior) = "$(length(prior)) parameters"

Base.length(prior::Prior) = output(Int64, C.exoflow_prior_count, prior)

"""
    Exoflow.bounds(prior) -> (; lower, upper)

The least and greatest value of each parameter. They are infinite where there is none, and for a
transform.
"""
function bounds(prior::Prior)
    table = output_array((2, length(prior)), C.exoflow_prior_bounds, prior)
    lower, upper = map(collect, eachrow(table))
    return (; lower, upper)
end

"""
    sample_prior(prior, count; seed)

Draws from a prior, one in each column.
"""
function sample_prior(prior::Prior, count::Integer; seed::Integer)
    return output_array((length(prior), count), C.exoflow_prior_sample, prior, seed)
end
