/* Ask and tell, the drivers, and what a host can get wrong in them. */
#include "decay.h"

enum { ROOM = 7, BLOCK = LEADING * DIM };

#define INVALID(call, words) FAILS(call, EXOFLOW_INVALID_ARGUMENT, words)

/* Answers each handful of points backwards, one at a time. */
static void ask_and_tell(exoflow_retrieval *retrieval) {
    double theta[ROOM][DIM];
    int64_t ids[ROOM], count, waiting;
    int32_t kind;
    do {
        OK(exoflow_retrieval_batch(retrieval, &kind, &waiting));
        OK(exoflow_retrieval_ask_points(retrieval, theta[0], ROOM * DIM, WHOLE(ids), &count));
        CHECK(count == (waiting < ROOM ? waiting : ROOM));
        for (int64_t point = count - 1; point >= 0; --point) {
            double y[TIMES] = {NAN}, derived[1] = {0}, slopes[BLOCK] = {0};
            decay(NULL, kind, theta[point], y, derived, slopes);
            OK(exoflow_retrieval_tell_points(retrieval, &ids[point], 1, WHOLE(y), WHOLE(derived),
                                             WHOLE(slopes)));
        }
    } while (count > 0);
}

static void check_set_up_errors(void) {
    exoflow_prior *prior;
    exoflow_posterior *posterior;
    exoflow_retrieval *r = NULL;
    double theta[DIM];
    int64_t count;
    OK(exoflow_prior_uniform(DECAY_LOWER, DECAY_UPPER, DIM, &prior));
    INVALID(exoflow_retrieval_new(NULL, NULL, NULL, &r), "prior is null");
    INVALID(exoflow_retrieval_ask(r, WHOLE(theta), &count), "retrieval is null");
    exoflow_retrieval_free(NULL);
    exoflow_prior_free(prior);

    r = decay_retrieval("");
    FAILS(exoflow_retrieval_posterior(r, &posterior), EXOFLOW_UNAVAILABLE, "no batch");
    INVALID(exoflow_retrieval_set_derived_count(r, -1), "count is -1");
    INVALID(exoflow_retrieval_set_derived_count(r, INT64_MAX), "the limit is");
    INVALID(exoflow_retrieval_set_name(r, EXOFLOW_PARAMETERS, DIM, "c", NULL), "index is 2");
    INVALID(exoflow_retrieval_set_name(r, EXOFLOW_OBSERVABLES, 0, "c", NULL), "group is 1");
    INVALID(exoflow_retrieval_offer_jacobians(r, 1, TIMES - 1), "would overlap");
    INVALID(exoflow_retrieval_offer_jacobians(r, 1, INT64_MAX), "the limit");
    INVALID(exoflow_retrieval_calls(r, 9, &count), "kind is 9");
    INVALID(exoflow_retrieval_extend(r, 100, 0), "target_ess is 100");
    INVALID(exoflow_retrieval_run_callback(r, NULL, NULL, NULL), "model is null");
    const Setup interior = set_up(INTERIOR);
    INVALID(exoflow_retrieval_run(r, interior.model), "model has 6 parameters");
    tear_down(interior);

    OK(exoflow_retrieval_set_name(r, EXOFLOW_PARAMETERS, 0, "half_life", NULL));
    INVALID(exoflow_retrieval_ask(r, WHOLE(theta), &count), "two columns");
    OK(exoflow_retrieval_set_name(r, EXOFLOW_PARAMETERS, 0, "amplitude", NULL));
    OK(exoflow_retrieval_ask(r, WHOLE(theta), &count));
    INVALID(exoflow_retrieval_offer_gradients(r), "has started");
    exoflow_retrieval_free(r);
}

static void check_that_misuse_loses_nothing(Summary expected) {
    exoflow_retrieval *r = decay_retrieval("");
    double theta[DIM], y[2 * TIMES] = {0}, derived[2] = {0}, slopes[2 * BLOCK] = {0};
    int64_t id, count, waiting;
    int32_t kind;
    INVALID(exoflow_retrieval_tell(r, y, TIMES), "0 are owed");
    INVALID(exoflow_retrieval_ask(r, theta, DIM - 1, &count), "room for at least one");
    INVALID(exoflow_retrieval_ask(r, NULL, DIM, &count), "theta is null");
    INVALID(exoflow_retrieval_ask(r, theta, DIM, NULL), "out_count is null");

    OK(exoflow_retrieval_ask_points(r, WHOLE(theta), &id, 1, &count));
    const int64_t twice[2] = {id, id}, stranger = id + 1;
    INVALID(exoflow_retrieval_tell(r, y, TIMES - 1), "whole points of 5");
    INVALID(exoflow_retrieval_tell(r, NULL, TIMES), "y is null");
    INVALID(exoflow_retrieval_tell(r, y, 2 * TIMES), "1 are owed");
    INVALID(exoflow_retrieval_tell(r, y, TIMES), "derived has 0 elements");
    INVALID(exoflow_retrieval_tell_points(r, &stranger, 1, y, TIMES, derived, 1, slopes, BLOCK),
            "not owed");
    INVALID(exoflow_retrieval_tell_points(r, WHOLE(twice), WHOLE(y), WHOLE(derived), WHOLE(slopes)),
            "ids[1]");
    INVALID(exoflow_retrieval_skip(r, INT64_MAX), "no unanswered point");

    OK(exoflow_retrieval_batch(r, &kind, &waiting));
    while (waiting-- > 0) {
        OK(exoflow_retrieval_ask(r, WHOLE(theta), &count));
    }
    FAILS(exoflow_retrieval_ask(r, WHOLE(theta), &count), EXOFLOW_PENDING, "are owed");
    CHECK(count == 0);
    OK(exoflow_retrieval_recall(r));
    ask_and_tell(r);
    CHECK(concludes_as(r, expected));
}

