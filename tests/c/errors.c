/* Each kind of bad input gives a status and a message, and leaves the handles usable. */
#define _POSIX_C_SOURCE 200809L
#include <sys/resource.h>

#include "check.h"

#define ARGUMENT EXOFLOW_INVALID_ARGUMENT

static void nulls(Setup s) {
    double y[4], ess;
    exoflow_model *model = s.model;
    exoflow_posterior *posterior = NULL;
    FAILS(exoflow_config_new(NULL, &s.config), ARGUMENT, "toml is null");
    FAILS(exoflow_config_new("", NULL), ARGUMENT, "out_config is null");
    FAILS(exoflow_config_load(NULL, &s.config), ARGUMENT, "path is null");
    FAILS(exoflow_model_new(NULL, &model), ARGUMENT, "config is null");
    CHECK(model == s.model);
    FAILS(exoflow_model_evaluate(NULL, EARTH, 6, y, 4), ARGUMENT, "model is null");
    FAILS(exoflow_model_evaluate(s.model, NULL, 6, y, 4), ARGUMENT, "theta is null");
    FAILS(exoflow_model_evaluate(s.model, EARTH, 6, NULL, 4), ARGUMENT, "y is null");
    FAILS(exoflow_observation_new(K2_111B, NULL, 4, &s.planet), ARGUMENT, "sigma is null");
    FAILS(exoflow_flow_builtin(NULL, &s.flow), ARGUMENT, "name is null");
    FAILS(exoflow_flow_posterior(NULL, s.planet, NULL, NULL, &posterior), ARGUMENT, "flow is null");
    FAILS(exoflow_flow_posterior(s.flow, NULL, NULL, NULL, &posterior), ARGUMENT, "observation");
    FAILS(exoflow_posterior_ess(NULL, &ess), ARGUMENT, "posterior is null");
    OK(exoflow_model_evaluate(s.model, NULL, 0, NULL, 0));
    exoflow_config_free(NULL);
    exoflow_model_free(NULL);
    exoflow_observation_free(NULL);
    exoflow_flow_free(NULL);
    exoflow_posterior_free(NULL);
}

static void lengths(Setup s) {
    double values[36] = {1.0};
    exoflow_observation *short_one;
    exoflow_posterior *posterior;
    FAILS(exoflow_model_evaluate(s.model, EARTH, 5, values, 4), ARGUMENT, "theta has 5 elements");
    FAILS(exoflow_model_evaluate(s.model, EARTH, 6, values, 8), ARGUMENT, "it must have 4");
    FAILS(exoflow_model_evaluate(s.model, EARTH, -6, values, 4), ARGUMENT, "theta is -6");
    FAILS(exoflow_model_evaluate(s.model, values, 6, values + 5, 4), ARGUMENT, "y overlaps");
    FAILS(exoflow_model_profile(s.model, EARTH, 6, values, 30), ARGUMENT, "room for 5 levels");
    FAILS(exoflow_model_name(s.model, EXOFLOW_PARAMETERS, 6, NULL, 0, NULL), ARGUMENT,
          "index is 6");
    FAILS(exoflow_model_name(s.model, 99, 0, NULL, 0, NULL), ARGUMENT, "group is 99");
    FAILS(exoflow_observation_new(K2_111B, K2_111B, 0, &short_one), ARGUMENT, "y has 0 values");
    FAILS(exoflow_observation_correlated(K2_111B, 4, values, 4, &short_one), ARGUMENT, "have 16");
    FAILS(exoflow_flow_sample(s.flow, NULL, K2_111B, 4, 1, values, 6), ARGUMENT, "condition has 4");
    FAILS(exoflow_flow_train(NULL, values, 36, NULL, 0, 5, NULL, NULL, &s.flow), ARGUMENT, "count");

    OK(exoflow_observation_new(K2_111B, K2_111B_SIGMA, 2, &short_one));
    FAILS(exoflow_flow_posterior(s.flow, short_one, NULL, NULL, &posterior), ARGUMENT, "needs 4");
    exoflow_observation_free(short_one);
}

