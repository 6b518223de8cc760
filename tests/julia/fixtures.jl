# Prints what tests/c/fixtures.c prints.
using Exoflow
using Exoflow: bins, description, forward, inverse, jacobian, profile, profile_levels, ranges,
    sample, save, train, units, vjp, warnings

const K2_111B = [5.29, 1.82, 1.82, 2.51]
const SIGMA = [0.765, 0.10, 0.43, 0.74]
const CONDITION = [K2_111B; SIGMA]
const EARTH = [1.0, 0.325, 0.0, 0.0, 0.423, 0.519]
const LAYERS = 4

bits(value) = uppercase(string(reinterpret(UInt64, Float64(value)); base = 16, pad = 16))
emit(label, values) = println(join([label; map(bits, [values...])], " "))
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
    emit("levels", string(profile_levels(model)))
    emit("profile", profile(model, theta[:, 1]; levels = 6))
    emit("rejection", rejection(model, [1.0, 0.6, 0.6, 0.0, 0.4, 0.5]))

    lopsided = Observation(K2_111B, [0.5, 0.1, Inf, 0.5], [1.0, 0.2, Inf, 0.25])
    emit("asymmetric", ln_likelihood(lopsided, y))
    emit("values", stack(values(lopsided); dims = 1))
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

function atmosphere_fixtures(kind)
    config = Config(path = "examples/wasp43b.toml")
    update!(config, "model.layers = $LAYERS")
    update!(config, "model.parameters.temperature_0_k = [50, 2900]")
    update!(config, "model.kind = '$kind'")
    model, planet = Model(config), Observation(config)

    fine = [1900, 1500, 1620, 1600, -4.3, -5.4, -8, -10]
    too_wet = [1900, 1500, 1620, 1600, 0.5, -5.4, -8, -10]
    theta = [fine too_wet]
    y, derived = evaluate_derived(model, theta)
    product = vjp(model, theta, reshape(1:length(y), size(y)))
    linearisation = jacobian(model, theta)

    foreach(println, warnings(model))
    emit("wavelengths", bins(model).wavelengths_um)
    emit("widths", bins(model).full_widths_um)
    emit("measured", values(planet).y)
    emit("y", y)
    emit("derived", derived)
    emit("ln_likelihood", ln_likelihood(planet, y))
    emit("y", product.y)
    emit("gradient", product.gradient)
    emit("y", linearisation.y)
    emit("jacobian", linearisation.jacobian)
    emit("levels", string(profile_levels(model)))
    emit("profile", profile(model, fine))
    emit("prior", sample_prior(model, 2; seed = 7))
    emit("rejection", rejection(model, too_wet))

    emit_failure(() -> vjp(model, theta, zeros(size(y, 1))))
    emit_failure(() -> profile(model, fine; levels = 1))
end

function one_bin_fixtures(config, theta)
    model = Model(config)
    emit("y", evaluate(model, theta))
    emit("derived", evaluate_derived(model, theta).derived)
    emit("gradient", vjp(model, theta, [2.0]).gradient)
    emit("jacobian", jacobian(model, theta).jacobian)
    emit("profile", profile(model, theta; levels = LAYERS))
    emit("rejection", something(rejection(model, theta), ""))
    isempty(theta) && emit_failure(() -> sample_prior(model, 1; seed = 1))
end

function small_atmosphere_fixtures()
    config = Config(path = "one_bin.toml")
    one_bin_fixtures(config, Float64[])
    one_bin_fixtures(update!(config, "model.parameters.temperature_k = [500, 1500]"), [1200.0])

    emit_failure(() -> Observation(config))
    emit_failure(() -> Model(update!(config, "model.parameters.log10_vmr_NH3 = -4")))
    emit_failure(() -> Observation(update!(config, "spectrum = [{ file = 'absent.txt' }]")))
end

function failing_fixtures(model, config)
    emit_failure(() -> Config("[retrieval]\ntarget_es = 5"))
    emit_failure(() -> Config(path = "absent.toml"))
    emit_failure(() -> Flow("absent.safetensors"))
    emit_failure(() -> Flow(codeunits("not weights")))
    emit_failure(() -> builtin_flow("exterior"))
    emit_failure(() -> evaluate(model, [1.0, 0.3, NaN, 0.1, 0.4, 0.5]))
    emit_failure(() -> bins(model))
    emit_failure(() -> vjp(model, EARTH, K2_111B))
    emit_failure(() -> jacobian(model, EARTH))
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
atmosphere_fixtures("transit")
atmosphere_fixtures("eclipse")
small_atmosphere_fixtures()
failing_fixtures(model, config)
