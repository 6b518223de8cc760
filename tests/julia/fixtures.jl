# Prints what tests/c/fixtures.c prints.
using Exoflow
using Exoflow: bins, description, forward, inverse, jacobian, profile, profile_levels, ranges,
    sample, save, train, units, vjp, warnings
using Exoflow: measure, simulate, train_on_callback, train_on_tables, train_predictive_on_tables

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

function stop_at_second_epoch(epoch, training, validation)
    emit("epoch", [epoch, training, validation])
    return epoch < 2
end

function import_fixtures()
    emit("imported", sample(import_flow("import/nsf.safetensors"), [0.5], 1; seed = 1))
    flow = import_flow("import/glow.pt"; config = Config(path = "import/glow.toml"))
    emit("imported", sample(flow, [0.5, -1, 2, 0], 1; seed = 1))
    emit_failure(() -> import_flow("import/glow.pt"))
end

function training_fixtures(model, config)
    progress = stop_at_second_epoch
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

ordered(cube) = [4cube[1], 4cube[1] * cube[2]]

function prior_fixtures(model)
    low, high = [1, 2], [3, 5]
    all = [
        uniform_prior(low, high)
        log_uniform_prior(low, high)
        gaussian_prior(low, high)
        gaussian_prior(low, high; lower = low, upper = [4, Inf])
        gaussian_prior(low, [0.5 0.01; 0.01 0.04])
        Prior(ordered, 2)
        Prior(model)
    ]
    emit("bounds", stack(Exoflow.bounds(all); dims = 1))
    emit("prior", sample_prior(copy(all), 2; seed = 3))

    emit_failure(() -> uniform_prior(high, low))
    emit_failure(() -> gaussian_prior(low, [1]))
    emit_failure(() -> sample_prior(Prior(cube -> [cube[1], NaN], 2), 1; seed = 3))
end

const LINE_Y = [1, 2, 3]
const LINE_DATA = Observation(LINE_Y, fill(0.25, 3))

function line(theta, kind = :values; slope_error = 0)
    start, speed = theta
    start > 3.5 && return nothing
    times = [0, 1, 2]
    y, derived = start .+ speed * times, [start - speed]
    kind == :values && return (; y, derived)
    kind == :jacobians && return (; y, derived, jacobian = [ones(3) times .+ slope_error])
    pull = ln_likelihood_gradient(LINE_DATA, y)
    return (; y, derived, gradient = [(pull[1] + pull[2]) + pull[3], pull[2] + 2pull[3]])
end

function stop_at_third_batch()
    batches = 0
    return function ((; stage, calls, ess, chi_squared),)
        emit(stage, [calls, ess, chi_squared])
        return (batches += 1) != 3
    end
end

function line_retrieval(keys = ""; offers...)
    config = Config("retrieval = { target_ess = 200 $keys }")
    parameters, derived = [:start => "m", :speed => "m/s"], ["before"]
    return Retrieval(Prior(ordered, 2), LINE_DATA; config, parameters, derived, offers...)
end

function emit_standing(retrieval)
    now = Exoflow.progress(retrieval)
    emit("calls", join([Exoflow.calls(retrieval)..., Exoflow.rejected(retrieval), now.calls], " "))
    emit(now.stage, [now.ess, now.chi_squared])
end

function inflation_fixtures()
    y = [1 0; 2.5 2; 3 4]
    emit_failure(() -> with_inflation(LINE_DATA, 5, 0.5))
    inflated = with_inflation(LINE_DATA, 0.5, 5)
    emit("inflated", ln_likelihood(inflated, y))
    emit("gradient", ln_likelihood_gradient(inflated, y))
end

function comparison_fixtures(first, second)
    save(second, "line.safetensors")
    loaded = Posterior("line.safetensors")
    emit("report", repr("text/plain", loaded))
    ln_factor, error, doubt = bayes_factor(first, loaded)
    emit(doubt == :trusted ? "trusted" : "doubted", [ln_factor, error])
    emit("comparison", comparison(first, loaded; prior_odds = 20))
    emit_failure(() -> comparison(first, loaded; prior_odds = -1))
    emit_failure(() -> Posterior("one_bin.toml"))
