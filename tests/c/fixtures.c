/* Prints the results and failures that every binding must reproduce. Numbers are their bits. */
#include <inttypes.h>

#include "check.h"

#define SHOW(label, array) show(label, array, LEN(array))
#define TEXT(label, call) (OK(call), printf("%s %s\n", label, text))

static char text[8192];

static void show(const char *label, const double *values, int64_t count) {
    printf("%s", label);
    for (int64_t index = 0; index < count; ++index) {
        uint64_t bits;
        memcpy(&bits, values + index, sizeof bits);
        printf(" %016" PRIX64, bits);
    }
    printf("\n");
}

static void show_failure(exoflow_status status) {
    CHECK(status != EXOFLOW_OK);
    exoflow_last_error(text, sizeof text);
    printf("failure %d %s\n", (int)status, text);
}

static int32_t stop_at_second_epoch(void *unused, int64_t epoch, double training,
                                    double validation) {
    const double values[] = {(double)epoch, training, validation};
    (void)unused;
    SHOW("epoch", values);
    return epoch == 2;
}

static void show_levels(const exoflow_model *model) {
    int64_t levels;
    OK(exoflow_model_profile_levels(model, &levels));
    printf("levels %d\n", (int)levels);
}

static void model_fixtures(Setup s) {
    const double too_wet[6] = {1.0, 0.6, 0.6, 0.0, 0.4, 0.5};
    const double covariance[4] = {0.5, 0.01, 0.01, 0.04};
    const double minus[4] = {0.5, 0.1, INFINITY, 0.5}, plus[4] = {1.0, 0.2, INFINITY, 0.25};
    double theta[12], y[8], derived[16], profile[36], ln_l[2], values[4 * VALUE_COLUMNS];
    exoflow_observation *observation;

    TEXT("name", exoflow_model_name(s.model, EXOFLOW_DERIVED, 5, text, sizeof text, NULL));
    TEXT("unit", exoflow_model_unit(s.model, EXOFLOW_PROFILE, 4, text, sizeof text, NULL));
    OK(exoflow_model_sample_prior(s.model, 7, theta, 12));
    OK(exoflow_model_evaluate_derived(s.model, theta, 12, y, 8, derived, 16));
    OK(exoflow_model_profile(s.model, theta, 6, profile, 36));
    SHOW("prior", theta);
    SHOW("y", y);
    SHOW("derived", derived);
    show_levels(s.model);
    SHOW("profile", profile);
    TEXT("rejection", exoflow_model_rejection(s.model, too_wet, 6, text, sizeof text, NULL));

    OK(exoflow_observation_asymmetric(K2_111B, minus, plus, 4, &observation));
    OK(exoflow_observation_ln_likelihood(observation, y, 8, ln_l, 2));
    SHOW("asymmetric", ln_l);
    OK(exoflow_observation_values(observation, WHOLE(values)));
    SHOW("values", values);
    exoflow_observation_free(observation);
    OK(exoflow_observation_correlated(K2_111B, 2, covariance, 4, &observation));
    OK(exoflow_observation_ln_likelihood(observation, y, 4, ln_l, 2));
    SHOW("correlated", ln_l);
    exoflow_observation_free(observation);
}

static void flow_fixtures(Setup s) {
    double range[2], theta[12], z[12], ln[2];
    TEXT("name", exoflow_flow_name(s.flow, EXOFLOW_CONDITIONS, 5, text, sizeof text, NULL));
    TEXT("unit", exoflow_flow_unit(s.flow, EXOFLOW_CONDITIONS, 5, text, sizeof text, NULL));
    TEXT("description", exoflow_flow_description(s.flow, text, sizeof text, NULL));
    OK(exoflow_flow_range(s.flow, EXOFLOW_OBSERVABLES, 1, range, range + 1));
    SHOW("range", range);
    OK(exoflow_flow_sample(s.flow, NULL, K2_111B_CONDITION, 8, 3, theta, 12));
    SHOW("sample", theta);
    OK(exoflow_flow_ln_density(s.flow, NULL, K2_111B_CONDITION, 8, theta, 12, ln, 2));
    SHOW("ln_density", ln);
    OK(exoflow_flow_forward(s.flow, NULL, K2_111B_CONDITION, 8, theta, 12, z, 12, ln, 2));
    SHOW("forward", z);
    SHOW("ln_det", ln);
    OK(exoflow_flow_inverse(s.flow, NULL, K2_111B_CONDITION, 8, z, 12, theta, 12, ln, 2));
    SHOW("inverse", theta);
    SHOW("ln_det", ln);
}

static void posterior_fixtures(Setup s) {
    const double levels[3] = {0.16, 0.5, 0.84};
    double quantiles[3], summary[7], draws[28];
    int64_t column, count, columns, calls;
    int32_t verdict;
    exoflow_posterior *posterior;

    OK(exoflow_flow_posterior(s.flow, s.planet, s.model, s.config, &posterior));
    OK(exoflow_posterior_column(posterior, "d_vol", &column));
    OK(exoflow_posterior_quantiles(posterior, column, levels, 3, quantiles));
    OK(exoflow_posterior_moments(posterior, column, summary, summary + 1));
    OK(exoflow_posterior_evidence(posterior, summary + 2, summary + 3));
    OK(exoflow_posterior_elbo(posterior, summary + 4, summary + 5));
    OK(exoflow_posterior_ess(posterior, summary + 6));
    OK(exoflow_posterior_resample(posterior, 5, draws, 28));
    OK(exoflow_posterior_shape(posterior, &count, &columns));
    OK(exoflow_posterior_model_calls(posterior, &calls));
    OK(exoflow_posterior_verdict(posterior, &verdict));
    SHOW("quantiles", quantiles);
    SHOW("summary", summary);
    SHOW("resample", draws);
    printf("counts %d %d %d %d\n", (int)count, (int)columns, (int)calls, (int)verdict);
    TEXT("name", exoflow_posterior_name(posterior, EXOFLOW_COLUMNS, 13, text, sizeof text, NULL));
    TEXT("unit", exoflow_posterior_unit(posterior, EXOFLOW_DERIVED, 0, text, sizeof text, NULL));
    TEXT("report", exoflow_posterior_report(posterior, text, sizeof text, NULL));

    double *samples = malloc((size_t)(count * columns) * sizeof *samples);
    OK(exoflow_posterior_samples(posterior, samples, count * columns));
    show("last draw", samples + (count - 1) * columns, columns);
    OK(exoflow_posterior_weights(posterior, samples, count));
    show("last weight", samples + count - 1, 1);
    free(samples);
    exoflow_posterior_free(posterior);

    const double too_high = 1.5;
    OK(exoflow_flow_posterior(s.flow, s.planet, NULL, NULL, &posterior));
    TEXT("explanation", exoflow_posterior_explanation(posterior, text, sizeof text, NULL));
    show_failure(exoflow_posterior_evidence(posterior, summary, summary + 1));
    show_failure(exoflow_posterior_column(posterior, "d_vol", &column));
    show_failure(exoflow_posterior_quantiles(posterior, 0, &too_high, 1, quantiles));
    exoflow_posterior_free(posterior);
}