static void values(Setup s) {
    const double with_nan[8] = {1.0, 0.3, NAN, 0.1, 0.4, 0.5, 0.1, 0.1};
    const double too_wet[6] = {1.0, 0.6, 0.6, 0.0, 0.4, 0.5};
    double y[6] = {7.0}, level = NAN;
    char reason[200];
    exoflow_posterior *posterior;
    FAILS(exoflow_model_evaluate(s.model, with_nan, 6, y, 4), ARGUMENT, "theta[2] is NaN");
    CHECK(y[0] == 7.0);
    FAILS(exoflow_observation_new(with_nan, K2_111B, 4, &s.planet), ARGUMENT, "y[2] is NaN");
    FAILS(exoflow_observation_new(K2_111B, with_nan, 4, &s.planet), ARGUMENT, "sigma[2] is NaN");
    FAILS(exoflow_flow_sample(s.flow, NULL, with_nan, 8, 1, y, 6), ARGUMENT, "condition[2], si_fe");
    FAILS(exoflow_flow_builtin("\xff", &s.flow), ARGUMENT, "UTF-8");
    FAILS(exoflow_config_update(s.config, "retrieval.sed = 2"), EXOFLOW_INVALID_CONFIG, "`seed`?");

    OK(exoflow_model_evaluate(s.model, too_wet, 6, y, 4));
    CHECK(isnan(y[0]) && isnan(y[1]) && isnan(y[2]) && isnan(y[3]));
    OK(exoflow_model_rejection(s.model, too_wet, 6, reason, sizeof reason, NULL));
    CHECK(strstr(reason, "w_mantle") != NULL);

    OK(exoflow_flow_posterior(s.flow, s.planet, NULL, s.config, &posterior));
    FAILS(exoflow_posterior_quantiles(posterior, 0, &level, 1, y), ARGUMENT, "levels[0] is NaN");
    FAILS(exoflow_posterior_quantiles(posterior, -1, EARTH, 1, y), ARGUMENT, "column is -1");
    FAILS(exoflow_posterior_evidence(posterior, y, y + 1), EXOFLOW_UNAVAILABLE, "needs the model");
    exoflow_posterior_free(posterior);
}

static void files(Setup s) {
    const char *path = "weights.safetensors";
    FAILS(exoflow_flow_load("absent", &s.flow), EXOFLOW_IO_ERROR, "cannot read \"absent\"");
    FAILS(exoflow_config_load("absent", &s.config), EXOFLOW_IO_ERROR, "cannot read \"absent\"");
    FAILS(exoflow_flow_load(".", &s.flow), EXOFLOW_IO_ERROR, "cannot read");
    FAILS(exoflow_flow_save(s.flow, "absent/weights"), EXOFLOW_IO_ERROR, "cannot write");
    FAILS(exoflow_flow_from_bytes("no weights", 10, &s.flow), EXOFLOW_INVALID_FILE, "safetensors");

    OK(exoflow_flow_save(s.flow, path));
    FILE *file = fopen(path, "r+b");
    CHECK(file && fseek(file, -1000, SEEK_END) == 0 && fputs("damage", file) >= 0);
    CHECK(fclose(file) == 0);
    FAILS(exoflow_flow_load(path, &s.flow), EXOFLOW_INVALID_FILE, "checksum");
    FAILS(exoflow_config_load(path, &s.config), EXOFLOW_INVALID_FILE, "larger than the limit");
}

static void sizes(Setup s) {
    double y[4];
    FAILS(exoflow_observation_new(K2_111B, K2_111B, INT64_MAX, &s.planet), ARGUMENT, "length of y");
    FAILS(exoflow_observation_new(K2_111B, K2_111B, 1 << 30, &s.planet), ARGUMENT, "needs from 1");
    FAILS(exoflow_model_evaluate(s.model, EARTH, 6LL << 40, y, 4LL << 40), ARGUMENT, "length of");
    FAILS(exoflow_config_update(s.config, "retrieval.target_ess = 1e15"), EXOFLOW_INVALID_CONFIG,
          "target_ess");
}