/* The five functions that a host needs at the least. */
static void check_plain_loop(void) {
    exoflow_retrieval *r = bare_retrieval("");
    exoflow_posterior *posterior;
    double theta[ROOM][DIM], y[ROOM][TIMES], unused, median = 0.5, rate;
    int64_t count, column, rejected, told_nan = 0;
    do {
        OK(exoflow_retrieval_ask(r, theta[0], ROOM * DIM, &count));
        for (int64_t point = 0; point < count; ++point) {
            if (decay(NULL, EXOFLOW_VALUES, theta[point], y[point], &unused, NULL)) {
                y[point][2] = NAN;
                ++told_nan;
            }
        }
    } while (count > 0 && exoflow_retrieval_tell(r, y[0], count * TIMES) == EXOFLOW_OK);
    OK(exoflow_retrieval_rejected(r, &rejected));
    OK(exoflow_retrieval_posterior(r, &posterior));
    OK(exoflow_posterior_column(posterior, "theta_1", &column));
    OK(exoflow_posterior_quantiles(posterior, column, &median, 1, &rate));
    CHECK(count == 0 && told_nan > 0 && rejected == told_nan && fabs(rate - 0.5) < 0.02);
    exoflow_posterior_free(posterior);
    exoflow_retrieval_free(r);
}

typedef struct {
    exoflow_retrieval *retrieval;
    int calls, reports;
} Host;

static int32_t stop_often(void *data, int32_t kind, const double *theta, double *y, double *derived,
                          double *slopes) {
    Host *host = data;
    INVALID(exoflow_retrieval_recall(host->retrieval), "in the middle of another call");
    return ++host->calls % 97 ? decay(NULL, kind, theta, y, derived, slopes) : EXOFLOW_STOP;
}

static int32_t cancel_often(void *data, const char *stage, int64_t calls, double ess, double chi2) {
    Host *host = data;
    CHECK(strlen(stage) > 0 && calls <= host->calls && ess >= 0 && chi2 >= 0);
    return ++host->reports % 3 == 0;
}

static void check_stops(Summary expected) {
    Host host = {decay_retrieval(""), 0, 0};
    int by_model = 0, by_progress = 0;
    exoflow_status status;
    while ((status = exoflow_retrieval_run_callback(host.retrieval, stop_often, cancel_often,
                                                    &host)) == EXOFLOW_STOPPED) {
        by_model += message_has("the model");
        by_progress += message_has("the progress callback");
    }
    OK(status);
    CHECK(by_model > 0 && by_progress > 0);
    CHECK(host.calls == expected.values + expected.jacobians + by_model);
    CHECK(concludes_as(host.retrieval, expected));
}

static int32_t forget_y(void *calls, int32_t kind, const double *theta, double *y, double *derived,
                        double *slopes) {
    (void)kind, (void)theta, (void)y, (void)derived, (void)slopes;
    ++*(int *)calls;
    return EXOFLOW_FINE;
}

static void check_a_model_that_gives_nothing(void) {
    exoflow_retrieval *r = decay_retrieval("");
    exoflow_posterior *posterior;
    int calls = 0;
    FAILS(exoflow_retrieval_run_callback(r, forget_y, NULL, &calls), EXOFLOW_NUMERICAL_ERROR,
          "rejected all");
    FAILS(exoflow_retrieval_posterior(r, &posterior), EXOFLOW_NUMERICAL_ERROR, "rejected all");
    CHECK(calls < 5000);
    exoflow_retrieval_free(r);
}

/* In single precision, with the second column of its Jacobian scaled. */
static int32_t coarse(void *scale, int32_t kind, const double *theta, double *y, double *derived,
                      double *slopes) {
    const double rounded[DIM] = {(float)theta[0], (float)theta[1]};
    const int32_t reply = decay(NULL, kind, rounded, y, derived, slopes);
    for (int t = 0; t < TIMES; ++t) {
        y[t] = (float)y[t];
        if (kind == EXOFLOW_JACOBIANS) {
            slopes[t + LEADING] *= *(double *)scale;
        }
    }
    return reply;
}

static void check_derivatives(void) {
    exoflow_retrieval *r = decay_retrieval("");
    const double rejected[DIM] = {0.9, 0.9};
    double errors[DIM], right = 1, wrong = 1.1;
    OK(exoflow_retrieval_check_derivatives(r, coarse, &right, NULL, 0, WHOLE(errors)));
    CHECK(errors[0] < 1e-3 && errors[1] < 1e-3);
    FAILS(exoflow_retrieval_check_derivatives(r, coarse, &wrong, NULL, 0, WHOLE(errors)),
          EXOFLOW_NUMERICAL_ERROR, "theta_1 (column 1)");
    CHECK(errors[0] < 1e-3 && fabs(errors[1] - 0.09) < 0.01);
    INVALID(exoflow_retrieval_check_derivatives(r, coarse, &right, WHOLE(rejected), NULL, 0),
            "rejects the point");
    exoflow_retrieval_free(r);
}

int main(void) {
    const Summary expected = plain_run();
    CHECK(expected.jacobians > 0 && expected.rejected > 0 &&
          fabs(expected.half_life - 1.39) < 0.03);
    check_set_up_errors();
    check_that_misuse_loses_nothing(expected);
    check_plain_loop();
    check_stops(expected);
    check_a_model_that_gives_nothing();
    check_derivatives();
    return 0;
}