static void import_fixtures(void) {
    const double condition[] = {0.5, -1, 2, 0};
    double mass_and_ratio[2], draw[3];
    exoflow_config *config;
    exoflow_flow *flow;
    OK(exoflow_flow_import("import/nsf.safetensors", NULL, &flow));
    OK(exoflow_flow_sample(flow, NULL, condition, 1, 1, mass_and_ratio, 2));
    SHOW("imported", mass_and_ratio);
    exoflow_flow_free(flow);

    OK(exoflow_config_load("import/glow.toml", &config));
    OK(exoflow_flow_import("import/glow.pt", config, &flow));
    OK(exoflow_flow_sample(flow, NULL, condition, 4, 1, draw, 3));
    SHOW("imported", draw);
    exoflow_flow_free(flow);
    exoflow_config_free(config);
    show_failure(exoflow_flow_import("import/glow.pt", NULL, &flow));
}

static void training_fixtures(Setup s) {
    double theta[6 * 50], y[4 * 50], draw[6];
    exoflow_flow *trained, *loaded;
    OK(exoflow_model_sample_prior(s.model, 1, theta, LEN(theta)));
    OK(exoflow_model_evaluate(s.model, theta, LEN(theta), y, LEN(y)));
    OK(exoflow_flow_train(s.config, theta, LEN(theta), y, LEN(y), 50, stop_at_second_epoch, NULL,
                          &trained));
    OK(exoflow_flow_save(trained, "trained.safetensors"));
    OK(exoflow_flow_load("trained.safetensors", &loaded));
    OK(exoflow_flow_sample(loaded, s.config, K2_111B, 4, 1, draw, 6));
    SHOW("trained", draw);
    exoflow_flow_free(trained);
    exoflow_flow_free(loaded);

    OK(exoflow_flow_train_on_model(s.model, s.config, NULL, NULL, &trained));
    OK(exoflow_flow_sample(trained, NULL, K2_111B_CONDITION, 8, 1, draw, 6));
    SHOW("trained", draw);
    exoflow_flow_free(trained);
}

static void show_column(const char *label, const double *table, int columns, int column) {
    double values[BINS];
    for (int bin = 0; bin < BINS; ++bin) {
        values[bin] = table[bin * columns + column];
    }
    SHOW(label, values);
}

static void atmosphere_fixtures(const char *kind) {
    const Setup s = set_up_atmosphere(kind);
    Answers a = answers_of(s);
    printf("%s\n", a.warnings);
    show_column("wavelengths", a.bins, BIN_COLUMNS, 0);
    show_column("widths", a.bins, BIN_COLUMNS, 1);
    show_column("measured", a.values, VALUE_COLUMNS, 0);
    SHOW("y", a.y);
    SHOW("derived", a.derived);
    SHOW("ln_likelihood", a.ln_likelihood);
    SHOW("y", a.vjp_y);
    SHOW("gradient", a.gradient);
    SHOW("y", a.jacobian_y);
    SHOW("jacobian", a.jacobian);
    show_levels(s.model);
    SHOW("profile", a.profile);
    SHOW("prior", a.prior);
    printf("rejection %s\n", a.rejection);

    const double one_cotangent[BINS] = {0};
    show_failure(exoflow_model_vjp(s.model, WHOLE(DAYSIDE), WHOLE(one_cotangent), WHOLE(a.y),
                                   WHOLE(a.gradient)));
    show_failure(exoflow_model_profile(s.model, DAYSIDE, FREE, a.profile, PROFILE_COLUMNS));
    tear_down(s);
}

/* A model of one bin, with one free parameter or none. */
static void one_bin_fixtures(const exoflow_config *config, const double *theta, int64_t theta_len) {
    const double cotangent[1] = {2.0};
    double y[1], derived[DERIVED_COLUMNS], slope[1], profile[LAYERS * PROFILE_COLUMNS];
    exoflow_model *model;
    OK(exoflow_model_new(config, &model));
    OK(exoflow_model_evaluate(model, theta, theta_len, WHOLE(y)));
    SHOW("y", y);
    OK(exoflow_model_evaluate_derived(model, theta, theta_len, WHOLE(y), WHOLE(derived)));
    SHOW("derived", derived);
    OK(exoflow_model_vjp(model, theta, theta_len, WHOLE(cotangent), WHOLE(y), slope, theta_len));
    show("gradient", slope, theta_len);
    OK(exoflow_model_jacobian(model, theta, theta_len, WHOLE(y), slope, theta_len));
    show("jacobian", slope, theta_len);
    OK(exoflow_model_profile(model, theta, theta_len, WHOLE(profile)));
    SHOW("profile", profile);
    TEXT("rejection", exoflow_model_rejection(model, theta, theta_len, text, sizeof text, NULL));
    if (theta_len == 0) {
        show_failure(exoflow_model_sample_prior(model, 1, NULL, 0));
    }
    exoflow_model_free(model);
}

