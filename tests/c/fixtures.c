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
    training_fixtures(setup);
    atmosphere_fixtures(TRANSIT);
    atmosphere_fixtures(ECLIPSE);
    small_atmosphere_fixtures();
    failing_fixtures(setup);
    tear_down(setup);
    return 0;
}
