"""
    Config(toml = "")
    Config(; path)

Options, from TOML text or from a file.
"""
mutable struct Config <: Handle{C.exoflow_config}
    pointer::Ptr{C.exoflow_config}
    Config(pointer::Ptr{C.exoflow_config}) = new(pointer)
end

Config(toml::AbstractString) = make(Config, C.exoflow_config_new, toml)

function Config(; path::Union{AbstractString,Nothing} = nothing)
    return isnothing(path) ? Config("") : make(Config, C.exoflow_config_load, path)
end

Base.copy(config::Config) = make(Config, C.exoflow_config_copy, config)
free(pointer::Ptr{C.exoflow_config}) = C.exoflow_config_free(pointer)
brief(::Config) = "…"

"""
    update!(config, toml)

Set the keys that `toml` gives, and keep the others.
"""
function update!(config::Config, toml::AbstractString)
    check(C.exoflow_config_update(config, toml))
    return config
end

const OptionalConfig = Union{Config,Nothing}

# To the C API a null means "none given", so a finalised object is refused first.
optional(::Nothing) = C_NULL
optional(handle::Handle) = handle.pointer == C_NULL ? copy(handle) : handle
