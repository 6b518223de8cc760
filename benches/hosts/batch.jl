using Exoflow

const POINTS, REPEATS = 10_000, 6
const CLOCKS_PER_SECOND = 1e6
const CONDITION = [5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74]

now() = @ccall(clock()::Clong) / CLOCKS_PER_SECOND

function main()
    model, flow = Model("model.kind = 'interior'"), builtin_flow("interior")
    theta = sample_prior(model, POINTS; seed = 1)
    evaluating = sampling = Inf
    for _ in 1:REPEATS
        start = now()
        evaluate(model, theta)
        middle = now()
        Exoflow.sample(flow, CONDITION, POINTS; seed = 1)
        sampling = min(sampling, now() - middle)
        evaluating = min(evaluating, middle - start)
    end
    println(evaluating, " ", sampling)
end

main()
