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

#endif
