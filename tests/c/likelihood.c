/* Retrievals that are told only ln L: known answers, bad likelihoods, checkpoints and refusals. */
#include <float.h>

#include "bell.h"

#define KEPT "retrieval.checkpoint = 'bell.ckpt'\n"

enum { HOPELESS_CALLS = 100000 };

/* A likelihood as a plain function, with a count of its calls. */
typedef struct {
    double (*ln_l)(const double *theta, double setting);
    double setting;
    int64_t calls, stop_at_call;
} Host;

static int32_t serve(void *data, int32_t kind, const double *theta, double *ln_l, double *derived,
                     double *slopes) {
    Host *host = data;
    (void)slopes;
    CHECK(kind == EXOFLOW_VALUES);
    *ln_l = host->ln_l(theta, host->setting);
    derived[0] = hypot(theta[0], theta[1]);
    return ++host->calls == host->stop_at_call ? EXOFLOW_STOP : EXOFLOW_FINE;
}

static Finding solve(const char *toml, double (*ln_l)(const double *, double), double setting) {
    Host host = {ln_l, setting, 0, 0};
    exoflow_retrieval *retrieval = bell_retrieval(toml);
    OK(exoflow_retrieval_run_callback(retrieval, serve, NULL, &host));
    return finding_of(retrieval);
}

static double raised_bell(const double *theta, double peak) {
    return peak - 0.5 * pow(hypot(theta[0], theta[1]) / BELL_SIGMA, 2);
}

static double half_bell(const double *theta, double elsewhere) {
    return theta[0] < 0 ? elsewhere : raised_bell(theta, 0);
}

static double constant(const double *theta, double value) {
    (void)theta;
    return value;
}

/* The noise is uniform, and changes far faster than any draws could follow. */
static double noisy_bell(const double *theta, double amplitude) {
    return raised_bell(theta, amplitude * (2 * fmod(1e9 * fabs(theta[0]), 1) - 1));
}

/* Its peak lies on the two faces of the first axis. */
static double wave(const double *theta, double height) { return -height * cos(PI * theta[0] / 4); }

static double speck(const double *theta, double side) {
    return fmax(fabs(theta[0] - 1), fabs(theta[1] + 2)) < side / 2 ? 0 : NAN;
}

static void check_known_answers(void) {
    const double peaks[] = {-1e9, 1e9}, bessel_i0_of_2 = 2.2795853;
    const Finding found = solve("", half_bell, -INFINITY);
    CHECK(is_right(found, BELL_LN_Z) && has_the_bells_width(found));
    for (int index = 0; index < LEN(peaks); ++index) {
        CHECK(is_right(solve("", raised_bell, peaks[index]), BELL_LN_Z + log(2) + peaks[index]));
    }
    CHECK(is_right(solve("retrieval.periodic = [0]", wave, 2), log(bessel_i0_of_2)));

    const char *renormalised = "retrieval.rejected = 'outside_prior'";
    CHECK(is_right(solve(renormalised, half_bell, NAN), BELL_LN_Z + log(2)));
    /* A likelihood that is merely tiny is no rejection. */
    CHECK(is_right(solve(renormalised, half_bell, -DBL_MAX), BELL_LN_Z));

    const Finding chains = solve("retrieval.method = 'metropolis'", raised_bell, 1000);
    CHECK(chains.verdict == EXOFLOW_TRUSTED && isnan(chains.ln_z) && has_the_bells_width(chains));
}

