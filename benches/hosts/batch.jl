using Exoflow

include("clock.jl")

const POINTS, FEW, SPECTRA, REPEATS = 10_000, 200, 200, 4
const CONDITION = [5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74]

function main()
    model, flow = Model("model.kind = 'interior'"), builtin_flow("interior")
    eclipse = Model(Config(path = "examples/wasp43b.toml"))
    theta = sample_prior(model, POINTS; seed = 1)
    atmospheres = sample_prior(eclipse, SPECTRA; seed = 1)
    cotangent = evaluate(eclipse, atmospheres)
    planet = Observation(CONDITION[1:4], CONDITION[5:8])
    result = posterior(flow, planet; model)
    calls = [
        () -> evaluate(model, theta),
        () -> foreach(point -> evaluate(model, point), eachcol(theta)),
        () -> Exoflow.sample(flow, CONDITION, POINTS; seed = 1),
        () -> foreach(seed -> Exoflow.sample(flow, CONDITION, 1; seed), 1:FEW),
        () -> evaluate(eclipse, atmospheres),
        () -> Exoflow.vjp(eclipse, atmospheres, cotangent),
        () -> posterior(flow, planet; model),
        () -> foreach(_ -> quantiles(result, :w_vol, [0.16, 0.5, 0.84]), 1:FEW),
        () -> write_csv(result, "target/bench.csv"),
        () -> finalize(Flow("data/interior.safetensors")),
    ]
    for call in calls
        println(minimum(seconds_for(call) for _ in 1:REPEATS))
    end
end

main()