static void small_atmosphere_fixtures(void) {
    const double temperature_k[1] = {1200.0};
    exoflow_config *config;
    exoflow_model *model;
    exoflow_observation *observation;
    OK(exoflow_config_load("one_bin.toml", &config));
    one_bin_fixtures(config, NULL, 0);
    OK(exoflow_config_update(config, "model.parameters.temperature_k = [500, 1500]"));
    one_bin_fixtures(config, WHOLE(temperature_k));

    show_failure(exoflow_observation_load(config, &observation));
    OK(exoflow_config_update(config, "model.parameters.log10_vmr_NH3 = -4"));
    show_failure(exoflow_model_new(config, &model));
    OK(exoflow_config_update(config, "spectrum = [{ file = 'absent.txt' }]"));
    show_failure(exoflow_observation_load(config, &observation));
    exoflow_config_free(config);
}

static int32_t ordered(void *unused, const double *cube, int64_t dim, double *theta) {
    (void)unused, (void)dim;
    theta[0] = 4 * cube[0];
    theta[1] = theta[0] * cube[1];
    return 0;
}

static int32_t forgetful(void *unused, const double *cube, int64_t dim, double *theta) {
    (void)unused, (void)dim;
    theta[0] = cube[0];
    theta[1] = NAN;
    return 0;
}

static void prior_fixtures(Setup s) {
    enum { KINDS = 7, DIM = 18 };
    const double low[2] = {1, 2}, high[2] = {3, 5}, covariance[4] = {0.5, 0.01, 0.01, 0.04};
    const double endless[2] = {4, INFINITY};
    double bounds[DIM * 2], theta[DIM * 2];
    exoflow_prior *priors[KINDS], *all, *joined;
    OK(exoflow_prior_uniform(low, high, 2, priors));
    OK(exoflow_prior_log_uniform(low, high, 2, priors + 1));
    OK(exoflow_prior_gaussian(low, high, 2, priors + 2));
    OK(exoflow_prior_truncated_gaussian(low, high, low, endless, 2, priors + 3));
    OK(exoflow_prior_correlated_gaussian(low, 2, covariance, 4, priors + 4));
    OK(exoflow_prior_from_transform(ordered, NULL, 2, priors + 5));
    OK(exoflow_prior_of_model(s.model, priors + 6));
    all = priors[0];
    for (int index = 1; index < KINDS; ++index) {
        OK(exoflow_prior_join(all, priors[index], &joined));
        exoflow_prior_free(all);
        exoflow_prior_free(priors[index]);
        all = joined;
    }
    OK(exoflow_prior_bounds(all, WHOLE(bounds)));
    OK(exoflow_prior_sample(all, 3, WHOLE(theta)));
    SHOW("bounds", bounds);
    SHOW("prior", theta);
    exoflow_prior_free(all);

    show_failure(exoflow_prior_uniform(high, low, 2, &all));
    show_failure(exoflow_check_extent("sd", 1, 2));
    OK(exoflow_prior_from_transform(forgetful, NULL, 2, &all));
    show_failure(exoflow_prior_sample(all, 3, theta, 2));
    exoflow_prior_free(all);
}

/* A straight line through three points. Its arithmetic is the same with or without fused steps. */
enum { LINE_DIM = 2, LINE_LEN = 3 };
static const double LINE_Y[LINE_LEN] = {1, 2, 3}, LINE_SIGMA[LINE_LEN] = {0.25, 0.25, 0.25};

typedef struct {
    exoflow_observation *data;
    double slope_error;
    int batches;
} Line;

static int32_t line(void *user_data, int32_t kind, const double *theta, double *y, double *derived,
                    double *slopes) {
    const Line *host = user_data;
    if (theta[0] > 3.5) {
        return EXOFLOW_REJECT;
    }
    for (int time = 0; time < LINE_LEN; ++time) {
        y[time] = theta[0] + theta[1] * time;
        if (kind == EXOFLOW_JACOBIANS) {
            slopes[time * LINE_DIM] = 1;
            slopes[time * LINE_DIM + 1] = time + host->slope_error;
        }
    }
    derived[0] = theta[0] - theta[1];
    if (kind == EXOFLOW_GRADIENTS) {
        double pull[LINE_LEN];
        OK(exoflow_observation_ln_likelihood_gradient(host->data, y, LINE_LEN, WHOLE(pull)));
        slopes[0] = (pull[0] + pull[1]) + pull[2];
        slopes[1] = pull[1] + 2 * pull[2];
    }
    return EXOFLOW_FINE;
}

static int32_t stop_at_third_batch(void *user_data, const char *stage, int64_t calls, double ess,
                                   double chi_squared) {
    const double values[] = {(double)calls, ess, chi_squared};
    SHOW(stage, values);
    return ++((Line *)user_data)->batches == 3;
}

static exoflow_retrieval *line_retrieval(const exoflow_observation *data, const char *toml) {
    exoflow_prior *prior;
    exoflow_config *config;
    exoflow_retrieval *retrieval;
    OK(exoflow_prior_from_transform(ordered, NULL, LINE_DIM, &prior));
    OK(exoflow_config_new(toml, &config));
    OK(exoflow_retrieval_new(prior, data, config, &retrieval));
    OK(exoflow_retrieval_set_derived_count(retrieval, 1));
    OK(exoflow_retrieval_set_name(retrieval, EXOFLOW_PARAMETERS, 0, "start", "m"));
    OK(exoflow_retrieval_set_name(retrieval, EXOFLOW_PARAMETERS, 1, "speed", "m/s"));
    OK(exoflow_retrieval_set_name(retrieval, EXOFLOW_DERIVED, 0, "before", NULL));
    exoflow_config_free(config);
    exoflow_prior_free(prior);
    return retrieval;
}

static void show_standing(const exoflow_retrieval *retrieval) {
    int64_t counts[5];
    double values[2];
    for (int32_t kind = EXOFLOW_VALUES; kind <= EXOFLOW_JACOBIANS; ++kind) {
        OK(exoflow_retrieval_calls(retrieval, kind, counts + kind));
    }
    OK(exoflow_retrieval_rejected(retrieval, counts + 3));
    OK(exoflow_retrieval_progress(retrieval, counts + 4, values, values + 1));
    OK(exoflow_retrieval_stage(retrieval, text, sizeof text, NULL));
    printf("calls %d %d %d %d %d\n", (int)counts[0], (int)counts[1], (int)counts[2], (int)counts[3],
           (int)counts[4]);
    SHOW(text, values);
}