static void check_what_is_reported(void) {
    Host hosts[2] = {{half_bell, NAN, 0, 0}, {raised_bell, 3, 0, 0}};
    const double true_shares[2] = {0.5, 1}, peaks[2] = {0, 3};
    exoflow_posterior *posteriors[2];
    double value, error, ess, chi_squared;
    int64_t calls;
    int32_t verdict;
    for (int index = 0; index < 2; ++index) {
        exoflow_retrieval *retrieval = bell_retrieval("");
        OK(exoflow_retrieval_run_callback(retrieval, serve, NULL, hosts + index));
        OK(exoflow_retrieval_accepted_share(retrieval, &value, &error));
        CHECK(error < 0.05 && fabs(value - true_shares[index]) <= 5 * error + 1e-9);
        OK(exoflow_retrieval_progress(retrieval, &calls, &ess, &chi_squared));
        CHECK(calls == hosts[index].calls && fabs(chi_squared + 2 * peaks[index]) < 0.1);
        OK(exoflow_retrieval_posterior(retrieval, posteriors + index));
        exoflow_retrieval_free(retrieval);
    }
    OK(exoflow_posterior_bayes_factor(posteriors[1], posteriors[0], &value, &error, &verdict));
    CHECK(verdict == EXOFLOW_TRUSTED && fabs(value - (3 + log(2))) < 2 * LN_Z_TOLERANCE);
    exoflow_posterior_free(posteriors[0]);
    exoflow_posterior_free(posteriors[1]);
}

static int32_t identity(void *unused, int32_t kind, const double *theta, double *y, double *derived,
                        double *slopes) {
    (void)unused, (void)slopes;
    CHECK(kind == EXOFLOW_VALUES);
    memcpy(y, theta, 2 * sizeof *y);
    derived[0] = hypot(theta[0], theta[1]);
    return EXOFLOW_FINE;
}

static exoflow_retrieval *observed(const char *toml, double second_value) {
    const double y[2] = {0, second_value}, sigma[2] = {BELL_SIGMA, BELL_SIGMA};
    exoflow_observation *observation;
    exoflow_retrieval *retrieval;
    OK(exoflow_observation_new(y, sigma, 2, &observation));
    OK(new_on_square(observation, toml, &retrieval));
    OK(exoflow_retrieval_set_derived_count(retrieval, 1));
    exoflow_observation_free(observation);
    return retrieval;
}

static void check_with_an_observation(void) {
    remove("bell.ckpt");
    /* The second run only reads the checkpoint, which holds no residuals. */
    for (int run = 0; run < 2; ++run) {
        exoflow_retrieval *retrieval = observed(KEPT "retrieval.method = 'scalar'", 0);
        OK(exoflow_retrieval_offer_gradients(retrieval));
        OK(exoflow_retrieval_run_callback(retrieval, identity, NULL, NULL));
        CHECK(is_right(finding_of(retrieval), -log(BELL_AREA)));
    }
    exoflow_retrieval *retrieval = observed("retrieval.method = 'scalar'", 7);
    OK(exoflow_retrieval_run_callback(retrieval, identity, NULL, NULL));
    CHECK(finding_of(retrieval).verdict == EXOFLOW_MISFIT);
}

static void check_bad_likelihoods(void) {
    const double rejections[] = {NAN, -INFINITY};
    CHECK(is_right(solve("", constant, 12345), 12345));
    /* At this size, rounding would hide any structure. */
    const Finding huge = solve("", constant, 1e300);
    CHECK(huge.verdict == EXOFLOW_NOT_CONVERGED && fabs(huge.ln_z / 1e300 - 1) < 1e-12);
    CHECK(is_right(solve("", noisy_bell, 0.5), BELL_LN_Z + log(2 * sinh(0.5) / 0.5)));

    for (int index = 0; index < LEN(rejections); ++index) {
        Host host = {constant, rejections[index], 0, 0};
        exoflow_retrieval *retrieval = bell_retrieval("");
        FAILS(exoflow_retrieval_run_callback(retrieval, serve, NULL, &host),
              EXOFLOW_NUMERICAL_ERROR, "rejected all of its");
        CHECK(host.calls >= HOPELESS_CALLS && host.calls <= 2 * HOPELESS_CALLS);
        exoflow_retrieval_free(retrieval);
    }

    /* The model accepts 1e-4 of the prior. */
    const Finding found = solve("retrieval.max_model_calls = 300000", speck, 0.08);
    CHECK(fabs(found.median_derived - hypot(1, 2)) < 0.08);
    CHECK(found.verdict == EXOFLOW_NOT_CONVERGED || fabs(found.ln_z - log(1e-4)) < 5 * found.error);
}