end

function emit_file(path)
    foreach(line -> emit(path, line), readlines(path)[1:2])
    rm(path)
end

function export_fixtures()
    result = Posterior("line.safetensors")
    write_csv(result, "line.csv")
    write_draws(result, "draws.csv", 5; seed = 7)
    write_getdist(result, "line")
    write_summary(result, "line.json")
    foreach(emit_file, ["line.csv", "draws.csv", "line.1.txt", "line.json"])
    write_multinest(result, "nest-"; config = Config("multinest.layout = 'modes'"))
    emit_file("nest-stats.dat")
    emit("ln posteriors", ln_posteriors(result)[1:2])
    emit_failure(() -> write_multinest(result, "missing/"))
    (; library_version, seed, config) = provenance(result)
    emit("seed", string(seed))
    emit("made by", string(library_version))
    emit("config", config)

    emit_failure(() -> provenance(Posterior("posterior_v1.safetensors")))
    emit_failure(() -> write_csv(result, "examples"))
    emit_failure(() -> write_draws(result, "draws.csv", 0; seed = 7))
    emit_failure(() -> write_getdist(result, "examples/"))
    emit_failure(() -> write_summary(result, "examples"))
end

function callback_fixtures()
    emit_failure(() -> check_derivatives(line, line_retrieval()))
    retrieval = line_retrieval(jacobians = true)
    errors, fault = check_derivatives(line, retrieval)
    emit(something(fault, "errors"), errors)
    mistaken(arguments...) = line(arguments...; slope_error = 1)
    errors, fault = check_derivatives(mistaken, retrieval; cube = [0.25, 0.5])
    emit("failure", "$(Exoflow.C.EXOFLOW_NUMERICAL_ERROR) $fault")
    emit("errors", errors)

    progress = stop_at_third_batch()
    emit_failure(() -> posterior(retrieval))
    emit_failure(() -> run!(line, retrieval; progress))
    emit_standing(run!(line, retrieval; progress))
    first = posterior(retrieval)
    emit_failure(() -> extend!(retrieval; target_ess = 100))
    extend!(retrieval; target_ess = 2000, max_model_calls = 200_000)
    comparison_fixtures(first, posterior(run!(line, retrieval)))
end

checkpointed(keys = "") = line_retrieval(", checkpoint = 'line.ckpt' $keys"; gradients = true)

function interrupt()
    retrieval = checkpointed()
    emit_failure(() -> tell!(retrieval, LINE_Y))
    ask!(retrieval; most = 2)
    theta, ids = ask!(recall!(retrieval); most = 2)
    emit("asked", theta)
    emit_failure(() -> tell!(retrieval, LINE_Y; ids = ids[1:1]))
    skip!(retrieval, ids[1])
    emit_failure(() -> skip!(retrieval, ids[1]))
    emit_failure(() -> interruptions(checkpointed()))
    finalize(retrieval)
end

function ask_tell_fixtures()
    rm("line.ckpt"; force = true)
    interrupt()
    changed = checkpointed(", seed = 2")
    emit_failure(() -> ask!(changed))
    finalize(changed)

    retrieval = checkpointed()
    emit("errors", check_derivatives(line, retrieval).errors)
    ended = interruptions(retrieval)
    emit("interruptions", "$(length(ended)) $(ended[1].id) $(ended[1].times)")
    emit("interrupted", ended[1].theta)
    rejection = (y = fill(NaN, 3), derived = [0], gradient = [0, 0])
    while (points = ask!(retrieval; most = 5)) !== nothing
        answers = [something(line(theta, :gradients), rejection) for theta in eachcol(points.theta)]
        y, derived, gradient = (stack(getfield.(reverse(answers), field)) for field in 1:3)
        tell!(retrieval, y; ids = reverse(points.ids), derived, gradient)
    end
    emit_standing(retrieval)
end

