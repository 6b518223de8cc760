# Prints what tests/c/fixtures.c prints.
using Exoflow
using Exoflow: description, forward, inverse, profile, ranges, sample, save, train, units

const K2_111B = [5.29, 1.82, 1.82, 2.51]
const SIGMA = [0.765, 0.10, 0.43, 0.74]
const CONDITION = [K2_111B; SIGMA]

bits(value) = uppercase(string(reinterpret(UInt64, Float64(value)); base = 16, pad = 16))
emit(label, values) = println(label, " ", join(map(bits, values), " "))
emit(label, text::String) = println(label, " ", text)

function emit_failure(call)
    try
        call()
    catch failure
        println("failure ", failure.status, " ", failure.message)
    end
end

function model_fixtures(model)
    emit("name", names(model, :derived)[6])
    emit("unit", units(model, :profile)[5])
    theta = sample_prior(model, 2; seed = 7)
    y, derived = evaluate_derived(model, theta)
    emit("prior", theta)
    emit("y", y)
    emit("derived", derived)
    emit("profile", profile(model, theta[:, 1]; levels = 6))
    emit("rejection", rejection(model, [1.0, 0.6, 0.6, 0.0, 0.4, 0.5]))

    lopsided = Observation(K2_111B, [0.5, 0.1, Inf, 0.5], [1.0, 0.2, Inf, 0.25])
    emit("asymmetric", ln_likelihood(lopsided, y))
    correlated = Observation(K2_111B[1:2], [0.5 0.01; 0.01 0.04])
    emit("correlated", ln_likelihood(correlated, reshape(y[:, 1], 2, 2)))
end

function flow_fixtures(flow)
    emit("name", names(flow, :conditions)[6])
    emit("unit", units(flow, :conditions)[6])
    emit("description", description(flow))
    emit("range", ranges(flow, :observables)[2])
    theta = sample(flow, CONDITION, 2; seed = 3)
    emit("sample", theta)
    emit("ln_density", ln_density(flow, CONDITION, theta))
    z, ln_det = forward(flow, CONDITION, theta)
    emit("forward", z)
    emit("ln_det", ln_det)
    back, ln_det = inverse(flow, CONDITION, z)
    emit("inverse", back)
    emit("ln_det", ln_det)
end

function posterior_fixtures(flow, model, config)
    planet = Observation(K2_111B, SIGMA)
    result = posterior(flow, planet; model, config)
    emit("quantiles", quantiles(result, :d_vol, [0.16, 0.5, 0.84]))
    emit("summary", [moments(result, :d_vol)..., evidence(result)..., elbo(result)..., ess(result)])
    emit("resample", resample(result, 2; seed = 5))
    counts = [reverse(size(result))..., Exoflow.model_calls(result), verdict(result) != :trusted]
    emit("counts", join(counts, " "))
    emit("name", names(result)[14])
    emit("unit", units(result, :derived)[1])
    emit("report", repr("text/plain", result))
    draws, weights = samples(result)
    emit("last draw", draws[:, end])
    emit("last weight", [weights[end]])

    unverified = posterior(flow, planet)
    emit("explanation", explanation(unverified))
    emit_failure(() -> evidence(unverified))
    emit_failure(() -> moments(unverified, :d_vol))
    emit_failure(() -> quantiles(unverified, "m_tot", 1.5))
end

function training_fixtures(model, config)
    function progress(epoch, training, validation)
        emit("epoch", [epoch, training, validation])
        return epoch < 2
    end
    theta = sample_prior(model, 50; seed = 1)
    save(train(theta, evaluate(model, theta); config, progress), "trained.safetensors")
    emit("trained", sample(Flow("trained.safetensors"), K2_111B, 1; seed = 1, config))
    emit("trained", sample(train(model; config), CONDITION, 1; seed = 1))
end

function failing_fixtures(model, config)
    emit_failure(() -> Config("[retrieval]\ntarget_es = 5"))
    emit_failure(() -> Config(path = "absent.toml"))
    emit_failure(() -> Flow("absent.safetensors"))
    emit_failure(() -> Flow(codeunits("not weights")))
    emit_failure(() -> builtin_flow("exterior"))
    emit_failure(() -> evaluate(model, [1.0, 0.3, NaN, 0.1, 0.4, 0.5]))
    emit_failure(() -> Observation(K2_111B, [1, 0, 1, 1]))
    emit_failure(() -> Observation(K2_111B, SIGMA[1:3]))
    emit_failure(() -> Model(update!(config, "model.surface_temperature_k = 400")))
end

config = Config("""
    model.kind = 'interior'
    network = { blocks = 2, hidden = [8] }
    training = { simulations = 200, epochs = 3 }
    retrieval.target_ess = 3000
    """)
model = Model(config)
flow = builtin_flow("interior")
println("version ", Exoflow.C.exoflow_version())
model_fixtures(model)
flow_fixtures(flow)
posterior_fixtures(flow, model, config)
training_fixtures(model, config)
failing_fixtures(model, config)