/* The point stays open, so that a host can reject it and go on. */
static void check_an_infinite_likelihood(void) {
    Host host = {half_bell, INFINITY, 0, 0};
    double theta[2];
    int64_t id, count;
    exoflow_retrieval *retrieval = bell_retrieval("");
    FAILS(exoflow_retrieval_run_callback(retrieval, serve, NULL, &host), EXOFLOW_NUMERICAL_ERROR,
          "ln L is inf");
    OK(exoflow_retrieval_ask_points(retrieval, WHOLE(theta), &id, 1, &count));
    CHECK(count == 1 && theta[0] < 0);
    OK(exoflow_retrieval_skip(retrieval, id));
    host.setting = NAN;
    OK(exoflow_retrieval_run_callback(retrieval, serve, NULL, &host));
    CHECK(is_right(finding_of(retrieval), BELL_LN_Z));
}

static void check_mismatch(exoflow_retrieval *retrieval, const char *words) {
    FAILS(exoflow_retrieval_run_callback(retrieval, bell, NULL, NULL), EXOFLOW_CHECKPOINT_MISMATCH,
          words);
    exoflow_retrieval_free(retrieval);
}

static void check_checkpoints(void) {
    enum { LIVES = 5 };
    const Finding expected = solve("", raised_bell, 5);
    Host host = {raised_bell, 5, 0, 0};
    remove("bell.ckpt");
    for (int life = 1; life < LIVES; ++life) {
        exoflow_retrieval *retrieval = bell_retrieval(KEPT);
        host.stop_at_call = life * expected.calls / LIVES;
        FAILS(exoflow_retrieval_run_callback(retrieval, serve, NULL, &host), EXOFLOW_STOPPED,
              "the model");
        exoflow_retrieval_free(retrieval);
    }
    check_mismatch(bell_retrieval(KEPT "retrieval.periodic = [1]"), "from `[]` to `[1]`");
    check_mismatch(bell_retrieval(KEPT "retrieval.rejected = 'outside_prior'"), "`zero`");
    check_mismatch(observed(KEPT "retrieval.method = 'scalar'", 0), "the data has changed");

    exoflow_retrieval *retrieval = bell_retrieval(KEPT);
    OK(exoflow_retrieval_run_callback(retrieval, serve, NULL, &host));
    const Finding found = finding_of(retrieval);
    CHECK(memcmp(&found, &expected, sizeof found) == 0);
    /* Only the calls that asked to stop were made again. */
    CHECK(host.calls == expected.calls + LIVES - 1);
}

static void check_refusals(void) {
    const char *const words = "needs an observation";
    const Setup setup = set_up(INTERIOR);
    exoflow_retrieval *retrieval = bell_retrieval(""), *refused;
    FAILS(exoflow_retrieval_offer_gradients(retrieval), EXOFLOW_UNAVAILABLE, words);
    FAILS(exoflow_retrieval_offer_jacobians(retrieval, 2, 1), EXOFLOW_UNAVAILABLE, words);
    FAILS(exoflow_retrieval_check_derivatives(retrieval, bell, NULL, NULL, 0, NULL, 0),
          EXOFLOW_UNAVAILABLE, words);
    FAILS(exoflow_retrieval_run(retrieval, setup.model), EXOFLOW_UNAVAILABLE, words);
    FAILS(new_on_square(NULL, "retrieval.method = 'variational'", &refused), EXOFLOW_UNAVAILABLE,
          words);
    OK(exoflow_flow_save(setup.flow, "guide.safetensors"));
    FAILS(new_on_square(NULL, "retrieval.proposal = 'guide.safetensors'", &refused),
          EXOFLOW_UNAVAILABLE, words);
    FAILS(new_on_square(NULL, "retrieval.periodic = [2]", &refused), EXOFLOW_INVALID_CONFIG,
          "periodic holds 2");
    FAILS(new_on_square(setup.planet, "retrieval.rejected = 'outside_prior'", &refused),
          EXOFLOW_INVALID_CONFIG, "only the scalar method");
    exoflow_retrieval_free(retrieval);
    tear_down(setup);
}

int main(void) {
    check_known_answers();
    check_what_is_reported();
    check_with_an_observation();
    check_bad_likelihoods();
    check_an_infinite_likelihood();
    check_checkpoints();
    check_refusals();
    return 0;
}
