/* A host that traps floating-point exceptions survives, and gets its settings back. */
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>

#include "bell.h"
#include "decay.h"

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW };

static int host_traps;

static int is_as_the_host_left_it(void) {
    return fegetexcept() == host_traps && fegetround() == FE_UPWARD && !fetestexcept(TRAPS);
}

static int32_t count_epoch(void *epochs, int64_t epoch, double training, double validation) {
    (void)epoch, (void)training, (void)validation;
    CHECK(is_as_the_host_left_it());
    ++*(int *)epochs;
    return 0;
}

static void resume_trapping(void) {
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(TRAPS);
}

static void start_trapping(void) {
    resume_trapping();
    host_traps = fegetexcept();
}

static void stop_trapping(void) {
    fedisableexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);
}

static void check_atmosphere(const char *toml) {
    /* Its exponentials underflow, and the cotangent overflows single precision. */
    const double frozen[FREE] = {1e-3, 1e-3, 1e-3, 1e-3, -400, -400, -400, -400};
    const double cotangent[BINS] = {1e300, 1e-300};
    double y[BINS], gradient[FREE], jacobian[BINS * FREE];

    start_trapping();
    const Setup trapped = set_up_atmosphere(toml);
    const Answers answers = answers_of(trapped);
    OK(exoflow_model_vjp(trapped.model, WHOLE(frozen), WHOLE(cotangent), WHOLE(y),
                         WHOLE(gradient)));
    OK(exoflow_model_jacobian(trapped.model, WHOLE(frozen), WHOLE(y), WHOLE(jacobian)));
    CHECK(is_as_the_host_left_it());
    stop_trapping();

    const Setup plain = set_up_atmosphere(toml);
    CHECK(gives_again(plain, &answers));
    tear_down(plain);
    tear_down(trapped);
}

/* It checks the host's settings, and then computes without them, to give the plain run's bits. */
static int32_t trapped_decay(void *data, int32_t kind, const double *theta, double *y,
                             double *derived, double *slopes) {
    CHECK(is_as_the_host_left_it());
    stop_trapping();
    const int32_t reply = decay(data, kind, theta, y, derived, slopes);
    resume_trapping();
    return reply;
}

static int32_t trapped_progress(void *data, const char *stage, int64_t calls, double ess,
                                double chi_squared) {
    (void)data, (void)stage, (void)calls, (void)ess, (void)chi_squared;
    CHECK(is_as_the_host_left_it());
    return 0;
}

static void check_retrieval(void) {
    start_trapping();
    exoflow_retrieval *retrieval = decay_retrieval("threads = 3");
    OK(exoflow_retrieval_check_derivatives(retrieval, trapped_decay, NULL, NULL, 0, NULL, 0));
    OK(exoflow_retrieval_run_reentrant(retrieval, trapped_decay, trapped_progress, NULL));
    const Summary trapped = conclude(retrieval);
    CHECK(is_as_the_host_left_it());
    stop_trapping();
    CHECK(plain_run().ln_z == trapped.ln_z);
}

/* Where the bell rejects, it gives each value on which arithmetic could trap. */
static int32_t trapped_bell(void *data, int32_t kind, const double *theta, double *ln_l,
                            double *derived, double *slopes) {
    CHECK(is_as_the_host_left_it());
    stop_trapping();
    if (bell(data, kind, theta, ln_l, derived, slopes) == EXOFLOW_REJECT) {
        *ln_l = theta[1] < -1 ? NAN : theta[1] < 1 ? -DBL_MAX : -INFINITY;
    }
    resume_trapping();
    return EXOFLOW_FINE;
}

static void check_likelihood(void) {
    start_trapping();
    exoflow_retrieval *retrieval = bell_retrieval("threads = 2");
    OK(exoflow_retrieval_run_reentrant(retrieval, trapped_bell, trapped_progress, NULL));
    const Finding found = finding_of(retrieval);
    CHECK(is_as_the_host_left_it());
    stop_trapping();
    CHECK(is_right(found, BELL_LN_Z));
}

static int32_t trapped_training(void *reports, const char *stage, double share_done, int64_t epoch,
                                double training, double validation) {
    (void)stage, (void)epoch;
    CHECK(is_as_the_host_left_it());
    /* Comparing a NaN would trap. */
    CHECK(share_done <= 1 && training < HUGE_VAL && validation < HUGE_VAL);
    ++*(int *)reports;
    return 0;
}

/* The model rejects some points, so the rows hold NaN. */
static void check_simulation(void) {
    double condition[2 * TIMES];
    int reports = 0;
    exoflow_config *config;
    exoflow_prior *prior;
    exoflow_flow *flow;
    start_trapping();
    OK(exoflow_config_new("threads = 2\n" TINY_TRAINING, &config));
    OK(exoflow_prior_uniform(DECAY_LOWER, DECAY_UPPER, DIM, &prior));
    OK(exoflow_prior_simulate(prior, trapped_decay, TIMES, 1, config, 0, 1, "trapped.shard",
                              trapped_training, &reports));
    OK(exoflow_config_update(config, "training.tables = 'trapped.shard'"));
    OK(exoflow_flow_train_on_tables(config, trapped_training, &reports, &flow));
    OK(exoflow_flow_measure(flow, WHOLE(DECAY_Y), 1, WHOLE(condition)));
    CHECK(reports > 3 && is_as_the_host_left_it());
    stop_trapping();
    exoflow_flow_free(flow);
    exoflow_prior_free(prior);
    exoflow_config_free(config);
}

int main(void) {
    /* No iron gives infinite ratios, and the second point gives NaN. */
    const double awkward[12] = {1.0, 0.0, 0.0, 0.0, 0.5, 0.5, -1.0, 0.3, 0.1, 0.0, 0.4, 0.5};
    const double absurd[4] = {1e300, 1e-300, 1.0, 0.0}, sigma[4] = {1e290, 1.0, INFINITY, 1e-300};
    double y[8], profile[60];
    int epochs = 0;
    exoflow_flow *trained;
    exoflow_observation *strange;

    start_trapping();
    Setup setup = set_up(INTERIOR TINY_TRAINING "threads = 2");
    const double trapped_ln_z = ln_z_of(setup);
    OK(exoflow_model_evaluate(setup.model, awkward, 12, y, 8));
    OK(exoflow_model_profile(setup.model, awkward, 6, profile, 60));
    OK(exoflow_flow_train_on_model(setup.model, setup.config, count_epoch, &epochs, &trained));
    FAILS(exoflow_test_panic(), EXOFLOW_INTERNAL_ERROR, "panic");
    OK(exoflow_observation_new(absurd, sigma, 4, &strange));
    const Setup hopeless = {setup.config, setup.model, setup.flow, strange};
    CHECK(ln_z_of(hopeless) < -1e10);
    CHECK(epochs == 3 && is_as_the_host_left_it());

    stop_trapping();
    CHECK(isinf(y[2]) && isnan(y[4]) && ln_z_of(setup) == trapped_ln_z);

    exoflow_observation_free(strange);
    exoflow_flow_free(trained);
    tear_down(setup);

    check_atmosphere(TRANSIT);
    check_atmosphere(ECLIPSE "threads = 2");
    check_retrieval();
    check_likelihood();
    check_simulation();
    return 0;
}