function built_in_fixtures(interior)
    config = Config(path = "one_bin.toml")
    update!(config, "model.parameters.temperature_k = [500, 1500]\nretrieval.target_ess = 200")
    model = Model(config)
    retrieval = Retrieval(Prior(model), Observation(evaluate(model, [1200]), [1e-5]); config)
    emit_failure(() -> run!(retrieval, interior))
    emit_failure(() -> run!(retrieval, model; progress = stop_at_third_batch()))
    emit_standing(run!(retrieval, model))
end

function variational_fixtures()
    config = Config("retrieval.method = 'variational'")
    update!(config, "retrieval.variational = { layers = 2, hidden = [4] }")
    update!(config, "retrieval.variational = { annealing_steps = 5, max_steps = 20 }")
    prior = uniform_prior([0, 0], [4, 4])
    retrieval = Retrieval(prior, LINE_DATA; config, derived = [:before], gradients = true)
    emit_failure(() -> Flow(retrieval))
    emit_standing(run!(line, retrieval))
    lower, upper = Exoflow.bounds(Flow(retrieval); margin = 0.25)
    emit("lower", lower)
    emit("upper", upper)
    emit_failure(() -> Exoflow.bounds(Flow(retrieval); margin = -1))
end

function yardstick_fixtures(chains, other)
    (; time, r_hat) = mixing(chains, :speed)
    emit("yardsticks", [
        Exoflow.mode(chains, :speed), width_68(chains, :speed), Exoflow.rank(chains, :speed, 0.875),
        hellinger(chains, :speed, other), hellinger(chains, :speed, other, "start"),
        hellinger(chains, :speed, [0.75, 1, 1.25, 2]), time, r_hat,
    ])
    (; x, y, levels) = region_map(chains, :start, :speed, 4)
    emit("bounds", [x[1], x[4], y[1], y[4]])
    emit("levels", levels)
    emit("autocorrelation", autocorrelation(chains, :speed, 3))
    emit("chains", join(Exoflow.chains(chains), " "))

    emit_failure(() -> hellinger(chains, :speed, other, :absent))
    emit_failure(() -> Exoflow.rank(chains, :speed, NaN))
    emit_failure(() -> hellinger(chains, :speed, [1, NaN]))
    emit_failure(() -> highest_density(chains, :speed, 68))
    emit_failure(() -> region_map(chains, :start, :speed, 1))
    emit_failure(() -> Exoflow.chains(other))
    emit_failure(() -> mixing(other, :speed))
    emit_failure(() -> autocorrelation(other, :speed, 3))
    emit_failure(() -> leakage(chains))
end

function metropolis_fixtures()
    retrieval = run!(line, line_retrieval(", method = 'metropolis'"))
    emit_standing(retrieval)
    yardstick_fixtures(posterior(retrieval), Posterior("line.safetensors"))
end

function two_mode_fixtures()
    retrieval = Retrieval(uniform_prior(-2, 2), Observation([1], [0.125]))
    intervals = highest_density(posterior(run!(theta -> abs.(theta), retrieval)), :theta_0, 0.75)
    emit("intervals", stack(interval -> [interval.lower, interval.upper], intervals))
end

tent((x, y)) = x < 0 ? NaN : -2 * (x + abs(y))

function emit_tent(retrieval)
    emit_standing(retrieval)
    emit("tent", [evidence(posterior(retrieval))..., Exoflow.accepted_share(retrieval)...])
end

function likelihood_fixtures()
    prior = uniform_prior([-4, -4], [4, 4])
    emit_failure(() -> Retrieval(prior; gradients = true))
    emit_failure(() -> Exoflow.accepted_share(Retrieval(prior)))
    emit_tent(run!(tent, Retrieval(prior)))

    told = Retrieval(prior; config = Config("retrieval.rejected = 'outside_prior'"))
    emit_failure(() -> run!(_ -> Inf, told))
    while (points = ask!(told)) !== nothing
        tell!(told, map(tent, eachcol(points.theta)))
    end
    emit_tent(told)
end

function stop_after_two_epochs((; stage, share_done, epoch, training_loss, validation_loss))
    epoch == 2 && emit(stage, [share_done, epoch, training_loss, validation_loss])
    return epoch != 2
end

function stop_at_once(now)
    emit("stage", now.stage)
    return false
end

