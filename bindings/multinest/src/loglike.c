/* The host's loglike: one call of it, and whether it is still that of the checkpoint. All of this
 * runs under the host's floating-point traps, so it compares quietly. */
#include <math.h>
#include <stdlib.h>

#include "internal.h"

/* Setting it skips the check. */
#define SAME_MODEL_VARIABLE "EXOFLOW_MULTINEST_SAME_MODEL"

/* At the peak alone, a change of the error bars might not show. */
enum { CHECKED_DRAWS = 4 };
/* They allow for a model in single precision that has moved to another processor. */
static const double LN_L_TOLERANCE = 0.1, RELATIVE_TOLERANCE = 1e-4;
/* Two calls that agree to this share of the tolerance show that a change is not noise. */
static const double REPEAT_SHARE = 1e-3;

bool has_host_stopped(const Arguments *arguments) {
    return arguments->is_stopped && *arguments->is_stopped;
}

double call_loglike(const Arguments *arguments, const double *cube, double *values) {
    int ndims = arguments->ndims, npar = arguments->npar;
    double ln_l = arguments->log_zero;
    for (int index = 0; index < npar; ++index) {
        values[index] = index < ndims ? cube[index] : 0.0;
    }
    arguments->loglike(values, &ndims, &npar, &ln_l, arguments->context);
    return ln_l;
}

/* --- The check -------------------------------------------------------------------------------- */

typedef struct {
    int64_t draws, columns;
    /* A row of `samples` has the cube, and then the host's values. */
    double *samples, *ln_l, *weights;
    /* The values of two new calls. */
    double *first, *second;
} Record;

static bool agree(double one, double other, double tolerance) {
    return one == other || (isnan(one) && isnan(other)) ||
           islessequal(fabs(one - other), tolerance);
}

static double tolerance_at(double recorded, double absolute) {
    return absolute + RELATIVE_TOLERANCE * fabs(recorded);
}

static exoflow_status check_repeats(const char *what, double recorded, double first, double second,
                                    double absolute_tolerance) {
    const double tolerance = tolerance_at(recorded, absolute_tolerance);
    if (agree(recorded, first, tolerance) || !agree(first, second, REPEAT_SHARE * tolerance)) {
        return EXOFLOW_OK;
    }
    return fail(EXOFLOW_CHECKPOINT_MISMATCH,
                "loglike has changed: %s was %.8g at a point of resume.dat, and is now %.8g. To "
                "resume all the same, set the variable " SAME_MODEL_VARIABLE,
                what, recorded, first);
}

static exoflow_status call_at(const Arguments *arguments, const double *cube, double *values,
                              double *out_ln_l) {
    *out_ln_l = call_loglike(arguments, cube, values);
    return has_host_stopped(arguments) ? fail(EXOFLOW_STOPPED, "loglike stopped the run")
                                       : EXOFLOW_OK;
}

/* Derived values are left out, since a host may keep a clock or its rank there. */
static exoflow_status check_draw(const Arguments *arguments, const Record *record, int64_t row) {
    const double *cube = record->samples + row * record->columns;
    const double *values = cube + arguments->ndims, ln_l = record->ln_l[row];
    double first_ln_l, second_ln_l;
    TRY(call_at(arguments, cube, record->first, &first_ln_l));
    bool is_same = agree(ln_l, first_ln_l, tolerance_at(ln_l, LN_L_TOLERANCE));
    for (int index = 0; index < arguments->ndims; ++index) {
        is_same &= agree(values[index], record->first[index], tolerance_at(values[index], 0.0));
    }
    if (is_same) {
        return EXOFLOW_OK;
    }

    /* Another point comes between, or a noisy model that caches its last call would look exact. */
    const double *other_cube = record->samples + (row + 1) % record->draws * record->columns;
    TRY(call_at(arguments, other_cube, record->second, &second_ln_l));
    TRY(call_at(arguments, cube, record->second, &second_ln_l));
    for (int index = 0; index < arguments->ndims; ++index) {
        TRY(check_repeats("a parameter", values[index], record->first[index], record->second[index],
                          0.0));
    }
    return check_repeats("ln L", ln_l, first_ln_l, second_ln_l, LN_L_TOLERANCE);
}

static exoflow_status read_record(Record *record, const exoflow_posterior *posterior, size_t npar) {
    TRY(exoflow_posterior_shape(posterior, &record->draws, &record->columns));
    const size_t draws = (size_t)record->draws;
    record->samples = calloc(draws * (size_t)record->columns, sizeof(double));
    record->ln_l = calloc(draws, sizeof(double));
    record->weights = calloc(draws, sizeof(double));
    record->first = calloc(npar, sizeof(double));
    record->second = calloc(npar, sizeof(double));
    if (!record->samples || !record->ln_l || !record->weights || !record->first ||
        !record->second) {
        return fail(EXOFLOW_OUT_OF_MEMORY, "cannot allocate %zu draws; allow the job more memory",
                    draws);
    }
    TRY(exoflow_posterior_samples(posterior, record->samples, record->draws * record->columns));
    TRY(exoflow_posterior_ln_posteriors(posterior, record->ln_l, record->draws));
    return exoflow_posterior_weights(posterior, record->weights, record->draws);
}

/* The draws are evenly spaced in weight. */
static exoflow_status check_record(const Arguments *arguments, const Record *record) {
    double weight = 0.0;
    int checked = 0;
    for (int64_t row = 0; row < record->draws && checked < CHECKED_DRAWS; ++row) {
        weight += record->weights[row];
        if (weight * CHECKED_DRAWS > checked + 0.5 && record->weights[row] > 0.0) {
            TRY(check_draw(arguments, record, row));
            ++checked;
        }
    }
    return EXOFLOW_OK;
}

exoflow_status check_same_loglike(const Arguments *arguments, exoflow_retrieval *retrieval) {
    if (getenv(SAME_MODEL_VARIABLE)) {
        return EXOFLOW_OK;
    }
    /* Only a retrieval that has started gives a posterior, and this starts it without a call. */
    int32_t kind;
    int64_t waiting;
    TRY(exoflow_retrieval_batch(retrieval, &kind, &waiting));
    exoflow_posterior *posterior;
    const exoflow_status found = exoflow_retrieval_posterior(retrieval, &posterior);
    if (found != EXOFLOW_OK) {
        return found == EXOFLOW_OUT_OF_MEMORY ? found : EXOFLOW_OK;
    }
    Record record = {0};
    exoflow_status status = read_record(&record, posterior, (size_t)arguments->npar);
    exoflow_posterior_free(posterior);
    if (status == EXOFLOW_OK) {
        status = check_record(arguments, &record);
    }
    free(record.samples);
    free(record.ln_l);
    free(record.weights);
    free(record.first);
    free(record.second);
    return status;
}