/* AddressSanitizer cannot run under a limit on the address space. */
#ifndef __SANITIZE_ADDRESS__
static void allocations(Setup s) {
    struct rlimit limit;
    exoflow_config *greedy;
    exoflow_posterior *posterior;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    limit.rlim_cur = 300 << 20;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);

    OK(exoflow_config_new("retrieval.target_ess = 1e8\ntraining.simulations = 1e9", &greedy));
    FAILS(exoflow_flow_posterior(s.flow, s.planet, s.model, greedy, &posterior),
          EXOFLOW_OUT_OF_MEMORY, "cannot allocate");
    FAILS(exoflow_flow_posterior(s.flow, s.planet, NULL, greedy, &posterior), EXOFLOW_OUT_OF_MEMORY,
          "cannot allocate");
    FAILS(exoflow_flow_train_on_model(s.model, greedy, NULL, NULL, &s.flow), EXOFLOW_OUT_OF_MEMORY,
          "the training set");
    OK(exoflow_config_update(greedy, "training.simulations = 10\nnetwork.hidden = [3000, 3000]"));
    FAILS(exoflow_flow_train_on_model(s.model, greedy, NULL, NULL, &s.flow), EXOFLOW_OUT_OF_MEMORY,
          "network");
    exoflow_config_free(greedy);
}
#else
static void allocations(Setup s) { (void)s; }
#endif

static void atmosphere_nulls(Setup s) {
    const double cotangent[BINS] = {0};
    double y[BINS], gradient[FREE], jacobian[BINS * FREE];
    exoflow_observation *observation = s.planet;
    FAILS(exoflow_model_vjp(NULL, DAYSIDE, FREE, WHOLE(cotangent), WHOLE(y), WHOLE(gradient)),
          ARGUMENT, "model is null");
    FAILS(exoflow_model_vjp(s.model, NULL, FREE, WHOLE(cotangent), WHOLE(y), WHOLE(gradient)),
          ARGUMENT, "theta is null");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, NULL, BINS, WHOLE(y), WHOLE(gradient)),
          ARGUMENT, "cotangent is null");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, WHOLE(cotangent), NULL, BINS, WHOLE(gradient)),
          ARGUMENT, "y is null");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, WHOLE(cotangent), WHOLE(y), NULL, FREE),
          ARGUMENT, "gradient is null");
    FAILS(exoflow_model_jacobian(NULL, DAYSIDE, FREE, WHOLE(y), WHOLE(jacobian)), ARGUMENT,
          "model is null");
    FAILS(exoflow_model_jacobian(s.model, DAYSIDE, FREE, WHOLE(y), NULL, BINS * FREE), ARGUMENT,
          "jacobian is null");
    FAILS(exoflow_model_bins(NULL, WHOLE(y)), ARGUMENT, "model is null");
    FAILS(exoflow_model_bins(s.model, NULL, BINS * BIN_COLUMNS), ARGUMENT, "bins is null");
    FAILS(exoflow_model_warnings(NULL, NULL, 0, NULL), ARGUMENT, "model is null");
    FAILS(exoflow_model_warnings(s.model, NULL, 1, NULL), ARGUMENT, "buffer is null");
    FAILS(exoflow_observation_load(NULL, &observation), ARGUMENT, "config is null");
    CHECK(observation == s.planet);
    FAILS(exoflow_observation_load(s.config, NULL), ARGUMENT, "out_observation is null");
    FAILS(exoflow_observation_values(NULL, WHOLE(y)), ARGUMENT, "observation is null");
    FAILS(exoflow_observation_values(s.planet, NULL, BINS * VALUE_COLUMNS), ARGUMENT,
          "values is null");
    OK(exoflow_model_vjp(s.model, NULL, 0, NULL, 0, NULL, 0, NULL, 0));
    OK(exoflow_model_jacobian(s.model, NULL, 0, NULL, 0, NULL, 0));
}

static void atmosphere_lengths(Setup s) {
    const double cotangent[BINS] = {0};
    double y[BINS], gradient[FREE];
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, 7, WHOLE(cotangent), WHOLE(y), WHOLE(gradient)),
          ARGUMENT, "theta has 7 elements");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, cotangent, 16, WHOLE(y), WHOLE(gradient)),
          ARGUMENT, "cotangent has 16 elements");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, WHOLE(cotangent), y, 16, WHOLE(gradient)),
          ARGUMENT, "y has 16 elements");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, WHOLE(cotangent), WHOLE(y), gradient, -8),
          ARGUMENT, "gradient is -8");
    FAILS(exoflow_model_jacobian(s.model, DAYSIDE, FREE, WHOLE(y), WHOLE(gradient)), ARGUMENT,
          "jacobian has 8 elements; it must have 136");
    FAILS(exoflow_model_bins(s.model, WHOLE(y)), ARGUMENT, "it must have 34");
    FAILS(exoflow_observation_values(s.planet, WHOLE(y)), ARGUMENT, "it must have 51");

    char cut[8];
    int64_t full_len;
    OK(exoflow_model_warnings(s.model, WHOLE(cut), &full_len));
    CHECK(strlen(cut) == sizeof cut - 1 && full_len > LEN(cut));
}

