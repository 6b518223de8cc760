# The dayside of WASP-43 b: its temperatures and gases, from Hubble's and Spitzer's eclipses.
using Exoflow

config = Config(path = joinpath(@__DIR__, "..", "wasp43b.toml"))
model = Model(config)
dayside = Observation(config)
for warning in Exoflow.warnings(model)
    println(stderr, warning)
end

retrieval = Retrieval(Prior(model), dayside; config)
run!(retrieval, model)
display(posterior(retrieval))
