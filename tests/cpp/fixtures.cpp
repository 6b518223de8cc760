// Prints what tests/c/fixtures.c prints.
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <exoflow.hpp>
#include <fstream>
#include <numeric>
#include <sstream>

using namespace exoflow;
using Vector = std::vector<double>;

namespace {

const Vector k2_111b{5.29, 1.82, 1.82, 2.51};
const Vector condition{5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74};
const Vector earth{1.0, 0.325, 0.0, 0.0, 0.423, 0.519};
constexpr std::int64_t layers = 4;

void show(const char *label, const Vector &values) {
    std::printf("%s", label);
    for (const double value : values) {
        std::uint64_t bits;
        std::memcpy(&bits, &value, sizeof bits);
        std::printf(" %016" PRIX64, bits);
    }
    std::printf("\n");
}

void show(const char *label, const std::string &text) {
    std::printf("%s %s\n", label, text.c_str());
}

void show_failure(const std::function<void()> &call) {
    try {
        call();
    } catch (const Error &error) {
        std::printf("failure %d %s\n", error.status(), error.what());
    }
}

template <class Row>
Vector column(const std::vector<Row> &rows, double Row::*field) {
    Vector values;
    for (const Row &row : rows) {
        values.push_back(row.*field);
    }
    return values;
}

void model_fixtures(const Model &model) {
    show("name", model.names(Group::derived)[5]);
    show("unit", model.units(Group::profile)[4]);
    const auto theta = model.sample_prior(2, 7);
    const auto [y, derived] = model.evaluate_derived(theta);
    show("prior", theta);
    show("y", y);
    show("derived", derived);
    show("levels", std::to_string(model.profile_levels()));
    show("profile", model.profile(Values::at(theta.data(), 6), 6));
    show("rejection", model.rejection({1.0, 0.6, 0.6, 0.0, 0.4, 0.5}));

    const auto lopsided =
        Observation::asymmetric(k2_111b, {0.5, 0.1, HUGE_VAL, 0.5}, {1.0, 0.2, HUGE_VAL, 0.25});
    show("asymmetric", lopsided.ln_likelihood(y));
    Vector values;
    for (const Measurement &value : lopsided.values()) {
        values.insert(values.end(), {value.y, value.sigma_minus, value.sigma_plus});
    }
    show("values", values);
    const auto correlated = Observation::correlated({5.29, 1.82}, {0.5, 0.01, 0.01, 0.04});
    show("correlated", correlated.ln_likelihood(Values::at(y.data(), 4)));
}

void flow_fixtures(const Flow &flow) {
    show("name", flow.names(Group::conditions)[5]);
    show("unit", flow.units(Group::conditions)[5]);
    show("description", flow.description());
    const auto [lower, upper] = flow.range(Group::observables, 1);
    show("range", Vector{lower, upper});
    const auto theta = flow.sample(condition, 2, 3);
    show("sample", theta);
    show("ln_density", flow.ln_density(condition, theta));
    const auto latent = flow.forward(condition, theta);
    show("forward", latent.points);
    show("ln_det", latent.ln_det);
    const auto back = flow.inverse(condition, latent.points);
    show("inverse", back.points);
    show("ln_det", back.ln_det);
}

void posterior_fixtures(const Flow &flow, const Model &model, const Config &config) {
    const Observation planet(k2_111b, {0.765, 0.10, 0.43, 0.74});
    const auto posterior = flow.posterior(planet, model, config);
    const auto [mean, sd] = posterior.moments("d_vol");
    const Estimate ln_z = posterior.evidence(), elbo = posterior.elbo();
    const auto columns = posterior.count(Group::columns);
    show("quantiles", posterior.quantiles("d_vol", {0.16, 0.5, 0.84}));
    show("summary",
         Vector{mean, sd, ln_z.value, ln_z.error, elbo.value, elbo.error, posterior.ess()});
    show("resample", posterior.resample(2, 5));
    std::printf("counts %" PRId64 " %" PRId64 " %" PRId64 " %d\n", posterior.draws(), columns,
                posterior.model_calls(), static_cast<int>(posterior.verdict()));
    show("name", posterior.names(Group::columns)[13]);
    show("unit", posterior.units(Group::derived)[0]);
    show("report", posterior.report());
    const auto samples = posterior.samples();
    show("last draw", Vector(samples.end() - columns, samples.end()));
    show("last weight", Vector{posterior.weights().back()});

    const auto unverified = flow.posterior(planet);
    show("explanation", unverified.explanation());
    show_failure([&] { unverified.evidence(); });
    show_failure([&] { unverified.moments("d_vol"); });
    show_failure([&] { unverified.quantiles("m_tot", {1.5}); });
}

bool stop_at_second_epoch(std::int64_t epoch, double training, double validation) {
    show("epoch", Vector{static_cast<double>(epoch), training, validation});
    return epoch < 2;
}

void import_fixtures() {
    show("imported", Flow::import_file("import/nsf.safetensors").sample(Vector{0.5}, 1, 1));
    const auto flow = Flow::import_file("import/glow.pt", Config::load("import/glow.toml"));
    show("imported", flow.sample(Vector{0.5, -1, 2, 0}, 1, 1));
    show_failure([] { Flow::import_file("import/glow.pt"); });
}

void training_fixtures(const Model &model, const Config &config) {
    const auto theta = model.sample_prior(50, 1);
    Flow::train(theta, model.evaluate(theta), 50, config, stop_at_second_epoch)
        .save("trained.safetensors");
    show("trained", Flow::load("trained.safetensors").sample(k2_111b, 1, 1, config));
    show("trained", Flow::train(model, config).sample(condition, 1, 1));
}

void atmosphere_fixtures(const std::string &kind) {
    auto config = Config::load("examples/wasp43b.toml");
    config.update("model.layers = 4");
    config.update("model.parameters.temperature_0_k = [50, 2900]");
    config.update("model.kind = '" + kind + "'");
    const Model model(config);
    const auto planet = Observation::load(config);

    const Vector fine{1900, 1500, 1620, 1600, -4.3, -5.4, -8, -10};
    const Vector too_wet{1900, 1500, 1620, 1600, 0.5, -5.4, -8, -10};
    Vector theta = fine;
    theta.insert(theta.end(), too_wet.begin(), too_wet.end());
    const auto [y, derived] = model.evaluate_derived(theta);
    Vector cotangent(y.size());
    std::iota(cotangent.begin(), cotangent.end(), 1.0);
    const Vjp product = model.vjp(theta, cotangent);
    const Linearisation linearisation = model.jacobian(theta);

    for (const std::string &warning : model.warnings()) {
        std::puts(warning.c_str());
    }
    show("wavelengths", column(model.bins(), &Bin::wavelength_um));
    show("widths", column(model.bins(), &Bin::full_width_um));
    show("measured", column(planet.values(), &Measurement::y));
    show("y", y);
    show("derived", derived);
    show("ln_likelihood", planet.ln_likelihood(y));
    show("y", product.y);
    show("gradient", product.gradient);
    show("y", linearisation.y);
    show("jacobian", linearisation.jacobian);
    show("levels", std::to_string(model.profile_levels()));
    show("profile", model.profile(fine));
    show("prior", model.sample_prior(2, 7));
    show("rejection", model.rejection(too_wet));

    show_failure([&] { model.vjp(theta, Vector(model.bins().size())); });
    show_failure([&] { model.profile(fine, 1); });
}

void one_bin_fixtures(const Config &config, const Vector &theta) {
    const Model model(config);
    show("y", model.evaluate(theta));
    show("derived", model.evaluate_derived(theta).derived);
    show("gradient", model.vjp(theta, {2.0}).gradient);
    show("jacobian", model.jacobian(theta).jacobian);
    show("profile", model.profile(theta, layers));
    show("rejection", model.rejection(theta));
    if (theta.empty()) {
        show_failure([&] { model.sample_prior(1, 1); });
    }
}

void small_atmosphere_fixtures() {
    auto config = Config::load("one_bin.toml");
    one_bin_fixtures(config, {});
    config.update("model.parameters.temperature_k = [500, 1500]");
    one_bin_fixtures(config, {1200.0});

    show_failure([&] { Observation::load(config); });
    config.update("model.parameters.log10_vmr_NH3 = -4");
    show_failure([&] { Model{config}; });
    config.update("spectrum = [{ file = 'absent.txt' }]");
    show_failure([&] { Observation::load(config); });
}

void ordered(Span<const double> cube, Span<double> theta) {
    theta[0] = 4 * cube[0];
    theta[1] = theta[0] * cube[1];
}

void prior_fixtures(const Model &model) {
    const Vector low{1, 2}, high{3, 5};
    const Prior all = Prior::uniform(low, high)
                          .join(Prior::log_uniform(low, high))
                          .join(Prior::gaussian(low, high))
                          .join(Prior::truncated_gaussian(low, high, low, {4, HUGE_VAL}))
                          .join(Prior::correlated_gaussian(low, {0.5, 0.01, 0.01, 0.04}))
                          .join(Prior::from_transform(ordered, 2))
                          .join(Prior::of_model(model))
                          .copy();
    Vector bounds;
    for (const auto [lower, upper] : all.bounds()) {
        bounds.insert(bounds.end(), {lower, upper});
    }
    show("bounds", bounds);
    show("prior", all.sample(2, 3));

    show_failure([&] { Prior::uniform(high, low); });
    show_failure([&] { Prior::gaussian(low, {1.0}); });
    const auto forgetful = [](auto cube, auto theta) { theta[0] = cube[0]; };
    show_failure([&] { Prior::from_transform(forgetful, 2).sample(1, 3); });
}

const Vector line_y{1, 2, 3};

struct Line {
    const Observation &data;
    double slope_error = 0;

