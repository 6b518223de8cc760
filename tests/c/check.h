/* Assertions, and the objects that most C tests start from. */
#ifndef CHECK_H
#define CHECK_H

#include <exoflow.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEN(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))
#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == EXOFLOW_OK)
/* The call must fail with this status, and with a message that holds these words. */
#define FAILS(call, status, words) CHECK((call) == (status) && message_has(words))

#define INTERIOR "model.kind = 'interior'\n"
/* Trains in a moment. */
#define TINY_TRAINING                          \
    "network = { blocks = 2, hidden = [8] }\n" \
    "training = { simulations = 200, epochs = 3 }\n"

static const double K2_111B[4] = {5.29, 1.82, 1.82, 2.51};
static const double K2_111B_SIGMA[4] = {0.765, 0.10, 0.43, 0.74};
static const double K2_111B_CONDITION[8] = {5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74};
static const double EARTH[6] = {1.0, 0.325, 0.0, 0.0, 0.423, 0.519};

static inline int message_has(const char *words) {
    char message[1024];
    exoflow_last_error(message, sizeof message);
    return strstr(message, words) != NULL;
}

static inline void check(int holds, const char *text, const char *file, int line) {
    if (!holds) {
        char message[1024];
        exoflow_last_error(message, sizeof message);
        fprintf(stderr, "%s:%d: %s\nlast message: %s\n", file, line, text, message);
        exit(EXIT_FAILURE);
    }
}

typedef struct {
    exoflow_config *config;
    exoflow_model *model;
    exoflow_flow *flow;
    exoflow_observation *planet;
} Setup;

static inline Setup set_up(const char *toml) {
    Setup setup;
    OK(exoflow_config_new(toml, &setup.config));
    OK(exoflow_model_new(setup.config, &setup.model));
    OK(exoflow_flow_builtin("interior", &setup.flow));
    OK(exoflow_observation_new(K2_111B, K2_111B_SIGMA, 4, &setup.planet));
    return setup;
}

static inline void tear_down(Setup setup) {
    exoflow_config_free(setup.config);
    exoflow_model_free(setup.model);
    exoflow_flow_free(setup.flow);
    exoflow_observation_free(setup.planet);
}

static inline double ln_z_of(Setup setup) {
    exoflow_posterior *posterior;
    double ln_z, error;
    OK(exoflow_flow_posterior(setup.flow, setup.planet, setup.model, setup.config, &posterior));
    OK(exoflow_posterior_evidence(posterior, &ln_z, &error));
    exoflow_posterior_free(posterior);
    return ln_z;
}

/* The sizes of examples/wasp43b.toml, with few layers since Valgrind is slow. */
enum { FREE = 8, BINS = 17, LAYERS = 4, BATCH = 2 };
enum { BIN_COLUMNS = 2, VALUE_COLUMNS = 3, DERIVED_COLUMNS = 2, PROFILE_COLUMNS = 5 };

#define TRANSIT "model.kind = 'transit'\n"
#define ECLIPSE "model.kind = 'eclipse'\n"

/* The second point has more water than gas, and is rejected. */
static const double DAYSIDE[BATCH * FREE] = {
    1900, 1500, 1620, 1600, -4.3, -5.4, -8, -10,  //
    1900, 1500, 1620, 1600, 0.5,  -5.4, -8, -10,
};

/* WASP-43 b, with no flow. Its prior is colder than the tables, so that it has warnings. */
static inline Setup set_up_atmosphere(const char *toml) {
    Setup setup = {NULL, NULL, NULL, NULL};
    OK(exoflow_config_load("examples/wasp43b.toml", &setup.config));
    OK(exoflow_config_update(setup.config, "model.layers = 4"));
    OK(exoflow_config_update(setup.config, "model.parameters.temperature_0_k = [50, 2900]"));
    OK(exoflow_config_update(setup.config, toml));
    OK(exoflow_model_new(setup.config, &setup.model));
    OK(exoflow_observation_load(setup.config, &setup.planet));
    return setup;
}

/* What each call on an atmosphere gives for the points of DAYSIDE. */
typedef struct {
    double bins[BINS * BIN_COLUMNS], values[BINS * VALUE_COLUMNS];
    double y[BATCH * BINS], derived[BATCH * DERIVED_COLUMNS], ln_likelihood[BATCH];
    double vjp_y[BATCH * BINS], gradient[BATCH * FREE];
    double jacobian_y[BATCH * BINS], jacobian[BATCH * BINS * FREE];
    double profile[LAYERS * PROFILE_COLUMNS], prior[BATCH * FREE];
    char warnings[2048], rejection[256];
} Answers;

/* An array, and its length. */
#define WHOLE(array) (array), LEN(array)

static inline Answers answers_of(Setup s) {
    Answers a;
    double cotangent[BATCH * BINS];
    memset(&a, 0, sizeof a);
    for (int index = 0; index < LEN(cotangent); ++index) {
        cotangent[index] = index + 1;
    }
    OK(exoflow_model_bins(s.model, WHOLE(a.bins)));
    OK(exoflow_observation_values(s.planet, WHOLE(a.values)));
    OK(exoflow_model_evaluate_derived(s.model, WHOLE(DAYSIDE), WHOLE(a.y), WHOLE(a.derived)));
    OK(exoflow_observation_ln_likelihood(s.planet, WHOLE(a.y), WHOLE(a.ln_likelihood)));
    OK(exoflow_model_vjp(s.model, WHOLE(DAYSIDE), WHOLE(cotangent), WHOLE(a.vjp_y),
                         WHOLE(a.gradient)));
    OK(exoflow_model_jacobian(s.model, WHOLE(DAYSIDE), WHOLE(a.jacobian_y), WHOLE(a.jacobian)));
    OK(exoflow_model_profile(s.model, DAYSIDE, FREE, WHOLE(a.profile)));
    OK(exoflow_model_sample_prior(s.model, 7, WHOLE(a.prior)));
    OK(exoflow_model_warnings(s.model, WHOLE(a.warnings), NULL));
    OK(exoflow_model_rejection(s.model, DAYSIDE + FREE, FREE, WHOLE(a.rejection), NULL));
    return a;
}

/* By bits, since some are NaN. */
static inline int gives_again(Setup setup, const Answers *expected) {
    const Answers found = answers_of(setup);
    return memcmp(&found, expected, sizeof found) == 0;
}

#endif