static void inflation_fixtures(const exoflow_observation *data) {
    const double y[2 * LINE_LEN] = {1, 2.5, 3, 0, 2, 4};
    double ln_l[2], gradient[2 * LINE_LEN];
    exoflow_observation *inflated;
    show_failure(exoflow_observation_with_inflation(data, 5, 0.5, &inflated));
    OK(exoflow_observation_with_inflation(data, 0.5, 5, &inflated));
    OK(exoflow_observation_ln_likelihood(inflated, WHOLE(y), WHOLE(ln_l)));
    OK(exoflow_observation_ln_likelihood_gradient(inflated, WHOLE(y), WHOLE(gradient)));
    SHOW("inflated", ln_l);
    SHOW("gradient", gradient);
    exoflow_observation_free(inflated);
}

static void comparison_fixtures(const exoflow_posterior *first, const exoflow_posterior *second) {
    double factor[2];
    int32_t verdict;
    exoflow_posterior *loaded;
    OK(exoflow_posterior_save(second, "line.safetensors"));
    OK(exoflow_posterior_load("line.safetensors", &loaded));
    TEXT("report", exoflow_posterior_report(loaded, text, sizeof text, NULL));
    OK(exoflow_posterior_bayes_factor(first, loaded, factor, factor + 1, &verdict));
    SHOW(verdict == EXOFLOW_TRUSTED ? "trusted" : "doubted", factor);
    TEXT("comparison", exoflow_posterior_comparison(first, loaded, 20, text, sizeof text, NULL));
    show_failure(exoflow_posterior_comparison(first, loaded, -1, text, sizeof text, NULL));
    exoflow_posterior_free(loaded);
    show_failure(exoflow_posterior_load("one_bin.toml", &loaded));
}

/* Its first two lines. */
static void show_file(const char *path) {
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    for (int row = 0; row < 2; ++row) {
        printf("%s %s", path, fgets(text, sizeof text, file));
    }
    fclose(file);
    remove(path);
}

static void multinest_fixtures(const exoflow_posterior *posterior) {
    int64_t draws, columns;
    exoflow_config *config;
    OK(exoflow_config_new("multinest.layout = 'modes'", &config));
    OK(exoflow_posterior_write_multinest(posterior, "nest-", config));
    show_file("nest-stats.dat");
    OK(exoflow_posterior_shape(posterior, &draws, &columns));
    double *values = malloc((size_t)draws * sizeof(double));
    OK(exoflow_posterior_ln_posteriors(posterior, values, draws));
    show("ln posteriors", values, 2);
    show_failure(exoflow_posterior_write_multinest(posterior, "missing/", NULL));
    free(values);
    exoflow_config_free(config);
}

static void export_fixtures(void) {
    int64_t seed;
    exoflow_posterior *posterior, *old;
    OK(exoflow_posterior_load("line.safetensors", &posterior));
    OK(exoflow_posterior_write_csv(posterior, "line.csv"));
    OK(exoflow_posterior_write_draws(posterior, "draws.csv", 5, 7));
    OK(exoflow_posterior_write_getdist(posterior, "line"));
    OK(exoflow_posterior_write_summary(posterior, "line.json"));
    show_file("line.csv");
    show_file("draws.csv");
    show_file("line.1.txt");
    show_file("line.json");
    multinest_fixtures(posterior);
    OK(exoflow_posterior_seed(posterior, &seed));
    printf("seed %d\n", (int)seed);
    TEXT("made by", exoflow_posterior_library_version(posterior, WHOLE(text), NULL));
    TEXT("config", exoflow_posterior_config(posterior, WHOLE(text), NULL));

    OK(exoflow_posterior_load("posterior_v1.safetensors", &old));
    show_failure(exoflow_posterior_config(old, WHOLE(text), NULL));
    show_failure(exoflow_posterior_write_csv(posterior, "examples"));
    show_failure(exoflow_posterior_write_draws(posterior, "draws.csv", 0, 7));
    show_failure(exoflow_posterior_write_getdist(posterior, "examples/"));
    show_failure(exoflow_posterior_write_summary(posterior, "examples"));
    exoflow_posterior_free(old);
    exoflow_posterior_free(posterior);
}

static void callback_fixtures(exoflow_observation *data) {
    const double cube[LINE_DIM] = {0.25, 0.5};
    double errors[LINE_DIM];
    Line host = {data, 0, 0}, mistaken = {data, 1, 0};
    exoflow_posterior *first, *extended;
    exoflow_retrieval *retrieval = line_retrieval(data, "retrieval.target_ess = 200");
    show_failure(exoflow_retrieval_check_derivatives(retrieval, line, &host, NULL, 0, NULL, 0));
    OK(exoflow_retrieval_offer_jacobians(retrieval, LINE_DIM, 1));
    OK(exoflow_retrieval_check_derivatives(retrieval, line, &host, NULL, 0, WHOLE(errors)));
    SHOW("errors", errors);
    show_failure(exoflow_retrieval_check_derivatives(retrieval, line, &mistaken, WHOLE(cube),
                                                     WHOLE(errors)));
    SHOW("errors", errors);

    show_failure(exoflow_retrieval_posterior(retrieval, &first));
    show_failure(exoflow_retrieval_run_callback(retrieval, line, stop_at_third_batch, &host));
    OK(exoflow_retrieval_run_callback(retrieval, line, stop_at_third_batch, &host));
    show_standing(retrieval);
    OK(exoflow_retrieval_posterior(retrieval, &first));
    show_failure(exoflow_retrieval_extend(retrieval, 100, 0));
    OK(exoflow_retrieval_extend(retrieval, 2000, 200000));
    OK(exoflow_retrieval_run_callback(retrieval, line, NULL, &host));
    OK(exoflow_retrieval_posterior(retrieval, &extended));
    comparison_fixtures(first, extended);
    exoflow_posterior_free(first);
    exoflow_posterior_free(extended);
    exoflow_retrieval_free(retrieval);
}

#define CHECKPOINTED "retrieval = { target_ess = 200, checkpoint = 'line.ckpt'"