function emit_measured(flow)
    measured = measure(flow, [1 2; 2 3; 3 4]; seed = 3)
    emit("measured", measured)
    emit("trained", sample(flow, measured[:, 1], 1; seed = 1))
end

function simulation_fixtures(flow, model, config)
    prior, with_tables = uniform_prior([0, 0], [4, 4]), copy(config)
    emit_measured(train_on_callback(line, prior, 3; config, progress = stop_after_two_epochs))
    foreach(shard -> simulate(line, prior, 3, "$shard.shard"; shard, shards = 2, config), 0:1)
    update!(with_tables, "training.tables = ['0.shard', '1.shard']")
    emit_measured(train_on_tables(with_tables))

    simulate(model, "1.shard"; config)
    emit_failure(() -> train_on_tables(with_tables))
    update!(with_tables, "training.tables = '1.shard'")
    predictive = train_predictive_on_tables(with_tables; progress = stop_after_two_epochs)
    emit("simulated", sample(predictive, Float64[], 1; seed = 1))

    emit_failure(() -> simulate(model, "0.shard"; config, progress = stop_at_once))
    emit_failure(() -> simulate(line, prior, 3, "0.shard"; config, progress = stop_at_once))
    emit_failure(() -> simulate(model, "0.shard"; shard = 2, shards = 2, config))
    emit_failure(() -> train_on_callback(line, prior, -1))
    emit_failure(() -> train_predictive_on_tables(config))
    emit_failure(() -> measure(flow, [1, NaN, 1, 1]; seed = 1))
end

function predictive_fixtures(model, config)
    planet, exact = Observation(K2_111B, SIGMA), Flow("trained.safetensors")
    y = evaluate(model, sample_prior(model, 50; seed = 1))
    predictive = Exoflow.train_predictive(y; config, progress = stop_at_second_epoch)
    result = posterior(exact, planet; predictive, config = Config("retrieval.target_ess = 100"))
    (; observables, parameters) = leakage(result)
    emit("predictive", [evidence(result)..., observables, parameters])
    simulated = Exoflow.train_predictive(model; config, progress = stop_at_second_epoch)
    emit("simulated", sample(simulated, Float64[], 1; seed = 1))

    emit_failure(() -> posterior(exact, planet))
    emit_failure(() -> posterior(exact, planet; predictive = simulated))
    emit_failure(() -> posterior(exact, planet; predictive, model))
    y[2, 2] = NaN
    emit_failure(() -> Exoflow.train_predictive(y; config))
end

function calibration_fixtures(flow, model)
    config, exact = Config("calibration.draws = 16"), Flow("trained.safetensors")
    theta = sample_prior(model, 3; seed = 2)
    y = evaluate(model, theta)
    plain = calibrate(exact, y, theta; config)
    emit("ranks", plain[:ranks])
    emit("rmse", plain["rmse"])
    foreach(name -> emit("figure", String(name)), keys(plain))

    full = calibrate(flow, CONDITION, theta; model, config)
    kept = copy(full)
    finalize(full)
    emit("shape", join(reverse(size(kept[:recalculation_errors])), " "))
    emit("recalculation", kept[:recalculation_errors])
    emit("report", repr("text/plain", kept))
    emit("calibration_error", [calibration_error([0.125, 0.25, 0.5, 0.625])])

    emit_failure(() -> plain[:rejected])
    emit_failure(() -> plain[:RMSE])
    emit_failure(() -> calibrate(exact, y[:, 1:2], theta; config))
    emit_failure(() -> calibration_error(K2_111B))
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
import_fixtures()
training_fixtures(model, config)
atmosphere_fixtures("transit")
atmosphere_fixtures("eclipse")
small_atmosphere_fixtures()
prior_fixtures(model)
inflation_fixtures()
callback_fixtures()
export_fixtures()
ask_tell_fixtures()
variational_fixtures()
metropolis_fixtures()
two_mode_fixtures()
likelihood_fixtures()
built_in_fixtures(model)
simulation_fixtures(flow, model, config)
predictive_fixtures(model, config)
calibration_fixtures(flow, model)
failing_fixtures(model, config)
