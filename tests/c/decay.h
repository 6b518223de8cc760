/* A host's own model, y = a exp(-b t), with the retrieval that the tests run on it. */
#ifndef DECAY_H
#define DECAY_H

#include "check.h"

/* Its Jacobian is Fortran's k(LEADING, DIM). */
enum { DIM = 2, TIMES = 5, LEADING = 7 };

#define QUICK "retrieval.target_ess = 200\n"

static const double DECAY_Y[TIMES] = {2.03, 1.19, 0.76, 0.43, 0.29};
static const double DECAY_SIGMA[TIMES] = {0.05, 0.05, 0.05, 0.05, 0.05};
static const double DECAY_LOWER[DIM] = {0, 0}, DECAY_UPPER[DIM] = {5, 2};

/* It rejects a corner of the prior, and derives the half-life. */
static inline int32_t decay(void *unused, int32_t kind, const double *theta, double *y,
                            double *derived, double *slopes) {
    (void)unused;
    if (theta[0] > 4 && theta[1] > 1) {
        return EXOFLOW_REJECT;
    }
    for (int t = 0; t < TIMES; ++t) {
        y[t] = theta[0] * exp(-theta[1] * t);
        if (kind == EXOFLOW_JACOBIANS) {
            slopes[t] = exp(-theta[1] * t);
            slopes[t + LEADING] = -t * y[t];
        }
    }
    derived[0] = log(2) / theta[1];
    return EXOFLOW_FINE;
}

/* It has declared nothing. */
static inline exoflow_retrieval *bare_retrieval(const char *toml) {
    exoflow_config *config;
    exoflow_prior *prior;
    exoflow_observation *observation;
    exoflow_retrieval *retrieval;
    OK(exoflow_config_new(QUICK, &config));
    OK(exoflow_config_update(config, toml));
    OK(exoflow_prior_uniform(DECAY_LOWER, DECAY_UPPER, DIM, &prior));
    OK(exoflow_observation_new(DECAY_Y, DECAY_SIGMA, TIMES, &observation));
    OK(exoflow_retrieval_new(prior, observation, config, &retrieval));
    exoflow_config_free(config);
    exoflow_prior_free(prior);
    exoflow_observation_free(observation);
    return retrieval;
}

static inline exoflow_retrieval *decay_retrieval(const char *toml) {
    exoflow_retrieval *retrieval = bare_retrieval(toml);
    OK(exoflow_retrieval_set_derived_count(retrieval, 1));
    OK(exoflow_retrieval_set_name(retrieval, EXOFLOW_DERIVED, 0, "half_life", "s"));
    OK(exoflow_retrieval_offer_jacobians(retrieval, 1, LEADING));
    return retrieval;
}

/* Numbers that depend on every draw and weight. */
typedef struct {
    double ln_z, error, ess, half_life;
    int64_t values, jacobians, rejected;
} Summary;

/* Frees the retrieval, whose verdict must be "trusted". */
static inline Summary conclude(exoflow_retrieval *retrieval) {
    const double median = 0.5;
    Summary s;
    exoflow_posterior *posterior;
    int64_t column;
    int32_t verdict;
    OK(exoflow_retrieval_posterior(retrieval, &posterior));
    OK(exoflow_posterior_verdict(posterior, &verdict));
    CHECK(verdict == EXOFLOW_TRUSTED);
    OK(exoflow_posterior_evidence(posterior, &s.ln_z, &s.error));
    OK(exoflow_posterior_ess(posterior, &s.ess));
    OK(exoflow_posterior_column(posterior, "half_life", &column));
    OK(exoflow_posterior_quantiles(posterior, column, &median, 1, &s.half_life));
    OK(exoflow_retrieval_calls(retrieval, EXOFLOW_VALUES, &s.values));
    OK(exoflow_retrieval_calls(retrieval, EXOFLOW_JACOBIANS, &s.jacobians));
    OK(exoflow_retrieval_rejected(retrieval, &s.rejected));
    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
    return s;
}

static inline int concludes_as(exoflow_retrieval *retrieval, Summary expected) {
    const Summary found = conclude(retrieval);
    return memcmp(&found, &expected, sizeof found) == 0;
}

static inline Summary plain_run(void) {
    exoflow_retrieval *retrieval = decay_retrieval("");
    OK(exoflow_retrieval_run_callback(retrieval, decay, NULL, NULL));
    return conclude(retrieval);
}

#endif
