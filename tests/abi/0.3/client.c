/* A program of release 0.3, which is never edited. Its argument is the folder that it lies in. */
#include <math.h>
#include <stdio.h>

#include "exoflow.h"

#define CHECK(condition)                               \
    if (!(condition)) {                                \
        printf("line %d: %s\n", __LINE__, #condition); \
        return 1;                                      \
    }
#define OK(call) CHECK((call) == EXOFLOW_OK)

static int32_t upper_half(void *user_data, int32_t kind, const double *theta, double *ln_l,
                          double *derived, double *slopes) {
    (void)user_data, (void)kind, (void)derived, (void)slopes;
    *ln_l = 3;
    return theta[0] < 0.5 ? EXOFLOW_REJECT : EXOFLOW_FINE;
}

int main(int argc, char **argv) {
    static double ln_posteriors[100000];
    const double lower = 0, upper = 1;
    double value, error;
    char path[4096];
    int64_t draws, columns;
    exoflow_config *config;
    exoflow_prior *prior;
    exoflow_retrieval *retrieval;
    exoflow_posterior *posterior;

    CHECK(argc == 2 && exoflow_version() >= EXOFLOW_VERSION_NUMBER);
    snprintf(path, sizeof path, "%s/every_key.toml", argv[1]);
    OK(exoflow_config_load(path, &config));
    OK(exoflow_prior_uniform(&lower, &upper, 1, &prior));
    OK(exoflow_retrieval_new(prior, NULL, config, &retrieval));
    OK(exoflow_retrieval_run_callback(retrieval, upper_half, NULL, NULL));
    OK(exoflow_retrieval_accepted_share(retrieval, &value, &error));
    CHECK(fabs(value - 0.5) < 0.1);

    OK(exoflow_retrieval_posterior(retrieval, &posterior));
    OK(exoflow_posterior_evidence(posterior, &value, &error));
    CHECK(fabs(value - 3) < 0.2);
    OK(exoflow_posterior_shape(posterior, &draws, &columns));
    CHECK(draws <= 100000 && columns == 1);
    OK(exoflow_posterior_ln_posteriors(posterior, ln_posteriors, draws));
    CHECK(ln_posteriors[0] == 3);
    OK(exoflow_posterior_write_multinest(posterior, "nest_", config));

    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(retrieval);
    exoflow_prior_free(prior);
    exoflow_config_free(config);
    return 0;
}
