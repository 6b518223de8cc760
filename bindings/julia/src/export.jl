# Files for other tools, and what a posterior was made with.

"""
    write_csv(result, path)

Write every draw, after a column `weight`. A file at `path` is replaced whole, or not at all.
"""
function write_csv(result::Posterior, path::AbstractString)
    return check(C.exoflow_posterior_write_csv(result, path))
end

"""
    write_draws(result, path, count; seed)

Write the equally weighted draws of [`resample`](@ref) as CSV.
"""
function write_draws(result::Posterior, path::AbstractString, count::Integer; seed::Integer)
    return check(C.exoflow_posterior_write_draws(result, path, count, seed))
end

"""
    write_getdist(result, root)

Write the files that GetDist reads, whose names start with `root`.
"""
function write_getdist(result::Posterior, root::AbstractString)
    return check(C.exoflow_posterior_write_getdist(result, root))
end

"""
    write_multinest(result, root; config = nothing)

Write the files that MultiNest's readers parse, as the config's `[multinest]` table says.
"""
function write_multinest(result::Posterior, root::AbstractString; config::OptionalConfig = nothing)
    return check(C.exoflow_posterior_write_multinest(result, root, optional(config)))
end

"""
    write_summary(result, path)

Write the means, quantiles, diagnostics and [`provenance`](@ref) as JSON.
"""
function write_summary(result::Posterior, path::AbstractString)
    return check(C.exoflow_posterior_write_summary(result, path))
end

"""
    provenance(result) -> (; library_version, seed, config)

What made this result. `config` is TOML text for [`Config`](@ref).
"""
function provenance(result::Posterior)
    library_version = VersionNumber(output_text(C.exoflow_posterior_library_version, result))
    seed = output(Int64, C.exoflow_posterior_seed, result)
    return (; library_version, seed, config = output_text(C.exoflow_posterior_config, result))
end
