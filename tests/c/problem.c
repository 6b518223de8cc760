/* Priors, an error inflation, Bayes factors and posterior files, as a host uses them. */
#define _GNU_SOURCE
#include <fenv.h>

#include "check.h"

enum { DRAWS = 50, DIM = 7 };

typedef struct {
    int calls;
    int32_t reply;
    double value;
} Context;

static int32_t transform(void *user_data, const double *cube, int64_t dim, double *theta) {
    Context *context = user_data;
    CHECK(dim == 1 && 0 < cube[0] && cube[0] < 1);
    CHECK(fegetround() == FE_UPWARD && fegetexcept() == FE_INVALID);
    /* A callback may itself call exoflow. */
    FAILS(exoflow_prior_count(NULL, &dim), EXOFLOW_INVALID_ARGUMENT, "prior is null");
    ++context->calls;
    theta[0] = context->value;
    return context->reply;
}

static void check_priors(void) {
    const double one = 1, two = 2, far = 50, endless = INFINITY;
    const double mean[2] = {100, -100}, covariance[4] = {1, 0.5, 0.5, 1};
    Context context = {0, 0, 7};
    exoflow_prior *prior, *parts[5], *joined;
    OK(exoflow_prior_uniform(&one, &two, 1, &prior));
    OK(exoflow_prior_from_transform(transform, &context, 1, &parts[0]));
    OK(exoflow_prior_log_uniform(&two, &far, 1, &parts[1]));
    OK(exoflow_prior_gaussian(&far, &one, 1, &parts[2]));
    OK(exoflow_prior_truncated_gaussian(&two, &one, &far, &endless, 1, &parts[3]));
    OK(exoflow_prior_correlated_gaussian(mean, 2, WHOLE(covariance), &parts[4]));
    for (int index = 0; index < LEN(parts); ++index) {
        OK(exoflow_prior_join(prior, parts[index], &joined));
        exoflow_prior_free(prior);
        exoflow_prior_free(parts[index]);
        prior = joined;
    }

    int64_t count;
    double bounds[DIM][2], theta[DRAWS][DIM];
    OK(exoflow_prior_count(prior, &count));
    OK(exoflow_prior_bounds(prior, *bounds, 2 * DIM));
    CHECK(count == DIM && bounds[2][0] == two && bounds[4][0] == far && bounds[4][1] == endless);

    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID);
    OK(exoflow_prior_sample(prior, 1, *theta, DRAWS * DIM));
    CHECK(context.calls == DRAWS);
    const double expected[DIM][2] = {{1, 2},     {7, 7},    {2, 50},    {45, 55},
                                     {50, 50.3}, {95, 105}, {-105, -95}};
    for (int index = 0; index < DRAWS * DIM; ++index) {
        const double value = theta[index / DIM][index % DIM], *range = expected[index % DIM];
        CHECK(range[0] <= value && value <= range[1]);
    }
    context.value = NAN;
    FAILS(exoflow_prior_sample(prior, 1, *theta, DIM), EXOFLOW_INVALID_ARGUMENT, "at NaN");
    context.reply = 3;
    FAILS(exoflow_prior_sample(prior, 1, *theta, DIM), EXOFLOW_INVALID_ARGUMENT, "returned 3");
    CHECK(fegetround() == FE_UPWARD && fegetexcept() == FE_INVALID);
    fesetenv(FE_DFL_ENV);
    exoflow_prior_free(prior);

    FAILS(exoflow_prior_uniform(&two, &one, 1, &prior), EXOFLOW_INVALID_ARGUMENT, "lower[0] is 2");
    FAILS(exoflow_prior_from_transform(NULL, NULL, 1, &prior), EXOFLOW_INVALID_ARGUMENT, "is null");
}

static void check_the_models_prior(Setup s) {
    exoflow_prior *prior, *copy;
    double theta[6], own[6];
    OK(exoflow_prior_of_model(s.model, &prior));
    OK(exoflow_prior_copy(prior, &copy));
    exoflow_prior_free(prior);
    OK(exoflow_prior_sample(copy, 5, WHOLE(theta)));
    OK(exoflow_model_sample_prior(s.model, 5, WHOLE(own)));
    CHECK(memcmp(theta, own, sizeof own) == 0);
    exoflow_prior_free(copy);
}

static void check_inflation(Setup s) {
    const double y[4] = {5.29, 1.92, 1.82, 2.51};
    double gradient[4];
    exoflow_observation *doubled;
    OK(exoflow_observation_with_inflation(s.planet, 2, 2.000001, &doubled));
    OK(exoflow_observation_ln_likelihood_gradient(doubled, WHOLE(y), WHOLE(gradient)));
    CHECK(gradient[0] == 0 && fabs(gradient[1] + 0.1 / (0.2 * 0.2)) < 1e-4);
    exoflow_observation_free(doubled);
    FAILS(exoflow_observation_with_inflation(s.planet, 0, 2, &doubled), EXOFLOW_INVALID_ARGUMENT,
          "lower is 0");
}

static void check_files_and_comparison(Setup s) {
    exoflow_posterior *drawn, *loaded;
    OK(exoflow_flow_posterior(s.flow, s.planet, s.model, s.config, &drawn));
    FAILS(exoflow_posterior_save(drawn, "examples"), EXOFLOW_IO_ERROR, "not a regular file");
    FAILS(exoflow_posterior_load("one_bin.toml", &loaded), EXOFLOW_INVALID_FILE, "posterior file");
    OK(exoflow_posterior_save(drawn, "k2_111b.posterior"));
    exoflow_posterior_free(drawn);
    OK(exoflow_posterior_load("k2_111b.posterior", &drawn));
    OK(exoflow_posterior_load("posterior_v1.safetensors", &loaded));

    double ln_factor, error;
    int32_t verdict;
    char words[256];
    OK(exoflow_posterior_bayes_factor(drawn, loaded, &ln_factor, &error, &verdict));
    CHECK(ln_factor == ln_z_of(s) + 3.5 && error > 0.5 && verdict == EXOFLOW_NOT_CONVERGED);
    OK(exoflow_posterior_comparison(drawn, drawn, 0.05, WHOLE(words), NULL));
    CHECK(strstr(words, "strong support for the second model") != NULL);
    FAILS(exoflow_posterior_comparison(drawn, drawn, 0, WHOLE(words), NULL),
          EXOFLOW_INVALID_ARGUMENT, "prior_odds is 0");
    exoflow_posterior_free(drawn);
    exoflow_posterior_free(loaded);
}

int main(void) {
    check_priors();
    const Setup setup = set_up(INTERIOR "retrieval.target_ess = 1");
    check_the_models_prior(setup);
    check_inflation(setup);
    check_files_and_comparison(setup);
    tear_down(setup);
    return 0;
}