static void atmosphere_overlaps(Setup s) {
    double shared[BINS * FREE] = {0}, y[BINS], gradient[FREE];
    const double cotangent[BINS] = {0};
    FAILS(exoflow_model_vjp(s.model, shared, FREE, WHOLE(cotangent), WHOLE(y), shared, FREE),
          ARGUMENT, "gradient overlaps");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, shared, BINS, shared, BINS, WHOLE(gradient)),
          ARGUMENT, "y overlaps");
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, WHOLE(cotangent), shared, BINS,
                            shared + BINS - 1, FREE),
          ARGUMENT, "gradient overlaps");
    FAILS(exoflow_model_jacobian(s.model, DAYSIDE, FREE, shared + 1, BINS, WHOLE(shared)), ARGUMENT,
          "jacobian overlaps");
    FAILS(exoflow_model_jacobian(s.model, y, FREE, WHOLE(y), WHOLE(shared)), ARGUMENT,
          "y overlaps");
}

static void atmosphere_values(Setup s) {
    const double with_nan[BINS] = {1.0, 1.0, NAN}, with_infinity[BINS] = {1.0, INFINITY};
    double y[BINS] = {7.0}, gradient[FREE] = {7.0}, jacobian[BINS * FREE] = {7.0};
    FAILS(exoflow_model_vjp(s.model, DAYSIDE, FREE, WHOLE(with_nan), WHOLE(y), WHOLE(gradient)),
          ARGUMENT, "cotangent[2] is NaN");
    FAILS(
        exoflow_model_vjp(s.model, DAYSIDE, FREE, WHOLE(with_infinity), WHOLE(y), WHOLE(gradient)),
        ARGUMENT, "cotangent[1] is inf");
    FAILS(exoflow_model_jacobian(s.model, with_nan, FREE, WHOLE(y), WHOLE(jacobian)), ARGUMENT,
          "theta[2] is NaN");
    CHECK(y[0] == 7.0 && gradient[0] == 7.0 && jacobian[0] == 7.0);
}

/* The first point must be finite throughout, and the second NaN. */
static int has_only_second_point_rejected(const double *values, int64_t len) {
    for (int64_t index = 0; index < len / BATCH; ++index) {
        if (!isfinite(values[index]) || !isnan(values[len / BATCH + index])) {
            return 0;
        }
    }
    return 1;
}

static void atmosphere(void) {
    const Setup setup = set_up_atmosphere(ECLIPSE);
    const Answers before = answers_of(setup);
    CHECK(has_only_second_point_rejected(WHOLE(before.vjp_y)));
    CHECK(has_only_second_point_rejected(WHOLE(before.gradient)));
    CHECK(has_only_second_point_rejected(WHOLE(before.jacobian_y)));
    CHECK(has_only_second_point_rejected(WHOLE(before.jacobian)));
    atmosphere_nulls(setup);
    atmosphere_lengths(setup);
    atmosphere_overlaps(setup);
    atmosphere_values(setup);
    CHECK(gives_again(setup, &before));
    tear_down(setup);
}

static void panics_and_messages(void) {
    char cut[8] = "xxxxxxx";
    FAILS(exoflow_test_panic(), EXOFLOW_INTERNAL_ERROR, "panic");
    const int64_t full_len = exoflow_last_error(NULL, 0);
    CHECK(exoflow_last_error(cut, 4) == full_len && full_len > 20);
    CHECK(memcmp(cut, "int\0xxx", 8) == 0);
    CHECK(exoflow_last_error(cut, -1) == full_len && exoflow_last_error(NULL, 8) == full_len);
}

int main(void) {
    const Setup setup = set_up(INTERIOR "retrieval.target_ess = 1000");
    const double before = ln_z_of(setup);
    nulls(setup);
    lengths(setup);
    values(setup);
    files(setup);
    sizes(setup);
    atmosphere();
    panics_and_messages();
    allocations(setup);
    CHECK(ln_z_of(setup) == before);
    tear_down(setup);
    return 0;
}
