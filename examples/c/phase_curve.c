/* A retrieval with the host's own model: a phase curve with a shifted hot spot. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <exoflow.h>

enum { MEAN, AMPLITUDE, SHIFT, PARAMETERS };
enum { PHASES = 8 };
static const double TWO_PI = 6.283185307179586;

static void check(exoflow_status status) {
    if (status != EXOFLOW_OK) {
        char message[1024];
        exoflow_last_error(message, sizeof message);
        fprintf(stderr, "exoflow: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static int32_t phase_curve(void *user_data, int32_t kind, const double *theta, double *flux,
                           double *derived, double *slopes) {
    (void)user_data, (void)kind, (void)derived, (void)slopes;
    if (theta[AMPLITUDE] > theta[MEAN]) {
        return EXOFLOW_REJECT; /* The night side would have a negative flux. */
    }
    for (int phase = 0; phase < PHASES; ++phase) {
        flux[phase] = theta[MEAN] - theta[AMPLITUDE] * cos(TWO_PI * phase / PHASES + theta[SHIFT]);
    }
    return EXOFLOW_FINE;
}

int main(void) {
    const char *const names[PARAMETERS] = {"mean", "amplitude", "shift"};
    const char *const units[PARAMETERS] = {"ppm", "ppm", "rad"};
    const double lower[PARAMETERS] = {0, 0, -1}, upper[PARAMETERS] = {5000, 5000, 1};
    /* Made-up fluxes, evenly spaced from the transit on. */
    const double flux[PHASES] = {590, 1090, 2340, 3190, 3560, 2800, 1620, 810};
    const double sigma[PHASES] = {100, 100, 100, 100, 100, 100, 100, 100};

    exoflow_prior *prior = NULL;
    exoflow_observation *seen = NULL;
    exoflow_retrieval *retrieval = NULL;
    check(exoflow_prior_uniform(lower, upper, PARAMETERS, &prior));
    check(exoflow_observation_new(flux, sigma, PHASES, &seen));
    check(exoflow_retrieval_new(prior, seen, NULL, &retrieval));
    for (int index = 0; index < PARAMETERS; ++index) {
        check(exoflow_retrieval_set_name(retrieval, EXOFLOW_PARAMETERS, index, names[index],
                                         units[index]));
    }
    check(exoflow_retrieval_run_callback(retrieval, phase_curve, NULL, NULL));

    exoflow_posterior *posterior = NULL;
    char report[4096];
    check(exoflow_retrieval_posterior(retrieval, &posterior));
    check(exoflow_posterior_report(posterior, report, sizeof report, NULL));
    printf("%s\n", report);

    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
    exoflow_observation_free(seen);
    exoflow_prior_free(prior);
    return EXIT_SUCCESS;
}