/* Leaves a checkpoint in which the first point is answered, and the second is out. */
static void interrupt(exoflow_observation *data) {
    double theta[2 * LINE_DIM];
    int64_t ids[2], count;
    exoflow_retrieval *retrieval = line_retrieval(data, CHECKPOINTED "}");
    exoflow_retrieval *rival = line_retrieval(data, CHECKPOINTED "}");
    OK(exoflow_retrieval_offer_gradients(retrieval));
    show_failure(exoflow_retrieval_tell(retrieval, WHOLE(LINE_Y)));
    OK(exoflow_retrieval_ask_points(retrieval, WHOLE(theta), WHOLE(ids), &count));
    OK(exoflow_retrieval_recall(retrieval));
    OK(exoflow_retrieval_ask_points(retrieval, WHOLE(theta), WHOLE(ids), &count));
    SHOW("asked", theta);
    show_failure(exoflow_retrieval_tell_points(retrieval, ids, 1, WHOLE(LINE_Y), NULL, 0, NULL, 0));
    OK(exoflow_retrieval_skip(retrieval, ids[0]));
    show_failure(exoflow_retrieval_skip(retrieval, ids[0]));
    show_failure(exoflow_retrieval_interruptions(rival, &count));
    exoflow_retrieval_free(rival);
    exoflow_retrieval_free(retrieval);
}

static void ask_tell_fixtures(exoflow_observation *data) {
    enum { ROOM = 5 };
    double theta[ROOM * LINE_DIM];
    int64_t ids[ROOM], count, times;
    int32_t kind;
    Line host = {data, 0, 0};
    remove("line.ckpt");
    interrupt(data);
    exoflow_retrieval *retrieval = line_retrieval(data, CHECKPOINTED ", seed = 2 }");
    OK(exoflow_retrieval_offer_gradients(retrieval));
    show_failure(exoflow_retrieval_batch(retrieval, &kind, &count));
    exoflow_retrieval_free(retrieval);

    retrieval = line_retrieval(data, CHECKPOINTED "}");
    OK(exoflow_retrieval_offer_gradients(retrieval));
    OK(exoflow_retrieval_check_derivatives(retrieval, line, &host, NULL, 0, theta, LINE_DIM));
    show("errors", theta, LINE_DIM);
    OK(exoflow_retrieval_interruptions(retrieval, &count));
    OK(exoflow_retrieval_interruption(retrieval, 0, theta, LINE_DIM, ids, &times));
    printf("interruptions %d %d %d\n", (int)count, (int)ids[0], (int)times);
    show("interrupted", theta, LINE_DIM);
    for (;;) {
        OK(exoflow_retrieval_batch(retrieval, &kind, &count));
        OK(exoflow_retrieval_ask_points(retrieval, WHOLE(theta), WHOLE(ids), &count));
        if (count == 0) {
            break;
        }
        while (count-- > 0) {
            double y[LINE_LEN] = {NAN, NAN, NAN}, derived[1] = {0}, slopes[LINE_DIM] = {0};
            line(&host, kind, theta + count * LINE_DIM, y, derived, slopes);
            OK(exoflow_retrieval_tell_points(retrieval, ids + count, 1, WHOLE(y), WHOLE(derived),
                                             WHOLE(slopes)));
        }
    }
    show_standing(retrieval);
    exoflow_retrieval_free(retrieval);
}

static void built_in_fixtures(Setup s) {
    const double temperature_k = 1200, sigma = 1e-5;
    double y;
    Line host = {NULL, 0, 0};
    exoflow_config *config;
    exoflow_model *model;
    exoflow_prior *prior;
    exoflow_observation *data;
    exoflow_retrieval *retrieval;
    OK(exoflow_config_load("one_bin.toml", &config));
    OK(exoflow_config_update(config, "model.parameters.temperature_k = [500, 1500]"));
    OK(exoflow_config_update(config, "retrieval.target_ess = 200"));
    OK(exoflow_model_new(config, &model));
    OK(exoflow_model_evaluate(model, &temperature_k, 1, &y, 1));
    OK(exoflow_prior_of_model(model, &prior));
    OK(exoflow_observation_new(&y, &sigma, 1, &data));
    OK(exoflow_retrieval_new(prior, data, config, &retrieval));
    show_failure(exoflow_retrieval_run(retrieval, s.model));
    show_failure(exoflow_retrieval_run_with_progress(retrieval, model, stop_at_third_batch, &host));
    OK(exoflow_retrieval_run(retrieval, model));
    show_standing(retrieval);
    exoflow_retrieval_free(retrieval);
    exoflow_observation_free(data);
    exoflow_prior_free(prior);
    exoflow_model_free(model);
    exoflow_config_free(config);
}

static void variational_fixtures(exoflow_observation *data) {
    const double least[LINE_DIM] = {0, 0}, most[LINE_DIM] = {4, 4};
    double lower[LINE_DIM], upper[LINE_DIM];
    Line host = {data, 0, 0};
    exoflow_config *config;
    exoflow_prior *prior;
    exoflow_retrieval *retrieval;
    exoflow_flow *fitted;
    OK(exoflow_config_new("retrieval.method = 'variational'", &config));
    OK(exoflow_config_update(config, "retrieval.variational = { layers = 2, hidden = [4] }"));
    OK(exoflow_config_update(config,
                             "retrieval.variational = { annealing_steps = 5, max_steps = 20 }"));
    OK(exoflow_prior_uniform(least, most, LINE_DIM, &prior));
    OK(exoflow_retrieval_new(prior, data, config, &retrieval));
    OK(exoflow_retrieval_set_derived_count(retrieval, 1));
    OK(exoflow_retrieval_offer_gradients(retrieval));
    show_failure(exoflow_retrieval_flow(retrieval, &fitted));
    OK(exoflow_retrieval_run_callback(retrieval, line, NULL, &host));
    show_standing(retrieval);
    OK(exoflow_retrieval_flow(retrieval, &fitted));
    OK(exoflow_flow_bounds(fitted, NULL, NULL, 0, 0.25, lower, upper, LINE_DIM));
    SHOW("lower", lower);
    SHOW("upper", upper);
    show_failure(exoflow_flow_bounds(fitted, NULL, NULL, 0, -1, lower, upper, LINE_DIM));
    exoflow_flow_free(fitted);
    exoflow_retrieval_free(retrieval);
    exoflow_prior_free(prior);
    exoflow_config_free(config);
}

