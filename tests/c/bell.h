/* A host that gives only ln L: half of a Gaussian bell, in a square prior. */
#ifndef BELL_H
#define BELL_H

#include "check.h"

#define BELL_SIGMA 0.5
#define BELL_AREA 64.0
#define PI 3.14159265358979323846
#define BELL_LN_Z log(PI * BELL_SIGMA * BELL_SIGMA / BELL_AREA)
/* Five standard errors at the default ESS. */
#define LN_Z_TOLERANCE 0.15

static const double BELL_LOWER[2] = {-4, -4}, BELL_UPPER[2] = {4, 4};

/* It rejects half of the prior, and derives the distance from the centre. */
static inline int32_t bell(void *unused, int32_t kind, const double *theta, double *ln_l,
                           double *derived, double *slopes) {
    (void)unused, (void)kind, (void)slopes;
    derived[0] = hypot(theta[0], theta[1]);
    *ln_l = -0.5 * pow(derived[0] / BELL_SIGMA, 2);
    return theta[0] < 0 ? EXOFLOW_REJECT : EXOFLOW_FINE;
}

static inline exoflow_status new_on_square(const exoflow_observation *observation, const char *toml,
                                           exoflow_retrieval **out_retrieval) {
    exoflow_config *config;
    exoflow_prior *prior;
    OK(exoflow_config_new(toml, &config));
    OK(exoflow_prior_uniform(BELL_LOWER, BELL_UPPER, 2, &prior));
    const exoflow_status status = exoflow_retrieval_new(prior, observation, config, out_retrieval);
    exoflow_config_free(config);
    exoflow_prior_free(prior);
    return status;
}

static inline exoflow_retrieval *bell_retrieval(const char *toml) {
    exoflow_retrieval *retrieval;
    OK(new_on_square(NULL, toml, &retrieval));
    OK(exoflow_retrieval_set_derived_count(retrieval, 1));
    return retrieval;
}

/* Numbers that depend on every draw and weight. */
typedef struct {
    double ln_z, error, median_derived;
    int64_t calls, verdict;
} Finding;

/* Frees the retrieval. ln Z is NaN if there is none. */
static inline Finding finding_of(exoflow_retrieval *retrieval) {
    const double median = 0.5;
    Finding found = {NAN, NAN, NAN, 0, 0};
    exoflow_posterior *posterior;
    int32_t verdict;
    OK(exoflow_retrieval_posterior(retrieval, &posterior));
    OK(exoflow_posterior_verdict(posterior, &verdict));
    OK(exoflow_posterior_quantiles(posterior, 2, &median, 1, &found.median_derived));
    OK(exoflow_retrieval_calls(retrieval, EXOFLOW_VALUES, &found.calls));
    const exoflow_status status = exoflow_posterior_evidence(posterior, &found.ln_z, &found.error);
    CHECK(status == EXOFLOW_OK || status == EXOFLOW_UNAVAILABLE);
    found.verdict = verdict;
    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
    return found;
}

static inline int is_right(Finding found, double ln_z) {
    return found.verdict == EXOFLOW_TRUSTED && fabs(found.ln_z - ln_z) < LN_Z_TOLERANCE;
}

/* The distance follows Rayleigh's distribution. */
static inline int has_the_bells_width(Finding found) {
    return fabs(found.median_derived / (BELL_SIGMA * sqrt(2 * log(2))) - 1) < 0.1;
}

#endif
