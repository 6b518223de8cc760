"""
    Exoflow.train(theta, y; config = nothing, progress = nothing)
    Exoflow.train(model; config = nothing, progress = nothing)

Train a [`Flow`](@ref) on the columns of `theta`, conditioned on those of the exact `y`; or on noisy
simulations of a model, for [`posterior`](@ref).

`progress(epoch, training_loss, validation_loss)` is called after each epoch, and ends the training
by returning `false`. An exception in it ends the training too, and is thrown again.
"""
function train(
    theta::AbstractMatrix{<:Real},
    y::AbstractMatrix{<:Real};
    config::OptionalConfig = nothing,
    progress = nothing,
)
    count = size(theta, 2)
    check(C.exoflow_check_extent("transpose(y)", size(y, 2), count))
    arguments = (optional(config), dense(theta), length(theta), dense(y), length(y), count)
    return trained(progress, C.exoflow_flow_train, arguments...)
end

function train(model::Model; config::OptionalConfig = nothing, progress = nothing)
    return trained(progress, C.exoflow_flow_train_on_model, model, optional(config))
end

"""
    Exoflow.train_predictive(y; config = nothing, progress = nothing)
    Exoflow.train_predictive(model; config = nothing, progress = nothing)

Fit p(y), the density of the observables under the prior, to the columns of a training table's `y`
or to simulations of a model. It is the `predictive` of [`posterior`](@ref). `progress` is as for
[`Exoflow.train`](@ref).
"""
function train_predictive(
    y::AbstractMatrix{<:Real}; config::OptionalConfig = nothing, progress = nothing
)
    arguments = (optional(config), dense(y), length(y), size(y, 2))
    return trained(progress, C.exoflow_flow_train_predictive, arguments...)
end

function train_predictive(model::Model; config::OptionalConfig = nothing, progress = nothing)
    return trained(progress, C.exoflow_flow_train_predictive_on_model, model, optional(config))
end

function report(user_data::Ptr{Cvoid}, epoch::Int64, training::Float64, validation::Float64)
    return shielded(progress -> progress(epoch, training, validation) === false, user_data)
end

function trained(progress, call, arguments...)
    return with_callback(C.@exoflow_epoch_callback(report), progress) do callback, user_data
        make(Flow, call, arguments..., callback, user_data)
    end
end