static void yardstick_fixtures(const exoflow_posterior *chains, const exoflow_posterior *other) {
    enum { START, SPEED, SIDE = 4 };
    const double draws[4] = {0.75, 1, 1.25, 2}, with_nan[2] = {1, NAN};
    double figures[8], intervals[2], bounds[4], levels[SIDE * SIDE], correlations[3];
    int64_t count, steps;
    OK(exoflow_posterior_mode(chains, SPEED, figures));
    OK(exoflow_posterior_width_68(chains, SPEED, figures + 1));
    OK(exoflow_posterior_rank(chains, SPEED, 0.875, figures + 2));
    OK(exoflow_posterior_hellinger(chains, SPEED, other, SPEED, figures + 3));
    OK(exoflow_posterior_hellinger(chains, SPEED, other, START, figures + 4));
    OK(exoflow_posterior_hellinger_to_draws(chains, SPEED, WHOLE(draws), figures + 5));
    OK(exoflow_posterior_mixing(chains, SPEED, figures + 6, figures + 7));
    SHOW("yardsticks", figures);
    OK(exoflow_posterior_region_map(chains, START, SPEED, SIDE, WHOLE(bounds), WHOLE(levels)));
    SHOW("bounds", bounds);
    SHOW("levels", levels);
    OK(exoflow_posterior_autocorrelation(chains, SPEED, WHOLE(correlations)));
    SHOW("autocorrelation", correlations);
    OK(exoflow_posterior_chains(chains, &count, &steps));
    printf("chains %d %d\n", (int)count, (int)steps);

    show_failure(exoflow_posterior_column(other, "absent", &count));
    show_failure(exoflow_posterior_rank(chains, SPEED, NAN, figures));
    show_failure(exoflow_posterior_hellinger_to_draws(chains, SPEED, WHOLE(with_nan), figures));
    show_failure(exoflow_posterior_highest_density(chains, SPEED, 68, WHOLE(intervals), &count));
    show_failure(exoflow_posterior_region_map(chains, START, SPEED, 1, WHOLE(bounds), levels, 1));
    show_failure(exoflow_posterior_chains(other, &count, &steps));
    show_failure(exoflow_posterior_mixing(other, SPEED, figures, figures + 1));
    show_failure(exoflow_posterior_autocorrelation(other, SPEED, WHOLE(correlations)));
    show_failure(exoflow_posterior_leakage(chains, figures, figures + 1));
}

static void metropolis_fixtures(exoflow_observation *data) {
    Line host = {data, 0, 0};
    exoflow_posterior *chains, *other;
    exoflow_retrieval *retrieval =
        line_retrieval(data, "retrieval = { target_ess = 200, method = 'metropolis' }");
    OK(exoflow_retrieval_run_callback(retrieval, line, NULL, &host));
    show_standing(retrieval);
    OK(exoflow_retrieval_posterior(retrieval, &chains));
    OK(exoflow_posterior_load("line.safetensors", &other));
    yardstick_fixtures(chains, other);
    exoflow_posterior_free(other);
    exoflow_posterior_free(chains);
    exoflow_retrieval_free(retrieval);
}

/* y = |theta| has two modes, so the layout of the intervals shows. */
static void two_mode_fixtures(void) {
    const double lower = -2, upper = 2, y = 1, sigma = 0.125;
    double theta, intervals[2 * 2];
    int64_t count;
    exoflow_prior *prior;
    exoflow_observation *data;
    exoflow_retrieval *retrieval;
    exoflow_posterior *posterior;
    OK(exoflow_prior_uniform(&lower, &upper, 1, &prior));
    OK(exoflow_observation_new(&y, &sigma, 1, &data));
    OK(exoflow_retrieval_new(prior, data, NULL, &retrieval));
    while (exoflow_retrieval_ask(retrieval, &theta, 1, &count) == EXOFLOW_OK && count > 0) {
        theta = fabs(theta);
        OK(exoflow_retrieval_tell(retrieval, &theta, 1));
    }
    OK(exoflow_retrieval_posterior(retrieval, &posterior));
    OK(exoflow_posterior_highest_density(posterior, 0, 0.75, WHOLE(intervals), &count));
    CHECK(count == 2);
    SHOW("intervals", intervals);
    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
    exoflow_observation_free(data);
    exoflow_prior_free(prior);
}

/* It rejects half of the prior. */
static int32_t tent(void *unused, int32_t kind, const double *theta, double *ln_l, double *derived,
                    double *slopes) {
    (void)unused, (void)kind, (void)derived, (void)slopes;
    *ln_l = theta[0] < 0 ? NAN : -2 * (theta[0] + fabs(theta[1]));
    return EXOFLOW_FINE;
}

/* Frees the retrieval. */
static void show_tent(exoflow_retrieval *retrieval, double true_ln_z) {
    double figures[4];
    exoflow_posterior *posterior;
    OK(exoflow_retrieval_posterior(retrieval, &posterior));
    OK(exoflow_posterior_evidence(posterior, figures, figures + 1));
    OK(exoflow_retrieval_accepted_share(retrieval, figures + 2, figures + 3));
    CHECK(fabs(figures[0] - true_ln_z) < 0.15 && fabs(figures[2] - 0.5) < 0.1);
    show_standing(retrieval);
    SHOW("tent", figures);
    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
}

