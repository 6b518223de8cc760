# Julia's functions as C's callbacks. Each is the user data of a plain `@cfunction`, since a closure
# cannot be a C function on every processor.

const HELD = :exoflow_held_exception

"Gives `call(callback, user_data)`, with `f` as the user data, or with nulls for `nothing`."
function with_callback(call, callback::Ptr{Cvoid}, f)
    isnothing(f) && return call(C_NULL, C_NULL)
    box = Ref{Any}(f)
    result = GC.@preserve box call(callback, pointer_from_objref(box))
    throw_held()
    return result
end

"The reply of `body(f)`, for the `f` in the user data. An exception is held, and stops the call."
function shielded(body, user_data::Ptr{Cvoid})::Int32
    task = current_task()
    # The library's frames must stay on their thread, even if `f` yields.
    was_sticky, task.sticky = task.sticky, true
    try
        return body((unsafe_pointer_to_objref(user_data)::Base.RefValue{Any})[])
    catch failure
        task_local_storage(HELD, failure)
        return C.EXOFLOW_STOP
    finally
        task.sticky = was_sticky
    end
end

function throw_held()
    storage = task_local_storage()
    haskey(storage, HELD) && throw(pop!(storage, HELD))
    return nothing
end

"Fills an array that the library has lent to a callback."
function store(name::String, values, array::Ptr{Float64}, count::Integer)
    return copyto!(unsafe_wrap(Array, array, count), flat(name, values, count))
end