    Reply operator()(const Call &call) const {
        const auto [kind, theta, y, derived, slopes] = call;
        if (theta[0] > 3.5) {
            return Reply::reject;
        }
        for (std::size_t index = 0; index < y.size(); ++index) {
            const auto time = static_cast<double>(index);
            y[index] = theta[0] + theta[1] * time;
            if (kind == Kind::jacobians) {
                slopes[2 * index] = 1;
                slopes[2 * index + 1] = time + slope_error;
            }
        }
        derived[0] = theta[0] - theta[1];
        if (kind == Kind::gradients) {
            const Vector pull = data.ln_likelihood_gradient(y);
            slopes[0] = (pull[0] + pull[1]) + pull[2];
            slopes[1] = pull[1] + 2 * pull[2];
        }
        return Reply::fine;
    }
};

Watcher stop_at_third_batch() {
    return [batches = 0](const Standing &now) mutable {
        show(now.stage.c_str(), Vector{static_cast<double>(now.calls), now.ess, now.chi_squared});
        return ++batches != 3;
    };
}

Retrieval line_retrieval(const Observation &data, const std::string &keys = "") {
    Retrieval retrieval(Prior::from_transform(ordered, 2), data,
                        Config("retrieval = { target_ess = 200" + keys + "}"));
    retrieval.set_derived_count(1);
    retrieval.set_name(Group::parameters, 0, "start", "m");
    retrieval.set_name(Group::parameters, 1, "speed", "m/s");
    retrieval.set_name(Group::derived, 0, "before");
    return retrieval;
}

void show_standing(const Retrieval &retrieval) {
    const Standing now = retrieval.progress();
    std::printf("calls %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
                retrieval.calls(Kind::values), retrieval.calls(Kind::gradients),
                retrieval.calls(Kind::jacobians), retrieval.rejected(), now.calls);
    show(now.stage.c_str(), Vector{now.ess, now.chi_squared});
}

void inflation_fixtures(const Observation &data) {
    const Vector y{1, 2.5, 3, 0, 2, 4};
    show_failure([&] { return data.with_inflation(5, 0.5); });
    const auto inflated = data.with_inflation(0.5, 5);
    show("inflated", inflated.ln_likelihood(y));
    show("gradient", inflated.ln_likelihood_gradient(y));
}

void comparison_fixtures(const Posterior &first, const Posterior &second) {
    second.save("line.safetensors");
    const auto loaded = Posterior::load("line.safetensors");
    show("report", loaded.report());
    const auto [ln_factor, error, verdict] = first.bayes_factor(loaded);
    show(verdict == Verdict::trusted ? "trusted" : "doubted", Vector{ln_factor, error});
    show("comparison", first.comparison(loaded, 20));
    show_failure([&] { first.comparison(loaded, -1); });
    show_failure([] { Posterior::load("one_bin.toml"); });
}

void show_file(const char *path) {
    std::ifstream file(path);
    std::string line;
    for (int row = 0; row < 2 && std::getline(file, line); ++row) {
        show(path, line);
    }
    std::remove(path);
}

void export_fixtures() {
    const auto posterior = Posterior::load("line.safetensors");
    posterior.write_csv("line.csv");
    posterior.write_draws("draws.csv", 5, 7);
    posterior.write_getdist("line");
    posterior.write_summary("line.json");
    for (const char *path : {"line.csv", "draws.csv", "line.1.txt", "line.json"}) {
        show_file(path);
    }
    posterior.write_multinest("nest-", Config("multinest.layout = 'modes'"));
    show_file("nest-stats.dat");
    const auto ln_posteriors = posterior.ln_posteriors();
    show("ln posteriors", Vector{ln_posteriors[0], ln_posteriors[1]});
    show_failure([&] { posterior.write_multinest("missing/"); });
    show("seed", std::to_string(posterior.seed()));
    show("made by", posterior.library_version());
    show("config", posterior.config());

    show_failure([] { Posterior::load("posterior_v1.safetensors").config(); });
    show_failure([&] { posterior.write_csv("examples"); });
    show_failure([&] { posterior.write_draws("draws.csv", 0, 7); });
    show_failure([&] { posterior.write_getdist("examples/"); });
    show_failure([&] { posterior.write_summary("examples"); });
}

void callback_fixtures(const Observation &data) {
    const Line line{data};
    Retrieval retrieval = line_retrieval(data);
    show_failure([&] { return retrieval.check_derivatives(line); });
    retrieval.offer_jacobians();
    const DerivativeCheck right = retrieval.check_derivatives(line);
    show(("errors" + right.fault).c_str(), right.errors);
    const DerivativeCheck wrong = retrieval.check_derivatives(Line{data, 1}, {0.25, 0.5});
    std::printf("failure %d %s\n", EXOFLOW_NUMERICAL_ERROR, wrong.fault.c_str());
    show("errors", wrong.errors);

    const Watcher watcher = stop_at_third_batch();
    show_failure([&] { retrieval.posterior(); });
    show_failure([&] { retrieval.run(line, watcher); });
    retrieval.run(line, watcher);
    show_standing(retrieval);
    const Posterior first = retrieval.posterior();
    show_failure([&] { retrieval.extend(100); });
    retrieval.extend(2000, 200000);
    retrieval.run_reentrant(line);
    comparison_fixtures(first, retrieval.posterior());
}

Retrieval checkpointed(const Observation &data, const std::string &keys = "") {
    Retrieval retrieval = line_retrieval(data, ", checkpoint = 'line.ckpt'" + keys);
    retrieval.offer_gradients();
    return retrieval;
}

void interrupt(const Observation &data) {
    Retrieval retrieval = checkpointed(data);
    show_failure([&] { retrieval.tell(line_y); });
    retrieval.ask(2);
    retrieval.recall();
    const Points points = retrieval.ask(2);
    show("asked", points.theta);
    show_failure([&] { retrieval.tell({points.ids[0]}, line_y); });
    retrieval.skip(points.ids[0]);
    show_failure([&] { retrieval.skip(points.ids[0]); });
    show_failure([&] { checkpointed(data).interruptions(); });
}

void ask_tell_fixtures(const Observation &data) {
    std::remove("line.ckpt");
    interrupt(data);
    show_failure([&] { checkpointed(data, ", seed = 2").batch(); });

    Retrieval retrieval = checkpointed(data);
    show("errors", retrieval.check_derivatives(Line{data}).errors);
    const auto ended = retrieval.interruptions();
    std::printf("interruptions %zu %" PRId64 " %" PRId64 "\n", ended.size(), ended[0].id,
                ended[0].times);
    show("interrupted", ended[0].theta);
    while (const Points points = retrieval.ask(5)) {
        for (std::size_t index = points.ids.size(); index-- > 0;) {
            Vector y(3, std::nan("")), derived(1);
            Vector slopes(static_cast<std::size_t>(retrieval.slopes_len(points.kind)));
            Line{data}({points.kind,
                        {&points.theta[2 * index], 2},
                        {y.data(), 3},
                        {derived.data(), 1},
                        {slopes.data(), Values(slopes).size()}});
            retrieval.tell({points.ids[index]}, y, derived, slopes);
        }
    }
    show_standing(retrieval);
}

void built_in_fixtures(const Model &interior) {
    auto config = Config::load("one_bin.toml");
    config.update("model.parameters.temperature_k = [500, 1500]");
    config.update("retrieval.target_ess = 200");
    const Model model(config);
    const Observation data(model.evaluate({1200.0}), {1e-5});
    Retrieval retrieval(Prior::of_model(model), data, config);
    show_failure([&] { retrieval.run(interior); });
    show_failure([&] { retrieval.run(model, stop_at_third_batch()); });
    retrieval.run(model);
    show_standing(retrieval);
}

void variational_fixtures(const Observation &data) {
    Config config("retrieval.method = 'variational'");
    config.update("retrieval.variational = { layers = 2, hidden = [4] }");
    config.update("retrieval.variational = { annealing_steps = 5, max_steps = 20 }");
    Retrieval retrieval(Prior::uniform({0.0, 0.0}, {4, 4}), data, config);
    retrieval.set_derived_count(1);
    retrieval.offer_gradients();
    show_failure([&] { retrieval.flow(); });
    retrieval.run(Line{data});
    show_standing(retrieval);
    const Flow fitted = retrieval.flow();
    const auto [lower, upper] = fitted.bounds({}, 0.25);
    show("lower", lower);
    show("upper", upper);
    show_failure([&] { fitted.bounds({}, -1); });
}

void yardstick_fixtures(const Posterior &chains, const Posterior &other) {
    const auto [time, r_hat] = chains.mixing("speed");
    show("yardsticks",
         Vector{chains.mode("speed"), chains.width_68("speed"), chains.rank("speed", 0.875),
                chains.hellinger("speed", other), chains.hellinger("speed", other, "start"),
                chains.hellinger("speed", {0.75, 1, 1.25, 2}), time, r_hat});
    const RegionMap map = chains.region_map("start", "speed", 4);
    show("bounds", Vector{map.x.lower, map.x.upper, map.y.lower, map.y.upper});
    show("levels", map.levels);
    show("autocorrelation", chains.autocorrelation("speed", 3));
    std::printf("chains %" PRId64 " %" PRId64 "\n", chains.chains().count, chains.chains().steps);

    show_failure([&] { chains.hellinger("speed", other, "absent"); });
    show_failure([&] { chains.rank("speed", std::nan("")); });
    show_failure([&] { chains.hellinger("speed", {1, std::nan("")}); });
    show_failure([&] { chains.highest_density("speed", 68); });
    show_failure([&] { chains.region_map("start", "speed", 1); });
    show_failure([&] { other.chains(); });
    show_failure([&] { other.mixing("speed"); });
    show_failure([&] { other.autocorrelation("speed", 3); });
    show_failure([&] { chains.leakage(); });
}

void metropolis_fixtures(const Observation &data) {
    Retrieval retrieval = line_retrieval(data, ", method = 'metropolis'");
    retrieval.run(Line{data});
    show_standing(retrieval);
    yardstick_fixtures(retrieval.posterior(), Posterior::load("line.safetensors"));
}

void two_mode_fixtures() {
    Retrieval retrieval(Prior::uniform({-2.0}, {2.0}), Observation({1.0}, {0.125}));
    retrieval.run([](const Call &call) {
        call.y[0] = std::abs(call.theta[0]);
        return Reply::fine;
    });
    Vector intervals;
    for (const auto [lower, upper] : retrieval.posterior().highest_density("theta_0", 0.75)) {
        intervals.insert(intervals.end(), {lower, upper});
    }
    show("intervals", intervals);
}

double tent(Span<const double> theta) {
    return theta[0] < 0 ? std::nan("") : -2 * (theta[0] + std::abs(theta[1]));
}

void show_tent(const Retrieval &retrieval) {
    const Estimate ln_z = retrieval.posterior().evidence(), share = retrieval.accepted_share();
    show_standing(retrieval);
    show("tent", Vector{ln_z.value, ln_z.error, share.value, share.error});
}

void likelihood_fixtures() {
    const Prior prior = Prior::uniform({-4, -4}, {4, 4});
    auto called = Retrieval::of_likelihood(prior);
    show_failure([&] { called.offer_gradients(); });
    show_failure([&] { called.accepted_share(); });
    called.run(likelihood(tent));
    show_tent(called);

    auto told = Retrieval::of_likelihood(prior, Config("retrieval.rejected = 'outside_prior'"));
    told.ask(1);
    show_failure([&] { told.tell({HUGE_VAL}); });
    told.recall();
    while (const auto points = told.ask()) {
        Vector ln_l;
        for (std::size_t at = 0; at < points.theta.size(); at += 2) {
            ln_l.push_back(tent({&points.theta[at], 2}));
        }
        told.tell(ln_l);
    }
    show_tent(told);
}

bool stop_after_two_epochs(const TrainingStanding &now) {
    if (now.epoch == 2) {
        show(now.stage.c_str(), Vector{now.share_done, 2, now.training_loss, now.validation_loss});
    }
    return now.epoch != 2;
}

bool stop_at_once(const TrainingStanding &now) {
    show("stage", now.stage);
    return false;
}

void show_measured(const Flow &flow) {
    const Vector measured = flow.measure({1, 2, 3, 2, 3, 4}, 3);
    show("measured", measured);
    show("trained", flow.sample(Values::at(measured.data(), 6), 1, 1));
}

void simulation_fixtures(const Flow &flow, const Model &model, const Config &plain) {
    const Observation unused(line_y, line_y);
    const Simulator line{Line{unused}, 3, 1};
    const Prior prior = Prior::uniform({0.0, 0.0}, {4, 4});
    Config config = plain.copy();
    show_measured(Flow::train_on_callback(prior, line, config, stop_after_two_epochs));
    prior.simulate(line, "0.shard", {0, 2}, config);
    prior.simulate(line, "1.shard", {1, 2}, config);
    config.update("training.tables = ['0.shard', '1.shard']");
    show_measured(Flow::train_on_tables(config));

    model.simulate("1.shard", {}, plain);
    show_failure([&] { Flow::train_on_tables(config); });
    config.update("training.tables = '1.shard'");
    show("simulated",
         Flow::train_predictive_on_tables(config, stop_after_two_epochs).sample({}, 1, 1));

    show_failure([&] { model.simulate("0.shard", {}, plain, stop_at_once); });
    show_failure([&] { prior.simulate(line, "0.shard", {}, plain, stop_at_once); });
    show_failure([&] { model.simulate("0.shard", {2, 2}, plain); });
    show_failure([&] { Flow::train_on_callback(prior, {line.model, -1}); });
    show_failure([&] { Flow::train_predictive_on_tables(plain); });
    show_failure([&] { flow.measure({1, std::nan(""), 1, 1}, 1); });
}

void retrieval_fixtures(const Model &model) {
    const Observation data(line_y, {0.25, 0.25, 0.25});
    inflation_fixtures(data);
    callback_fixtures(data);
    export_fixtures();
    ask_tell_fixtures(data);
    variational_fixtures(data);
    metropolis_fixtures(data);
    two_mode_fixtures();
    likelihood_fixtures();
    built_in_fixtures(model);
}

void predictive_fixtures(const Model &model, const Config &config) {
    const Observation planet(k2_111b, {0.765, 0.10, 0.43, 0.74});
    auto y = model.evaluate(model.sample_prior(50, 1));
    const auto exact = Flow::load("trained.safetensors");
    const auto predictive = Flow::train_predictive(y, 50, config, stop_at_second_epoch);
    const auto result = exact.posterior(predictive, planet, Config("retrieval.target_ess = 100"));
    const Estimate ln_z = result.evidence();
    const Leakage leakage = result.leakage();
    show("predictive", Vector{ln_z.value, ln_z.error, leakage.observables, leakage.parameters});
    const auto simulated = Flow::train_predictive(model, config, stop_at_second_epoch);
    show("simulated", simulated.sample({}, 1, 1));

    show_failure([&] { exact.posterior(planet); });
    show_failure([&] { exact.posterior(simulated, planet); });
    show_failure([&] { exact.posterior(predictive, planet, model); });
    y[5] = std::nan("");
    show_failure([&] { Flow::train_predictive(y, 50, config); });
}

void calibration_fixtures(const Flow &flow, const Model &model) {
    const Config config("calibration.draws = 16");
    const auto exact = Flow::load("trained.safetensors");
    const auto theta = model.sample_prior(3, 2);
    const auto y = model.evaluate(theta);
    const Calibration plain = exact.calibrate(y, theta, config);
    show("ranks", plain.values("ranks"));
    show("rmse", plain.values("rmse"));
    for (const std::string &name : plain.names()) {
        show("figure", name);
    }

    const Calibration copy = flow.calibrate(condition, theta, model, config).copy();
    const Shape shape = copy.shape("recalculation_errors");
    std::printf("shape %" PRId64 " %" PRId64 "\n", shape.rows, shape.columns);
    show("recalculation", copy.values("recalculation_errors"));
    std::ostringstream report;
    report << copy;
    show("report", report.str());
    show("calibration_error", Vector{calibration_error({0.125, 0.25, 0.5, 0.625})});

    show_failure([&] { plain.values("rejected"); });
    show_failure([&] { plain.shape("RMSE"); });
    show_failure([&] { exact.calibrate(Values::at(y.data(), 2 * 4), theta, config); });
    show_failure([] { calibration_error(k2_111b); });
}

void failing_fixtures(const Model &model, Config config) {
    show_failure([] { Config("[retrieval]\ntarget_es = 5"); });
    show_failure([] { Config::load("absent.toml"); });
    show_failure([] { Flow::load("absent.safetensors"); });
    show_failure([] { Flow::from_bytes("not weights", 11); });
    show_failure([] { Flow::builtin("exterior"); });
    show_failure([&] { model.evaluate({1.0, 0.3, std::nan(""), 0.1, 0.4, 0.5}); });
    show_failure([&] { model.bins(); });
    show_failure([&] { model.vjp(earth, k2_111b); });
    show_failure([&] { model.jacobian(earth); });
    show_failure([] { Observation(k2_111b, {1.0, 0.0, 1.0, 1.0}); });
    show_failure([] { Observation(k2_111b, {1.0, 1.0, 1.0}); });
    config.update("model.surface_temperature_k = 400");
    show_failure([&] { Model{config}; });
}

}  // namespace

int main() {
    const Config config(R"(model.kind = 'interior'
                           network = { blocks = 2, hidden = [8] }
                           training = { simulations = 200, epochs = 3 }
                           retrieval.target_ess = 3000)");
    const Model model(config);
    const auto flow = Flow::builtin("interior");
    std::printf("version %d\n", version());
    model_fixtures(model);
    flow_fixtures(flow);
    posterior_fixtures(flow, model, config);
    import_fixtures();
    training_fixtures(model, config);
    atmosphere_fixtures("transit");
    atmosphere_fixtures("eclipse");
    small_atmosphere_fixtures();
    prior_fixtures(model);
    retrieval_fixtures(model);
    simulation_fixtures(flow, model, config);
    predictive_fixtures(model, config);
    calibration_fixtures(flow, model);
    failing_fixtures(model, config.copy());
}