static void likelihood_fixtures(void) {
    enum { ROOM = 3 };
    const double lower[2] = {-4, -4}, upper[2] = {4, 4};
    double theta[ROOM * 2], ln_l[ROOM] = {INFINITY}, share, error;
    int64_t count;
    exoflow_config *config;
    exoflow_prior *prior;
    exoflow_retrieval *retrieval;
    OK(exoflow_prior_uniform(lower, upper, 2, &prior));
    OK(exoflow_retrieval_new(prior, NULL, NULL, &retrieval));
    show_failure(exoflow_retrieval_offer_gradients(retrieval));
    show_failure(exoflow_retrieval_accepted_share(retrieval, &share, &error));
    OK(exoflow_retrieval_run_callback(retrieval, tent, NULL, NULL));
    show_tent(retrieval, -log(128));

    OK(exoflow_config_new("retrieval.rejected = 'outside_prior'", &config));
    OK(exoflow_retrieval_new(prior, NULL, config, &retrieval));
    OK(exoflow_retrieval_ask(retrieval, theta, 2, &count));
    show_failure(exoflow_retrieval_tell(retrieval, ln_l, 1));
    OK(exoflow_retrieval_recall(retrieval));
    while (exoflow_retrieval_ask(retrieval, WHOLE(theta), &count) == EXOFLOW_OK && count > 0) {
        for (int64_t point = 0; point < count; ++point) {
            tent(NULL, EXOFLOW_VALUES, theta + 2 * point, ln_l + point, NULL, NULL);
        }
        OK(exoflow_retrieval_tell(retrieval, ln_l, count));
    }
    show_tent(retrieval, -log(64));
    exoflow_config_free(config);
    exoflow_prior_free(prior);
}

/* Reports between epochs come by the clock, so they are not shown. */
static int32_t stop_after_two_epochs(void *unused, const char *stage, double share_done,
                                     int64_t epoch, double training, double validation) {
    const double values[] = {share_done, (double)epoch, training, validation};
    (void)unused;
    if (epoch == 2) {
        SHOW(stage, values);
    }
    return epoch == 2;
}

static int32_t stop_at_once(void *unused, const char *stage, double share_done, int64_t epoch,
                            double training, double validation) {
    (void)unused, (void)share_done, (void)epoch, (void)training, (void)validation;
    printf("stage %s\n", stage);
    return 1;
}

/* Frees the flow. */
static void show_measured(exoflow_flow *flow) {
    const double y[2 * LINE_LEN] = {1, 2, 3, 2, 3, 4};
    double condition[2 * 2 * LINE_LEN], theta[LINE_DIM];
    OK(exoflow_flow_measure(flow, WHOLE(y), 3, WHOLE(condition)));
    OK(exoflow_flow_sample(flow, NULL, condition, 2 * LINE_LEN, 1, WHOLE(theta)));
    SHOW("measured", condition);
    SHOW("trained", theta);
    exoflow_flow_free(flow);
}

static void simulation_fixtures(Setup s) {
    const double least[LINE_DIM] = {0, 0}, most[LINE_DIM] = {4, 4}, with_nan[4] = {1, NAN, 1, 1};
    double values[8];
    Line host = {NULL, 0, 0};
    exoflow_config *config;
    exoflow_prior *prior;
    exoflow_flow *flow;
    OK(exoflow_config_copy(s.config, &config));
    OK(exoflow_prior_uniform(least, most, LINE_DIM, &prior));
    OK(exoflow_flow_train_on_callback(prior, line, LINE_LEN, 1, config, stop_after_two_epochs,
                                      &host, &flow));
    show_measured(flow);
    OK(exoflow_prior_simulate(prior, line, LINE_LEN, 1, config, 0, 2, "0.shard", NULL, &host));
    OK(exoflow_prior_simulate(prior, line, LINE_LEN, 1, config, 1, 2, "1.shard", NULL, &host));
    OK(exoflow_config_update(config, "training.tables = ['0.shard', '1.shard']"));
    OK(exoflow_flow_train_on_tables(config, NULL, NULL, &flow));
    show_measured(flow);

    OK(exoflow_model_simulate(s.model, s.config, 0, 1, "1.shard", NULL, NULL));
    show_failure(exoflow_flow_train_on_tables(config, NULL, NULL, &flow));
    OK(exoflow_config_update(config, "training.tables = '1.shard'"));
    OK(exoflow_flow_train_predictive_on_tables(config, stop_after_two_epochs, NULL, &flow));
    OK(exoflow_flow_sample(flow, NULL, NULL, 0, 1, values, 4));
    show("simulated", values, 4);
    exoflow_flow_free(flow);

    show_failure(exoflow_model_simulate(s.model, s.config, 0, 1, "0.shard", stop_at_once, NULL));
    show_failure(exoflow_prior_simulate(prior, line, LINE_LEN, 1, s.config, 0, 1, "0.shard",
                                        stop_at_once, &host));
    show_failure(exoflow_model_simulate(s.model, s.config, 2, 2, "0.shard", NULL, NULL));
    show_failure(exoflow_flow_train_on_callback(prior, line, -1, 1, NULL, NULL, &host, &flow));
    show_failure(exoflow_flow_train_predictive_on_tables(s.config, NULL, NULL, &flow));
    show_failure(exoflow_flow_measure(s.flow, WHOLE(with_nan), 1, WHOLE(values)));
    remove("0.shard");
    remove("1.shard");
    exoflow_prior_free(prior);
    exoflow_config_free(config);
}

static void retrieval_fixtures(Setup s) {
    exoflow_observation *data;
    OK(exoflow_observation_new(LINE_Y, LINE_SIGMA, LINE_LEN, &data));
    inflation_fixtures(data);
    callback_fixtures(data);
    export_fixtures();
    ask_tell_fixtures(data);
    variational_fixtures(data);
    metropolis_fixtures(data);
    two_mode_fixtures();
    likelihood_fixtures();
    built_in_fixtures(s);
    exoflow_observation_free(data);
}

static void predictive_fixtures(Setup s) {
    double theta[6 * 50], y[4 * 50], draw[4], figures[4];
    exoflow_config *config;
    exoflow_flow *exact, *predictive, *simulated;
    exoflow_posterior *posterior;
    OK(exoflow_config_new("retrieval.target_ess = 100", &config));
    OK(exoflow_model_sample_prior(s.model, 1, WHOLE(theta)));
    OK(exoflow_model_evaluate(s.model, WHOLE(theta), WHOLE(y)));
    OK(exoflow_flow_load("trained.safetensors", &exact));
    OK(exoflow_flow_train_predictive(s.config, WHOLE(y), 50, stop_at_second_epoch, NULL,
                                     &predictive));
    OK(exoflow_flow_posterior_with_predictive(exact, predictive, s.planet, NULL, config,
                                              &posterior));
    OK(exoflow_posterior_evidence(posterior, figures, figures + 1));
    OK(exoflow_posterior_leakage(posterior, figures + 2, figures + 3));
    SHOW("predictive", figures);
    exoflow_posterior_free(posterior);
    OK(exoflow_flow_train_predictive_on_model(s.model, s.config, stop_at_second_epoch, NULL,
                                              &simulated));
    OK(exoflow_flow_sample(simulated, NULL, NULL, 0, 1, WHOLE(draw)));
    SHOW("simulated", draw);

    show_failure(exoflow_flow_posterior(exact, s.planet, NULL, NULL, &posterior));
    show_failure(
        exoflow_flow_posterior_with_predictive(exact, simulated, s.planet, NULL, NULL, &posterior));
    show_failure(exoflow_flow_posterior_with_predictive(exact, predictive, s.planet, s.model, NULL,
                                                        &posterior));
    y[5] = NAN;
    show_failure(exoflow_flow_train_predictive(s.config, WHOLE(y), 50, NULL, NULL, &predictive));
    exoflow_flow_free(simulated);
    exoflow_flow_free(predictive);
    exoflow_flow_free(exact);
    exoflow_config_free(config);
}

static void calibration_fixtures(Setup s) {
    enum { ROWS = 3 };
    const double some_ranks[4] = {0.125, 0.25, 0.5, 0.625};
    double theta[ROWS * 6], y[ROWS * 4], ranks[ROWS * 6], rmse[6], misses[ROWS * 4], error[1];
    int64_t rows, columns, figures;
    exoflow_config *config;
    exoflow_flow *exact;
    exoflow_calibration *plain, *full, *copy;
    OK(exoflow_config_new("calibration.draws = 16", &config));
    OK(exoflow_flow_load("trained.safetensors", &exact));
    OK(exoflow_model_sample_prior(s.model, 2, WHOLE(theta)));
    OK(exoflow_model_evaluate(s.model, WHOLE(theta), WHOLE(y)));
    OK(exoflow_flow_calibrate(exact, NULL, config, WHOLE(y), WHOLE(theta), &plain));
    OK(exoflow_calibration_values(plain, "ranks", WHOLE(ranks)));
    OK(exoflow_calibration_values(plain, "rmse", WHOLE(rmse)));
    SHOW("ranks", ranks);
    SHOW("rmse", rmse);
    OK(exoflow_calibration_count(plain, &figures));
    for (int64_t index = 0; index < figures; ++index) {
        TEXT("figure", exoflow_calibration_name(plain, index, WHOLE(text), NULL));
    }

    OK(exoflow_flow_calibrate(s.flow, s.model, config, WHOLE(K2_111B_CONDITION), WHOLE(theta),
                              &full));
    OK(exoflow_calibration_copy(full, &copy));
    exoflow_calibration_free(full);
    OK(exoflow_calibration_shape(copy, "recalculation_errors", &rows, &columns));
    OK(exoflow_calibration_values(copy, "recalculation_errors", WHOLE(misses)));
    printf("shape %d %d\n", (int)rows, (int)columns);
    SHOW("recalculation", misses);
    TEXT("report", exoflow_calibration_report(copy, text, sizeof text, NULL));
    OK(exoflow_calibration_error(WHOLE(some_ranks), error));
    SHOW("calibration_error", error);

    show_failure(exoflow_calibration_values(plain, "rejected", misses, ROWS));
    show_failure(exoflow_calibration_shape(plain, "RMSE", &rows, &columns));
    show_failure(exoflow_flow_calibrate(exact, NULL, config, y, 2 * 4, WHOLE(theta), &full));
    show_failure(exoflow_calibration_error(WHOLE(K2_111B), error));
    exoflow_calibration_free(copy);
    exoflow_calibration_free(plain);
    exoflow_flow_free(exact);
    exoflow_config_free(config);
}

static void failing_fixtures(Setup s) {
    const double with_nan[6] = {1.0, 0.3, NAN, 0.1, 0.4, 0.5}, with_zero[4] = {1.0, 0.0, 1.0, 1.0};
    double y[4], unfilled[4 * 6];
    show_failure(exoflow_config_new("[retrieval]\ntarget_es = 5", &s.config));
    show_failure(exoflow_config_load("absent.toml", &s.config));
    show_failure(exoflow_flow_load("absent.safetensors", &s.flow));
    show_failure(exoflow_flow_from_bytes("not weights", 11, &s.flow));
    show_failure(exoflow_flow_builtin("exterior", &s.flow));
    show_failure(exoflow_model_evaluate(s.model, with_nan, 6, y, 4));
    show_failure(exoflow_model_bins(s.model, unfilled, 4 * BIN_COLUMNS));
    show_failure(exoflow_model_vjp(s.model, EARTH, 6, K2_111B, 4, y, 4, unfilled, 6));
    show_failure(exoflow_model_jacobian(s.model, EARTH, 6, y, 4, WHOLE(unfilled)));
    show_failure(exoflow_observation_new(K2_111B, with_zero, 4, &s.planet));
    show_failure(exoflow_check_extent("sigma", 3, 4));
    OK(exoflow_config_update(s.config, "model.surface_temperature_k = 400"));
    show_failure(exoflow_model_new(s.config, &s.model));
}

int main(void) {
    const Setup setup = set_up(INTERIOR TINY_TRAINING "retrieval.target_ess = 3000");
    printf("version %d\n", (int)exoflow_version());
    model_fixtures(setup);
    flow_fixtures(setup);
    posterior_fixtures(setup);
    import_fixtures();
    training_fixtures(setup);
    atmosphere_fixtures(TRANSIT);
    atmosphere_fixtures(ECLIPSE);
    small_atmosphere_fixtures();
    prior_fixtures(setup);
    retrieval_fixtures(setup);
    simulation_fixtures(setup);
    predictive_fixtures(setup);
    calibration_fixtures(setup);
    failing_fixtures(setup);
    tear_down(setup);
    return 0;
}
